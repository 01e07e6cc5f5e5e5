"""Following whatever hides the target, with a kernelised correlation filter (Henriques et al. 2015) of fixed scale."""

import numpy as np

from rgbd_tracker_ros.core import Box, Frame, Window
from rgbd_tracker_ros.trackers.constrained.parameters import ConstrainedParameters
from rgbd_tracker_ros.vision.correlation import blend, correlate, label_spectrum, peak, taper, weigh
from rgbd_tracker_ros.vision.fourier import Fourier
from rgbd_tracker_ros.vision.hog import ORIENTATIONS, hog
from rgbd_tracker_ros.vision.kernel import Spectra, Stack
from rgbd_tracker_ros.vision.sampling import sample_color, sample_depth

CELLS = 16  # each way across the window
CELL = 4  # samples each way across a cell
_LABEL_WIDTH = 0.1  # of the box
_REGULARISATION = 1e-4


class OccluderFilter:
    """A KCF on HOG features of colour and depth. Boxes are in pixels."""

    def __init__(self, parameters: ConstrainedParameters) -> None:
        self._parameters = parameters
        self._features = Fourier(2 * ORIENTATIONS, CELLS, CELLS)
        self._plane = Fourier(1, CELLS, CELLS)
        self._hann = taper(np.hanning, CELLS)
        sigma = _LABEL_WIDTH * CELLS / (1 + parameters.occluder_padding)
        self._label = label_spectrum(lambda shift: np.exp(-((shift / sigma) ** 2) / 2), CELLS)

    def start(self, frame: Frame, box: Box) -> None:
        self._template = self._describe(frame, box).copy()
        self._coefficients = self._fit(self._template)

    def follow(self, frame: Frame, box: Box) -> Box:
        """Where the occluder has gone from this box."""
        kernel = self._gaussian_kernel(self._describe(frame, box), self._template)
        right, down, _ = peak(self._plane.inverse(kernel * self._coefficients)[0])
        cells = self._window(box, CELLS)
        box = Box(box.x + right * cells.step_x, box.y + down * cells.step_y, box.w, box.h)
        features = self._describe(frame, box)
        blend(self._coefficients, self._fit(features), self._parameters.occluder_learning_rate)
        blend(self._template, features, self._parameters.occluder_learning_rate)
        return box

    def _window(self, box: Box, side: int) -> Window:
        scale = (1 + self._parameters.occluder_padding) / side
        return Window(*box.centre, box.w * scale, box.h * scale, side, side)

    def _describe(self, frame: Frame, box: Box) -> Spectra:
        window, planes = self._window(box, CELLS * CELL), self._features.planes
        hog(sample_color(frame, window), CELL, planes[:ORIENTATIONS])
        hog(sample_depth(frame, window).clip(min=0)[None], CELL, planes[ORIENTATIONS:])
        weigh(planes, self._hann)
        return self._features.forward()

    def _fit(self, features: Spectra) -> Spectra:
        kernel = np.maximum(self._gaussian_kernel(features, features).real, 0)  # only rounding makes it negative
        return np.asarray(self._label / (kernel + _REGULARISATION), np.complex64)

    def _gaussian_kernel(self, first: Spectra, second: Spectra) -> Spectra:
        """The spectrum of the kernel between `second` and every shift of `first`."""
        distances = self._products(first, first)[0, 0, 0] + self._products(second, second)[0, 0, 0]
        distances = np.maximum(distances - 2 * self._products(first, second), 0) / self._features.planes.size
        return self._plane.forward(np.exp(-distances / self._parameters.occluder_kernel_width**2))

    def _products(self, first: Spectra, second: Spectra) -> Stack:
        correlate(first, second, self._plane.spectra[0])
        return self._plane.inverse()
