"""Chen et al. 2017, Algorithms 2 and 3."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from statistics import fmean

from rgbd_tracker_ros.core import Box, Estimate, Frame, Silhouette
from rgbd_tracker_ros.trackers.depth_context.context import ContextModel
from rgbd_tracker_ros.trackers.depth_context.parameters import DepthContextParameters
from rgbd_tracker_ros.trackers.depth_context.region import Region, Seed, central_seed
from rgbd_tracker_ros.vision.placement import Placement
from rgbd_tracker_ros.vision.position import PositionEstimator
from rgbd_tracker_ros.vision.reporting import nearer_share, seen, unseen
from rgbd_tracker_ros.vision.sampling import NO_READING, OUTSIDE
from rgbd_tracker_ros.vision.timeline import Timeline


class DepthContext:
    """Spatio-temporal context tracking weighted by depth, with the box taken from region growing in depth."""

    def __init__(self, parameters: DepthContextParameters) -> None:
        self._parameters = parameters
        self._context = ContextModel(parameters)
        self._depths: deque[float] = deque(maxlen=parameters.reference_frames)
        self._timeline: Timeline | None = None

    def start(self, frame: Frame, box: Iterable[float]) -> Estimate:
        box = Box.checked(box, frame.shape)
        self._timeline, self._estimator = Timeline(frame), PositionEstimator()
        self._depths.clear()
        self._target, self._region = Placement.of(box), Region.filling(box)
        seed = central_seed(frame, box)
        self._move(frame, self._target, seed, reach=1.0)
        self._context.start(frame, self._target)
        return self._report(frame, box, seed, 1.0)

    def update(self, frame: Frame) -> Estimate:
        self._follow_resolution(frame)
        found, confidence = self._context.locate(frame, self._target)
        seed, rate = central_seed(frame, found.box()), self._parameters.learning_rate
        if self._is_occluded(seed):
            substitute = self._region.reseed(frame, self._target, self._parameters.occlusion_tolerance)
            if substitute is None:
                return self._estimator.with_prediction(frame, unseen(frame, self._target.box(), self._front))
            seed, found = substitute, found.moved_to(substitute.x, substitute.y)
            rate *= self._suppression(found)
        self._move(frame, found, seed, self._parameters.reach)
        self._context.learn(frame, self._target, rate)
        return self._report(frame, self._region.box, seed, confidence)

    def correct(self, box: Box) -> None:
        self._target, self._region = Placement.of(box, self._target.depth), Region.filling(box)

    def propose(self, boxes: Sequence[Box]) -> None:
        """Not used: the paper has no re-detection, and so nothing to verify a place with."""

    def _follow_resolution(self, frame: Frame) -> None:
        if self._timeline is None:
            raise ValueError("the tracker has no target: call start before update")
        self._timeline.advance(frame)
        zoom = self._timeline.zoom
        self._target, self._region = self._target.zoomed(*zoom), self._region.zoomed(*zoom)

    def _is_occluded(self, seed: Seed) -> bool:
        """Algorithm 2, line 3. A missing reading is no evidence of occlusion."""
        reference = self._target.depth
        if seed.depth == NO_READING or not reference:
            return seed.depth == OUTSIDE
        return abs(seed.depth - reference) > self._parameters.occlusion_tolerance * reference

    def _suppression(self, found: Placement) -> float:
        """Equation 12."""
        last = self._target
        return min(math.hypot(found.x - last.x, found.y - last.y) / math.hypot(last.w, last.h), 1.0)

    def _move(self, frame: Frame, found: Placement, seed: Seed, reach: float) -> None:
        """Grow the region from the seed. Without depth there is nothing to grow on, so the last one moves along."""
        if seed.depth == NO_READING:
            self._region = self._region.shifted(found.x - self._target.x, found.y - self._target.y)
            self._target = found
        else:
            self._depths.append(seed.depth)
            self._target = found.at_depth(fmean(self._depths))
            self._region = Region.grown(frame, seed, self._target.box(reach), self._parameters.growth_tolerance)

    @property
    def _front(self) -> float:
        """Anything nearer than this is not the target."""
        return self._target.depth * (1 - self._parameters.occlusion_tolerance)

    def _report(self, frame: Frame, box: Box, seed: Seed, confidence: float) -> Estimate:
        silhouette = Silhouette(self._region.cells, self._region.window, frame.shape)
        estimator = None if seed.depth == NO_READING else self._estimator
        return seen(frame, box, silhouette, confidence, nearer_share(frame, self._target.box(), self._front), estimator)
