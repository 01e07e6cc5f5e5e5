"""Data sets and picture folders."""

import json

import numpy as np
import pytest
from sample_recordings import EPOCH, assert_same_pixels, shots, write_pictures

from rgbd_tracker_ros.recordings import find_sequences, open_recording


def test_plain_folders_play_in_natural_order(tmp_path):
    folder = write_pictures(tmp_path / "séance 1", "RGB/frame{}.PNG", "Depth/d_{}.tiff")
    for stray in ("RGB/._frame1.PNG", "RGB/Thumbs.db"):
        (folder / stray).write_text("not a picture")
    recording = open_recording(folder, rate=10, intrinsics=(100, 100, 80, 60))
    assert_same_pixels(recording)
    assert (recording.name, recording.length, recording.start, recording.truth) == ("séance 1", 12, None, {})
    assert [(frame.stamp, frame.intrinsics.fx) for frame in recording][:2] == [(0, 100), (0.1, 100)]


@pytest.mark.parametrize("threads", [0, 3])
def test_a_damaged_or_missing_picture_is_skipped_and_the_others_keep_their_numbers(tmp_path, caplog, threads):
    (write_pictures(tmp_path) / "color/9.png").write_bytes(b"")
    (tmp_path / "depth/3.png").unlink()
    (tmp_path / "color/7.png").unlink()  # the counts agree again, but pairing in order would be out of step
    captures, kept = list(open_recording(tmp_path).captures(threads)), [0, 1, 3, 4, 5, 7, 9, 10, 11]
    assert_same_pixels([capture.frame for capture in captures], kept)
    assert [capture.number for capture in captures] == kept
    assert "color/9.png: the image is damaged" in caplog.text and "no partner" in caplog.text


def test_the_start_box_is_that_of_the_first_frame_that_can_be_read(tmp_path, caplog):
    (write_pictures(tmp_path) / "depth/1.png").write_bytes(b"")
    (tmp_path / "groundtruth.txt").write_text("".join(f"{n},1,5,5\n" for n in range(12)))
    assert (open_recording(tmp_path).start, open_recording(tmp_path, start=4).start) == ((1, 1, 5, 5), (4, 1, 5, 5))
    assert "targets start on frame 1" in caplog.text


def test_numbers_may_be_one_apart_if_a_folder_counts_from_zero(tmp_path):
    write_pictures(tmp_path)
    for number in range(12):
        (tmp_path / f"color/{number + 1}.png").rename(tmp_path / f"color/{number}.png")
    assert_same_pixels(open_recording(tmp_path))


def test_truth_of_another_length_still_gives_the_start(tmp_path):
    (write_pictures(tmp_path) / "groundtruth.txt").write_text("1,2,3,4\n" * 20)
    assert (open_recording(tmp_path).start, open_recording(tmp_path, start=1).start) == ((1, 2, 3, 4), None)


@pytest.mark.parametrize(("mark", "unit"), [("livingRoom0.gt.freiburg", 0.0002), ("000001-meta.mat", 0.0001)])
def test_a_data_sets_own_files_imply_its_depth_unit(tmp_path, mark, unit):
    (write_pictures(tmp_path) / mark).touch()
    np.testing.assert_allclose(next(iter(open_recording(tmp_path))).depth, shots()[0].frame.depth * unit, rtol=1e-6)


def test_vot(tmp_path):
    write_pictures(tmp_path, "color/{:08d}.png", "depth/{:08d}.png")
    (tmp_path / "sequence").write_text("\ufeffname=x\r\nFPS = 7,5\r\nfx=100\r\nfy=101\r\ncx=80\r\ncy=60\r\n", "utf-8")
    (tmp_path / "groundtruth.txt").write_text("1,2,3,4\n" + "nan,nan,nan,nan\n" * 11)
    recording = open_recording(tmp_path)
    assert_same_pixels(recording)
    assert (recording.start, recording.truth) == ((1, 2, 3, 4), {0: (1, 2, 3, 4)} | dict.fromkeys(range(1, 12)))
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
    assert (recording.start, recording.truth) == ((5, 6, 7, 8), {n: (n, 2, 3, 4) for n in range(11)} | {11: None})
    first = next(iter(recording))
    assert (first.stamp, first.intrinsics) == (0.01, (575, 576, 80, 60))


