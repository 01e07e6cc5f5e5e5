"""Positions are right whatever form a camera's images, depth and frames take."""

import struct
import zlib
from array import array

import av
import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: source it, or use ./run test")
from node_rig import MESSAGES, START, messages_for, open_rig, transform, xyz
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2, PointField
from toys import INTRINSICS, on, walk, walker

from rgbd_tracker_ros.core import Frame

rig = pytest.fixture(open_rig)
FX, FY, CX, CY = INTRINSICS


def place(index):
    """Of the walker, in the optical frame."""
    x, y = walker(index).centre
    return 2 * (x - 0.5 - CX) / FX, 2 * (y - 0.5 - CY) / FY, 2.0


def last_pose(rig, frames):
    rig.until(lambda: len(rig.heard["pose"]) == frames)
    return rig.heard["pose"][-1]


def test_depth_scale_gives_the_unit(rig):
    rig.listen("pose")
    rig.plug_in().start(target=START, depth_scale=0.00025).connected()
    for frame in map(walk, range(3)):
        rig.show(Frame(frame.color, frame.depth * 4, frame.stamp, INTRINSICS))
    assert xyz(last_pose(rig, 3).pose.position) == pytest.approx(place(2), abs=0.02)


@pytest.mark.parametrize("static", [True, False])
def test_depth_from_another_viewpoint_is_registered_by_tf_and_the_camera_info_beside_it(rig, static):
    """The depth camera is 0.4 m to the right, so it sees a thing at 2 m 52 pixels to the left: clear of its box."""
    rig.listen("pose")
    rig.plug_in(depth=(Image, "raw/depth"))
    depth_info, tf = rig.create_publisher(CameraInfo, "raw/camera_info", 1), rig.broadcaster(static)
    rig.start("-r", "depth/image:=raw/depth").connected(depth_info)

    def send(index):
        info, color, depth = messages_for(walk(index))
        seen = np.full((240, 320), 4000, np.uint16)
        seen[walker(index)._replace(x=walker(index).x - 52).slices()] = 2000
        depth = MESSAGES.image(depth.header, seen)
        depth.header.frame_id = "depth_optical"
        depth_info.publish(info)
        return info, color, depth

    rig.diagnosis("TF has no frame", lambda index: rig.publish(*send(20 + index % 40)))
    rig.connected(tf)
    tf.publish(transform("optical", "depth_optical", (0.4, 0, 0, 0, 0, 0, 1), 100))
    rig.select("", walker(70))
    for index in range(70, 73):
        assert on(rig.exchange(*send(index))["primary"], walker(index))
    assert xyz(last_pose(rig, 3).pose.position) == pytest.approx(place(72), abs=0.03)


@pytest.mark.parametrize("transport", ["compressed", "ffmpeg"])
def test_h264_colour_with_a_point_cloud_for_depth(rig, transport):
    video = CompressedImage(format="h264")
    if transport == "ffmpeg":
        video = pytest.importorskip("ffmpeg_image_transport_msgs.msg").FFMPEGPacket(encoding="libx264")
    rig.listen("pose")
    rig.plug_in(color=(type(video), f"rgb/image/{transport}"), depth=(PointCloud2, "depth/image"))
    rig.start(target=START, color_transport=transport).connected()
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.options = 320, 240, "yuv420p", {"tune": "zerolatency"}
    fields = [
        PointField(name=name, offset=4 * "xyz".index(name), datatype=PointField.FLOAT32, count=1) for name in "xyz"
    ]
    rows, columns = np.indices((240, 320))
    for index, frame in enumerate(map(walk, range(5))):
        info, color, _ = messages_for(frame)
        picture = av.VideoFrame.from_ndarray(frame.color, "bgr24")
        picture.pts = index
        (packet,) = encoder.encode(picture)
        points = np.dstack([(columns - CX) / FX, (rows - CY) / FY, np.ones((240, 320))]) * frame.depth[..., None] / 1000
        cloud = PointCloud2(header=color.header, height=240, width=320, fields=fields, point_step=12, row_step=12 * 320)
        cloud.data = array("B", points.astype("<f4").tobytes())
        video.header, video.data = color.header, array("B", bytes(packet))
        assert on(rig.exchange(info, video, cloud)["primary"], walker(index))
    assert xyz(last_pose(rig, 5).pose.position) == pytest.approx(place(4), abs=0.02)


def test_nv12_colour_with_depth_through_the_zstd_transport(rig):
    rig.plug_in(depth=(CompressedImage, "depth/image/zstd")).start(target=START, depth_transport="zstd").connected()
    for index, frame in enumerate(map(walk, range(3))):
        info, color, depth = messages_for(frame)
        planes = av.VideoFrame.from_ndarray(frame.color, "bgr24").to_ndarray(format="nv12")
        color.encoding, color.step, color.data = "nv12", 320, array("B", planes.tobytes())
        data = struct.pack("<IIBII", 240, 320, 0, 640, 5) + b"16UC1" + zlib.compress(frame.depth.tobytes())
        depth = CompressedImage(header=depth.header, format="zstd", data=array("B", data))
        assert on(rig.exchange(info, color, depth)["primary"], walker(index))


def test_a_frame_with_x_forward_gets_its_own_axes_unless_it_is_named_optical(rig):
    rig.listen("pose")
    rig.plug_in().start(target=START, x_forward=True).connected()
    x, y, z = place(0)
    for number, (frame_id, expected) in enumerate([("robot/link/camera", (z, -x, -y)), ("camera_optical", (x, y, z))]):
        rig.select("", walker(0))
        rig.exchange(*messages_for(walk(0, 100 + number), frame_id))
        pose = last_pose(rig, number + 1)
        assert pose.header.frame_id == frame_id and xyz(pose.pose.position) == pytest.approx(expected, abs=0.02)


def test_a_frame_id_that_tf_has_elsewhere_gives_no_position(rig):
    rig.listen("pose")
    tf = rig.broadcaster(static=True)
    tf.publish(transform("camera_link", "optical", (0, 0, 0, -0.5, 0.5, -0.5, 0.5)))
    rig.plug_in().start(target=START, frame_id="camera_link").connected(tf)
    assert "fixed_frame" in rig.diagnosis("is not the camera's optical frame", lambda index: rig.play([index])).message
    assert not rig.heard["pose"]
