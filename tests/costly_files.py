"""Small files that could cost much time or memory."""

import gzip
import io
import zlib

import h5py
import numpy as np


def chain(points, radii):
    rows = (
        f"{i} 3 {x:.1f} {y:.1f} {z:.1f} {r:.2f} {1 if i in (2, len(points) // 2) else i - 1}\n"
        for i, ((x, y, z), r) in enumerate(zip(points.tolist(), radii.tolist(), strict=True), 2)
    )
    return ("1 1 0 0 0 8 -1\n" + "".join(rows)).encode()


def nested_xml():
    return "a.xml.gz", gzip.compress(b"<mbf>" + b"<a>" * 20_000_000)


def long_segments(n_nodes=200_000):
    rng = np.random.default_rng(0)
    return "a.swc", chain(rng.uniform(-100, 100, (n_nodes, 3)), rng.uniform(0.5, 1, n_nodes))


def just_within_the_length():
    return long_segments(7000)


def thick_nodes():
    """Thin cable elsewhere keeps the mean diameter believable."""
    rng = np.random.default_rng(0)
    thick = np.abs((rng.normal(0, 3, (10_000, 3)).cumsum(axis=0)) % 300 - 150) - 75
    thin = rng.uniform(-600, 600, (1000, 3))
    return "a.swc", chain(np.vstack([thick, thin]), np.repeat([30, 0.3], [10_000, 1000]))


def many_stems():
    ends = np.random.default_rng(0).uniform(-80, 80, (200_000, 3)).tolist()
    rows = (f"{i} 3 {x:.1f} {y:.1f} {z:.1f} 1 1\n" for i, (x, y, z) in enumerate(ends, 3))
    return "a.swc", ("1 1 0 0 0 8 -1\n" + "".join(rows) + "2 3 0 0 90 0.5 3").encode()


def h5(chunk_rows=60_000_000, n_bytes=960_000_000):
    packer, zeros = zlib.compressobj(1), bytes(10_000_000)
    packed = b"".join(packer.compress(zeros) for _ in range(n_bytes // len(zeros))) + packer.flush()
    with h5py.File(file := io.BytesIO(), "w") as root:
        layout = {"maxshape": (None, 4), "chunks": (chunk_rows, 4), "compression": "gzip"}
        root.create_dataset("points", (10, 4), "f4", **layout).id.write_direct_chunk((0, 0), packed)
        root["structure"] = [[0, 1, -1]]
    return "a.h5", file.getvalue()


def h5_chunk_larger_than_it_says():
    return h5(chunk_rows=10)


# Each with what its answer says.
COSTLY = {
    nested_xml: "limit",
    long_segments: "more than any neuron has",
    many_stems: "more than any neuron has",
    just_within_the_length: "score",
    thick_nodes: "score",
    h5: "limit",
    h5_chunk_larger_than_it_says: "limit",
}
