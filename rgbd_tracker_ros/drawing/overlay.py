"""Boxes, masks and states, drawn over a frame."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Box, Silhouette, State
from rgbd_tracker_ros.targets import Sighting

Color = tuple[int, int, int]  # blue, green, red

STATE_COLORS: dict[State, Color] = {
    State.VISIBLE: (110, 220, 60),
    State.PARTLY_OCCLUDED: (40, 205, 255),
    State.OCCLUDED: (60, 140, 255),
    State.OUT_OF_VIEW: (255, 185, 110),
    State.LOST: (105, 95, 255),
}
_TINT = 0.15
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_LONGEST_ID = 24  # characters


def draw_overlay(color: NDArray[np.uint8], sightings: Iterable[Sighting]) -> NDArray[np.uint8]:
    """A new BGR image. Targets that have no box are listed in its top left corner."""
    image = as_bgr(color)
    captions, corner = [], 0
    for name, _, estimate, seconds_unseen, _ in sightings:
        ink, text = STATE_COLORS[estimate.state], f"{name[:_LONGEST_ID]}: {estimate.state.value.replace('_', ' ')}"
        if estimate.box is None:
            corner += _line_height(image) + 2
            captions.append((f"{text} {seconds_unseen:.1f} s", 2, corner, ink))
            continue
        if estimate.silhouette is not None:
            _draw_mask(image, estimate.box, estimate.silhouette, ink)
        draw_box(image, estimate.box, ink, round(_line_height(image) / 11))
        distance = "" if estimate.position is None else f" {math.hypot(*estimate.position):.2f} m"
        captions.append((text + distance, round(estimate.box.x), round(estimate.box.y), ink))
    for caption in captions:  # last, so that no box crosses one
        _caption(image, *caption)
    return image


def as_bgr(color: NDArray[np.uint8]) -> NDArray[Any]:
    """A copy to draw on, from any image that a Frame accepts."""
    channels = color.shape[2] if color.ndim == 3 else 1
    return (
        color.copy()
        if channels == 3
        else cv2.cvtColor(color, cv2.COLOR_BGRA2BGR if channels == 4 else cv2.COLOR_GRAY2BGR)
    )


def draw_box(image: NDArray[Any], box: Box, ink: Color, thickness: int) -> None:
    corners = (round(box.x), round(box.y)), (round(box.x + box.w) - 1, round(box.y + box.h) - 1)
    cv2.rectangle(image, *corners, ink, thickness)


def _draw_mask(image: NDArray[np.uint8], box: Box, silhouette: Silhouette, ink: Color) -> None:
    patch = image[box.slices()]
    if patch.size:
        blend = np.column_stack([np.eye(3) * (1 - _TINT), np.multiply(ink, _TINT)])
        mask = silhouette.inside(box).view(np.uint8)
        cv2.copyTo(cv2.transform(patch, blend), mask, patch)
        outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.polylines(patch, outlines, True, ink, round(_line_height(image) / 14))


def _line_height(image: NDArray[np.uint8]) -> int:
    return max(min(image.shape[:2]) // 22, 13)


def _caption(image: NDArray[np.uint8], text: str, left: int, bottom: int, ink: Color) -> None:
    """Dark text on a tab, moved into the image if need be."""
    height = _line_height(image)
    scale, weight, margin = height / 42, max(height // 22, 1), height // 4
    text = text.encode("ascii", "replace").decode()  # all that the font has
    width = cv2.getTextSize(text, _FONT, scale, weight)[0][0] + 2 * margin
    left, bottom = max(min(left, image.shape[1] - width), 0), max(bottom, height)
    cv2.rectangle(image, (left, bottom - height), (left + width, bottom), ink, cv2.FILLED)
    cv2.putText(image, text, (left + margin, bottom - margin - 1), _FONT, scale, (20, 20, 20), weight, cv2.LINE_AA)
