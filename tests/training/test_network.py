import copy
import io

import numpy as np
import pytest
from PIL import Image

import venmorph
from helpers import PYRAMIDAL, VEN, parse, require_torch, slow
from venmorph.models.folder import NETWORK, SHIPPED
from venmorph.render.heatmap import INK_LEVELS, from_data_uri
from venmorph.training.pictures import pictures_of
from venmorph.training.recipe import Recipe
from venmorph.verdict.preparation import prepare

pytestmark = slow


@pytest.fixture(scope="module")
def shipped_in_torch():
    """The shipped int8 weights, put back into torchvision's layers as floats."""
    require_torch()
    import onnx
    import torch

    from venmorph.training.network import Network

    graph = onnx.load(SHIPPED / NETWORK).graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in stored:
            integers, scale = stored[node.input[0]], stored[node.input[1]]
            stored[node.output[0]] = integers * scale.reshape(-1, *[1] * (integers.ndim - 1))
    network = Network(2).eval()
    layers = [layer for layer in network.modules() if isinstance(layer, torch.nn.Conv2d)]
    for layer, node in zip(layers, [n for n in graph.node if n.op_type == "Conv"], strict=True):
        values = (torch.tensor(stored[name], dtype=torch.float32) for name in node.input[1:])
        layer.load_state_dict(dict(zip(("weight", "bias"), values, strict=False)))
    return network


@pytest.mark.parametrize("data", [VEN, PYRAMIDAL], ids=["ven", "pyramidal"])
def test_the_served_heatmap_is_pytorch_grad_cams(data, shipped_in_torch):
    from venmorph.study.network import grad_cam

    result = venmorph.classify(parse(data))
    pictures = pictures_of(prepare(parse(data)).tree)
    for picture, uri in zip(pictures, result.heatmaps.values(), strict=True):
        theirs = grad_cam(shipped_in_torch, picture, int(result.label == "von_economo"))
        served = np.array(Image.open(io.BytesIO(from_data_uri(uri))))[::2, ::2] // INK_LEVELS
        assert np.corrcoef(theirs.ravel(), served.ravel())[0, 1] >= 0.95


def test_plain_vgg16_converts_exactly(vgg16_weights):
    import torch
    from safetensors.torch import load_file
    from torchvision.models.vgg import cfgs, make_layers

    from venmorph.training.network import Network

    plain, network = make_layers(cfgs["D"][:-1]), Network(2)
    plain.load_state_dict(
        {k.removeprefix("features."): v for k, v in load_file(vgg16_weights).items()}
    )
    network.start_from_imagenet(vgg16_weights, torch.rand(2, 1, 32, 32))
    with torch.no_grad():
        image = network.normalise(torch.rand(1, 1, 32, 32))
        frozen, tuned = network.split(3)
        assert torch.allclose(network.features(image), plain(image), atol=1e-3)
        assert torch.allclose(tuned(frozen(image)), plain(image), atol=1e-3)


def test_training_learns_and_resumes_where_it_stopped(vgg16_weights, tmp_path, monkeypatch, caplog):
    from venmorph.training import cnn
    from venmorph.training.export import float_probabilities

    classes = np.arange(12) % 2
    pictures = np.zeros((12, 1, 32, 32), np.uint8)
    pictures[classes == 0, :, 14:18], pictures[classes == 1, :, :, 14:18] = 255, 255
    arguments = (
        pictures,
        classes,
        Recipe(epochs=6, batch_size=12, frozen_blocks=3),
        tmp_path / "checkpoint",
        vgg16_weights,
    )
    save = cnn._save

    def save_and_die(*state):
        save(*state)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(cnn, "_steps_between_saves", lambda *_: 2)
        patch.setattr(cnn, "_save", save_and_die)
        cnn.train_network(*arguments)
    caplog.set_level("INFO", "venmorph")
    network = cnn.train_network(*arguments)
    assert "resuming after step 2" in caplog.text
    assert float_probabilities(network, pictures[:2, 0]).argmax(axis=1).tolist() == [0, 1]


def test_an_export_that_changes_a_label_is_refused(shipped_in_torch):
    from venmorph.training.export import compare, require_same_labels

    int8, pictures = (SHIPPED / NETWORK).read_bytes(), pictures_of(prepare(parse(VEN)).tree)[None]
    require_same_labels(compare(shipped_in_torch, int8, pictures))
    contrary = copy.deepcopy(shipped_in_torch)
    contrary.head.weight.data *= -1
    with pytest.raises(venmorph.ModelError, match="1 of 1"):
        require_same_labels(compare(contrary, int8, pictures))
