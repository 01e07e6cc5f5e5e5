"""The targets' clouds as the data of one PointCloud2."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.targets import Sighting
from rgbd_tracker_ros.vision.kernel import Bytes, Grid, kernel

# Those of PCL's PointXYZRGBL. By its convention, `rgb` is called a float, and holds the bytes blue, green and red.
FIELDS = {"x": "FLOAT32", "y": "FLOAT32", "z": "FLOAT32", "rgb": "FLOAT32", "label": "UINT32"}
POINT_STEP = 4 * len(FIELDS)  # bytes


def point_records(sightings: Sequence[Sighting]) -> NDArray[np.float32]:
    """A row of FIELDS for each point of each target."""
    clouds = [(cloud, one.label) for one in sightings if (cloud := one.estimate.cloud)]
    records, start = np.empty((sum(len(cloud.points) for cloud, _ in clouds), len(FIELDS)), np.float32), 0
    for (points, colors), label in clouds:
        _interleave(points, colors, label, records[start : start + len(points)])
        start += len(points)
    return records


@kernel
def _interleave(points: Grid, colors: Bytes, label: int, records: Grid) -> None:
    words = records.view(np.uint32)
    for index in range(len(points)):
        records[index, 0], records[index, 1], records[index, 2] = points[index, 0], points[index, 1], points[index, 2]
        words[index, 3] = colors[index, 0] | colors[index, 1] << 8 | colors[index, 2] << 16
        words[index, 4] = label
