"""The depth context model of section 3.1: where the target lies among the gradients around it."""

import numpy as np

from rgbd_tracker_ros.core import Frame, Window
from rgbd_tracker_ros.trackers.depth_context.parameters import DepthContextParameters
from rgbd_tracker_ros.vision.correlation import blend, correlate, label_spectrum, peak, ridge, taper, weigh
from rgbd_tracker_ros.vision.fourier import Fourier
from rgbd_tracker_ros.vision.hog import ORIENTATIONS, hog
from rgbd_tracker_ros.vision.kernel import Grid, Spectra, kernel
from rgbd_tracker_ros.vision.placement import Placement
from rgbd_tracker_ros.vision.sampling import sample_color, sample_depth

CELLS = 32  # each way across the context
CELL = 2  # samples each way across a cell
DEPTH_UNIT = 65535 / 8 / 599 / 1000  # metres: the paper maps Princeton's eighths of a millimetre onto 1 to 600


class ContextModel:
    """A correlation filter on (ORIENTATIONS, CELLS, CELLS) HOG features of the target's surroundings."""

    def __init__(self, parameters: DepthContextParameters) -> None:
        self._parameters = parameters
        self._features = Fourier(ORIENTATIONS, CELLS, CELLS)
        self._response = Fourier(1, CELLS, CELLS)
        self._hamming = taper(np.hamming, CELLS)
        self._label = label_spectrum(lambda shift: np.exp(-(shift**parameters.beta) / (2 * parameters.alpha)), CELLS)
        self._model = np.zeros_like(self._features.spectra)

    def start(self, frame: Frame, target: Placement) -> None:
        self._model[...] = 0
        self.learn(frame, target, 1.0)

    def locate(self, frame: Frame, target: Placement) -> tuple[Placement, float]:
        """Equation 11: where the target has gone, and the confidence map's value there."""
        correlate(self._prior(frame, target), self._model, self._response.spectra[0])
        right, down, confidence = peak(self._response.inverse()[0])
        cells = self._window(target, CELLS)
        return target.moved_to(target.x + right * cells.step_x, target.y + down * cells.step_y), confidence

    def learn(self, frame: Frame, target: Placement, rate: float) -> None:
        """Equations 9 and 10."""
        blend(self._model, ridge(self._prior(frame, target), self._label, self._parameters.regularisation), rate)

    def _window(self, target: Placement, side: int) -> Window:
        return Window.over(target.box(1 + self._parameters.padding), side, side)

    def _prior(self, frame: Frame, target: Placement) -> Spectra:
        """Equations 4 and 5: gradients, weighted by their distance from the target."""
        hog(sample_color(frame, self._window(target, CELLS * CELL)), CELL, self._features.planes)
        cells = self._window(target, CELLS)
        distances = squared_distances(sample_depth(frame, cells), target.depth, cells.step_x, cells.step_y)
        sigma = (target.w + target.h) / 2
        weigh(self._features.planes, np.exp(distances / (-2 * sigma**2)) * self._hamming)
        return self._features.forward()


@kernel
def squared_distances(depth: Grid, target: float, step_x: float, step_y: float) -> Grid:
    """From the grid's centre, over pixels and the paper's depth units. Where a depth is unknown there is no gap."""
    rows, columns = depth.shape
    distances = np.empty_like(depth)
    for row in range(rows):
        for column in range(columns):
            x, y = (column - (columns - 1) / 2) * step_x, (row - (rows - 1) / 2) * step_y
            gap = (depth[row, column] - target) / DEPTH_UNIT if min(depth[row, column], target) > 0 else 0.0
            distances[row, column] = x * x + y * y + gap * gap
    return distances
