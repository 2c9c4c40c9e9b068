"""venmorph against NeuroM, and against the stock pipeline, each on one thread."""

import io
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from unittest.mock import patch

import neurom
import numpy as np
import torch
from common import median_seconds, synthetic_swc
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from neurom.check import morphology_checks
from neurom.view.matplotlib_impl import plot_morph
from pytorch_grad_cam import GradCAM
from pytorch_grad_cam.utils.image import show_cam_on_image
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget
from threadpoolctl import threadpool_limits
from torchvision.models import vgg16_bn

import venmorph
from venmorph.io.markdown import table
from venmorph_app import cli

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
CHECKS = ("has_no_jumps", "has_nonzero_soma_radius", "has_all_nonzero_neurite_radii")


def with_neurom(path: Path) -> neurom.core.Morphology:
    cell = neurom.load_morphology(path)
    for feature in FEATURES:
        neurom.get(feature, cell)
    return cell


def same_parts_with_neurom(path: Path) -> neurom.core.Morphology:
    """Take NeuroM's features for each part, as `measure` does, and run its nearest checks."""
    cell = neurom.load_morphology(path)
    for kind in (neurom.ANY_NEURITE, neurom.APICAL_DENDRITE, neurom.BASAL_DENDRITE, neurom.AXON):
        for feature in FEATURES[1:]:
            neurom.get(feature, cell, neurite_type=kind)
    for check in CHECKS:
        getattr(morphology_checks, check)(cell)
    return cell


def whole_table_with_neurom(path: Path) -> None:
    """Add the Sholl profile, the taper and the hull of the dendrites to NeuroM's work."""
    cell = same_parts_with_neurom(path)
    kinds = neurom.APICAL_DENDRITE, neurom.BASAL_DENDRITE
    for kind in kinds:
        neurom.get("sholl_frequency", cell, neurite_type=kind, step_size=10)
        neurom.get("segment_taper_rates", cell, neurite_type=kind)
        neurom.get("volume_density", cell, neurite_type=kind)


def measure_command(folder: Path) -> None:
    """Do all that `venmorph measure` does once Python has started, on one core."""
    with redirect_stdout(io.StringIO()), patch("venmorph.core.parallel.usable_cores", lambda: 1):
        cli.main(["measure", str(folder)])


def for_each(work: Callable[[Path], object], folder: Path) -> None:
    for path in folder.iterdir():
        work(path)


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
    threadpool_limits(1)
    network = vgg16_bn(num_classes=2).eval()  # Its weights do not change its speed.
    rows = []
    with (
        tempfile.TemporaryDirectory() as folder,
        GradCAM(network, [network.features[-2]]) as explainer,
    ):
        for n_nodes, n_files in ((1000, 40), (20_000, 8)):
            (cells := Path(folder, str(n_nodes))).mkdir()
            for seed in range(n_files):
                (cells / f"{seed}.swc").write_bytes(synthetic_swc(n_nodes, seed))
            peers = {
                "14 features": with_neurom,
                "for each part": same_parts_with_neurom,
                "the whole table": whole_table_with_neurom,
            }
            ours, *theirs = median_seconds(
                [
                    partial(measure_command, cells),
                    *(partial(for_each, peer, cells) for peer in peers.values()),
                ],
                rounds=7,
            )
            rows += (
                _row(f"`measure`, {n_nodes:,} nodes", f"NeuroM, {name}", ours, seconds, n_files)
                for name, seconds in zip(peers, theirs, strict=True)
            )
        (small := Path(folder, "small.swc")).write_bytes(synthetic_swc(1000))
        contenders = [partial(venmorph.classify, small), partial(stock_pipeline, explainer, small)]
        task = "`classify` with three heatmaps, 1,000 nodes"
        rows.append(_row(task, "The stock pipeline", *median_seconds(contenders, rounds=7), 1))
    print(table(["Task", "Peer", "venmorph (ms a file)", "Peer (ms)", "Ratio"], rows))


def _row(task: str, peer: str, ours: float, theirs: float, n_files: int) -> list[str]:
    times = (f"{1000 * seconds / n_files:.1f}" for seconds in (ours, theirs))
    return [task, peer, *times, f"{theirs / ours:.1f}×"]


if __name__ == "__main__":
    main()
