"""How often `person` takes a person: ./run python tools/benchmark/person.py DATA --people GLOB... --empty GLOB...

DATA holds sequences in the VOT layout. Those named by --people each label one person, and those of one
clip share the part of their name before the first underscore. Those named by --empty show nobody.
"""

from __future__ import annotations

from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.recordings import open_recording
from rgbd_tracker_ros.vision.picking import person_box


def found(frame: Frame, turns: int) -> Box | None:
    """With the camera rolled by this many right angles. The box is in the image as it was recorded."""
    color, depth, (fx, fy, cx, cy) = frame.color, frame.depth, frame.camera
    for _ in range(turns):
        color, depth, (fx, fy, cx, cy) = np.rot90(color), np.rot90(depth), (fy, fx, cy, depth.shape[1] - 1 - cx)
    try:
        box = person_box(Frame(color, depth, None, (fx, fy, cx, cy)))
    except ValueError:
        return None
    mask = np.zeros(depth.shape, np.uint8)
    mask[box.slices()] = 1
    return Box(*cv2.boundingRect(np.ascontiguousarray(np.rot90(mask, -turns))))


def stands_clear(frame: Frame, box: Box) -> bool:
    """Within 4 m, at least a metre of them in view, and with under a tenth of their box behind something nearer."""
    depth = frame.depth[box.slices()] * frame.depth_unit
    middle = frame.depth[Box.around(*box.centre, box.w / 3, box.h / 3).slices()] * frame.depth_unit
    z = float(np.median(middle[middle > 0])) if middle.any() else np.inf
    return bool(z < 4 and box.h * z / frame.camera.fy > 1 and np.mean((depth > 0) & (depth < z - 0.5)) < 0.1)


def main() -> None:
    parser = ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--people", nargs="*", default=[])
    parser.add_argument("--empty", nargs="*", default=[])
    parser.add_argument("--turns", type=int, default=0, help="right angles by which to roll the camera")
    args = parser.parse_args()
    clips = defaultdict(list)
    for path in (path for glob in args.people for path in sorted(args.data.glob(glob)) if "-" not in path.name):
        clips[path.name.partition("_")[0]].append(open_recording(path))
    for clip, recordings in clips.items():
        # By picture, since the sequences of a clip start on different frames.
        people: dict[int, list[Box]] = defaultdict(list)
        frames = {}
        for recording in recordings:
            for number, frame in enumerate(recording):
                frames[key := hash(frame.depth.tobytes())] = frame
                people[key] += [box] if (box := recording.truth.get(number)) else []
        clear = [key for key in frames if any(stands_clear(frames[key], box) for box in people[key])]
        boxes = {key: box for key in clear if (box := found(frames[key], args.turns))}
        right = sum(any(box.overlap(truth) > 0.5 for truth in people[key]) for key, box in boxes.items())
        print(f"{clip}: of {len(clear)} frames, {len(boxes)} gave a box, and {right} were on a labelled person")
    for path in (path for glob in args.empty for path in sorted(args.data.glob(glob))):
        taken = [found(frame, args.turns) is not None for frame in open_recording(path)]
        print(f"{path.name}: of {len(taken)} frames, {sum(taken)} gave a box")


if __name__ == "__main__":
    main()
