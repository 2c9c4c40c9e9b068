"""Synthetic tissue in which every spindle touches round somata."""

import numpy as np
from scipy import ndimage


def _body(shape, voxel, centre, axis, length, width, is_pointed):
    """A window of the image, and which of its voxels the soma fills."""
    low, high = (
        np.clip((centre + s * (length / 2 + 1)) / voxel, 0, shape).astype(int) for s in (-1, 1)
    )
    window = tuple(map(slice, low, high + 1))
    window = tuple(slice(w.start, min(w.stop, n)) for w, n in zip(window, shape, strict=True))
    offsets = np.moveaxis(np.mgrid[window], 0, -1) * voxel - centre
    along = offsets @ axis
    profile = np.maximum(1 - (2 * along / length) ** 2, 0) ** (0.75 if is_pointed else 0.5)
    return window, np.linalg.norm(offsets - along[..., None] * axis, axis=-1) < width / 2 * profile


def phantom(seed, extent_um, voxel, n_spindles, is_nissl=False):
    """Somata from 0.6 to 1 on 0, with blur and noise; and each one's centre, length and width.

    Round somata are pushed against each spindle until they touch it, and as many more lie about.
    `is_nissl` adds pale nuclei, and to each spindle the pale roots of its two stems.
    """
    rng, voxel = np.random.default_rng(seed), np.array(voxel, float)
    shape = (np.array(extent_um) / voxel).astype(int)
    image, is_taken, truth = np.zeros(shape, np.float32), np.zeros(shape, bool), []

    def direction():
        return (found := rng.normal(size=len(shape))) / np.linalg.norm(found)

    def place(centre, axis, length, width, is_pointed=False):
        reach = np.abs(axis) * (length - width) / 2 + width / 2 + 3
        if (centre < reach).any() or (centre > extent_um - reach).any():
            return False
        window, inside = _body(shape, voxel, centre, axis, length, width, is_pointed)
        room = inside if length == width else ndimage.binary_dilation(inside, iterations=3)
        if (is_taken[window] & room).any():
            return False
        is_taken[window] |= inside
        image[window][inside] = (level := rng.uniform(0.6, 1))
        if is_nissl:
            window, nucleus = _body(shape, voxel, centre, axis, 0.55 * width, 0.55 * width, False)
            image[window][nucleus] = 0.45 * level
            window, stems = _body(shape, voxel, centre, axis, 1.5 * length, width / 4, True)
            image[window][stems & ~is_taken[window]] = 0.6 * level * (length > width)
        truth.append([*centre, length, width])
        return True

    while len(truth) < n_spindles:
        size = rng.uniform(50, 85), rng.uniform(12, 18)
        place(rng.uniform(0, extent_um), direction(), *size, rng.random() < 0.5)
    for *centre, _, _ in truth[:n_spindles] * 2:
        away, width = direction(), rng.uniform(12, 19)
        any(place(centre + step * away, away, width, width) for step in np.arange(10, 55, 0.5))
    for _ in range(3 * n_spindles):
        width = rng.uniform(11, 19)
        place(rng.uniform(0, extent_um), direction(), width, width)
    blurred = ndimage.gaussian_filter(image, 0.7 / voxel)
    slope = np.linspace(0, 0.25, shape[-1])
    return (blurred + slope + rng.normal(0, 0.06, shape)).astype(np.float32), np.array(truth)


def found_well(found, truth):
    """For each spindle: exactly one detection is nearest to it, of the right length and width."""
    n_axes = truth.shape[1] - 2
    centres = np.column_stack([found[axis] for axis in ("z_um", "y_um", "x_um")[-n_axes:]])
    is_spindle = truth[:, -2] > truth[:, -1]
    distance = np.linalg.norm(centres[:, None] - truth[:, :n_axes], axis=2)
    is_on_a_round_one = (distance < truth[:, -1] / 2)[:, ~is_spindle].any(axis=1)
    owner = np.where(is_on_a_round_one, -1, distance[:, is_spindle].argmin(axis=1))
    sizes = np.column_stack([found["max_diameter_um"], found["min_diameter_um"]])
    return [
        (owner == i).sum() == 1 and np.abs(sizes[owner == i] / size - 1).max() <= 0.15
        for i, size in enumerate(truth[is_spindle, -2:])
    ]
