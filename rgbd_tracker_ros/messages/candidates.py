"""Reading a detector's messages."""

from __future__ import annotations

import math
from typing import Any

from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.targets import Candidate


def candidates_of(message: Any) -> list[Candidate]:
    """From a `Detection2DArray`, each with its most likely class. The detector's own ids are not used."""
    candidates = []
    for detection in message.detections:
        best = max((result.hypothesis for result in detection.results), key=lambda one: one.score, default=None)
        name, score = (best.class_id.strip(), best.score) if best else ("", 1.0)
        candidates.append(Candidate(upright_box(detection.bbox), name, score))
    return candidates


def upright_box(bbox: Any) -> Box:
    """Around a `BoundingBox2D`, which may be turned."""
    centre, w, h = bbox.center.position, bbox.size_x, bbox.size_y
    angle = bbox.center.theta if math.isfinite(bbox.center.theta) else 0.0
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    return Box.around(centre.x, centre.y, w * cos + h * sin, w * sin + h * cos)
