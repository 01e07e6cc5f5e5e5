"""Colour that arrives as video packets, such as H.264, decoded by PyAV."""

from __future__ import annotations

import re
from types import SimpleNamespace
from typing import Any, NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.camera.pictures import MAX_PIXELS, check_size

LONGEST_DELAY = 64  # packets whose pictures may still come; H.264 holds back at most 16
# FFmpeg's decoders, by the names of the codecs and of their encoders.
_DECODERS = {"h264": r"[hx]\.?264|avc", "hevc": r"[hx]\.?265|hevc", "vp9": r"vp9", "libdav1d": r"av1"}


class VideoImage(NamedTuple):
    """A decoded picture, with the header of its packet. It is converted to BGR only if it is used."""

    header: Any
    encoding: str  # the codec
    picture: Any  # PyAV's VideoFrame
    data: memoryview  # its first plane, by which a queue judges its size

    def to_bgr(self) -> NDArray[np.uint8]:
        return np.ascontiguousarray(self.picture.to_ndarray(format="bgr24"))


def codec_of(message: Any) -> str | None:
    """The codec that an `FFMPEGPacket`, a Foxglove `CompressedVideo` or a `CompressedImage` names, if it names one."""
    if hasattr(message, "pts"):
        return str(message.encoding).partition(";")[0]
    name = getattr(message, "format", "")
    return name if any(re.search(pattern, name, re.IGNORECASE) for pattern in _DECODERS.values()) else None


def is_video(message: Any) -> bool:
    return codec_of(message) is not None


class VideoDecoder:
    """Decodes one topic. Pictures depend on earlier ones, so it needs every packet, in order."""

    def __init__(self) -> None:
        self._codec = ""
        self._context: Any = None
        self._headers: dict[int, Any] = {}  # of the packets whose pictures are still to come, by their number
        self._count = 0

    def decode(self, message: Any) -> list[VideoImage]:
        """The pictures that this packet completes: none before the first key frame, and then usually one."""
        if (codec := codec_of(message) or "") != self._codec or self._context is None:
            self._context, self._codec = _open(codec), codec
        if not len(message.data):  # which FFmpeg would take for the end of the stream
            raise ValueError(f"the {codec} packet is empty")
        packet = av.Packet(bytes(message.data))
        packet.pts = self._count = self._count + 1
        self._headers.pop(self._count - LONGEST_DELAY, None)
        self._headers[self._count] = getattr(message, "header", None) or SimpleNamespace(
            stamp=message.timestamp, frame_id=message.frame_id
        )
        return self._pictures(packet)

    def flush(self) -> list[VideoImage]:
        """The pictures that are held back, at the end of the stream."""
        pictures = [] if self._context is None else self._pictures(None)
        self._context = None
        return pictures

    def _pictures(self, packet: Any) -> list[VideoImage]:
        try:
            pictures = self._context.decode(packet)
        except av.FFmpegError:
            raise ValueError(f"the {self._codec} packet is damaged, or came before the first key frame") from None
        for picture in pictures:
            check_size(picture.width, picture.height)
        return [
            VideoImage(self._headers.pop(picture.pts), self._codec, picture, memoryview(picture.planes[0]))
            for picture in pictures
            if picture.pts in self._headers and not picture.is_corrupt
        ]


def _open(codec: str) -> Any:
    name = next((name for name, pattern in _DECODERS.items() if re.search(pattern, codec, re.IGNORECASE)), None)
    if name is None:
        raise ValueError(f"the video codec {codec[:40]!r} is none of H.264, H.265, VP9 and AV1")
    context = av.CodecContext.create(name, "r")
    context.thread_count, context.options = 1, {"max_pixels": str(MAX_PIXELS)}  # more threads would delay each picture
    return context
