"""Li et al. 2019, with the handling of occlusion in its section 3.4."""

from collections.abc import Iterable

from rgbd_tracker_ros.core import Box, Estimate, Frame, Silhouette
from rgbd_tracker_ros.trackers.constrained.filter import ConstrainedFilter, Detection
from rgbd_tracker_ros.trackers.constrained.parameters import ConstrainedParameters
from rgbd_tracker_ros.trackers.constrained.search import Search
from rgbd_tracker_ros.trackers.constrained.view import Layer, View, view_of
from rgbd_tracker_ros.vision.placement import Placement
from rgbd_tracker_ros.vision.position import PositionEstimator
from rgbd_tracker_ros.vision.reporting import seen, unseen
from rgbd_tracker_ros.vision.timeline import Timeline

_VACATED = 0.3  # of the share of its box that the target usually fills


class Constrained:
    def __init__(self, parameters: ConstrainedParameters) -> None:
        self._parameters = parameters
        self._filter = ConstrainedFilter(parameters)
        self._search = Search(parameters)
        self._timeline: Timeline | None = None

    def start(self, frame: Frame, box: Iterable[float]) -> Estimate:
        box = Box.checked(box, frame.shape)
        self._timeline, self._estimator = Timeline(frame), PositionEstimator()
        self._layer, self._searching = Layer(), False
        view = self._view(frame, box, self._layer)
        self._move(Placement.of(box), view)
        self._usual_fill = view.filled or 0.0
        self._filter.start(frame, self._target, view.mask)
        return self._report(frame, box, view, 1.0)

    def update(self, frame: Frame) -> Estimate:
        self._follow_resolution(frame)
        detection = self._redetect(frame) if self._searching else self._filter.locate(frame, self._target)
        view = self._view(frame, detection.placement.box(), self._layer.reaching(detection.placement.depth))
        if view.box is None or self._is_hidden(detection, view):
            if not self._searching:
                self._search.start(frame, detection.placement, self._layer)
            self._searching = True
            return unseen(frame, self._target.box(), self._layer.front)
        self._searching = False
        self._move(detection.placement, view)
        if view.hidden <= self._parameters.freeze_cover and self._fills(view, _VACATED):
            self._usual_fill = view.filled or self._usual_fill
            self._filter.learn(frame, self._target, view.mask, detection.reliability, self._parameters.learning_rate)
        return self._report(frame, view.box, view, detection.similarity)

    def _follow_resolution(self, frame: Frame) -> None:
        if self._timeline is None:
            raise ValueError("the tracker has no target: call start before update")
        self._timeline.advance(frame)
        self._target: Placement = self._target.zoomed(*self._timeline.zoom)
        if self._searching:
            self._search.zoom(*self._timeline.zoom)

    def _redetect(self, frame: Frame) -> Detection:
        """The most alike of the candidates, of those that do not turn out to be the occluder."""

        def merit(found: Detection) -> float:
            layer = self._layer.reaching(found.placement.depth)
            return 0.0 if self._search.is_occluder(frame, found.placement, layer) else found.similarity

        likely, others = (
            [self._filter.locate(frame, place) for place in places]
            for places in self._search.candidates(frame, self._target, self._layer)
        )
        # Only their looks speak for the others, so they must be as alike as a target that is not occluded.
        alike = [found for found in others if found.similarity > self._parameters.occlusion_similarity]
        return max(likely + alike, key=merit)

    def _fills(self, view: View, share: float) -> bool:
        """The paper's p counts all that is not the target's cluster, and a clear box has a usual amount of that."""
        return view.filled is None or view.filled >= share * self._usual_fill

    def _view(self, frame: Frame, box: Box, layer: Layer) -> View:
        return view_of(frame, box, layer, self._parameters.smallest_region)

    def _is_hidden(self, detection: Detection, view: View) -> bool:
        """Equation 20 to lose sight of the target, and equation 21 to regain it."""
        limits = self._parameters
        if not self._searching:
            covered = view.hidden > limits.occlusion_cover or not self._fills(view, _VACATED)
            return covered and detection.similarity < limits.occlusion_similarity
        at_its_depth = view.surface is not None or not self._layer.depth
        uncovered = view.hidden < limits.occlusion_cover and self._fills(view, 1 - limits.occlusion_cover)
        return not (at_its_depth and uncovered and detection.similarity > limits.recovery_similarity)

    def _move(self, found: Placement, view: View) -> None:
        if view.surface is not None:
            self._layer = Layer(view.surface.depth, view.surface.spread)
        self._target = found.at_depth(self._layer.depth) if self._layer.depth else found

    def _report(self, frame: Frame, box: Box, view: View, confidence: float) -> Estimate:
        silhouette = Silhouette(view.mask, view.window, frame.shape)
        return seen(
            frame, box, silhouette, confidence, view.occluded, None if view.surface is None else self._estimator
        )
