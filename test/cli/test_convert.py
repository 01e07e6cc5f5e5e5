"""`convert`: any recording as a bag."""

import pytest
from commands import BOX, run
from sample_recordings import assert_same_pixels, camera, write_bag, write_pictures

from rgbd_tracker_ros.recordings import open_recording


@pytest.mark.parametrize("name", ["bag", "bag.v2", "bare.mcap", "BARE.DB3"])
def test_convert_keeps_every_pixel_and_the_result(tmp_path, name):
    source, bag = write_pictures(tmp_path / "pictures"), tmp_path / "l'été #1?" / name
    assert run("convert", source, bag, "--intrinsics", "130,130,80,60") == 0
    assert_same_pixels(open_recording(bag))
    first = next(open_recording(bag).captures())
    assert (first.stamp, first.frame.intrinsics) == (10**9, (130, 130, 80, 60))
    assert run("track", source, "--box", BOX, "--intrinsics", "130,130,80,60", "--out", tmp_path / "a.csv") == 0
    assert run("check", bag, "--against", tmp_path / "a.csv") == 0


def test_convert_keeps_the_order_of_a_recording_that_starts_over(tmp_path):
    frames = [*range(9), *range(9)]
    assert run("convert", write_bag(tmp_path / "looped", camera(frames)), tmp_path / "copy") == 0
    assert_same_pixels(open_recording(tmp_path / "copy"), frames)
