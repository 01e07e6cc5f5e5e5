"""Message filters between the camera's subscriptions and its pairs of images."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from message_filters import SimpleFilter

from rgbd_tracker_ros.camera.pairing import Pairer
from rgbd_tracker_ros.camera.pictures import check_size
from rgbd_tracker_ros.camera.stamps import nanoseconds
from rgbd_tracker_ros.camera.video import VideoDecoder, is_video

RECENT_STAMPS = 8  # a driver that has lost its camera may go on cycling through its last few buffers


class ImageFilter(SimpleFilter):
    """Passes on each new image of one stream. Video is decoded here, since a dropped packet would spoil later ones.

    `refuse` is told of an image that is too large to be queued, or a packet that cannot be decoded.
    """

    def __init__(self, source: SimpleFilter, refuse: Callable[[str], None]) -> None:
        super().__init__()
        self.repeated: int | None = None  # the last image's stamp in nanoseconds, if it was not a new one
        self._refuse = refuse
        self._video = VideoDecoder()
        self._stamps: deque[int] = deque(maxlen=RECENT_STAMPS)
        source.registerCallback(self.add)

    def add(self, message: Any) -> None:
        try:
            if hasattr(message, "step"):
                check_size(message.width, message.height)
            images = self._video.decode(message) if is_video(message) else [message]
        except ValueError as error:
            self._refuse(str(error))
            return
        for image in images:
            stamp = nanoseconds(image.header.stamp)
            self.repeated = stamp if stamp in self._stamps else None
            if self.repeated is None:
                self._stamps.append(stamp)
                self.signalMessage(image)


class PairSynchronizer(SimpleFilter):
    """Signals (colour, depth) for the nearest stamps, by the rule that replay uses.

    It stands where an ApproximateTimeSynchronizer would, whose tolerance is fixed and whose queue never recovers from a
    bag that loops.
    """

    def __init__(self, color: SimpleFilter, depth: SimpleFilter) -> None:
        super().__init__()
        self.pairer: Pairer[Any] = Pairer()
        color.registerCallback(self._add, self.pairer.add_color)
        depth.registerCallback(self._add, self.pairer.add_depth)

    def _add(self, image: Any, add: Callable[[int, Any, int], list[tuple[Any, Any]]]) -> None:
        for pair in add(nanoseconds(image.header.stamp), image, len(image.data)):
            self.signalMessage(*pair)
