"""Frames reach the tracker from any camera, over DDS."""

import signal
import subprocess
import sys
from array import array
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: source it, or use ./run test")
from node_rig import BEST_EFFORT, MESSAGES, RELIABLE, START, messages_for, open_rig
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import serialize_message
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage
from toys import on, toy_frame, walk, walker

from rgbd_tracker_ros.camera.stamps import nanoseconds
from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.simulation import Scene

rig = pytest.fixture(open_rig)


def compressed(image, format_, data):
    return CompressedImage(header=image.header, format=format_, data=array("B", bytes(data)))


def test_the_subscription_follows_a_driver_that_restarts_with_another_reliability(rig):
    rig.plug_in(BEST_EFFORT).start(target=START)
    for round_, qos in enumerate((BEST_EFFORT, RELIABLE, BEST_EFFORT)):
        if round_:
            rig.plug_in(qos)
        topic = rig.camera[1].topic_name
        rig.until(
            lambda qos=qos, topic=topic: (
                [end.qos_profile.reliability for end in rig.get_subscriptions_info_by_topic(topic)] == [qos.reliability]
            )
        )
        last = 5 * round_ + 4
        assert on(rig.connected().play(range(last - 4, last + 1))["primary"], walker(last))


def test_camera_info_may_come_never_zeroed_late_and_once(rig):
    rig.listen("pose", "detections_3d")
    rig.start(target=START).plug_in().connected()
    stamps = count(100, 1 / 30)

    def show(index, info):
        assert on(rig.exchange(info, *messages_for(walk(index, next(stamps)))[1:])["primary"], walker(index))

    assert "has not come" in rig.diagnosis("no 3-D output", lambda _: show(0, None)).message
    rig.diagnosis("is zeroed", lambda _: show(1, CameraInfo()))
    assert not rig.heard["pose"] and not any(message.detections for message in rig.heard["detections_3d"])
    rig.publish(messages_for(walk(2))[0], None, None)
    rig.settle()
    for index in range(2, 5):
        show(index, None)
    rig.until(lambda: len(rig.heard["pose"]) == 3)
    assert rig.heard["pose"][-1].pose.position.z == pytest.approx(2.0, abs=0.01)


def test_camera_info_latched_before_the_node_started_is_found(rig):
    rig.listen("pose")
    rig.plug_in(info_qos=QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL))
    rig.publish(messages_for(walk(0))[0], None, None)
    rig.start(target=START).connected()
    rig.diagnosis("primary is visible", lambda index: rig.exchange(None, *messages_for(walk(index))[1:]))
    rig.until(lambda: rig.heard["pose"])


def test_encodings_padding_byte_order_and_resolutions(rig):
    rig.plug_in().start(target=START).connected().play([0])
    for index, (encoding, conversion) in enumerate([("rgb8", cv2.COLOR_BGR2RGB), ("bgra8", cv2.COLOR_BGR2BGRA)], 1):
        frame = walk(index)
        info, color, depth = messages_for(Frame(cv2.cvtColor(frame.color, conversion), frame.depth, frame.stamp))
        color.encoding, depth.is_bigendian, depth.step = encoding, 1, 2 * 323
        depth.data = array("B", np.pad(frame.depth, ((0, 0), (0, 3))).astype(">u2").tobytes())
        assert on(rig.exchange(info, color, depth)["primary"], walker(index))
    info, color, depth = messages_for(walk(3))
    assert on(rig.exchange(info, color, MESSAGES.image(depth.header, walk(3).depth[::2, ::2]))["primary"], walker(3))
    for frame in map(walk, range(4, 8)):
        found = rig.show(Frame(*(image.repeat(2, 0).repeat(2, 1) for image in (frame.color, frame.depth)), frame.stamp))
    assert on(found["primary"], Box(*(2 * value for value in walker(7))))


