"""What every interface is timed on."""

from collections.abc import Sequence
from typing import TypeVar

from rgbd_tracker_ros.simulation import Scene

Size = tuple[int, int]
T = TypeVar("T")

SEED = 100  # the trackers are tuned and tested on lower ones
RATE = 30
USUAL, LARGEST = (640, 480), (1920, 1080)
SIZES = (320, 240), USUAL, (1280, 720), LARGEST


def scene(situation: str, size: Size) -> Scene:
    return Scene(situation, seed=SEED, size=size, rate=RATE)


def there_and_back(frames: Sequence[T]) -> list[T]:
    """So that they can loop without a jump."""
    return [*frames, *frames[-2:0:-1]]


def named(size: Size) -> str:
    return f"{size[0]}x{size[1]}"
