"""Bags as drivers, recorders and other tools make them."""

import re
import sqlite3
import struct
import zlib
from contextlib import closing

import av
import cv2
import numpy as np
import pytest
from mcap.writer import CompressionType, IndexType, Writer
from rosbags import rosbag1
from sample_recordings import (
    EPOCH,
    PERIOD,
    ROS1,
    ROS2,
    assert_same_pixels,
    camera,
    camera_info,
    compressed_image,
    header,
    image,
    shots,
    tf_message,
    transform,
    write_bag,
)

from rgbd_tracker_ros.core import Pose
from rgbd_tracker_ros.recordings import open_recording

COLOR, DEPTH, INFO = "/camera/rgb/image_raw", "/camera/depth/image", "/camera/rgb/camera_info"


def only(messages, *topics):
    return [entry for entry in messages if entry[0] in topics]


def stamp_of(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


@pytest.mark.parametrize(("profile", "store"), [("ros1", ROS1), ("cdr", ROS2)], ids=["ros1", "ros2"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": CompressionType.LZ4},
        {"use_chunking": False},
        {"use_statistics": False},
        {"index_types": IndexType.CHUNK},
        {"index_types": IndexType.NONE, "repeat_channels": False, "repeat_schemas": False, "use_statistics": False},
    ],
)
def test_an_intact_mcap_from_any_writer_opens_without_a_word(tmp_path, caplog, profile, store, options):
    serialize, channels = store.serialize_ros1 if store is ROS1 else store.serialize_cdr, {}
    with (tmp_path / "a.mcap").open("wb") as file:
        writer = Writer(file, chunk_size=10**5, **options)
        writer.start()
        writer.add_message(writer.register_channel("/notes", "json", 0), 0, b"{}", 0)
        writer.add_attachment(0, 0, "notes.txt", "text/plain", bytes(100))
        for time, (topic, message) in enumerate(camera(store=store)):
            if topic not in channels:
                schema = writer.register_schema(message.__msgtype__.replace("/msg", ""), "", b"")
                channels[topic] = writer.register_channel(topic, profile, schema)
            writer.add_message(channels[topic], time, bytes(serialize(message, message.__msgtype__)), time)
        writer.finish()
    assert_same_pixels(open_recording(tmp_path / "a.mcap"))
    assert_same_pixels(open_recording(tmp_path))
    assert not caplog.text


def test_an_mcap_of_other_messages_than_ross_says_so(tmp_path):
    with (tmp_path / "a.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start()
        schema = writer.register_schema("foxglove.RawImage", "protobuf", b"")
        writer.add_message(writer.register_channel("/rgb", "protobuf", schema), 0, b"x", 0)
        writer.finish()
    with pytest.raises(ValueError, match="/rgb is protobuf, not a ROS message"):
        open_recording(tmp_path / "a.mcap")


def test_unknown_definitions_and_qos_profiles_are_no_damage(tmp_path, caplog):
    bag = write_bag(tmp_path / "a", camera(), "SQLITE3")
    with closing(sqlite3.connect(bag / "a.db3", isolation_level=None)) as database:
        database.execute("UPDATE message_definitions SET encoding = 'unknown'")
        database.execute("UPDATE topics SET offered_qos_profiles = '- history: of_a_later_release'")
    assert_same_pixels(open_recording(bag))
    assert not caplog.text


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3", "ROS1"])
@pytest.mark.parametrize("order", [(COLOR, INFO, DEPTH), (DEPTH, COLOR, INFO)])
def test_streams_that_were_logged_one_after_the_other_give_every_pair(tmp_path, caplog, storage, order):
    messages = sorted(camera(range(70), ROS1 if storage == "ROS1" else ROS2), key=lambda one: order.index(one[0]))
    recording = open_recording(write_bag(tmp_path / "a.bag", messages, storage))
    assert_same_pixels(recording, range(70))
    assert next(iter(recording)).intrinsics == shots()[0].frame.intrinsics
    assert not caplog.text


def test_a_late_first_pair_is_announced_and_truth_follows_its_colour_image(tmp_path, caplog):
    kept = [3, 4, 9]
    messages = only(camera(), COLOR, INFO) + only(camera(kept), DEPTH)
    bag = write_bag(tmp_path / "a", messages)
    (bag / "groundtruth.txt").write_text("".join(f"{n},1,5,5\n" for n in range(12)))
    recording = open_recording(bag)
    assert_same_pixels(recording, kept)
    assert (recording.start, [box.x for box in recording.truth.values()]) == ((3, 1, 5, 5), kept)
    assert "before number 3" in caplog.text and "9 images had no partner" in caplog.text


def zstd(raw):
    start = struct.pack("<IIBII", raw.height, raw.width, 0, raw.step, len(raw.encoding)) + raw.encoding.encode()
    return compressed_image("zstd", start + zlib.compress(raw.data, 1), stamp_of(raw))


@pytest.mark.parametrize("raw", [False, True])
def test_a_recording_of_every_topic_uses_the_best_copy(tmp_path, caplog, raw):
    messages = []
    for topic, message in camera():
        messages += [(topic, message)] * (raw or topic == INFO)
        if topic != INFO:
            stamp, jpeg = stamp_of(message), cv2.imencode(".jpg", np.zeros((120, 160), np.uint8))[1]
            messages += [
                (f"{topic}/zstd", zstd(message)),
                (f"{topic}/compressed", compressed_image(f"{message.encoding}; jpeg compressed mono8", jpeg, stamp)),
                (f"{topic}/compressedDepth", compressed_image(f"{message.encoding}; compressedDepth", b"", stamp)),
            ]
    other = shots()[5].frame
    messages += [
        ("/camera/rgb/image_color", image(other.color, EPOCH)),
        ("/camera/rgb/image_rect_color", image(other.color, EPOCH)),
    ]
    assert_same_pixels(open_recording(write_bag(tmp_path / "a", messages)))
    assert not caplog.text


@pytest.mark.parametrize(("transport", "b_frames"), [("ffmpeg", 0), ("ffmpeg", 2), ("foxglove", 0)])
def test_h264_colour_is_paired_by_each_pictures_own_stamp(tmp_path, transport, b_frames):
    codec = av.CodecContext.create("libx264", "w")
    codec.width, codec.height, codec.pix_fmt = 160, 120, "yuv420p"
    codec.options = {"crf": "5", "x264-params": f"bframes={b_frames}:b-adapt=0:scenecut=0:keyint=6"}
    packets = []
    for number in range(12):
        picture = av.VideoFrame.from_ndarray(np.full((120, 160, 3), 20 * number, np.uint8), "bgr24")
        picture.pts = number
        packets += codec.encode(picture)
    messages = only(camera(), DEPTH, INFO)
    for packet in [*packets, *codec.encode()][1:]:  # recording began after the first key frame
        head, data = header(EPOCH + packet.pts * PERIOD, "optical", ROS2), np.frombuffer(bytes(packet), np.uint8)
        ffmpeg = ROS2.types["ffmpeg_image_transport_msgs/msg/FFMPEGPacket"](
            head, 160, 120, "libx264", 0, 0, False, data
        )
        foxglove = ROS2.types["foxglove_msgs/msg/CompressedVideo"](head.stamp, "optical", data, "h264")
        messages.append((f"{COLOR}/{transport}", ffmpeg if transport == "ffmpeg" else foxglove))
    frames = list(open_recording(write_bag(tmp_path / "a", messages)))
    assert [frame.color.mean() for frame in frames] == pytest.approx(range(120, 240, 20), abs=6)
    np.testing.assert_array_equal(frames[0].depth, shots()[6].frame.depth)


def test_an_organised_cloud_serves_as_depth_and_a_lidars_does_not(tmp_path):
    frame = shots()[0].frame
    (fx, fy, cx, cy), (rows, columns), z = frame.intrinsics, np.indices(frame.shape), frame.depth / 1000
    points = np.dstack([(columns - cx) / fx * z, (rows - cy) / fy * z, z]).astype("f4").view("u1").ravel()
    fields = [ROS2.types["sensor_msgs/msg/PointField"](axis, 4 * n, 7, 1) for n, axis in enumerate("xyz")]
    messages = only(camera([0]), COLOR, INFO)
    for topic, (height, width) in (("/lidar", (1, 19200)), ("/points", (120, 160))):
        layout = height, width, fields, False, 12, 12 * width, points, False
        messages.append((topic, ROS2.types["sensor_msgs/msg/PointCloud2"](header(EPOCH, "optical", ROS2), *layout)))
    (read,) = open_recording(write_bag(tmp_path / "a", messages))
    np.testing.assert_allclose(read.depth * read.depth_unit, z, atol=1e-3)


# A depth camera that is 10 cm to the side of colour and turned, and sees a 20-pixel plate 1 m ahead of itself.
DEPTH_TO_COLOR = Pose.from_matrix(cv2.Rodrigues(np.array([0, 0.1, 0]))[0], (0.1, 0, 0))
DEPTH_LENS, COLOR_LENS = (100, 100, 79.5, 59.5), (130, 130, 79.5, 59.5)
SDK_COLOR, SDK_DEPTH = "/device_0/sensor_1/Color_0", "/device_0/sensor_0/Depth_0"


def plate(unit=0.001):
    depth = np.zeros((120, 160), np.uint16)
    depth[50:70, 70:90] = round(1 / unit)
    return depth


def assert_plate_is_registered(bag, **options):
    (frame,) = open_recording(bag, **options)
    x, _, z = DEPTH_TO_COLOR.apply((0, 0, 1))
    rows, columns = np.nonzero(frame.depth)
    assert (columns.mean(), rows.mean()) == pytest.approx((79.5 + 130 * x / z, 59.5), abs=1)
    assert np.median(frame.depth[rows, columns]) * frame.depth_unit == pytest.approx(z, abs=0.005)
    assert frame.intrinsics == COLOR_LENS


@pytest.mark.parametrize("version", ["0", "1"])
def test_a_realsense_sdk_bag_is_registered_and_in_its_own_unit(tmp_path, caplog, version):
    streams = (
        (SDK_COLOR, COLOR_LENS, DEPTH_TO_COLOR, shots()[0].frame.color),
        (SDK_DEPTH, DEPTH_LENS, Pose(), plate(1e-4)),
    )
    with rosbag1.Writer(tmp_path / "a.bag") as writer:

        def write(topic, message, tail=b""):
            connection = writer.add_connection(topic, message.__msgtype__, typestore=ROS1)
            writer.write(connection, 1, bytes(ROS1.serialize_ros1(message, message.__msgtype__)) + tail)

        option = ROS1.types["std_msgs/msg/Float32"](1e-4 if version == "0" else 1e-3)
        write("/device_0/sensor_0/option/Depth_Units/value", option)
        for stream, lens, extrinsics, pixels in streams:
            write(f"{stream}/info/camera_info", camera_info(lens, frame_id="", store=ROS1))
            write(f"{stream}/tf/0", transform(extrinsics, ROS1))
            message = image(
                pixels,
                EPOCH if version == "1" else pixels.ndim * 10**9,
                version,
                ROS1,
                "mono16" if pixels.ndim == 2 else None,
            )
            write(f"{stream}/image/data", message, struct.pack("<f", 1e-4) * int(version))
    assert_plate_is_registered(tmp_path / "a.bag")
    assert ("paired by when they were recorded" in caplog.text) == (version == "0")  # whose clocks differ here


def test_a_realsense_sdk_db3_has_its_calibration_as_text(tmp_path):
    text, messages = ROS2.types["std_msgs/msg/String"], []
    for stream, (fx, fy, cx, cy), pose in ((SDK_COLOR, COLOR_LENS, DEPTH_TO_COLOR), (SDK_DEPTH, DEPTH_LENS, Pose())):
        lens = f"width=160;height=120;fx={fx};ppx={cx};fy={fy};ppy={cy};model=Inverse Brown Conrady;coeffs=0,0,0,0,0"
        rotation, translation = (",".join(f"{n:f}" for n in numbers) for numbers in (pose.rotation.T.ravel(), pose[:3]))
        messages.append((f"{stream}/camera_info", text(lens)))
        messages.append((f"{stream}/tf/ref_0", text(f"rotation={rotation};translation={translation}")))
    messages += [
        (f"{SDK_DEPTH}/image/metadata", text("Frame number=0;depth_units=0.000250;")),
        (f"{SDK_DEPTH}/image/data", image(plate(0.00025), EPOCH, "Depth", encoding="mono16")),
        (f"{SDK_COLOR}/image/data", image(shots()[0].frame.color, EPOCH, "Color")),
    ]
    assert_plate_is_registered(write_bag(tmp_path / "a", messages, "SQLITE3", "MESSAGE") / "a.db3")


@pytest.mark.parametrize("stated_on", ["/tf_static", "/tf", "/camera/extrinsics/depth_to_color"])
def test_a_drivers_unregistered_depth_is_registered(tmp_path, stated_on):
    rotation, translation = DEPTH_TO_COLOR.rotation.T.ravel(), np.array(DEPTH_TO_COLOR[:3])
    extrinsics = ROS2.types["realsense2_camera_msgs/msg/Extrinsics"](rotation, translation)
    messages = [
        ("/camera/color/camera_info", camera_info(COLOR_LENS)),
        ("/camera/color/image_raw", image(shots()[0].frame.color, EPOCH)),
        ("/camera/depth/camera_info", camera_info(DEPTH_LENS, frame_id="depth")),
        ("/camera/depth/image_rect_raw", image(plate(0.01), EPOCH, "depth")),
        (stated_on, tf_message("optical", "depth", DEPTH_TO_COLOR, EPOCH) if "tf" in stated_on else extrinsics),
    ]
    assert_plate_is_registered(write_bag(tmp_path / "a", messages), depth_scale=0.01)


@pytest.mark.parametrize("store", [ROS1, ROS2], ids=["ros1", "ros2"])
def test_poses_come_from_tf_wherever_it_lies_in_the_bag(tmp_path, caplog, store):
    messages = [*camera(store=store), ("/tf_static", tf_message("/base", "optical", Pose(z=1), 0, store))]
    for number in (0, 10):
        messages.append(("/tf", tf_message("odom", "base", Pose(x=number), EPOCH + number * PERIOD, store)))
        messages.append(("/other/tf", tf_message("odom", "base", Pose(y=9), EPOCH + number * PERIOD, store)))
    bag = write_bag(tmp_path / "a.bag", messages, "ROS1" if store is ROS1 else "MCAP")
    *poses, last = (frame.pose for frame in open_recording(bag, fixed_frame="odom"))
    np.testing.assert_allclose(poses, [Pose(x=number, z=1) for number in range(11)], atol=1e-9)
    assert last is None and re.search("no positions from frame 11: TF .* ends", caplog.text)
    with pytest.raises(ValueError, match="TF has no frame 'map'"):
        list(open_recording(bag, fixed_frame="map"))


def test_a_range_of_frames_keeps_its_numbers(tmp_path):
    bag = write_bag(tmp_path / "a", camera())
    recording = open_recording(bag, start=3, end=5)
    assert_same_pixels(recording, [3, 4, 5])
    assert [capture.number for capture in recording.captures(threads=2)] == [3, 4, 5]
    assert_same_pixels(open_recording(bag, start=11, end=99), [11])
    with pytest.raises(ValueError, match="frames 0 to 11, so it cannot start at 12"):
        list(open_recording(bag, start=12))
