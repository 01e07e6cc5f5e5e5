"""The targets as RViz markers."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cache

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from rgbd_tracker_ros.core import IDENTITY, Frame, Pose, Vector
from rgbd_tracker_ros.drawing.overlay import caption_of, target_color
from rgbd_tracker_ros.messages.builder import box_3d
from rgbd_tracker_ros.targets import Sighting

LIFETIME = 2  # seconds, after which the markers of a node that has fallen silent go
SLOWEST = 0.05  # metres a second; a slower target's arrow would show only noise
TEXT_HEIGHT, ARROW_WIDTH = 0.035, 0.008  # metres, for each metre of range
SMALLEST = 0.001  # metres; RViz warns of a scale of 0

# Each namespace's shape and opacity.
_STYLES = {
    "box": (Marker.CUBE, 0.3),
    "name": (Marker.TEXT_VIEW_FACING, 1.0),
    "velocity": (Marker.ARROW, 1.0),
    "prediction": (Marker.SPHERE, 0.3),
}
_CLEAR = Marker(action=Marker.DELETEALL)


def marker_array(header: Header, frame: Frame, sightings: Sequence[Sighting]) -> MarkerArray:
    """It first deletes all markers, so a lost message leaves none behind. Publish it before building the next."""
    markers = [_CLEAR, *(marker for sighting in sightings for marker in _markers_of(frame, sighting))]
    for marker in markers:
        marker.header = header
    return MarkerArray(markers=markers)


def _markers_of(frame: Frame, sighting: Sighting) -> Iterator[Marker]:
    estimate, label = sighting.estimate, sighting.label
    if estimate.motion:
        pose, size = box_3d(frame, estimate, estimate.motion)
        yield _marker("box", label, pose, size)
    elif estimate.predicted:
        pose = Pose(*estimate.predicted.position)
        x, y, z = (2 * math.sqrt(variance) for variance in estimate.predicted.variance)
        yield _marker("prediction", label, pose, size := (x, y, z))
    else:
        return
    distance, up = math.dist(pose[:3], frame.viewpoint[:3]), frame.up or frame.viewpoint.rotate((0, -1, 0))
    height = sum(abs(share) * side for share, side in zip(pose.inverse().rotate(up), size, strict=True))
    letters, shaft = TEXT_HEIGHT * distance, ARROW_WIDTH * distance
    above = _moved(pose[:3], up, height / 2 + letters)
    name = _marker("name", label, Pose(*above), (0.4 * letters, letters, letters))  # x is the width of a space
    name.text = caption_of(sighting)
    yield name
    if estimate.velocity and math.hypot(*estimate.velocity) > SLOWEST:
        arrow = _marker("velocity", label, IDENTITY, (shaft, 2 * shaft, 3 * shaft))
        arrow.points = [Point(x=x, y=y, z=z) for x, y, z in (pose[:3], _moved(pose[:3], estimate.velocity, 1.0))]
        yield arrow


def _moved(start: Vector, direction: Vector, times: float) -> Vector:
    return start[0] + times * direction[0], start[1] + times * direction[1], start[2] + times * direction[2]


def _marker(namespace: str, label: int, pose: Pose, size: Vector) -> Marker:
    marker = _styled(namespace, label)
    p, q, scale = marker.pose.position, marker.pose.orientation, marker.scale
    p.x, p.y, p.z, q.x, q.y, q.z, q.w = map(float, pose)
    scale.x, scale.y, scale.z = (max(float(side), SMALLEST) for side in size)
    return marker


@cache
def _styled(namespace: str, label: int) -> Marker:
    """Used again for each frame, since making a Marker takes rclpy longer than all the rest."""
    (shape, opacity), (blue, green, red) = _STYLES[namespace], target_color(label)
    color = ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=opacity)
    return Marker(ns=namespace, id=label, type=shape, color=color, lifetime=Duration(sec=LIFETIME))
