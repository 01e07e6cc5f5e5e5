"""A tree of coordinate frames over time, as in tf2, for the node and for replay alike."""

from __future__ import annotations

import math
from bisect import bisect_left
from contextlib import suppress
from threading import Lock
from typing import Any

from rgbd_tracker_ros.camera.stamps import nanoseconds, seconds
from rgbd_tracker_ros.core import IDENTITY, Pose

HISTORY = 10.0  # seconds, as in tf2; also the longest gap that is interpolated
RESTART = 10**9  # nanoseconds by which a stamp must step back to mean that the clock was reset


class TransformError(ValueError):
    """The tree cannot give this transform."""


class TransformPending(TransformError):
    """The stamp is newer than a link's latest transform, so it may yet arrive."""


def frame_name(frame_id: str) -> str:
    """Without ROS 1's leading slash, or the padding of a C string."""
    return frame_id.strip("\0 \t\r\n").lstrip("/")


class _Link:
    """A frame's poses in its parent, in order of stamp. A static link has one pose and no stamps."""

    def __init__(self, parent: str, child: str) -> None:
        self.parent, self.child = parent, child
        self.stamps: list[int] = []
        self.poses: list[Pose] = []

    def insert(self, stamp: int, pose: Pose, history: float) -> None:
        place = bisect_left(self.stamps, stamp)
        end = place + (self.stamps[place : place + 1] == [stamp])
        self.stamps[place:end], self.poses[place:end] = [stamp], [pose]
        if history < math.inf:
            expired = bisect_left(self.stamps, self.stamps[-1] - int(history * 1e9))
            del self.stamps[:expired], self.poses[:expired]

    def at(self, stamp: int | None) -> Pose:
        if stamp is None or not self.stamps:
            return self.poses[-1]
        place, name = bisect_left(self.stamps, stamp), f"TF from {self.parent!r} to {self.child!r}"
        if place == len(self.stamps):
            raise TransformPending(f"{name} ends {seconds(stamp - self.stamps[-1]):.3f} s before the image's stamp")
        if self.stamps[place] == stamp:
            return self.poses[place]
        if place == 0:
            raise TransformError(f"{name} starts {seconds(self.stamps[0] - stamp):.3f} s after the image's stamp")
        before, after = self.stamps[place - 1 : place + 1]
        if seconds(after - before) > HISTORY:
            raise TransformError(f"{name} has a gap of {seconds(after - before):.1f} s around the image's stamp")
        return self.poses[place - 1].interpolate(self.poses[place], (stamp - before) / (after - before))


class TransformTree:
    """Static and timed transforms. Stamps are in nanoseconds, and `history` in seconds. Threads may share it."""

    def __init__(self, history: float = HISTORY) -> None:
        self._history = history
        self._links: dict[str, _Link] = {}  # by child
        self._lock = Lock()

    def add_message(self, message: Any, static: bool = False) -> None:
        """Take in a `TFMessage`. Like tf2, this ignores a transform that is not valid."""
        for stamped in message.transforms:
            t, q = stamped.transform.translation, stamped.transform.rotation
            stamp = None if static else nanoseconds(stamped.header.stamp)
            with suppress(ValueError):
                pose = Pose.checked((t.x, t.y, t.z, q.x, q.y, q.z, q.w))
                self.add(stamped.header.frame_id, stamped.child_frame_id, pose, stamp)

    def add(self, parent: str, child: str, pose: Pose, stamp: int | None = None) -> None:
        """The child's pose in its parent at a stamp, or for all time.

        A link forgets its past when its parent changes, or, in a tree of finite history, when the clock is reset.
        """
        parent, child = frame_name(parent), frame_name(child)
        if not parent or not child or parent == child:
            raise ValueError(f"a transform joins two different frames; got {parent!r} and {child!r}")
        with self._lock:
            link = self._links.get(child)
            if (
                stamp is None
                or link is None
                or link.parent != parent
                or not link.stamps
                or (self._history < math.inf and stamp < link.stamps[-1] - RESTART)
            ):
                link = self._links[child] = _Link(parent, child)
            if stamp is None:
                link.poses.append(pose)
            else:
                link.insert(stamp, pose, self._history)

    def lookup(self, target: str, source: str, stamp: int) -> Pose:
        """The source frame in the target frame. It is interpolated, and never extrapolated."""
        return self._lookup(frame_name(target), frame_name(source), stamp)

    def lookup_rigid(self, target: str, source: str) -> Pose:
        """The same from the latest transforms, for frames that do not move against each other."""
        return self._lookup(frame_name(target), frame_name(source), None)

    def _lookup(self, target: str, source: str, stamp: int | None) -> Pose:
        with self._lock:
            ups, downs = self._ancestry(source), self._ancestry(target)
            common = next((frame for frame in ups if frame in downs), None)
            if common is None:
                known = {*self._links, *(link.parent for link in self._links.values())}
                unknown = " or ".join(repr(frame) for frame in (target, source) if frame not in known)
                raise TransformError(
                    f"TF has no frame {unknown}" if unknown else f"TF does not connect {target!r} and {source!r}"
                )
            return self._chain(downs[: downs.index(common)], stamp).inverse() @ self._chain(
                ups[: ups.index(common)], stamp
            )

    def _ancestry(self, frame: str) -> list[str]:
        """The frame and its ancestors, up to the root or until they loop."""
        frames = [frame]
        while (link := self._links.get(frames[-1])) and link.parent not in frames:
            frames.append(link.parent)
        return frames

    def _chain(self, frames: list[str], stamp: int | None) -> Pose:
        pose = IDENTITY
        for frame in frames:
            pose = self._links[frame].at(stamp) @ pose
        return pose
