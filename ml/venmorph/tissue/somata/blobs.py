"""Difference-of-Gaussians detection. Every step is local, so blocks give what the whole would."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from venmorph.core.types import Floats, Ints

_TRUNCATE = 3.0


@dataclass(frozen=True)
class BlobFilter:
    """A filter that finds bright spots of one size. Its lengths are in micrometres.

    Attributes
    ----------
    sigma, ratio
        The narrow Gaussian, and how many times wider the other is.
    separation
        The half-width of the box in which a centre must be the highest.
    """

    sigma: float
    ratio: float
    separation: float
    threshold: float

    def reach(self, voxel_size: Floats) -> Ints:
        """Find how many voxels away anything can still change a centre."""
        blur = np.ceil(_TRUNCATE * self.sigma * self.ratio / voxel_size).astype(int)
        reach: Ints = blur + 2 * self._half_box(voxel_size) + 1
        return reach

    def response(self, image: Floats, voxel_size: Floats) -> Floats:
        in_voxels = (np.array(image.shape) > 1) / voxel_size
        narrow, wide = (
            ndimage.gaussian_filter(image, sigma * in_voxels, mode="reflect", truncate=_TRUNCATE)
            for sigma in (self.sigma, self.sigma * self.ratio)
        )
        return np.asarray(narrow - wide)

    def peaks(self, response: Floats, voxel_size: Floats) -> Floats:
        """Find the peaks, as rows of z, y and x in voxels and the response there."""
        box = 2 * self._half_box(voxel_size) + 1
        is_peak = (response == ndimage.maximum_filter(response, box)) & (response > self.threshold)
        # A soma that lies exactly between voxels has equal peaks. The last of them stands for it.
        order = np.cumsum(is_peak, dtype=np.int32).reshape(response.shape) * is_peak
        peaks = np.argwhere(is_peak & (order == ndimage.maximum_filter(order, box)))
        return np.column_stack([peaks + _offsets(response, peaks), response[tuple(peaks.T)]])

    def _half_box(self, voxel_size: Floats) -> Ints:
        half: Ints = np.maximum(np.round(self.separation / voxel_size), 1).astype(int)
        return half


def _offsets(response: Floats, peaks: Ints) -> Floats:
    """Refine each peak by up to half a voxel, with a parabola through it and its neighbours."""
    top = response[tuple(peaks.T)]
    offsets = np.zeros(peaks.shape)
    for axis, step in enumerate(np.eye(3, dtype=int)):
        before, after = (
            response[tuple((peaks + s).clip(0, np.array(response.shape) - 1).T)]
            for s in (-step, step)
        )
        offsets[:, axis] = (after - before) / np.maximum(2 * (2 * top - before - after), 1e-12)
    return np.clip(
        offsets, np.maximum(-0.5, -peaks), np.minimum(0.5, np.array(response.shape) - 1 - peaks)
    )
