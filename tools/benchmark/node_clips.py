"""Built-in scenes as ready-made messages, so that the benchmark's camera spends its time on publishing alone."""

from __future__ import annotations

import struct
from array import array
from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from sensor_msgs.msg import CompressedImage

from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.messages.builder import Messages
from tools.benchmark.inputs import Size, scene, there_and_back

MAX_BYTES = 400 << 20

# The transports of colour and of depth.
TRANSPORTS = {
    "raw": ("raw", "raw"),
    "raw rgb8, 32FC1": ("raw", "raw"),
    "JPEG, PNG": ("compressed", "compressed"),
    "JPEG, compressedDepth PNG": ("compressed", "compressedDepth"),
    "JPEG, compressedDepth RVL": ("compressed", "compressedDepth"),
}


class Clip(NamedTuple):
    """A scene's messages, forwards and then backwards so that it loops without a jump."""

    frames: list[tuple[Any, Any, Any]]  # camera_info, colour and depth
    boxes: list[Box]  # of every object in the first frame


@lru_cache(maxsize=1)
def render_clip(messages: Messages, situation: str, size: Size, transport: str) -> Clip:
    shots, header = scene(situation, size), messages.header(0, "")
    frames = []
    for index in range(min(len(shots), MAX_BYTES // (5 * size[0] * size[1]))):
        frame = shots[index].frame
        if transport == "raw":
            color, depth = messages.image(header, frame.color), messages.image(header, frame.depth)
        elif transport.startswith("raw"):
            color = messages.image(header, frame.color[:, :, ::-1])
            color.encoding, depth = "rgb8", messages.image(header, frame.depth * np.float32(0.001))
        else:
            color = _compressed("bgr8; jpeg compressed bgr8", cv2.imencode(".jpg", frame.color)[1].tobytes())
            depth = _compressed_depth(frame.depth, transport)
        frames.append((messages.camera_info(header, frame), color, depth))
    return Clip(there_and_back(frames), [truth.box for truth in shots[0].objects if truth.box])


def _compressed(format_: str, data: bytes) -> CompressedImage:
    return CompressedImage(format=format_, data=array("B", data))


def _compressed_depth(depth: NDArray[np.uint16], transport: str) -> CompressedImage:
    if transport.endswith("RVL"):
        return _compressed("16UC1; compressedDepth rvl", bytes(12) + _rvl(depth))
    png = cv2.imencode(".png", depth)[1].tobytes()
    if "compressedDepth" in transport:
        return _compressed("16UC1; compressedDepth png", bytes(12) + png)
    return _compressed("16UC1; png compressed", png)


def _rvl(depth: NDArray[np.uint16]) -> bytes:
    pixels = depth.ravel().astype(np.int64)
    runs = np.diff([0, *np.flatnonzero(np.diff(pixels != 0, prepend=False)), len(pixels)])
    runs = np.pad(runs, (0, len(runs) % 2))  # zeros, readings, zeros, readings ...
    steps = np.diff(pixels[pixels != 0], prepend=0)
    numbers = np.insert((steps << 1) ^ (steps >> 63), np.repeat(np.cumsum(runs[1::2]) - runs[1::2], 2), runs)
    rests = numbers[:, None] >> np.arange(0, 24, 3)
    nibbles = (rests & 7 | (rests > 7) << 3)[(rests > 0) | (np.arange(8) == 0)]
    words = (np.pad(nibbles, (0, -len(nibbles) % 8)).reshape(-1, 8) << np.arange(28, -1, -4)).sum(axis=1)
    return struct.pack("<II", *depth.shape[::-1]) + words.astype("<u4").tobytes()
