"""Boxes, masks, predictions and states, drawn over a frame."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Box, Frame, Vector
from rgbd_tracker_ros.targets import Sighting

Color = tuple[int, int, int]  # blue, green, red
WHITE: Color = (255, 255, 255)

# Light enough for dark text, and ordered so that the first few are the least alike.
_TARGET_COLORS = (
    "3cdc6e ffb428 50beff ff78dc fff050 b496ff ff785a 46f0dc b4f03c ffbebe 8ca0e6 dcaa78 aaffc8 e6beff c8c882 78c8b4"
)
_TINT = 0.15
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_LONGEST_ID = 24  # characters


def target_color(label: int) -> Color:
    """For a sighting's label, from 1. Each of 16 targets has its own."""
    colors = _TARGET_COLORS.split()
    red, green, blue = bytes.fromhex(colors[(label - 1) % len(colors)])
    return blue, green, red


def caption_of(sighting: Sighting) -> str:
    return f"{sighting.id[:_LONGEST_ID]}: {sighting.estimate.state.value.replace('_', ' ')}"


def draw_overlay(frame: Frame, sightings: Iterable[Sighting], number: int | None = None) -> NDArray[np.uint8]:
    """A new BGR image. Targets with no box are listed at the top left, and the frame's number is at the top right."""
    image, to_camera = as_bgr(frame.color), frame.viewpoint.inverse()
    captions, corner = [], 0
    for sighting in sightings:
        estimate, color = sighting.estimate, target_color(sighting.label)
        text = caption_of(sighting)
        if estimate.box is None:
            corner += line_height(image) + 2
            captions.append((f"{text} {sighting.seconds_unseen:.1f} s", 2, corner, color))
            if estimate.predicted:
                deviation = math.sqrt(max(estimate.predicted.variance))
                _draw_prediction(image, frame, to_camera.apply(estimate.predicted.position), deviation, color)
            continue
        if estimate.mask_in_box is not None:
            _draw_mask(image, estimate.box, estimate.mask_in_box.view(np.uint8), color)
        draw_box(image, estimate.box, color, round(line_height(image) / 11))
        distance = "" if estimate.position is None else f" {math.hypot(*to_camera.apply(estimate.position)):.2f} m"
        captions.append((text + distance, round(estimate.box.x), round(estimate.box.y), color))
    if number is not None:
        captions.append((f"frame {number}", image.shape[1], 0, WHITE))
    for caption in captions:  # last, so that no box crosses one
        draw_caption(image, *caption)
    return image


def _draw_prediction(image: NDArray[np.uint8], frame: Frame, point: Vector, deviation: float, color: Color) -> None:
    """A cross in a circle of one standard deviation; or, outside the view, an arrow at the edge that points there.

    `point` is in the optical frame, and both it and `deviation` are in metres.
    """
    (x, y, z), (rows, columns), size = point, frame.shape, line_height(image)
    weight = round(size / 11)
    if not math.isfinite(x + y + z + deviation):
        return
    if pixel := frame.pixel_of(point):
        radius = round(min(deviation * frame.camera.fx / z, rows + columns))
        cv2.circle(image, pixel, radius, color, 1, cv2.LINE_AA)
        cv2.drawMarker(image, pixel, color, cv2.MARKER_CROSS, size, weight)
        return
    direction, half = np.array([x, y]) / math.hypot(x, y) if x or y else np.array([0, 1]), np.array([columns, rows]) / 2
    tip = half + direction / np.max(np.abs(direction) / half) - direction * weight * 2
    tail, head = (end.round().astype(int).tolist() for end in (tip - direction * 2 * size, tip))
    cv2.arrowedLine(image, tail, head, color, weight + 1, cv2.LINE_AA, tipLength=0.4)


def as_bgr(color: NDArray[np.uint8]) -> NDArray[Any]:
    """A copy to draw on, from any image that a Frame accepts."""
    channels = color.shape[2] if color.ndim == 3 else 1
    return (
        color.copy()
        if channels == 3
        else cv2.cvtColor(color, cv2.COLOR_BGRA2BGR if channels == 4 else cv2.COLOR_GRAY2BGR)
    )


def draw_box(image: NDArray[Any], box: Box, color: Color, thickness: int) -> None:
    corners = (round(box.x), round(box.y)), (round(box.x + box.w) - 1, round(box.y + box.h) - 1)
    cv2.rectangle(image, *corners, color, thickness)


def _draw_mask(image: NDArray[np.uint8], box: Box, mask: NDArray[np.uint8], color: Color) -> None:
    patch = image[box.slices()]
    if patch.size:
        blend = np.column_stack([np.eye(3) * (1 - _TINT), np.multiply(color, _TINT)])
        cv2.copyTo(cv2.transform(patch, blend), mask, patch)
        outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.polylines(patch, outlines, True, color, round(line_height(image) / 14))


def line_height(image: NDArray[np.uint8]) -> int:
    return max(min(image.shape[:2]) // 22, 13)


def draw_caption(image: NDArray[np.uint8], text: str, left: int, bottom: int, color: Color) -> None:
    """Dark text on a tab, moved into the image if need be."""
    height = line_height(image)
    scale, weight, margin = height / 42, max(height // 22, 1), height // 4
    text = text.encode("ascii", "replace").decode()  # all that the font has
    width = cv2.getTextSize(text, _FONT, scale, weight)[0][0] + 2 * margin
    left, bottom = max(min(left, image.shape[1] - width), 0), max(bottom, height)
    cv2.rectangle(image, (left, bottom - height), (left + width, bottom), color, cv2.FILLED)
    cv2.putText(image, text, (left + margin, bottom - margin - 1), _FONT, scale, (20, 20, 20), weight, cv2.LINE_AA)
