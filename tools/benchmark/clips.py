"""Built-in scenes as ready-made messages, so that the benchmark's camera spends its time on publishing alone."""

from __future__ import annotations

import struct
from array import array
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from sensor_msgs.msg import CompressedImage, PointCloud2, PointField
from std_msgs.msg import Header

from rgbd_tracker_ros.core import IDENTITY, Frame
from rgbd_tracker_ros.messages.builder import Messages
from rgbd_tracker_ros.ros.interfaces import ros_messages, transform_message
from tools.benchmark.inputs import DEPTH_TO_COLOR, LENSES, RATE, TF_RATE, USUAL, Size, footage, there_and_back

PERIOD, TF_PERIOD = 10**9 // RATE, 10**9 // TF_RATE  # nanoseconds
FIXED_FRAME, BASE, OPTICAL, DEPTH_OPTICAL = "odom", "base_link", "camera_optical_frame", "depth_optical_frame"

Encoder = Callable[[list[Frame]], list[Any]]


class Camera(NamedTuple):
    """What it films, and how it publishes that."""

    situation: str = "occlusion"
    size: Size = USUAL
    format: str = "raw"
    lens: str = ""
    registered: bool = True
    odometry: bool = False  # TF from the fixed frame, at TF_RATE

    @property
    def transports(self) -> list[str]:
        """Of colour and of depth."""
        return [transport for transport, _ in FORMATS[self.format]]


PLAIN = Camera()


class Clip:
    """A camera's messages by topic, forwards and then backwards so that they loop without a jump."""

    def __init__(self, camera: Camera) -> None:
        new, film = messages(), footage(camera.situation, camera.size)
        kept = slice(None if camera.format == PLAIN.format else RATE)  # encoding takes long
        self.boxes, first = there_and_back(film.boxes[kept]), film.frames[0]
        self._camera, self._streams = camera, {}
        bent = Frame(first.color, first.depth, None, first.intrinsics, distortion=LENSES.get(camera.lens))
        self._streams["rgb/camera_info"] = [new.camera_info(Header(), bent)]
        if not camera.registered:
            self._streams["depth/camera_info"] = [new.camera_info(Header(), first)]
        for topic, (transport, encode) in zip(("rgb/image", "depth/image"), FORMATS[camera.format], strict=True):
            self._streams[topic if transport == "raw" else f"{topic}/{transport}"] = encode(film.frames[kept])
        self.static_tf = transform_message(new.header(0, BASE), OPTICAL, film.camera)
        self.static_tf.transforms += transform_message(new.header(0, OPTICAL), DEPTH_OPTICAL, DEPTH_TO_COLOR).transforms
        self._odometry = transform_message(Header(), BASE, IDENTITY)

    def frame(self, index: int, stamp: int) -> Iterator[tuple[str, Any]]:
        for topic, stream in self._streams.items():
            message = stream[index % len(stream)]
            apart = topic.startswith("depth") and not self._camera.registered
            message.header = messages().header(stamp, DEPTH_OPTICAL if apart else OPTICAL)
            yield topic, message

    def odometry(self, stamp: int) -> Any:
        self._odometry.transforms[0].header = messages().header(stamp, FIXED_FRAME)
        return self._odometry


clip_of = lru_cache(maxsize=1)(Clip)


@cache
def messages() -> Messages:
    return ros_messages()


def _each(encode: Callable[[Frame], Any]) -> Encoder:
    return lambda frames: there_and_back([encode(frame) for frame in frames])


def _raw(pixels: NDArray[Any], encoding: str = "") -> Any:
    image = messages().image(Header(), pixels)
    image.encoding = encoding or image.encoding
    return image


def _compressed(format_: str, data: bytes) -> CompressedImage:
    return CompressedImage(format=format_, data=array("B", data))


def _picture(suffix: str, pixels: NDArray[Any]) -> bytes:
    return cv2.imencode(suffix, pixels)[1].tobytes()


def _h264(frames: list[Frame]) -> list[Any]:
    """A packet for each frame, as a live encoder gives them."""
    encoder: Any = av.CodecContext.create("libx264", "w")
    (encoder.height, encoder.width), encoder.pix_fmt, encoder.time_base = frames[0].shape, "yuv420p", Fraction(1, RATE)
    encoder.options = {"preset": "ultrafast", "tune": "zerolatency"}
    pictures = (av.VideoFrame.from_ndarray(frame.color, "bgr24") for frame in there_and_back(frames))
    return [_compressed("h264", bytes(packet)) for picture in pictures for packet in encoder.encode(picture)]


def _cloud(frame: Frame) -> PointCloud2:
    (rows, columns), (fx, fy, cx, cy) = frame.shape, frame.camera
    z, (down, across) = np.where(frame.depth, frame.depth * frame.depth_unit, np.nan), np.ogrid[:rows, :columns]
    points = np.dstack([(across - cx) / fx * z, (down - cy) / fy * z, z, z]).astype("<f4")  # padded, as drivers' are
    fields = [PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1) for i, name in enumerate("xyz")]
    data = array("B", points.tobytes())
    return PointCloud2(height=rows, width=columns, fields=fields, point_step=16, row_step=16 * columns, data=data)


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


_BGR = "raw", _each(lambda frame: _raw(frame.color))
_JPEG = "compressed", _each(lambda frame: _compressed("bgr8; jpeg compressed bgr8", _picture(".jpg", frame.color)))
_PNG = (
    "compressedDepth",
    _each(lambda frame: _compressed("16UC1; compressedDepth png", bytes(12) + _picture(".png", frame.depth))),
)
_RVL = "compressedDepth", _each(lambda frame: _compressed("16UC1; compressedDepth rvl", bytes(12) + _rvl(frame.depth)))
# The transport and the encoder, of colour and of depth.
FORMATS: dict[str, tuple[tuple[str, Encoder], tuple[str, Encoder]]] = {
    "raw": (_BGR, ("raw", _each(lambda frame: _raw(frame.depth)))),
    "rgb8 and 32FC1": (
        ("raw", _each(lambda frame: _raw(frame.color[:, :, ::-1], "rgb8"))),
        ("raw", _each(lambda frame: _raw(frame.depth * np.float32(frame.depth_unit)))),
    ),
    "JPEG and PNG": (_JPEG, _PNG),
    "JPEG and RVL": (_JPEG, _RVL),
    "H.264 and RVL": (("compressed", _h264), _RVL),
    "point cloud": (_BGR, ("raw", _each(_cloud))),
}
