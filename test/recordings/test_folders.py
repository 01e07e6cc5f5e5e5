"""Data sets and picture folders, and their text files as people really save them."""

import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_recordings import assert_same_pixels, shots, write_pictures

from rgbd_tracker_ros.recordings import find_sequences, open_recording
from rgbd_tracker_ros.recordings.text import spreadsheet_safe
from rgbd_tracker_ros.recordings.truth import read_start, read_truth

TRUTH = [(10.5, 20, 30, 40), None, (1011, 21, 31, 41.25)]


def test_plain_folders_play_in_natural_order(tmp_path):
    folder = write_pictures(tmp_path / "séance 1", "RGB/frame{}.PNG", "Depth/d_{}.tiff")
    for stray in ("RGB/._frame1.PNG", "RGB/Thumbs.db"):
        (folder / stray).write_text("not a picture")
    recording = open_recording(folder, rate=10, intrinsics=(100, 100, 80, 60))
    assert_same_pixels(recording)
    assert (recording.name, recording.length, recording.start, recording.truth) == ("séance 1", 12, None, None)
    assert [(frame.stamp, frame.intrinsics.fx) for frame in recording][:2] == [(0, 100), (0.1, 100)]


def test_decoding_ahead_keeps_the_order_and_the_place_of_an_error(tmp_path):
    (write_pictures(tmp_path) / "color/9.png").write_bytes(b"")
    captures = open_recording(tmp_path).captures(threads=3)
    assert_same_pixels([next(captures).frame for _ in range(8)], range(8))
    with pytest.raises(ValueError, match=r"color/9\.png"):
        next(captures)


def test_a_missing_or_damaged_picture_is_named(tmp_path):
    write_pictures(tmp_path)
    (tmp_path / "depth/3.png").write_bytes(b"")
    with pytest.raises(ValueError, match=r"depth/3\.png: the image is damaged"):
        list(open_recording(tmp_path))
    (tmp_path / "depth/3.png").unlink()
    (tmp_path / "color/7.png").unlink()  # the counts agree again, but the pairs between would be out of step
    with pytest.raises(ValueError, match=r"color/3\.png has no partner"):
        open_recording(tmp_path)


def test_numbers_may_be_one_apart_only_if_a_folder_counts_from_zero(tmp_path):
    write_pictures(tmp_path)
    (tmp_path / "depth/1.png").unlink()
    (tmp_path / "color/12.png").unlink()
    with pytest.raises(ValueError, match=r"color/1\.png has no partner"):
        open_recording(tmp_path)
    write_pictures(tmp_path)
    for number in range(12):
        (tmp_path / f"color/{number + 1}.png").rename(tmp_path / f"color/{number}.png")
    assert_same_pixels(open_recording(tmp_path))


def test_vot(tmp_path):
    write_pictures(tmp_path, "color/{:08d}.png", "depth/{:08d}.png")
    (tmp_path / "sequence").write_text("\ufeffname=x\r\nFPS = 7,5\r\nfx=100\r\nfy=101\r\ncx=80\r\ncy=60\r\n", "utf-8")
    (tmp_path / "groundtruth.txt").write_text("1,2,3,4\n" + "nan,nan,nan,nan\n" * 11)
    recording = open_recording(tmp_path)
    assert_same_pixels(recording)
    assert (recording.start, recording.truth) == ((1, 2, 3, 4), [(1, 2, 3, 4)] + [None] * 11)
    assert (recording.rate, next(iter(recording)).intrinsics) == (pytest.approx(7.5), (100, 101, 80, 60))


def test_princeton_pairs_through_its_index_and_rotates_depth(tmp_path):
    folder = write_pictures(
        tmp_path / "bear", "rgb/r-{0}0000-{0}.png", "depth/d-{0}0007-{0}.png", lambda depth: depth << 3 | depth >> 13
    )
    ids = [1, 2, 2, *range(4, 13)]
    index = {"imageTimestamp": [n * 10000 for n in ids], "imageFrameID": ids, "length": 12}
    index |= {"depthTimestamp": [n * 10000 + 7 for n in ids], "depthFrameID": ids}
    (folder / "frames.json").write_text(json.dumps(index | {"K": [[575, 0, 80], [0, 576, 60], [0, 0, 1]]}))
    (folder / "init.txt").write_text("5,6,7,8")
    (folder / "bear.txt").write_text(
        "".join(f"{line},2,3,4,{n}\n" for line, n in enumerate(ids[1:])) + "NaN," * 4 + "12"
    )
    recording = open_recording(folder)
    assert_same_pixels(recording, [n - 1 for n in ids])
    assert (recording.start, recording.truth) == ((5, 6, 7, 8), [(line, 2, 3, 4) for line in range(11)] + [None])
    first = next(iter(recording))
    assert (first.stamp, first.intrinsics) == (0.01, (575, 576, 80, 60))


