"""What every interface is timed on."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from rgbd_tracker_ros.core import OPTICAL_IN_BODY, Box, Distortion, Frame, Pose
from rgbd_tracker_ros.simulation import Scene

Size = tuple[int, int]
T = TypeVar("T")

SEED = 100  # the trackers are tuned and tested on lower ones
RATE, TF_RATE = 30, 200
SMALLEST, USUAL, LARGEST = (320, 240), (640, 480), (1920, 1080)
SIZES = SMALLEST, USUAL, (1280, 720), LARGEST

# Of the sizes that real lenses have. The pictures are not bent to match, which changes no cost.
LENSES = {
    "plumb_bob": Distortion("plumb_bob", (-0.055, 0.065, -0.0005, 0.0005, -0.02)),
    "rational_polynomial": Distortion("rational_polynomial", (0.5, -2.6, 0.0005, -0.0003, 1.5, 0.38, -2.4, 1.45)),
    "equidistant": Distortion("equidistant", (-0.005, 0.04, -0.04, 0.007)),
}
DEPTH_TO_COLOR = Pose.checked((0.015, 0, 0, 0.002, -0.003, 0.001, 1))  # as in a RealSense D435


class Footage(NamedTuple):
    """A scene; at the larger sizes, only its first second."""

    frames: list[Frame]
    boxes: list[list[Box]]  # in each frame, of the objects that a detector would find
    camera: Pose  # the first frame's optical frame, in a fixed frame whose z is up


def scene(situation: str, size: Size, poses: bool = False) -> Scene:
    return Scene(situation, seed=SEED, size=size, rate=RATE, poses=poses)


@cache
def footage(situation: str, size: Size) -> Footage:
    film, frames, boxes = scene(situation, size), [], []
    for index in range(len(film) if size <= USUAL else RATE):
        frames.append((shot := film[index]).frame)
        boxes.append([one.box for one in shot.objects if one.box and one.occluded_fraction < 0.5])
    return Footage(frames, boxes, OPTICAL_IN_BODY @ scene(situation, SMALLEST, poses=True)[0].frame.viewpoint)


def there_and_back(frames: Sequence[T]) -> list[T]:
    """So that they can loop without a jump."""
    return [*frames, *frames[-2:0:-1]]


def named(size: Size) -> str:
    return f"{size[0]}x{size[1]}"
