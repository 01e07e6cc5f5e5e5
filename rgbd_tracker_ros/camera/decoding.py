"""The pixels of `Image` and `CompressedImage` messages, whether rclpy or rosbags made the message.

Whatever is wrong with a message raises a ValueError that names it.
"""

from __future__ import annotations

import re
import struct
import sys
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.camera.clouds import is_cloud
from rgbd_tracker_ros.camera.pictures import JPEG_START, as_color, as_depth, check_size, decode_picture
from rgbd_tracker_ros.camera.rvl import decode_rvl
from rgbd_tracker_ros.camera.transforms import frame_name
from rgbd_tracker_ros.camera.video import VideoImage, codec_of

RawReader = Callable[[Any], NDArray[Any]]  # cv_bridge's `imgmsg_to_cv2`, or rosbags-image's `image_to_cvimage`


class _Encoding(NamedTuple):
    bits: int
    channels: int
    to_bgr: int | None = None


# OpenCV names a Bayer pattern from its second row and column, ROS from its first.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
_CHANNELS = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, None),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    **{f"bayer_{pattern}": (1, conversion) for pattern, conversion in _BAYER.items()},
}
COLOR_ENCODINGS = {
    **{f"{name}{bits}": _Encoding(bits, *layout) for name, layout in _CHANNELS.items() for bits in (8, 16)},
    **{f"8UC{channels}": _Encoding(8, channels) for channels in (1, 3, 4)},
    **dict.fromkeys(("yuv422", "uyvy"), _Encoding(8, 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), _Encoding(8, 2, cv2.COLOR_YUV2BGR_YUY2)),
}
DEPTH_ENCODINGS = {
    "16UC1": _Encoding(16, 1),
    "mono16": _Encoding(16, 1),
    "32FC1": _Encoding(32, 1),
    "64FC1": _Encoding(64, 1),
}
_DEPTH_HEADER = struct.Struct("<iff")  # of compressedDepth: a constant, then A and B
_ZSTD_HEADER = struct.Struct("<IIBII")  # height, width, is_bigendian, step, and the length of the encoding's name
_SEMI_PLANAR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21, "nv24": None}
# ITU-R BT.601 with limited range, as in OpenCV's other YUV conversions; the last column is the offset.
_YUV_TO_BGR = np.array([[1.164, 2.018, 0, -276.9], [1.164, -0.391, -0.813, 135.5], [1.164, 0, 1.596, -222.9]])


class _Image(NamedTuple):
    """The fields of an `Image` that hold its pixels."""

    height: int
    width: int
    encoding: str
    step: int
    data: NDArray[np.uint8]
    is_bigendian: bool = sys.byteorder == "big"


def encoding_of(message: Any) -> str:
    """The camera's own encoding. Some publishers of compressed images give only the file type, such as `jpeg`."""
    if is_cloud(message):
        return "points"
    if _is_zstd(message):
        return _zstd_image(message).encoding if len(message.data) >= _ZSTD_HEADER.size else ""
    return codec_of(message) or str(
        message.format.partition(";")[0].strip() if hasattr(message, "format") else message.encoding
    )


def frame_id_of(message: Any) -> str:
    return frame_name(getattr(message, "header", message).frame_id)  # Foxglove's messages have no header


def decode_color(message: Any, read_raw: RawReader) -> NDArray[np.uint8]:
    """8-bit BGR or grey."""
    if isinstance(message, VideoImage):
        return message.to_bgr()
    message = _unpacked(message)
    name = encoding_of(message)
    if name.lower() in _SEMI_PLANAR and not hasattr(message, "format"):
        return _decode_semi_planar(message, _SEMI_PLANAR[name.lower()])
    if not hasattr(message, "format"):
        encoding = _look_up(name, COLOR_ENCODINGS, "colour")
        return as_color(read_raw(_plain(message, encoding)), encoding.to_bgr)
    if "compressedDepth" in message.format:
        raise ValueError("the colour image is compressedDepth; are colour and depth swapped?")
    image = decode_picture(_bytes_of(message))
    encoding = COLOR_ENCODINGS.get(name, COLOR_ENCODINGS["bgr8"])
    # The transport names the encoding that it converted to, if any. Its TIFFs keep the camera's.
    converted = re.search(r"compressed (bgr|mono)", message.format) or (image.shape[2:] or (1,)) != (encoding.channels,)
    return as_color(image, None if converted else encoding.to_bgr)


def decode_depth(message: Any, read_raw: RawReader) -> NDArray[Any]:
    """uint16 millimetres or float metres."""
    message = _unpacked(message)
    name = encoding_of(message)
    if not hasattr(message, "format"):
        return read_raw(_plain(message, _look_up(name, DEPTH_ENCODINGS, "depth")))
    data = _bytes_of(message)
    if "compressedDepth" in message.format:
        return _decode_compressed_depth(data, _look_up(name, DEPTH_ENCODINGS, "depth"), message.format)
    if bytes(data[:2]) == JPEG_START:
        raise ValueError(
            "depth came through JPEG, which clips it to 8 bits: use the depth topic's compressedDepth transport, "
            "or set the format of its compressed transport to png"
        )
    return as_depth(decode_picture(data))


