"""Li et al. 2019, with the handling of occlusion in its section 3.4."""

from collections.abc import Iterable, Sequence

from rgbd_tracker_ros.core import Box, Estimate, Frame, Silhouette
from rgbd_tracker_ros.trackers.constrained.filter import ConstrainedFilter, Detection
from rgbd_tracker_ros.trackers.constrained.parameters import ConstrainedParameters
from rgbd_tracker_ros.trackers.constrained.search import RecoverySearch
from rgbd_tracker_ros.trackers.constrained.visibility import DepthLayer, Visibility, visibility_of
from rgbd_tracker_ros.vision.placement import Placement
from rgbd_tracker_ros.vision.position import PositionEstimator
from rgbd_tracker_ros.vision.reporting import seen, unseen
from rgbd_tracker_ros.vision.timeline import Timeline

_MIN_FILL = 0.3  # of the share of its box that the target usually fills; below it, the target has left the box
_MAX_PROPOSALS = 4  # tried in a frame


class Constrained:
    """A discriminative correlation filter (DCF) whose support is the target's depth mask, with occlusion handling."""

    def __init__(self, parameters: ConstrainedParameters) -> None:
        self._parameters = parameters
        self._filter = ConstrainedFilter(parameters)
        self._search = RecoverySearch(parameters)
        self._timeline: Timeline | None = None

    def start(self, frame: Frame, box: Iterable[float]) -> Estimate:
        box = Box.checked(box, frame.shape)
        self._timeline, self._estimator = Timeline(frame), PositionEstimator()
        self._layer, self._searching = DepthLayer(), False
        self._proposals: Sequence[Box] = ()
        visibility = self._visibility(frame, box, self._layer)
        self._move(Placement.of(box), visibility)
        self._usual_fill = visibility.filled or 0.0
        self._filter.start(frame, self._target, visibility.mask)
        return self._report(frame, box, visibility, 1.0)

    def update(self, frame: Frame) -> Estimate:
        self._follow_resolution(frame)
        detection = self._redetect(frame) if self._searching else self._filter.locate(frame, self._target)
        self._proposals = ()
        visibility = self._visibility(frame, detection.placement.box(), self._layer.reaching(detection.placement.depth))
        if visibility.box is None or self._is_hidden(detection, visibility):
            if not self._searching:
                self._search.start(frame, detection.placement, self._layer)
            self._searching = True
            return self._estimator.with_prediction(frame, unseen(frame, self._target.box(), self._layer.front))
        self._searching = False
        self._move(detection.placement, visibility)
        if visibility.hidden <= self._parameters.freeze_cover and self._fills(visibility, _MIN_FILL):
            self._usual_fill = visibility.filled or self._usual_fill
            self._filter.learn(
                frame, self._target, visibility.mask, detection.reliability, self._parameters.learning_rate
            )
        return self._report(frame, visibility.box, visibility, detection.similarity)

    def correct(self, box: Box) -> None:
        self._target: Placement = Placement.of(box, self._target.depth)

    def propose(self, boxes: Sequence[Box]) -> None:
        self._proposals = boxes[:_MAX_PROPOSALS]

    def _follow_resolution(self, frame: Frame) -> None:
        if self._timeline is None:
            raise ValueError("the tracker has no target: call start before update")
        self._timeline.advance(frame)
        self._target = self._target.zoomed(*self._timeline.zoom)
        if self._searching:
            self._search.zoom(*self._timeline.zoom)

    def _redetect(self, frame: Frame) -> Detection:
        """The candidate with the highest similarity that is not the occluder."""

        def score(found: Detection) -> float:
            layer = self._layer.reaching(found.placement.depth)
            return 0.0 if self._search.is_occluder(frame, found.placement, layer) else found.similarity

        likely, others = (
            [self._filter.locate(frame, place) for place in places]
            for places in self._search.candidates(frame, self._target, self._layer)
        )
        others += [self._filter.locate(frame, self._target.moved_to(*box.centre)) for box in self._proposals]
        # The others have only appearance in their favour, so they must score as an unoccluded target does.
        alike = [found for found in others if found.similarity > self._parameters.occlusion_similarity]
        return max(likely + alike, key=score)

    def _fills(self, visibility: Visibility, share: float) -> bool:
        """The paper's p counts all that is not the target's cluster, and a clear box has a usual amount of that."""
        return visibility.filled is None or visibility.filled >= share * self._usual_fill

    def _visibility(self, frame: Frame, box: Box, layer: DepthLayer) -> Visibility:
        return visibility_of(frame, box, layer, self._parameters.smallest_region)

    def _is_hidden(self, detection: Detection, visibility: Visibility) -> bool:
        """Equation 20 to lose sight of the target, and equation 21 to regain it."""
        limits = self._parameters
        if not self._searching:
            covered = visibility.hidden > limits.occlusion_cover or not self._fills(visibility, _MIN_FILL)
            return covered and detection.similarity < limits.occlusion_similarity
        at_its_depth = visibility.surface is not None or not self._layer.depth
        uncovered = visibility.hidden < limits.occlusion_cover and self._fills(visibility, 1 - limits.occlusion_cover)
        return not (at_its_depth and uncovered and detection.similarity > limits.recovery_similarity)

    def _move(self, found: Placement, visibility: Visibility) -> None:
        if visibility.surface is not None:
            self._layer = DepthLayer(visibility.surface.depth, visibility.surface.spread)
        self._target = found.at_depth(self._layer.depth) if self._layer.depth else found

    def _report(self, frame: Frame, box: Box, visibility: Visibility, confidence: float) -> Estimate:
        silhouette = Silhouette(visibility.mask, visibility.window, frame.shape)
        return seen(
            frame,
            box,
            silhouette,
            confidence,
            visibility.occluded,
            None if visibility.surface is None else self._estimator,
        )
