"""The discriminative correlation filter: the target's masked features, whitened by its whole window's spectrum."""

import numpy as np

from rgbd_tracker_ros.trackers.fusion.features import CHANNELS, SIDE
from rgbd_tracker_ros.vision.correlation import correlate, label_spectrum, peak, taper
from rgbd_tracker_ros.vision.fourier import Fourier
from rgbd_tracker_ros.vision.grids import blur, halve
from rgbd_tracker_ros.vision.kernel import Grid, Spectra, Stack, f32, kernel

ANCHOR = 0.4  # the share of the filter that stays as the user chose it
RIDGE = 2.0  # of the mean power
PULL = 0.3  # the most that a peak loses by being far from where the target is expected
REACH = 12  # cells; beyond, too little of the target is in the window


class CorrelationFilter:
    """Multi-channel MOSSE (Bolme et al. 2010). `recent` is its template, as `features_of` gives features.

    Learning replaces its arrays and never writes to them, so a shallow copy is a checkpoint.
    """

    def __init__(self) -> None:
        self._fourier, self._response = Fourier(CHANNELS, SIDE, SIDE), Fourier(1, SIDE, SIDE)
        self._taper = taper(lambda side: np.sqrt(np.hanning(side + 2)[1:-1]), SIDE)
        self._label = label_spectrum(lambda distance: np.exp(-0.5 * distance**2), SIDE)

    def start(self, features: Stack, mask: Grid, covered: Grid) -> None:
        self._first = features * _outline(mask)
        self.recent, self._power = np.zeros_like(features), np.zeros_like(self._label)
        self.learn(features, mask, covered, 1.0)

    def learn(self, features: Stack, mask: Grid, covered: Grid, rate: float) -> None:
        self.recent, self._power = self.recent.copy(), self._power.copy()
        _add_power(self._power, self._transform(features), rate)
        _absorb(self.recent, features, _outline(mask), halve(covered), rate)
        spectra = self._fourier.forward(ANCHOR * self._first + (1 - ANCHOR) * self.recent)
        self._filter = spectra * (self._label / (self._power + RIDGE * self._power.mean() + 1e-6))

    def locate(self, features: Stack, spread_x: float, spread_y: float) -> tuple[float, float, float]:
        """The target's shift right and down from the middle, in cells as the spreads are, and the peak's height."""
        correlate(self._transform(features), self._filter, self._response.spectra[0])
        response = self._response.inverse()[0]
        _favour_near(response, spread_x / 2, spread_y / 2)
        right, down, height = peak(response)
        return 2 * right, 2 * down, height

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