def _look_up(name: str, encodings: dict[str, _Encoding], role: str) -> _Encoding:
    if name not in encodings:
        raise ValueError(f"the {role} image has the encoding {name[:40]!r}; it must be one of {', '.join(encodings)}")
    return encodings[name]


def _bytes_of(message: Any) -> NDArray[np.uint8]:
    return np.frombuffer(message.data, np.uint8)


def _is_zstd(message: Any) -> bool:
    return getattr(message, "format", "") == "zstd"


def _zstd_image(message: Any) -> _Image:
    """Its data are still compressed."""
    data = _bytes_of(message)
    if len(data) < _ZSTD_HEADER.size:
        raise ValueError("the zstd image is cut short")
    rows, columns, is_bigendian, step, length = _ZSTD_HEADER.unpack_from(data.data)
    name = data[_ZSTD_HEADER.size :][: min(length, 40)].tobytes().decode(errors="replace")
    return _Image(rows, columns, name, step, data[_ZSTD_HEADER.size + length :], bool(is_bigendian))


def _unpacked(message: Any) -> Any:
    """The `Image` inside a message of the zstd transport, which in spite of its name holds a gzip or zlib stream."""
    if not _is_zstd(message):
        return message
    image = _zstd_image(message)
    check_size(image.width, image.height)
    stream, limit = zlib.decompressobj(zlib.MAX_WBITS | 32), 3 * image.height * min(image.step, 8 * image.width) + 1
    try:
        data = stream.decompress(image.data.data, limit)
    except zlib.error:
        data = b""
    if not (data and stream.eof):
        raise ValueError("the zstd image is damaged or cut short")
    return image._replace(data=np.frombuffer(data, np.uint8))


def _decode_semi_planar(message: Any, conversion: int | None) -> NDArray[np.uint8]:
    """A plane of Y, then one of interleaved U and V: at half the resolution, or for NV24 at the full one."""
    rows, columns, data = message.height, message.width, _bytes_of(message)
    check_size(columns, rows)
    lines = 3 * rows if conversion is None else 3 * rows // 2
    stride = len(data) // lines  # drivers disagree on whether `step` counts the second plane
    if stride < columns or len(data) % lines or (conversion is not None and (rows % 2 or columns % 2)):
        raise ValueError(f"the {columns}x{rows} {message.encoding} image is cut short or damaged: {len(data)} bytes")
    planes = data.reshape(lines, stride)
    if conversion is not None:
        return as_color(planes[:, :columns], conversion)
    chroma = planes[rows:].reshape(rows, stride, 2)[:, :columns]
    return as_color(cv2.transform(np.dstack([planes[:rows, :columns], chroma]), _YUV_TO_BGR))


def _plain(message: Any, encoding: _Encoding) -> _Image:
    """Without padding, and in this machine's byte order.

    rosbags-image ignores `step`; cv_bridge misreads one that splits a pixel, and cannot swap bytes on NumPy 2.
    """
    rows, columns, step, data = message.height, message.width, message.step, _bytes_of(message)
    check_size(columns, rows)
    size = encoding.bits // 8
    row_bytes = columns * encoding.channels * size
    if step < row_bytes or len(data) != rows * step:
        raise ValueError(
            f"the {columns}x{rows} {message.encoding} image is cut short or damaged: it has {len(data)} bytes in rows "
            f"of {step}, and a row's pixels take {row_bytes}"
        )
    data = np.ascontiguousarray(data.reshape(rows, step)[:, :row_bytes]).ravel()
    if size > 1 and bool(message.is_bigendian) != (sys.byteorder == "big"):
        data = data.view(f"u{size}").byteswap().view(np.uint8)
    kind = "F" if encoding.bits > 16 else "U"
    return _Image(rows, columns, f"{encoding.bits}{kind}C{encoding.channels}", row_bytes, data)


def _decode_compressed_depth(data: NDArray[np.uint8], encoding: _Encoding, format_: str) -> NDArray[Any]:
    codec = format_.partition("compressedDepth")[2].strip() or "png"
    if codec not in ("png", "rvl"):
        raise ValueError(f"compressedDepth must be png or rvl; got {codec[:40]!r}")
    payload = data[_DEPTH_HEADER.size :]
    image = decode_rvl(payload) if codec == "rvl" else decode_picture(payload)
    if image.dtype != np.uint16 or image.ndim != 2:
        raise ValueError(f"compressedDepth must hold one 16-bit channel; got {image.dtype} of shape {image.shape}")
    if encoding.bits == 16:
        return image
    _, a, b = _DEPTH_HEADER.unpack_from(data.data)
    if not (0 < a < np.inf and -np.inf < b < np.inf):
        raise ValueError(f"the compressedDepth header is damaged: its quantisation is {a}, {b}")
    with np.errstate(all="ignore"):
        metres: NDArray[np.float32] = np.float32(a) / (image.astype(np.float32) - np.float32(b))
    metres[image == 0] = np.nan
    return metres
