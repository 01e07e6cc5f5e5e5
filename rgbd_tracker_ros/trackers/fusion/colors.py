"""The target's colours, band by band from top to bottom, against those of its surroundings."""

import numpy as np

from rgbd_tracker_ros.trackers.fusion.body import FIRST, SPAN
from rgbd_tracker_ros.trackers.fusion.patch import BINS, CHROMA_BINS, Patch
from rgbd_tracker_ros.vision.kernel import Grid, Labels, Row, f32, kernel

BANDS = 4  # a head, a top, and trousers
ANCHOR = f32(0.5)  # the share of the model that stays as the user chose it
MIXING = f32(0.3)  # how much a band borrows from the others, since things turn and bend
RARE = f32(1e-3)  # the share under which a colour counts as never seen
STRANGE = f32(0.1)  # the odds that a colour seen nowhere yet is the target's
CERTAIN = f32(30)  # no colour gives better odds
LUMA_BLUR, CHROMA_BLUR = 0.18, 0.1  # the share of a bin that each neighbour gets


class Colors:
    def __init__(self, patch: Patch, mask: Grid, surroundings: Grid) -> None:
        counts = _count_by_band(patch.bins, mask, 0.1)
        counts += 0.01 * counts.mean(axis=0) + 1e-9  # a band that is hidden is probably like the rest
        self._first = counts / counts.sum(axis=1, keepdims=True)
        self._recent = self._first.copy()
        self._around = histogram(patch.bins, surroundings)
        self._own, self.overall, self._odds = _summarise(self._first, self._recent, self._around)
        self._first_odds = self._odds

    def learn(self, patch: Patch, mask: Grid, surroundings: Grid, vouched: float, rate: float) -> None:
        """A misplaced box must not teach that the hand is the cup, or that the cup is background.

        So new colours are believed only as far as depth has `vouched` for the mask, and those that marked the target
        out at first hardly count among its surroundings.
        """
        odds = _look_up(patch.bins, _summarise(self._first, self._first, self._around)[2])
        believed = mask * (mask > 0.5) * np.maximum((odds / (1 + odds)) ** 2, vouched)
        _absorb(self._recent, _count_by_band(patch.bins, believed, 0.1), 0.8 * rate)
        first_odds = _look_up(patch.bins, self._first_odds)
        surroundings = surroundings * (1 - f32(0.9) * (first_odds / (3 + first_odds)) ** 2)
        self._around += max(rate, 0.3) * (histogram(patch.bins, surroundings) - self._around)
        self._own, self.overall, self._odds = _summarise(self._first, self._recent, self._around)

    def odds(self, patch: Patch) -> Grid:
        """How much likelier each cell's colour is on the target than around it."""
        return _look_up(patch.bins, self._odds)

    def likeness(self, patch: Patch, mask: Grid) -> float:
        """From 0 to 1: whether the mask has the target's colours, in the target's proportions."""
        counts = _count_by_band(patch.bins, mask, 0.5)
        return max(_affinity(counts, self._own), _affinity(counts, self._recent))


@kernel
def _band_of(row: int) -> int:
    return min(max((row - FIRST) * BANDS // SPAN, 0), BANDS - 1)


@kernel
def _spread(counts: Row) -> None:
    """Share each bin with its neighbours, most of all along brightness, which light changes."""
    flow = np.empty(BINS, f32)
    for stride, share in ((CHROMA_BINS**2, LUMA_BLUR), (CHROMA_BINS, CHROMA_BLUR), (1, CHROMA_BLUR)):
        # One row runs into the next here, which does no harm: chroma never reaches the ends of its axes.
        following = counts[stride:]
        for index in range(BINS - stride):
            flow[index] = f32(share) * (counts[index] - following[index])
        for index in range(BINS - stride):
            counts[index] -= flow[index]
        for index in range(BINS - stride):
            following[index] += flow[index]


@kernel
def histogram(bins: Labels, weights: Grid) -> Row:
    counts, total = np.zeros(BINS, f32), f32(1e-6)
    for row in range(bins.shape[0]):
        for column in range(row % 2, bins.shape[1], 2):  # half of the cells are plenty
            counts[np.uint32(bins[row, column])] += weights[row, column]
            total += weights[row, column]
    _spread(counts)
    return counts * (f32(1) / total)


@kernel
def _count_by_band(bins: Labels, mask: Grid, least: float) -> Grid:
    counts = np.zeros((BANDS, BINS), f32)
    for row in range(bins.shape[0]):
        band = counts[_band_of(row)]
        for column in range(bins.shape[1]):
            if mask[row, column] > least:
                band[np.uint32(bins[row, column])] += mask[row, column]
    for index in range(BANDS):
        _spread(counts[index])
    return counts


@kernel
def _absorb(shares: Grid, counts: Grid, rate: float) -> None:
    """A band of which little is seen learns less."""
    for band in range(BANDS):
        total = f32(0)
        for index in range(BINS):
            total += counts[band, index]
        step = f32(rate / max(total, 100))
        for index in range(BINS):
            # The last term keeps a fading share from becoming a denormal number, which is very slow.
            shares[band, index] += step * (counts[band, index] - total * shares[band, index]) + f32(1e-20)


@kernel
def _summarise(first: Grid, recent: Grid, around: Row) -> tuple[Grid, Row, Grid]:
    """The target's colours by band, its colours overall, and the odds of each colour by band."""
    own, overall, odds = np.empty_like(first), np.zeros(BINS, f32), np.empty_like(first)
    for band in range(BANDS):
        for index in range(BINS):
            own[band, index] = recent[band, index] + ANCHOR * (first[band, index] - recent[band, index])
            overall[index] += own[band, index] * f32(1 / BANDS)
    for band in range(BANDS):
        for index in range(BINS):
            share = own[band, index] + MIXING * (overall[index] - own[band, index])
            odds[band, index] = min(max((share + STRANGE * RARE) / (around[index] + RARE), f32(1) / CERTAIN), CERTAIN)
    return own, overall, odds


@kernel
def _affinity(counts: Grid, shares: Grid) -> float:
    """Bhattacharyya's coefficient, averaged over the bands by how much of each is seen."""
    agreement, seen = 0.0, 1e-6
    for band in range(BANDS):
        common, total = f32(0), f32(0)
        for index in range(BINS):
            common += np.sqrt(max(counts[band, index] * shares[band, index], f32(0)))
            total += counts[band, index]
        agreement, seen = agreement + common * np.sqrt(max(total, 0)), seen + total
    return agreement / seen


@kernel
def _look_up(bins: Labels, odds: Grid) -> Grid:
    cells = np.empty(bins.shape, f32)
    for row in range(bins.shape[0]):
        band = odds[_band_of(row)]
        for column in range(bins.shape[1]):
            cells[row, column] = band[np.uint32(bins[row, column])]
    return cells
