"""Bags of every format, whole and cut short, and the search for their topics."""

import shutil
import sqlite3
import struct
from contextlib import closing, suppress
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML
from sample_recordings import (
    EPOCH,
    PERIOD,
    ROS1,
    ROS2,
    assert_same_pixels,
    camera,
    camera_info,
    compressed_image,
    image,
    shots,
    write_bag,
)

from rgbd_tracker_ros.recordings import open_recording
from rgbd_tracker_ros.recordings.bags.storage import BagFile

FORMATS = [
    *((storage, mode) for storage in ("MCAP", "SQLITE3") for mode in ("NONE", "FILE", "MESSAGE")),
    ("MCAP", "STORAGE"),
    *(("ROS1", mode) for mode in ("NONE", "BZ2", "LZ4")),
]


def bag_in(folder, storage="MCAP", compression="NONE", frames=None):
    """The bag, and its one file."""
    ros1 = storage == "ROS1"
    path = write_bag(folder / ("a.bag" if ros1 else "a"), camera(frames, ROS1 if ros1 else ROS2), storage, compression)
    return path, path if ros1 else next(path.glob("a.*"))


@pytest.mark.parametrize(("storage", "compression"), FORMATS)
def test_every_format_as_folder_or_bare_file(tmp_path, caplog, storage, compression):
    bag_in(tmp_path, storage, compression)
    awkward = tmp_path / "été #1 100%20?"
    awkward.mkdir()
    bag = Path(shutil.move(next(tmp_path.glob("a*")), awkward))
    for source in {bag, *bag.glob("a.*")}:
        recording = open_recording(source)
        assert_same_pixels(recording)
        first = next(recording.captures())
        assert (first.stamp, first.frame_id, first.frame.intrinsics) == (EPOCH, "optical", shots()[0].frame.intrinsics)
        assert (recording.length, round(recording.rate)) == (12, 30)
    assert not caplog.text


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_split_bag_plays_in_order_with_or_without_its_metadata(tmp_path, caplog, storage):
    messages, names, bag = list(camera()), [], tmp_path / "split"
    bag.mkdir()
    for number in range(18):  # so that pairs straddle files
        part = write_bag(tmp_path / f"split_{number}", messages[2 * number : 2 * number + 2], storage)
        names.append(Path(shutil.move(next(part.glob("split_*")), bag)).name)
    metadata = YAML().load(part / "metadata.yaml")
    metadata["rosbag2_bagfile_information"]["relative_file_paths"] = names
    YAML().dump(metadata, bag / "metadata.yaml")
    assert_same_pixels(open_recording(bag))
    assert not caplog.text
    (bag / names[-1]).rename(tmp_path / "away")
    with pytest.raises(ValueError, match=f"lacks {names[-1]}"):
        open_recording(bag)
    (tmp_path / "away").rename(bag / names[-1])
    (bag / "metadata.yaml").write_text("")
    assert_same_pixels(open_recording(bag))
    assert "no readable metadata.yaml" in caplog.text


def test_unrelated_bags_in_one_folder_are_listed(tmp_path):
    for name in ("monday.bag", "tuesday.bag"):
        write_bag(tmp_path / name, camera([0], ROS1), "ROS1")
    with pytest.raises(ValueError, match=r"choose one of monday\.bag, tuesday\.bag"):
        open_recording(tmp_path)


@pytest.mark.parametrize(("storage", "compression"), FORMATS)
@pytest.mark.parametrize("zeroed", [False, True])
def test_a_bag_cut_short_gives_its_frames_and_says_so(tmp_path, caplog, storage, compression, zeroed):
    """After a power loss the file is either shorter, or of full length with zeros for what never reached the disk."""
    bag, file = bag_in(tmp_path, storage, compression, range(48))
    data = file.read_bytes()
    kept = len(data) * 6 // 10
    file.write_bytes(data[:kept] + bytes((len(data) - kept) * zeroed))
    if bag.is_dir():
        (bag / "metadata.yaml").unlink()
    for source in (bag, file):
        caplog.clear()
        frames = list(open_recording(source))
        assert "cut short" in caplog.text
        assert len(frames) >= (27 if compression in ("NONE", "MESSAGE") else 1 if compression == "FILE" else 20)
        assert_same_pixels(frames, range(len(frames)))


def test_a_ros1_bag_whose_last_chunk_was_never_closed(tmp_path):
    _, file = bag_in(tmp_path, "ROS1", frames=range(6))
    data = bytearray(file.read_bytes())
    data[data.index(b"index_pos=") + 10 :][:8] = bytes(8)
    chunk = 13 + 4096 + (8 if data[13 + 4096] == 32 else 0)
    length = chunk + 4 + struct.unpack_from("<I", data, chunk)[0]
    end = length + 4 + struct.unpack_from("<I", data, length)[0]
    data[length : length + 4] = bytes(4)
    (tmp_path / "a.bag.active").write_bytes(data[:end])
    assert_same_pixels(open_recording(tmp_path / "a.bag.active"), range(6))


def test_messages_in_sqlites_write_ahead_log_count(tmp_path):
    _, file = bag_in(tmp_path, "SQLITE3")
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        late = database.execute("SELECT * FROM messages WHERE id > 18").fetchall()
        database.execute("DELETE FROM messages WHERE id > 18")
        database.execute("PRAGMA journal_mode = WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", late)
        shutil.copytree(file.parent, tmp_path / "at power loss")
    assert_same_pixels(open_recording(tmp_path / "at power loss"))


@pytest.fixture(scope="module", params=[("MCAP", "NONE"), ("MCAP", "STORAGE"), ("SQLITE3", "NONE"), ("ROS1", "LZ4")])
def small_file(request, tmp_path_factory):
    return bag_in(tmp_path_factory.mktemp("small"), *request.param, frames=range(2))[1]


