"""Whether things that stand still read so from a moving camera: ./run python -m tools.benchmark.standing FOLDER...

Each folder is a sequence in the VOT layout, with the camera's poses.txt and the target's masks in mask/. The target's
place comes from those alone: the median, over the labelled frames, of the median of the mask's points.
"""

from __future__ import annotations

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros import Frame, create_tracker
from rgbd_tracker_ros.recordings import open_recording
from rgbd_tracker_ros.trackers import DEFAULT_TRACKER, TRACKERS
from tools.benchmark.tables import row, table


def labelled_place(frame: Frame, mask_file: Path) -> NDArray[Any] | None:
    if not mask_file.exists():
        return None
    rows, columns = np.nonzero((np.asarray(cv2.imread(str(mask_file), cv2.IMREAD_GRAYSCALE)) > 0) & (frame.depth > 0))
    if not len(rows):
        return None
    z, rays = frame.depth[rows, columns] * frame.depth_unit, frame.camera.rays(np.column_stack([columns, rows]))
    return np.array(frame.viewpoint.apply(np.median(np.column_stack([rays * z[:, None], z]), axis=0)))


def measure(folder: Path, name: str) -> None:
    recording, tracker = open_recording(folder, fixed_frame="world"), create_tracker(name)
    if recording.start is None:
        raise SystemExit(f"{folder} has no start box")
    places, positions, speeds = [], [], []
    for number, frame in enumerate(recording):
        estimate = tracker.update(frame) if number else tracker.start(frame, recording.start)
        if (place := labelled_place(frame, folder / "mask" / f"{number + 1:08}.png")) is not None:
            places.append(place)
        positions += [estimate.position] if estimate.position else []
        speeds += [np.linalg.norm(estimate.velocity)] if estimate.velocity else []
    distances = 100 * np.linalg.norm(positions - np.median(places, axis=0), axis=1)
    (speed, fast), (distance, far) = np.percentile(speeds, [50, 90]), np.percentile(distances, [50, 90])
    row(f"`{folder.name}`", len(positions), f"{speed:.3f} ({fast:.3f})", f"{distance:.1f} ({far:.1f})")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--tracker", choices=TRACKERS, default=DEFAULT_TRACKER)
    args = parser.parse_args()
    table("Medians (and 90th percentiles)", "Sequence", "Frames with a position", "Speed, m/s", "From its place, cm")
    for folder in args.folders:
        measure(folder, args.tracker)


if __name__ == "__main__":
    main()
