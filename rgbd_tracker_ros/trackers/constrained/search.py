"""Where a hidden target may come back: around whatever hides it. Section 3.4."""

from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.trackers.constrained.occluder import OccluderFilter
from rgbd_tracker_ros.trackers.constrained.parameters import ConstrainedParameters
from rgbd_tracker_ros.trackers.constrained.segmentation import Segmentation
from rgbd_tracker_ros.trackers.constrained.view import Layer
from rgbd_tracker_ros.vision.placement import Placement
from rgbd_tracker_ros.vision.reporting import nearer_share

_MAX_CLUSTERS = 2  # tried in a frame, which bounds the cost of searching
_OCCLUDER_REACH = 6  # boxes: how much of an occluder is taken in
_STILL = 0.7  # the overlap with its first box of an occluder that stands still


class Search:
    def __init__(self, parameters: ConstrainedParameters) -> None:
        self._smallest_region = parameters.smallest_region
        self._filter = OccluderFilter(parameters)

    def start(self, frame: Frame, target: Placement, layer: Layer) -> None:
        """The occluder is the nearer surface that covers most of the target's box, or else whatever is in that box."""
        box = target.box()
        area = target.box(_OCCLUDER_REACH).clipped(frame.shape) or box
        around = Segmentation(frame, area, layer.spread, self._smallest_region * box.area)
        nearer = [around.box(surface) for surface in around.surfaces if surface.depth < layer.front]
        self._occluder = self._first = Placement.of(
            max(nearer, key=lambda other: _common_area(other, box), default=box)
        )
        self._filter.start(frame, self._occluder.box())

    def zoom(self, across: float, down: float) -> None:
        self._occluder, self._first = self._occluder.zoomed(across, down), self._first.zoomed(across, down)

    def candidates(self, frame: Frame, target: Placement, layer: Layer) -> list[Placement]:
        """Follow the occluder. Offer the target's last place, and the clusters at its depth around the two."""
        before = self._occluder.box()
        after = self._filter.follow(frame, before)
        self._occluder = Placement.of(after)
        if after.overlap(self._first.box()) > _STILL and nearer_share(frame, target.box(), layer.front) > 0.1:
            # Then it is the target that went behind, and it may come out on either side.
            after = Box.around(*after.centre, after.w + 2 * target.w, after.h)
        area = _enclosing(before, after, target.box())
        least_area = self._smallest_region * target.box().area
        surfaces = Segmentation(frame, area.clipped(frame.shape) or area, layer.spread, least_area).surfaces
        clusters = layer.matches(surfaces)[:_MAX_CLUSTERS]
        return [target, *(target.at_depth(cluster.depth).moved_to(cluster.x, cluster.y) for cluster in clusters)]

    def is_occluder(self, frame: Frame, found: Placement, layer: Layer) -> bool:
        """Whether its centre is on the occluder itself, and not just in its box."""
        centre = found.box(0.1)
        return _common_area(centre, self._occluder.box()) > 0 and nearer_share(frame, centre, layer.front) > 0.5


def _common_area(first: Box, second: Box) -> float:
    common = first.intersection(second)
    return 0.0 if common is None else common.area


def _enclosing(*boxes: Box) -> Box:
    left, top = min(box.x for box in boxes), min(box.y for box in boxes)
    return Box(left, top, max(box.x + box.w for box in boxes) - left, max(box.y + box.h for box in boxes) - top)
