"""A stored result, drawn over a replay's overlay."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.drawing.overlay import WHITE, draw_box, draw_caption, line_height

_RED = (90, 90, 255)


def draw_stored(image: NDArray[np.uint8], boxes: Mapping[str, Box], differs: bool) -> None:
    """The stored boxes in white, by id, and a red border if the frame differs."""
    rows, columns = image.shape[:2]
    for id, stored in boxes.items():
        if box := stored.clipped((rows, columns)):
            draw_box(image, box, WHITE, 1)
            draw_caption(
                image, f"stored {id}", round(box.x), min(round(box.y + box.h) + line_height(image), rows), WHITE
            )
    if differs:
        draw_box(image, Box(0, 0, columns, rows), _RED, line_height(image) // 3)
        draw_caption(image, "differs", columns, rows, _RED)