def test_tum_pairs_by_stamp_and_has_5000_to_the_metre(tmp_path):
    write_pictures(tmp_path, "rgb/{}.png", stored=lambda depth: depth * 5)
    for name, offset, numbers in (("rgb", 0, range(2, 13)), ("depth", 0.011, range(1, 12))):
        lines = "".join(f"{1305031102 + n / 30 + offset:.6f} {name}/{n}.png\n" for n in numbers)
        (tmp_path / f"{name}.txt").write_text(f"# {name} images\n# timestamp filename\n{lines}")
    (tmp_path / "groundtruth.txt").write_text("1305031102 0 2 3 0 0 0 1\n1305031103 30 2 3 0 0 0 1\n")
    recording = open_recording(tmp_path)
    assert (recording.truth, next(recording.captures()).stamp) == ({}, 1305031102_066667000)
    for frame, shot in zip(recording, shots()[1:11], strict=True):
        np.testing.assert_array_equal(frame.color, shot.frame.color)
        np.testing.assert_allclose(frame.depth, shot.frame.depth / 1000, rtol=1e-6)
    first = next(iter(open_recording(tmp_path, fixed_frame="world", depth_scale=0.001)))
    assert first.pose == pytest.approx((2, 2, 3, 0, 0, 0, 1), abs=1e-4)
    np.testing.assert_array_equal(first.depth, shots()[1].frame.depth * 5)


def test_sequences_are_found_below_a_folder_or_in_its_list(tmp_path):
    for name in ("set/b10", "set/b9", "a"):
        for channel in ("color", "depth"):
            (tmp_path / name / channel).mkdir(parents=True)
    for screenshot in ("rgb.png", "depth.png"):
        (tmp_path / screenshot).touch()
    assert [path.name for path in find_sequences(tmp_path)] == ["a", "b9", "b10"]
    assert find_sequences(tmp_path / "a") == [tmp_path / "a"]
    (tmp_path / "list.txt").write_text("set/b10\r\n\r\na \r\n")
    assert [path.name for path in find_sequences(tmp_path)] == ["b10", "a"]


@pytest.mark.parametrize(
    ("color", "depth"),
    [
        ("frame-{:06d}.color.png", "frame-{:06d}.depth.png"),  # 7-Scenes and 3DMatch
        ("results/frame{:06d}.png", "results/depth{:06d}.png"),  # Replica
        ("desk_1_{}.png", "desk_1_{}_depth.png"),
        ("rgb_{}.png", "depth_{}.tiff"),
    ],
)
def test_colour_and_depth_side_by_side(tmp_path, color, depth):
    write_pictures(tmp_path, "{}-label.png", "{}_depth_colormap.png", np.zeros_like)
    (tmp_path / "traj.txt").touch()
    assert_same_pixels(open_recording(write_pictures(tmp_path, color, depth)))


@pytest.mark.parametrize(
    "name",
    [
        lambda n: f"{1 + n / 4:g}",
        lambda n: f"t_{EPOCH + n * 250_000_000}",
        lambda n: f"{1700000001 + n // 4}_{n % 4 * 25:02d}0000000",
    ],
)
def test_pictures_named_by_stamp_are_ordered_and_paired_by_it(tmp_path, caplog, name):
    write_pictures(tmp_path, "rgb/_{}.png", "depth/_{}.png")
    for channel, lost in (("rgb", 2), ("depth", 7)):
        (tmp_path / f"{channel}/_{lost + 1}.png").unlink()
        for path in list((tmp_path / channel).iterdir()):
            path.rename(path.with_stem(name(int(path.stem[1:]) - 1)))
    recording = open_recording(tmp_path)
    assert_same_pixels(recording, [0, 1, 3, 4, 5, 6, 8, 9, 10, 11])
    assert recording.rate == 4 and "2 images had no partner" in caplog.text


