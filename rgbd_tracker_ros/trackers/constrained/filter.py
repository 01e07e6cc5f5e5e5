"""The constrained correlation filter, with its channel weights: sections 3.2 and 3.3."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_tracker_ros.core import Frame, Window
from rgbd_tracker_ros.trackers.constrained.admm import solve
from rgbd_tracker_ros.trackers.constrained.parameters import ConstrainedParameters
from rgbd_tracker_ros.trackers.constrained.reliability import channel_weights, detection_reliability
from rgbd_tracker_ros.vision.color_names import NAMES, color_names
from rgbd_tracker_ros.vision.correlation import blend, label_spectrum, peak, taper, weigh
from rgbd_tracker_ros.vision.fourier import Fourier
from rgbd_tracker_ros.vision.hog import ORIENTATIONS, hog
from rgbd_tracker_ros.vision.kernel import Grid, Row, Spectra, Stack
from rgbd_tracker_ros.vision.placement import Placement
from rgbd_tracker_ros.vision.sampling import sample_color

CELLS = 32  # each way across the window
CELL = 4  # samples each way across a cell
CHANNELS = ORIENTATIONS + NAMES + 1
_MIN_MASK = 0.05  # of the box
_NEIGHBOURS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class Detection(NamedTuple):
    """The peak of the filter's response."""

    placement: Placement
    similarity: float  # equation 19
    reliability: Row  # equation 17, for each channel


class ConstrainedFilter:
    """A DCF on (CHANNELS, CELLS, CELLS) HOG and colour-name features, with channel reliability weights."""

    def __init__(self, parameters: ConstrainedParameters) -> None:
        self._parameters = parameters
        self._features = Fourier(CHANNELS, CELLS, CELLS)
        self._work = Fourier(CHANNELS, CELLS, CELLS)
        self._hann = taper(np.hanning, CELLS)
        self._label = label_spectrum(lambda shift: np.exp(-(shift**2) / 2), CELLS)
        self._filter = np.zeros_like(self._features.spectra)
        self._weights = np.zeros(CHANNELS, np.float32)
        self._learned_peak = 0.0

    def start(self, frame: Frame, target: Placement, mask: Grid) -> None:
        self._filter[...], self._weights[...] = 0, 0
        self.learn(frame, target, mask, np.ones(CHANNELS, np.float32), 1.0)

    def locate(self, frame: Frame, target: Placement) -> Detection:
        """Equations 15, 17 and 19: the weighted response gives the place, and the plain sum the similarity."""
        responses = self._respond(self._describe(frame, target), self._filter)
        right, down, _ = peak(np.einsum("c,cyx->yx", self._weights, responses))
        step = self._step(target)
        moved = target.moved_to(target.x + right * step, target.y + down * step)
        similarity = float(responses.sum(axis=0).max()) / self._learned_peak if self._learned_peak > 0 else 0.0
        return Detection(moved, similarity, detection_reliability(responses))

    def learn(self, frame: Frame, target: Placement, mask: Grid, reliability: Row, rate: float) -> None:
        """`mask` covers the target's box, and `reliability` is that of the detection which found it."""
        features = self._describe(frame, target)
        learned = solve(features, self._label, self._support(target, mask), self._work, self._parameters)
        blend(self._filter, learned, rate)
        responses = self._respond(features, learned)
        self._weights += rate * (channel_weights(responses.max(axis=(1, 2)), reliability) - self._weights)
        self._learned_peak = float(responses.sum(axis=0).max())

    def _step(self, target: Placement) -> float:
        """Pixels a cell."""
        return ((target.w + target.h) / 2 + self._parameters.padding * math.sqrt(target.w * target.h)) / CELLS

    def _describe(self, frame: Frame, target: Placement) -> Spectra:
        step = self._step(target) / CELL
        color = sample_color(frame, Window(target.x, target.y, step, step, CELLS * CELL, CELLS * CELL))
        planes = self._features.planes
        hog(color, CELL, planes[:ORIENTATIONS])
        color_names(color, CELL, planes[ORIENTATIONS:])
        # With their means left in, the features of any patch at all pass the paper's threshold for recovery.
        planes -= planes.mean(axis=(1, 2), keepdims=True)
        weigh(planes, self._hann)
        return self._features.forward()

    def _respond(self, features: Spectra, filters: Spectra) -> Stack:
        """Each channel's own response."""
        products = np.conjugate(filters, out=self._work.spectra)
        products *= features
        return self._work.inverse()

    def _support(self, target: Placement, mask: Grid) -> Grid:
        """The mask on the filter's grid, and a cell wider all round to take in the target's outline."""
        step = self._step(target)
        across, down = (min(max(round(side / step / 2), 1), CELLS // 2) for side in (target.w, target.h))
        cells = cv2.resize(mask, (2 * across, 2 * down), interpolation=cv2.INTER_AREA) > 0.5
        support, middle = np.zeros((CELLS, CELLS), np.float32), CELLS // 2
        box = support[middle - down : middle + down, middle - across : middle + across]
        box[...] = cells if np.count_nonzero(cells) >= _MIN_MASK * cells.size else 1
        return np.asarray(cv2.dilate(support, _NEIGHBOURS), np.float32)
