"""What the user can tell a recording."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from rgbd_tracker_ros.core import Intrinsics


@dataclass(frozen=True)
class SourceOptions:
    """Which part of a recording to read, and what it does not state itself. None leaves each to the recording."""

    color_topic: str | None = None
    depth_topic: str | None = None
    camera_info_topic: str | None = None
    depth_camera_info_topic: str | None = None
    assume_registered: bool = False
    x_forward: bool = False  # the images' frame has x forward and z up, as Gazebo's has
    rate: float | None = None  # frames a second, of pictures without stamps
    intrinsics: Intrinsics | None = None
    depth_scale: float | None = None  # metres for each unit of depth
    fixed_frame: str | None = None
    start: int | None = None  # the numbers of the first and the last frame to read
    end: int | None = None
    truth: Path | None = None

    def __post_init__(self) -> None:
        if self.rate is not None and not 0.01 <= self.rate <= 1000:
            raise ValueError(f"the rate must be from 0.01 to 1000 frames a second; got {self.rate}")
        if self.depth_scale and not 1e-6 <= self.depth_scale <= 10:
            raise ValueError(f"the depth scale is the metres in one unit, such as 0.001; got {self.depth_scale:g}")
        if min(self.start or 0, self.end or 0) < 0:
            raise ValueError("frames count from 0, so --start and --end cannot be negative")
        if self.end is not None and self.end < (self.start or 0):
            raise ValueError(f"--end {self.end} comes before --start {self.start}")
