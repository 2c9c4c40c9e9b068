"""venmorph against NeuroM, and against the stock pipeline, each on one thread."""

import tempfile
from functools import partial
from pathlib import Path

import neurom
import numpy as np
import torch
from common import median_seconds, synthetic_swc
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from neurom.view.matplotlib_impl import plot_morph
from pytorch_grad_cam import GradCAM
from pytorch_grad_cam.utils.image import show_cam_on_image
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget
from torchvision.models import vgg16_bn

import venmorph
from venmorph.io.markdown import table
from venmorph.morphometry.morphometrics import morphometrics

# NeuroM's nearest equivalent of each quantity in `morphometrics`.
FEATURES = (
    "soma_radius",
    "number_of_neurites",
    "number_of_forking_points",
    "number_of_leaves",
    "total_length",
    "total_area_per_neurite",
    "total_volume_per_neurite",
    "segment_radii",
    "max_radial_distance",
    "section_path_distances",
    "section_branch_orders",
    "section_tortuosity",
    "partition_asymmetry",
    "remote_bifurcation_angles",
)


def with_neurom(path: Path) -> neurom.core.Morphology:
    cell = neurom.load_morphology(path)
    for feature in FEATURES:
        neurom.get(feature, cell)
    return cell


def stock_pipeline(explainer: GradCAM, path: Path) -> None:
    cell = with_neurom(path)
    for diameter_scale in (None, 1, 2):
        figure = Figure(figsize=(2.24, 2.24), dpi=100)
        plot_morph(cell, figure.add_axes((0, 0, 1, 1)), diameter_scale=diameter_scale)
        (canvas := FigureCanvasAgg(figure)).draw()
        picture = np.asarray(canvas.buffer_rgba())[..., :3].astype(np.float32) / 255
        heat = explainer(
            torch.from_numpy(picture).permute(2, 0, 1)[None], [ClassifierOutputTarget(1)]
        )
        show_cam_on_image(picture, heat[0])


def main() -> None:
    torch.set_num_threads(1)
    network = vgg16_bn(num_classes=2).eval()  # Its weights do not change its speed.
    rows = []
    with (
        tempfile.TemporaryDirectory() as folder,
        GradCAM(network, [network.features[-2]]) as explainer,
    ):
        small, large = Path(folder, "small.swc"), Path(folder, "large.swc")
        small.write_bytes(synthetic_swc(1000))
        large.write_bytes(synthetic_swc(20_000))

        def measure(path: Path) -> object:
            return morphometrics(venmorph.read(path))

        for task, ours, peer, path, rounds in (
            ("Read and measure 1,000 nodes, against NeuroM", measure, with_neurom, small, 31),
            ("Read and measure 20,000 nodes, against NeuroM", measure, with_neurom, large, 11),
            (
                "Classify 1,000 nodes with three heatmaps, against the stock pipeline",
                venmorph.classify,
                partial(stock_pipeline, explainer),
                small,
                5,
            ),
        ):
            a, b = median_seconds([partial(ours, path), partial(peer, path)], rounds)
            rows.append([task, f"{1000 * a:.1f}", f"{1000 * b:.0f}", f"{b / a:.1f}×"])
    print(table(["Task", "venmorph (ms)", "Peer (ms)", "Ratio"], rows))


if __name__ == "__main__":
    main()
