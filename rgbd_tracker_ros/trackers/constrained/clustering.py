"""K-means on the depth histogram: equations 5 and 6."""

import numpy as np

from rgbd_tracker_ros.vision.kernel import Grid, Row, kernel
from rgbd_tracker_ros.vision.noise import depth_noise

_PEAK_GAP = 3  # bins between seeds, at least
_PEAK_HEIGHT = 0.005  # of the tallest bin, at least
_SETTLED = 0.001  # metres
_MAX_ROUNDS = 100  # K-means settles in a handful; this only guards against rounding


def min_bin_width(depth: float) -> float:
    """Metres. In narrower bins, the sensor's noise would split one surface into several clusters."""
    return 2 * depth_noise(depth)


@kernel
def seeds(histogram: Row) -> Row:
    """The bins of the peaks. With a single peak, the last bin is a seed too, so that outliers have a cluster."""
    is_seed = np.zeros(len(histogram), np.bool_)
    filled = np.flatnonzero(histogram > _PEAK_HEIGHT * histogram.max())
    for index in filled[np.argsort(-histogram[filled], kind="mergesort")]:
        is_peak = histogram[index] == histogram[max(index - 1, 0) : index + 2].max()
        is_seed[index] = is_peak and not is_seed[max(index - _PEAK_GAP + 1, 0) : index + _PEAK_GAP].any()
    if is_seed.sum() == 1 and not is_seed[-_PEAK_GAP:].any():
        is_seed[-1] = True
    return np.flatnonzero(is_seed).astype(np.float32)


@kernel
def k_means(histogram: Row, centres: Row, tolerance: float) -> Row:
    """The centre of each bin's cluster, in bins, starting from these ascending centres."""
    centres = centres.copy()
    owners = np.empty(len(histogram), np.int64)
    for _ in range(_MAX_ROUNDS):
        weights, moments = np.zeros(len(centres)), np.zeros(len(centres))
        owner = 0
        for index, count in enumerate(histogram):
            while owner + 1 < len(centres) and 2 * index > centres[owner] + centres[owner + 1]:
                owner += 1
            owners[index] = owner
            weights[owner] += count
            moments[owner] += count * index
        moved = 0.0
        for cluster in np.flatnonzero(weights):
            mean = moments[cluster] / weights[cluster]
            moved, centres[cluster] = max(moved, abs(mean - centres[cluster])), mean
        if moved < tolerance:
            break
    return centres[owners]


@kernel
def cluster_depths(depth: Grid, bin_width: float) -> Grid:
    """Each reading replaced by its cluster's centre; zero where there is none."""
    clustered = np.zeros(depth.size, np.float32)
    cells = np.flatnonzero(depth > 0)
    if len(cells):
        readings = depth.ravel()[cells]
        nearest = readings.min()
        bins = ((readings - nearest) / bin_width + 0.5).astype(np.int64)
        histogram = np.bincount(bins).astype(np.float32)
        centres = nearest + bin_width * k_means(histogram, seeds(histogram), _SETTLED / bin_width)
        for cell, index in zip(cells, bins):  # noqa: B905 (Numba's zip takes no keywords)
            clustered[cell] = centres[index]
    return clustered.reshape(depth.shape)
