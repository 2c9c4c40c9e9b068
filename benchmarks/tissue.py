"""Memory and time of `somata locate` and `layers predict`, at one size and at ten times it."""

import tempfile
from pathlib import Path

import numpy as np
from common import run_command
from scipy import ndimage

from venmorph.io.markdown import table


def write_volume(path: Path, n_tiles: int) -> None:
    rng = np.random.default_rng(0)
    points = (rng.random((256, 256, 256)) < 5e-5).astype(np.float32)
    tile = (2e5 * ndimage.gaussian_filter(points, 2.5) + rng.normal(100, 10, points.shape)).astype(
        np.uint16
    )
    np.save(path, np.concatenate([tile] * n_tiles))


def write_cells(path: Path, n_cells: int) -> None:
    """Write the cells of a cortex that is 2 mm deep, and sparse at the top."""
    rng = np.random.default_rng(0)
    x = rng.uniform(0, n_cells / 4, n_cells)
    y = np.interp(rng.random(n_cells), [0, 0.02, 1], [0, 250, 2000])
    rows = (f"s,{a:.2f},{b:.2f},L{int(b // 340) + 1}\n" for a, b in zip(x, y, strict=True))
    path.write_text("section,x_um,y_um,layer\n" + "".join(rows))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        volume, cells, model = (Path(folder, name) for name in ("v.npy", "cells.csv", "model.json"))
        runs = {}
        for n in (2, 20):
            write_volume(volume, n)
            runs[f"somata locate, {256 * n} × 256 × 256 voxels"] = run_command(
                "somata", "locate", volume, "--voxel-size", "2,2,2"
            )
        for n in (10_000, 100_000):
            write_cells(cells, n)
            if not model.exists():
                run_command("layers", "train", cells, "--out", model)
            runs[f"layers predict, {n:,} cells"] = run_command(
                "layers", "predict", cells, "--model", model
            )
    found = list(runs.values())
    rows = (
        [
            name,
            f"{seconds:.1f}",
            f"{seconds / found[i - i % 2][0]:.1f}×",
            f"{peak:.0f}",
            f"{peak / found[i - i % 2][1]:.2f}×",
        ]
        for i, (name, (seconds, peak)) in enumerate(runs.items())
    )
    print(table(["Command", "Seconds", "Ratio", "Peak resident (MB)", "Ratio"], rows))


if __name__ == "__main__":
    main()
