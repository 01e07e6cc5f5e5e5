"""What changes about the stream from one frame to the next: the time, and sometimes the resolution."""

from rgbd_tracker_ros.core import Frame

USUAL_PERIOD = 1 / 30  # seconds


class Timeline:
    """The frame period in seconds, and the change of resolution, between the last two frames."""

    def __init__(self, frame: Frame) -> None:
        self._stamp, self._shape = frame.stamp, frame.shape
        self.period = USUAL_PERIOD  # seconds since the last frame
        self.zoom = (1.0, 1.0)  # this frame's width and height over the last one's

    def advance(self, frame: Frame) -> None:
        """A stamp that is missing, repeated or earlier than the last says nothing, so the last period stands."""
        if frame.stamp is not None and self._stamp is not None and frame.stamp > self._stamp + 1e-4:
            self.period = min(frame.stamp - self._stamp, 60.0)
        self.zoom = frame.shape[1] / self._shape[1], frame.shape[0] / self._shape[0]
        self._stamp, self._shape = frame.stamp, frame.shape
