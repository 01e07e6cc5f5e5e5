"""Colour histograms: the target's, band by band from top to bottom, against that of its surroundings."""

import numpy as np

from rgbd_tracker_ros.vision.kernel import Grid, Labels, Row, Stack, f32, kernel
from rgbd_tracker_ros.vision.segmentation.layers import HOLE, LEVEL, OFF_IMAGE
from rgbd_tracker_ros.vision.segmentation.state import FIRST, LAST, SPAN

LUMA_BINS, CHROMA_BINS = 8, 15
BINS = LUMA_BINS * CHROMA_BINS * CHROMA_BINS
BANDS = 4  # a head, a top, and trousers
ANCHOR = f32(0.5)  # the share of the model that stays as the user chose it
MIXING = f32(0.3)  # how much a band borrows from the others, since things turn and bend
RARE = f32(1e-3)  # the share under which a colour counts as never seen
STRANGE = f32(0.1)  # the odds that a colour seen nowhere yet is the target's
CERTAIN = f32(30)  # no colour gives better odds
LUMA_BLUR, CHROMA_BLUR = 0.18, 0.1  # the share of a bin that each neighbour gets


class ColorModel:
    """Likelihood ratios from histograms, as in Staple (Bertinetto et al. 2016).

    `recent` is (BANDS, BINS) and `overall` is (BINS,). Learning replaces the arrays, so a shallow copy is a checkpoint.
    """

    def __init__(self, bins: Labels, mask: Grid, layers: Stack) -> None:
        self._first = self.recent = shares_of(count_by_band(bins, mask, 0.1))
        self._around = histogram(bins, surroundings(layers, mask))
        self.overall, self._odds = _summarise(self._first, self.recent, self._around)
        self._first_odds = self._odds

    def learn(self, bins: Labels, mask: Grid, layers: Stack, rate: float) -> None:
        """A misplaced mask must not teach that the cup is background, so its first colours hardly count as that."""
        self.recent = self.recent.copy()
        _absorb(self.recent, count_by_band(bins, mask, 0.6), 0.8 * rate)
        first_odds = _look_up(bins, self._first_odds)
        weights = surroundings(layers, mask) * (1 - f32(0.9) * (first_odds / (3 + first_odds)) ** 2)
        self._around = self._around + max(rate, 0.3) * (histogram(bins, weights) - self._around)
        self.overall, self._odds = _summarise(self._first, self.recent, self._around)

    def odds(self, bins: Labels) -> Grid:
        """How much likelier each cell's colour is on the target than around it."""
        return _look_up(bins, self._odds)

    def first_odds(self, bins: Labels) -> Grid:
        """The same, as it was in the first view."""
        return _look_up(bins, self._first_odds)


def shares_of(counts: Grid) -> Grid:
    """Each band's counts as shares. A band that is hidden is taken to be like the rest."""
    counts = counts + 0.01 * counts.mean(axis=0) + f32(1e-9)
    shares: Grid = counts / counts.sum(axis=1, keepdims=True)
    return shares


@kernel
def bins_of(tones: Stack) -> Labels:
    """Each cell's place in a histogram."""
    _, rows, columns = tones.shape
    bins = np.empty((rows, columns), np.int32)
    for row in range(rows):
        for column in range(columns):
            luma = np.int32(tones[0, row, column] * f32(LUMA_BINS))
            redness = np.int32((tones[1, row, column] + f32(1)) * f32(CHROMA_BINS / 2))
            yellowness = np.int32((tones[2, row, column] + f32(1)) * f32(CHROMA_BINS / 2))
            bins[row, column] = (luma * CHROMA_BINS + redness) * CHROMA_BINS + yellowness
    return bins


@kernel
def surroundings(layers: Stack, mask: Grid) -> Grid:
    """Weights for the colours of other things. Those at the target's depth count most: only colour tells them apart."""
    weights = np.empty_like(mask)
    for row in range(mask.shape[0]):
        for column in range(mask.shape[1]):
            level = layers[LEVEL, row, column]
            in_box = f32((row >= FIRST) & (row < LAST) & (column >= FIRST) & (column < LAST))
            own = max(min(f32(2) * mask[row, column], f32(1)), f32(0.5) * in_box * (level + layers[HOLE, row, column]))
            weights[row, column] = (
                (f32(1) - own) * (f32(1) - layers[OFF_IMAGE, row, column]) * (f32(1) + f32(3) * level)
            )
    return weights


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
def count_by_band(bins: Labels, mask: Grid, least: float) -> Grid:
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
def tones_by_band(tones: Stack, mask: Grid) -> Grid:
    """(BANDS, 4): the three mean tones, which tell apart colours that share a bin, and the count of cells."""
    means = np.zeros((BANDS, 4), f32)
    for row in range(mask.shape[0]):
        luma = redness = yellowness = count = f32(0)
        for column in range(mask.shape[1]):
            own = f32(mask[row, column] > f32(0.5))
            luma += own * tones[0, row, column]
            redness += own * tones[1, row, column]
            yellowness += own * tones[2, row, column]
            count += own
        for index, total in enumerate((luma, redness, yellowness, count)):
            means[_band_of(row), index] += total
    for band in range(BANDS):
        means[band, :3] /= means[band, 3] + f32(1e-3)
    return means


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
def _summarise(first: Grid, recent: Grid, around: Row) -> tuple[Row, Grid]:
    """The target's colours overall, and the odds of each colour by band."""
    own, overall = np.empty_like(first), np.zeros(BINS, f32)
    for band in range(BANDS):
        for index in range(BINS):
            own[band, index] = recent[band, index] + ANCHOR * (first[band, index] - recent[band, index])
            overall[index] += own[band, index] * f32(1 / BANDS)
    for band in range(BANDS):
        for index in range(BINS):
            share = own[band, index] + MIXING * (overall[index] - own[band, index])
            own[band, index] = min(max((share + STRANGE * RARE) / (around[index] + RARE), f32(1) / CERTAIN), CERTAIN)
    return overall, own


@kernel
def affinity(counts: Grid, shares: Grid) -> float:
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
