"""The camera's poses, from a text file."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from rgbd_tracker_ros.camera.transforms import TransformTree
from rgbd_tracker_ros.core import Pose
from rgbd_tracker_ros.recordings.text import Row, Table

TRAJECTORY_FILES = ("poses.txt", "poses.csv", "trajectory.txt", "traj.txt")
_COLUMNS = ("[tp]?x", "[tp]?y", "[tp]?z", "qx", "qy", "qz", "qw")


def is_trajectory(path: Path) -> bool:
    """TUM keeps the camera's path under the name that others use for a target's boxes."""
    return any("qw" in row.cells for row in Table(path).headings())


def read_trajectory(path: Path, stamps: Sequence[int], stamped: bool) -> Callable[[int], Pose]:
    """Gives a frame's pose by its number, or a ValueError. `stamped` says that the frames' stamps are a clock's."""
    table = Table(path)
    columns = _columns(table)
    rows = [_read_row(table, row, columns) for row in table.body() if any(row.cells)]
    if stamped and {stamp is not None for stamp, pose in rows if pose} == {True}:
        tree = TransformTree(history=math.inf)
        for stamp, pose in rows:
            if pose:
                tree.add(path.name, "camera", pose, stamp)
        # Seconds were read as floats, and rounded to the microsecond.
        return lambda number: tree.lookup(path.name, "camera", round(stamps[number], -3))
    if len(rows) != len(stamps):
        raise ValueError(f"{path} has {len(rows)} poses for {len(stamps)} frames, and no stamps to match them by")

    def pose_of(number: int) -> Pose:
        if (pose := rows[number][1]) is None:
            raise ValueError(f"{path.name} has no pose for it")
        return pose

    return pose_of


def _columns(table: Table) -> list[int] | None:
    """Where a header puts the stamp, if there is one, and then x, y, z, qx, qy, qz and qw."""
    for row in table.headings():
        places = [
            [index for index, name in enumerate(row.cells) if re.fullmatch(pattern, name)][:1]
            for pattern in ("(time)?stamp|time|t", *_COLUMNS)
        ]
        if all(places[1:]):
            return [index for place in places for index in place]
    return None


def _read_row(table: Table, row: Row, columns: list[int] | None) -> tuple[int | None, Pose | None]:
    cells = [row.cells[index] for index in columns if index < len(row.cells)] if columns else filter(None, row.cells)
    numbers = [table.number(row, cell) for cell in cells]
    stamp = numbers.pop(0) if len(numbers) == 8 else math.nan
    nanoseconds = None if math.isnan(stamp) else round(int(stamp if stamp > 1e12 else stamp * 1e9), -3)
    if all(map(math.isnan, numbers)):
        return nanoseconds, None
    try:
        if len(numbers) in (12, 16):
            matrix = np.reshape(numbers, (-1, 4))
            return None, Pose.from_matrix(matrix[:3, :3], matrix[:3, 3])
        return nanoseconds, Pose.checked(numbers)
    except ValueError as error:
        raise table.error(row, str(error)) from None
