"""Where a hidden target may come back: around whatever hides it. Section 3.4."""

import numpy as np

from rgbd_tracker_ros.core import Box, Frame, Window
from rgbd_tracker_ros.trackers.constrained.occluder import OccluderFilter
from rgbd_tracker_ros.trackers.constrained.parameters import ConstrainedParameters
from rgbd_tracker_ros.trackers.constrained.segmentation import Segmentation
from rgbd_tracker_ros.trackers.constrained.visibility import DepthLayer
from rgbd_tracker_ros.vision.placement import Placement
from rgbd_tracker_ros.vision.reporting import nearer_share
from rgbd_tracker_ros.vision.sampling import sample_depth

_MAX_CLUSTERS = 2  # tried in a frame, which bounds the cost of searching
_OCCLUDER_REACH = 6  # boxes: how much of an occluder is taken in
_TRAVEL = 0.4  # of its depth: how much nearer or farther a target may come out from behind something
_STILL = 0.7  # the IoU with its first box of an occluder that stands still


class RecoverySearch:
    """Tracks the occluder while the target is hidden, and proposes places for re-detection."""

    def __init__(self, parameters: ConstrainedParameters) -> None:
        self._smallest_region = parameters.smallest_region
        self._filter = OccluderFilter(parameters)

    def start(self, frame: Frame, target: Placement, layer: DepthLayer) -> None:
        """The occluder is the nearer surface that covers most of the target's box, or else whatever is in that box."""
        box = target.box()
        area = target.box(_OCCLUDER_REACH).clipped(frame.shape) or box
        around = Segmentation(frame, area, layer.spread, self._smallest_region * box.area)
        nearer = [around.box(surface) for surface in around.surfaces if surface.depth < layer.front]
        self._occluder = self._first = Placement.of(
            max(nearer, key=lambda other: _common_area(other, box), default=box)
        )
        self._filter.start(frame, self._occluder.box())
        depths = sample_depth(frame, Window.over(box, 16, 16))
        cover = depths[(depths > 0) & (depths < layer.front)]  # the occluder's own surface may take in the floor
        self._cover = DepthLayer(float(np.median(cover)) if cover.size else layer.front, 0.0)

    def zoom(self, across: float, down: float) -> None:
        self._occluder, self._first = self._occluder.zoomed(across, down), self._first.zoomed(across, down)

    def candidates(self, frame: Frame, target: Placement, layer: DepthLayer) -> tuple[list[Placement], list[Placement]]:
        """Follow the occluder. Offer the target's likely places, and those at any depth that it can have reached.

        The likely ones are its last place, and the clusters at its depth around that and the occluder.
        """
        before = self._occluder.box()
        after = self._filter.follow(frame, before)
        self._occluder = Placement.of(after)
        still = after.overlap(self._first.box()) > _STILL and nearer_share(frame, target.box(), layer.front) > 0.1
        if still:  # then it is the target that went behind, and it may come out on either side, and at another depth
            after = Box.around(*after.centre, after.w + 2 * target.w, after.h)
        area = before.union(after).union(target.box())
        least_area = self._smallest_region * target.box().area
        around = Segmentation(frame, area.clipped(frame.shape) or area, layer.spread, least_area)
        clusters = layer.matches(around.surfaces)[:_MAX_CLUSTERS]
        places = [target.at_depth(cluster.depth).moved_to(cluster.x, cluster.y) for cluster in clusters]
        return [target, *places], self._emerging(around, target, layer) if still else []

    def _emerging(self, around: Segmentation, target: Placement, layer: DepthLayer) -> list[Placement]:
        """Where a cluster behind the occluder best fills the target's box. A strip of floor would shift a centroid."""
        places = []
        for surface in around.surfaces:
            behind = surface.depth > self._cover.depth and not self._cover.holds(surface.depth)
            if behind and abs(surface.depth - layer.depth) < _TRAVEL * layer.depth:
                place = target.at_depth(surface.depth)
                share, x, y = around.fullest(surface, place.w, place.h)
                places.append((share, place.moved_to(x, y)))
        return [max(places)[1]] if places else []

    def is_occluder(self, frame: Frame, found: Placement, layer: DepthLayer) -> bool:
        """Whether its centre is on the occluder itself, and not just in its box."""
        centre = found.box(0.1)
        return _common_area(centre, self._occluder.box()) > 0 and nearer_share(frame, centre, layer.front) > 0.5


def _common_area(first: Box, second: Box) -> float:
    common = first.intersection(second)
    return 0.0 if common is None else common.area