@settings(max_examples=40)
@given(st.dictionaries(st.integers(-4000, 9000), st.integers(0, 255), max_size=6), st.none() | st.integers(0, 200_000))
def test_a_damaged_bag_gives_frames_or_a_refusal(small_file, changes, length):
    data = bytearray(small_file.read_bytes())
    for place, value in changes.items():
        data[place] = value
    damaged = small_file.with_name(f"damaged{small_file.suffix}")
    damaged.write_bytes(data[:length])
    with suppress(ValueError):
        assert 1 <= len(list(open_recording(damaged))) <= 2


def test_a_bad_message_is_skipped_and_reported(tmp_path, caplog):
    messages = list(camera())
    messages[9][1].data = messages[9][1].data[:100]
    messages[16] = messages[16][0], b"\0\1\0\0garbage"
    assert_same_pixels(open_recording(write_bag(tmp_path / "a", messages)), [0, 1, 2, 4, *range(6, 12)])
    assert "skipped 1 of its messages" in caplog.text and "skipped 1 of its frames" in caplog.text
    assert "cut short or damaged" in caplog.text


def test_compressed_transports_and_smaller_depth(tmp_path):
    frame = shots()[0].frame
    small = frame.depth[::2, ::2]
    messages = [
        ("/rgb/image/compressed", compressed_image("png", cv2.imencode(".png", frame.color)[1], EPOCH)),
        ("/depth/image/compressed", compressed_image("16UC1; jpeg compressed mono8", b"\xff\xd8", EPOCH)),
        (
            "/depth/image/compressedDepth",
            compressed_image("16UC1; compressedDepth", bytes(12) + cv2.imencode(".png", small)[1].tobytes(), EPOCH),
        ),
    ]
    bag = write_bag(tmp_path / "a", messages)
    (read,) = open_recording(bag)
    np.testing.assert_array_equal(read.color, frame.color)
    np.testing.assert_array_equal(read.depth, small.repeat(2, 0).repeat(2, 1))
    assert read.intrinsics is None
    with pytest.raises(ValueError, match=r"JPEG.*compressedDepth"):
        list(open_recording(bag, depth_topic="/depth/image/compressed"))


def test_registered_depth_and_colour_are_found_among_a_realsenses_topics(tmp_path):
    frame, other = shots()[0].frame, shots()[5].frame
    messages = [
        ("/camera/infra1/image_rect_raw", image(other.color[..., 0], EPOCH, "infra")),
        ("/camera/depth/image_rect_raw", image(other.depth, EPOCH, "depth")),
        ("/camera/depth/camera_info", camera_info((90, 90, 80, 60), frame_id="depth")),
        ("/camera/color/image_raw", image(frame.color, EPOCH)),
        ("/camera/color/camera_info", camera_info(frame.intrinsics)),
        ("/camera/aligned_depth_to_color/image_raw", image(frame.depth, EPOCH)),
        ("/rgbd_tracker/overlay", image(other.color, EPOCH)),
    ]
    bag = write_bag(tmp_path / "a", messages)
    assert_same_pixels(open_recording(bag), [0])
    assert next(iter(open_recording(bag))).intrinsics == frame.intrinsics
    with pytest.raises(ValueError, match=r"not registered.*TF has no frame"):
        list(open_recording(bag, depth_topic="/camera/depth/image_rect_raw"))
    (forced,) = open_recording(bag, depth_topic="/camera/depth/image_rect_raw", assume_registered=True)
    np.testing.assert_array_equal(forced.depth, other.depth)


def test_depth_through_another_lens_is_registered(tmp_path):
    bag = write_bag(tmp_path / "a", [("/camera/depth/camera_info", camera_info((90, 90, 80, 60))), *camera([0])])
    (frame,) = open_recording(bag)
    assert frame.depth.any() and not np.array_equal(frame.depth, shots()[0].frame.depth)


def test_two_cameras_are_listed_and_one_topic_settles_it(tmp_path):
    bag = write_bag(tmp_path / "a", [*camera([0], ROS2, "/front", "front"), *camera([5], ROS2, "/rear", "rear")])
    with pytest.raises(ValueError, match="--color-topic: /front/rgb/image_raw, /rear/rgb/image_raw"):
        open_recording(bag)
    assert_same_pixels(open_recording(bag, color_topic="rear/rgb/image_raw"), [5])
    with pytest.raises(ValueError, match="/side; choose from: /front/depth/image"):
        open_recording(bag, color_topic="/side")


def test_stamps_on_different_clocks_are_explained(tmp_path):
    frame = shots()[0].frame
    messages = [
        message
        for stamp in range(0, 3 * PERIOD, PERIOD)
        for message in (("/rgb", image(frame.color, EPOCH + stamp)), ("/depth", image(frame.depth, stamp)))
    ]
    with pytest.raises(ValueError, match=r"1700000000\.000 s apart"):
        list(open_recording(write_bag(tmp_path / "a", messages)))


@pytest.mark.parametrize(("storage", "compression"), [("MCAP", "STORAGE"), ("ROS1", "NONE"), ("ROS1", "BZ2")])
def test_a_file_holds_the_same_messages_without_its_index(tmp_path, storage, compression):
    _, file = bag_in(tmp_path, storage, compression)
    (tmp_path / "cut").write_bytes(file.read_bytes()[:-20])
    whole, cut = BagFile(file), BagFile(tmp_path / "cut")
    topics = {channel.topic for channel in whole.counts}
    assert (whole.intact, cut.intact, cut.counts) == (True, False, whole.counts)
    assert list(cut.messages(topics)) == list(whole.messages(topics))