@pytest.mark.parametrize("by_parameter", [True, False])
def test_compressed_transports_by_parameter_or_by_remapping(rig, by_parameter):
    rig.plug_in(color=(CompressedImage, "c/compressed"), depth=(CompressedImage, "d/compressedDepth"))
    if by_parameter:
        rig.start("-r", "rgb/image:=c", "-r", "depth/image:=d", target=START, color_transport="compressed")
        assert rig.set(depth_transport="compressedDepth").successful
    else:
        rig.start("-r", "rgb/image:=c/compressed", "-r", "depth/image:=d/compressedDepth", target=START)
    rig.connected()
    for index in range(5):
        info, color, depth = messages_for(frame := walk(index))
        color = compressed(color, "rgb8; jpeg compressed bgr8", cv2.imencode(".jpg", frame.color)[1])
        depth = compressed(depth, "16UC1; compressedDepth", bytes(12) + bytes(cv2.imencode(".png", frame.depth)[1]))
        assert on(rig.exchange(info, color, depth)["primary"], walker(index))


def test_a_compressed_topic_of_any_name_is_recognised_and_jpeg_depth_refused(rig):
    rig.start().plug_in(depth=(CompressedImage, "depth/image")).connected()

    def publish(index):
        info, color, depth = messages_for(walk(index))
        rig.publish(info, color, compressed(depth, "16UC1; jpeg compressed", cv2.imencode(".jpg", walk(0).color)[1]))

    assert "compressedDepth" in rig.diagnosis("depth came through JPEG", publish).message


def test_pairing_survives_lost_frames_a_loop_and_a_clock_step(rig):
    rig.plug_in().start(target=START).connected()
    for _ in range(2):
        for index in range(50):
            info, color, depth = messages_for(walk(index))
            depth.header.stamp.nanosec += 3_000_000
            if index in (7, 20) or index >= 38:  # depth also ends early
                rig.publish(info, *((None, depth) if index == 7 else (color, None)))
                rig.settle(0.01)
            else:
                assert on(rig.exchange(info, color, depth)["primary"], walker(index))
    for index in range(38, 45):
        frame = toy_frame((walker(index), 1, 2.0), (walker(0), 5, 2.0), stamp=walk(index - 38).stamp - 60)
        assert on(rig.show(frame)["primary"], walker(index))
    assert len(rig.heard["detections"]) == 2 * 36 + 7


def test_damaged_messages_are_skipped_with_one_warning(rig):
    rig.plug_in().start(target=START).connected().play([0])
    damage = [{"data": array("B", b"short")}, {"width": 2**31}, {"height": 0}, {"step": 1}, {"encoding": "%s\n"}]
    for index, (stream, fields) in enumerate((stream, fields) for stream in (1, 2) for fields in damage):
        messages = messages_for(walk(1, 100.1 + index / 30))
        for name, value in fields.items():
            setattr(messages[stream], name, value)
        rig.publish(*messages)
        rig.settle(0.03)
    assert on(rig.show(walk(1, 100.5))["primary"], walker(1))
    assert rig.figures()["frames_refused"] == "10" and rig.log().count("Skipping a frame") == 1

    rig.publish(*(serialize_message(message)[:40] for message in messages_for(walk(2))))
    rig.tell("select_box", b"\0\1\0\0" + b"\xff" * 20)
    assert on(rig.show(walk(2, 100.6))["primary"], walker(2))
    rig.select("", Box(0, 0, 0, 0))
    assert rig.show(walk(3, 100.7)) == {}


def test_a_stalled_node_comes_back_to_the_present_and_accounts_for_every_frame(rig):
    rig.plug_in(QoSProfile(depth=100)).start(target=START).connected().play(range(10))
    rig.process.send_signal(signal.SIGSTOP)
    for index in range(10, 60):
        rig.publish(*messages_for(walk(index)))
    rig.process.send_signal(signal.SIGCONT)
    rig.play([60])
    figures = {name: int(value) for name, value in rig.figures().items() if name.startswith("frames_")}
    assert figures["frames_answered"] == len(rig.heard["detections"])
    assert sum(figures.values()) == 61