def test_tum_pairs_by_stamp_and_has_5000_to_the_metre(tmp_path):
    write_pictures(tmp_path, "rgb/{}.png", stored=lambda depth: depth * 5)
    for name, offset, numbers in (("rgb", 0, range(2, 13)), ("depth", 0.011, range(1, 12))):
        lines = "".join(f"{1305031102 + n / 30 + offset:.6f} {name}/{n}.png\n" for n in numbers)
        (tmp_path / f"{name}.txt").write_text(f"# {name} images\n# timestamp filename\n{lines}")
    (tmp_path / "groundtruth.txt").write_text("1305031102.1 1 2 3 0 0 0 1\n")
    recording = open_recording(tmp_path)
    assert (recording.truth, next(recording.captures()).stamp) == (None, 1305031102_066667000)
    for frame, shot in zip(recording, shots()[1:11], strict=True):
        np.testing.assert_array_equal(frame.color, shot.frame.color)
        np.testing.assert_allclose(frame.depth, shot.frame.depth / 1000, rtol=1e-6)


def test_sequences_are_found_below_a_folder_or_in_its_list(tmp_path):
    for name in ("set/b10", "set/b9", "a"):
        for channel in ("color", "depth"):
            (tmp_path / name / channel).mkdir(parents=True)
    assert [path.name for path in find_sequences(tmp_path)] == ["a", "b9", "b10"]
    assert find_sequences(tmp_path / "a") == [tmp_path / "a"]
    (tmp_path / "list.txt").write_text("set/b10\r\n\r\na \r\n")
    assert [path.name for path in find_sequences(tmp_path)] == ["b10", "a"]


@pytest.mark.parametrize(
    "text",
    [
        "10.5,20,30,40\nnan,nan,nan,nan\n1011,21,31,41.25",
        "\ufeff10.5\t20\t30\t40\r\n\r\nNaN\tNaN\tNaN\tNaN\r\n1011\t21\t31\t41.25\r\n\r\n",
        " 10.5   20  30 40 \r-nan(ind) NAN 1.#QNAN nan\r1011 21 31 41.25\r",
        "10,5;20;30;40\n#N/A;#N/A;#N/A;#N/A\n1011;21;31;41,25\n;;;\n",
        "10,5 20 30 40\nnan nan nan nan\n1011 21 31 41,25\n",
        '"10,5",20,30,40\n,,,\n"1.011,0",21,31,"41,25"\n',
        '10.5, 20, 30, 40,,\nNA, NA, NA, NA,,\n"1,011", 21, 31, 41.25,,\n',
        "Labels of 3 May, 2024\nframe,X,Y,Width,Height\n1,10.5,20,30,40\n2,0,0,0,0\n3,1011,21,31,41.25\n",
        "10,5;20;;30;40\nnan\n1.011;21;;31;41,25\n",
        "sep=;\n1.05e1;20;30;40\nnan\n1011;21;31;41.25\n",
        "10.5,20,40.5,20,40.5,60,10.5,60\nnan\n1011,21,1042,21,1042,62.25,1011,62.25\n",
    ],
)
def test_truth_as_people_save_it(tmp_path, text):
    (path := tmp_path / "truth.txt").write_bytes(text.encode())
    assert (read_truth(path, 3), read_start(path)) == (TRUTH, TRUTH[0])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"1,2,3,4\n\n1,2O,3,4\n", "line 3: '2O' is not a number"),
        (b"1,2O,3,4\n1,2,3,4\n", "line 1: '2O' is not a number"),
        (b"1,2,3\n", "line 1: expected x, y, w, h"),
        (b"1,nan,3,4\n", "line 1: expected x, y, w, h"),
        (b"1,2,-3,4\n", "line 1: .* negative"),
        (b"1,011;2;3;4\n", "line 1: the comma in '1,011' may mark decimals or thousands"),
        (b"10,5,20,30,40\n10,5,20,30,40\n10,5,20,30,40\n", "line 1: expected x, y, w, h"),
        (b"0,1,2,30,40\n1,1,2,30,38\n2,1,2,30,45\n", "line 1: expected x, y, w, h"),
        (b"1,2,3,4\n" * 2, "2 lines of boxes for 3 frames"),
        ("1,2,3,4\n".encode("utf-16"), "line 1: .*UTF-8"),
        (b"1" * 10**6, "line 1: .*limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_truth_names_the_file_line_and_cause(tmp_path, data, cause):
    (path := tmp_path / "truth.txt").write_bytes(data)
    with pytest.raises(ValueError, match=rf"truth\.txt.*{cause}"):
        read_truth(path, 3)


@given(
    st.lists(st.sampled_from([*"0123456789,,,;.\t \n\r\"'-#xe\xff", "nan", "inf", "x,y,w,h\n", "1e308"]), max_size=40)
)
def test_any_text_gives_boxes_or_a_refusal(tmp_path_factory, pieces):
    (path := tmp_path_factory.getbasetemp() / "fuzzed.txt").write_text("".join(pieces), "latin-1")
    with suppress(ValueError):
        box = read_start(path)
        assert np.isfinite(box).all()
        assert min(box.w, box.h) > 0


def test_formulas_stay_text():
    assert [spreadsheet_safe(text) for text in ("=1+1", " @x", "-a", "mug")] == ["'=1+1", "' @x", "'-a", "mug"]
