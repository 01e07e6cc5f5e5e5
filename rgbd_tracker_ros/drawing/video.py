"""Videos that play in a browser."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core.files import finished

_CODECS = {
    ".mp4": ("libx264", {"preset": "ultrafast", "crf": "26"}, {"movflags": "faststart"}),
    ".webm": ("libvpx", {"deadline": "realtime", "cpu-used": "16", "crf": "10", "b": "4M"}, {}),
}


class VideoWriter:
    """Encodes BGR images at `rate` frames a second, at the first one's size.

    It is a context manager, and the file appears when it exits without an error.
    """

    def __init__(self, path: str | Path, rate: float = 30.0) -> None:
        self._path, self._rate = Path(path), Fraction(rate).limit_denominator(1001)
        if self._path.suffix.lower() not in _CODECS:
            raise ValueError(f"a video's name must end in {' or '.join(_CODECS)}; got {self._path.name}")
        self._written = 0
        self._exits = ExitStack()

    def __enter__(self) -> VideoWriter:
        self._container, self._stream = self._exits.enter_context(self._encoder())
        return self

    def __exit__(self, *error: Any) -> None:
        self._exits.__exit__(*error)

    def write(self, image: NDArray[np.uint8]) -> None:
        """Add a BGR image."""
        encoder = self._stream.codec_context
        if not self._written:  # colour is stored at half the resolution, so sizes are even
            encoder.height, encoder.width = (side + side % 2 for side in image.shape[:2])
        size = encoder.width, encoder.height
        fitted = image if image.shape[1::-1] == size else cv2.resize(image, size)
        planes: Any = cv2.cvtColor(fitted, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
        frame.pts, frame.time_base = self._written, 1 / self._rate
        self._container.mux(self._stream.encode(frame))
        self._written += 1

    @contextmanager
    def _encoder(self) -> Iterator[tuple[Any, Any]]:
        codec, codec_options, file_options = _CODECS[self._path.suffix.lower()]
        # One thread and no random identifiers: the same images give the same bytes on any number of cores.
        file_options = {**file_options, "fflags": "bitexact"}
        with finished(self._path) as draft, av.open(str(draft), "w", container_options=file_options) as container:
            stream: Any = container.add_stream(codec, self._rate, options={**codec_options, "threads": "1"})
            stream.codec_context.pix_fmt = "yuv420p"
            yield container, stream
            if not self._written:
                raise ValueError(f"there was no image to write to {self._path}")
            container.mux(stream.encode())