@pytest.mark.parametrize(
    "saved",
    [
        lambda depth: depth,
        lambda depth: depth.astype(">i4")[..., None],
        lambda depth: np.asfortranarray(depth / 1000),
        lambda depth: (depth / 1000).astype("f4")[None],
    ],
)
def test_depth_as_arrays(tmp_path, caplog, saved):
    write_pictures(tmp_path, stored=np.zeros_like)  # previews
    for number, shot in enumerate(shots(), 1):
        np.save(tmp_path / f"depth/{number}.npy", saved(shot.frame.depth))
    np.save(tmp_path / "depth/12.npy", np.array([print]))
    for frame, shot in zip(open_recording(tmp_path), shots()[:11], strict=True):
        np.testing.assert_allclose(frame.depth * frame.depth_unit, shot.frame.depth / 1000, atol=1e-6)
    assert "12.npy: the array is damaged" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "scale"),
    [
        ("cam_K.txt", "1.3e+02 0 8.05e+01\n0 131 60\n0 0 1\n", 1),
        ("cam_K.txt", "\ufeffCamera matrix\r\n130;0;80,5\r\n\r\n0;131;60\r\n0;0;1;\r\n", 1),
        ("K.txt", "[[130.   0.  80.5]\n [  0. 131.  60. ]\n [  0.   0.   1. ]]", 1),
        ("../camera-intrinsics.txt", "130\t0\t80.5\n0\t131\t60\n0\t0\t1", 1),
        ("intrinsic/intrinsic_color.txt", "130 0 80.5 0\n0 131 60 0\n0 0 1 0\n0 0 0 1", 1),
        ("intrinsics.txt", "# fx cx fy cy\n130 80.5 131 60", 1),
        ("intrinsics.txt", "fx: 130\nfy: 131\ncx: 80.5\ncy: 60", 1),
        ("intrinsics.json", '{"fx": 130, "fy": 131, "ppx": 80.5, "ppy": 60, "depth_scale": 0.002}', 2),
        ("camera_intrinsic.json", '{"width": 160, "height": 120, "intrinsic_matrix": [130,0,0,0,131,0,80.5,60,1]}', 1),
        ("scene_camera.json", '{"1": {"cam_K": [130,0,80.5,0,131,60,0,0,1], "depth_scale": 0.5}}', 0.5),
        ("../cam_params.json", '{"camera": {"fx": 130, "fy": 131, "cx": 80.5, "cy": 60, "scale": 2000}}', 0.5),
        ("camera_info.yaml", "image_width: 160\ncamera_matrix:\n  data: [130,0,80.5,0,131,60,0,0,1]", 1),
    ],
)
def test_calibration_files(tmp_path, name, text, scale):
    folder = write_pictures(tmp_path / "sequence")
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(text.encode())
    frame = next(iter(open_recording(folder)))
    assert frame.intrinsics == (130, 131, 80.5, 60)
    np.testing.assert_allclose(frame.depth * frame.depth_unit, shots()[0].frame.depth / 1000 * scale, atol=1e-5)


def test_a_bad_calibration_file_is_named_unless_it_is_overruled(tmp_path):
    (write_pictures(tmp_path) / "cam_K.txt").write_text("130 0 80\n0 131 60\n")
    with pytest.raises(ValueError, match=r"cam_K\.txt: it holds 6 numbers"):
        open_recording(tmp_path)
    assert_same_pixels(open_recording(tmp_path, intrinsics=(100, 100, 80, 60)))


@pytest.mark.parametrize(
    ("heading", "line"),
    [
        ("", "{} 2 3 0 0.6 0 0.8"),
        ("qw;qx;qy;qz;x;y;z\n", "0,8;0;0,6;0;{};2;3"),
        ("# timestamp tx ty tz qx qy qz qw\n", "99 {} 2 3 0 0.6 0 0.8"),
        ("", "0.28 0 0.96 {} 0 1 0 2 -0.96 0 0.28 3 0 0 0 1"),
    ],
)
def test_a_pose_for_each_frame(tmp_path, heading, line):
    (write_pictures(tmp_path) / "poses.txt").write_text(heading + "\n".join(map(line.format, range(12))))
    poses = [frame.pose for frame in open_recording(tmp_path, fixed_frame="any", start=2)]
    np.testing.assert_allclose(poses, [(x, 2, 3, 0, 0.6, 0, 0.8) for x in range(2, 12)], atol=1e-6)
    assert next(iter(open_recording(tmp_path))).pose is None


def test_poses_that_are_missing_or_too_few_are_refused(tmp_path):
    with pytest.raises(ValueError, match=r"no poses\.txt"):
        open_recording(write_pictures(tmp_path), fixed_frame="map")
    (tmp_path / "poses.txt").write_text("0 0 0 0 0 0 1\n" * 11)
    with pytest.raises(ValueError, match="11 poses for 12 frames"):
        open_recording(tmp_path, fixed_frame="map")