def test_a_node_slower_than_the_camera_stays_a_few_frames_behind(rig):
    """Sixteen of the slowest trackers and an overlay, against a camera that does not wait."""
    shot = Scene("sixteen")[0]
    rig.plug_in().start(tracker="constrained").connected()
    for number, truth in enumerate(shot.objects):
        rig.select(str(number), truth.box, pause=0)
    info, color, depth = messages_for(shot.frame)
    lags = []

    def publish(index):
        for tick in range(5 * index + 1, 5 * index + 6):
            color.header = depth.header = MESSAGES.header(tick * 10**7, "optical")
            rig.publish(info, color, depth)
            rig.settle(0.002)
        lags.extend(tick - stamp // 10**7 for stamp in rig.stamps("detections")[-1:])

    rig.diagnosis("slower than the camera", publish)
    rig.diagnosis("slower than the camera", publish)
    assert np.median(lags[-10:]) < 40


def test_a_flood_of_frames_starves_neither_parameters_nor_diagnostics(rig):
    rig.start(target="79,184,76,127")
    rig.launch("player", loop=True, speed=0)
    rig.until(lambda: len(rig.heard["detections"]) > 10)
    assert rig.set(tracker="depth_context").successful
    assert rig.figures()["tracker"] == "depth_context"


def test_simulated_time_may_be_switched_on_while_frames_flow(rig):
    clock = rig.create_publisher(Clock, "/clock", 1)

    def publish(index):
        clock.publish(Clock(clock=MESSAGES.header(round((walk(index + 5).stamp + 7) * 1e9), "").stamp))
        rig.settle(0.02)
        rig.show(walk(index + 5))

    rig.plug_in().start(target=START).connected().play(range(5))
    assert rig.set(use_sim_time=True).successful
    rig.until(clock.get_subscription_count)
    for index in range(60):
        publish(index)
    figures = {value.key: value.value for value in rig.diagnosis("", lambda index: publish(60 + index)).values}
    assert float(figures["age_ms"]) == pytest.approx(7000, abs=100)


def test_oversized_images_with_no_partner_are_refused_and_legal_ones_do_not_pile_up(rig):
    rig.plug_in(QoSProfile(depth=2)).start().connected()

    def megabytes():
        return int(Path(f"/proc/{rig.process.pid}/statm").read_text().split()[1]) * 4096 / 1e6

    _, color, _ = messages_for(walk(0))
    color.width = 9000
    rig.diagnosis("the image size is 9000x240", lambda index: rig.publish(None, color, messages_for(walk(index))[2]))
    before, color = megabytes(), MESSAGES.image(color.header, np.zeros((3000, 3000, 3), np.uint8))
    for index in range(30):  # 810 MB
        color.header = MESSAGES.header(500 * 10**9 + index * 10**8, "optical")
        rig.publish(None, color, None)
        rig.settle(0.08)
    assert rig.show(walk(0, 600)) == {} and megabytes() - before < 650


VIEWER = """
import sys, rclpy
from sensor_msgs.msg import Image
rclpy.init()
node = rclpy.create_node("viewer")
node.create_subscription(Image, sys.argv[1], lambda _: print("shown", flush=True), 10, raw=True)
rclpy.spin(node)
"""


def test_a_frozen_viewer_costs_overlays_and_no_detections(rig, spawn):
    """Bursts leave the node behind, as a camera does once each overlay takes longer than its period."""
    large = [image.repeat(6, 0).repeat(6, 1) for image in (walk(0).color, walk(0).depth)]
    info, color, depth = messages_for(Frame(*large, 0.0))
    rig.plug_in().start().connected()
    viewer = spawn(
        [sys.executable, "-c", VIEWER, f"{rig.get_namespace()}/rgbd_tracker/overlay"], stdout=subprocess.PIPE
    )
    rig.until(lambda: rig.count_subscribers("rgbd_tracker/overlay"))
    rig.settle(1.0)
    viewer.send_signal(signal.SIGSTOP)
    ticks = count(1)

    def burst(_):
        rig.process.send_signal(signal.SIGSTOP)
        for _ in range(2):
            color.header = depth.header = MESSAGES.header(next(ticks) * 10**8, "optical")
            rig.publish(info, color, depth)
        rig.process.send_signal(signal.SIGCONT)
        rig.until(lambda: rig.stamps("detections")[-1:] == [nanoseconds(color.header.stamp)])

    assert "subscriber may be frozen" in rig.diagnosis("skipping messages on ~/overlay", burst).message
    assert len(rig.heard["detections"]) == next(ticks) - 1
    viewer.kill()
