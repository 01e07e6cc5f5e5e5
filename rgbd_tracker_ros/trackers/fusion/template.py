"""The correlation filter: the target's masked features, whitened by the spectrum of its whole window."""

import numpy as np

from rgbd_tracker_ros.trackers.fusion.features import CHANNELS, SIDE, TEXTURE
from rgbd_tracker_ros.trackers.fusion.grids import blur, halve
from rgbd_tracker_ros.vision.correlation import correlate, label_spectrum, peak, taper
from rgbd_tracker_ros.vision.fourier import Fourier
from rgbd_tracker_ros.vision.kernel import Grid, Spectra, Stack, f32, kernel

ANCHOR = 0.2  # the share of the filter that stays as the user chose it
RIDGE = 2.0  # of the mean power
PULL = 0.3  # the most that a peak loses by being far from where the target is expected
REACH = 12  # cells; beyond, too little of the target is in the window


class Template:
    def __init__(self) -> None:
        self._fourier, self._response = Fourier(CHANNELS, SIDE, SIDE), Fourier(1, SIDE, SIDE)
        self._taper = taper(lambda side: np.sqrt(np.hanning(side + 2)[1:-1]), SIDE)
        self._label = label_spectrum(lambda distance: np.exp(-0.5 * distance**2), SIDE)

    def start(self, features: Stack, mask: Grid, covered: Grid) -> None:
        self._first = features * _outline(mask)
        self._recent, self._power = np.zeros_like(features), np.zeros_like(self._label)
        self.learn(features, mask, covered, 1.0)

    def learn(self, features: Stack, mask: Grid, covered: Grid, rate: float) -> None:
        _add_power(self._power, self._transform(features), rate)
        _absorb(self._recent, features, _outline(mask), halve(covered), rate)
        spectra = self._fourier.forward(ANCHOR * self._first + (1 - ANCHOR) * self._recent)
        self._filter = spectra * (self._label / (self._power + RIDGE * self._power.mean() + 1e-6))

    def locate(self, features: Stack, spread_x: float, spread_y: float) -> tuple[float, float]:
        """The target's shift right and down from the window's middle. All four are in the window's cells."""
        correlate(self._transform(features), self._filter, self._response.spectra[0])
        response = self._response.inverse()[0]
        _favour_near(response, spread_x / 2, spread_y / 2)
        right, down, _ = peak(response)
        return 2 * right, 2 * down

    def likeness(self, features: Stack, shape: Grid, covered: Grid, right: float, down: float) -> float:
        """From -1 to 1: how well the texture in view matches the recent or the first, whichever is better."""
        weights, x, y = halve(shape * shape * (1 - covered)), round(right / 2), round(down / 2)
        return max(_correlation(features, known, weights, x, y) for known in (self._recent, self._first))

    def _transform(self, features: Stack) -> Spectra:
        np.multiply(features, self._taper, out=self._fourier.planes)
        return self._fourier.forward()


def _outline(mask: Grid) -> Grid:
    """The mask with a margin, since the target's edges lie on its rim."""
    return halve(np.minimum(3 * blur(blur(mask)), 1))


@kernel
def _absorb(template: Stack, features: Stack, outline: Grid, covered: Grid, rate: float) -> None:
    """What cannot be seen keeps its old look."""
    for channel in range(CHANNELS):
        for row in range(SIDE):
            for column in range(SIDE):
                old = template[channel, row, column] * (f32(1) - covered[row, column])
                new = features[channel, row, column] * outline[row, column]
                template[channel, row, column] += f32(rate) * (new - old) + f32(1e-12)  # never denormal


@kernel
def _add_power(power: Grid, spectra: Spectra, rate: float) -> None:
    flat = power.ravel()
    flat *= f32(1 - rate)
    for plane in spectra.reshape(CHANNELS, -1):
        for i in range(len(flat)):
            flat[i] += f32(rate) * (plane[i].real ** 2 + plane[i].imag ** 2)


@kernel
def _favour_near(response: Grid, spread_x: float, spread_y: float) -> None:
    for y in range(-SIDE // 2, SIDE // 2):
        for x in range(-SIDE // 2, SIDE // 2):
            weight = 1 - PULL + PULL / (1 + 0.25 * ((x / spread_x) ** 2 + (y / spread_y) ** 2))
            response[y, x] = max(response[y, x], 0) * weight * (max(abs(x), abs(y)) <= REACH)


@kernel
def _correlation(features: Stack, template: Stack, weights: Grid, right: int, down: int) -> float:
    """The normalised correlation of texture over the weighted cells, with the template moved right and down."""
    cross, own, other = 0.0, 1e-3, 1e-3
    first, last = max(right, 0), SIDE + min(right, 0)
    for channel in range(TEXTURE):
        total, a, b, ab, aa, bb = f32(1e-3), f32(0), f32(0), f32(0), f32(0), f32(0)
        for row in range(max(down, 0), SIDE + min(down, 0)):
            for column in range(np.uint64(first), np.uint64(last)):
                w, x = weights[row, column], features[channel, row, column]
                y = template[channel, row - down, np.uint64(np.int64(column) - right)]
                total, a, b = total + w, a + w * x, b + w * y
                ab, aa, bb = ab + w * x * y, aa + w * x * x, bb + w * y * y
        cross, own, other = cross + ab - a * b / total, own + aa - a * a / total, other + bb - b * b / total
    return cross / np.sqrt(max(own * other, 1e-6))
