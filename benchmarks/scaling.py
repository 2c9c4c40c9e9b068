"""Time and memory to read, measure and check a chain and a star, as they grow a hundredfold."""

import tracemalloc
from functools import partial

import numpy as np
from common import median_seconds

import venmorph
from venmorph.io.markdown import table

SIZES = (10_000, 100_000, 1_000_000)


def swc(n_nodes: int, is_star: bool) -> venmorph.Upload:
    rng = np.random.default_rng(0)
    steps = rng.normal(size=(n_nodes, 3))
    points = 60 * steps if is_star else 200 / n_nodes**0.5 * steps.cumsum(axis=0)
    rows = (
        f"{i} 3 {x:.3f} {y:.3f} {z:.3f} {1 + i % 7 / 10} {min(i - 1, 2) if is_star else i - 1}\n"
        for i, (x, y, z) in enumerate(points[1:].tolist(), start=2)
    )
    return venmorph.Upload("cell.swc", ("1 1 0 0 0 8 -1\n" + "".join(rows)).encode())


def main() -> None:
    rows = []
    for shape in ("chain", "star"):
        files = [swc(n, shape == "star") for n in SIZES]
        seconds = median_seconds([partial(venmorph.measure, file) for file in files], rounds=3)
        for n, file, taken in zip(SIZES, files, seconds, strict=True):
            tracemalloc.start()
            venmorph.measure(file)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            relative = taken / n / (seconds[0] / SIZES[0])
            rows.append([shape, f"{n:,}", f"{taken:.3f}", f"{relative:.2f}×", f"{peak / n:.0f}"])
    print(
        table(
            ["Shape", "Nodes", "Seconds", "Time a node, against the smallest", "Peak bytes a node"],
            rows,
        )
    )


if __name__ == "__main__":
    main()
