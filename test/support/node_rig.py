"""A tracker node in a process of its own, with a simulated camera and subscribers to its outputs."""

import os
import sys
import time
from collections import defaultdict
from itertools import count

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PointStamped
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage
from toys import walk, walker
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from rgbd_tracker_ros.camera.stamps import nanoseconds
from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.ros.interfaces import message_class, ros_messages, transform_message
from rgbd_tracker_ros.ros.tracker.outputs import NODE_OUTPUTS

MESSAGES = ros_messages()
TIMEOUT = 40  # seconds, which only a failure waits out; a first start compiles
START = ",".join(map(str, walker(0)))
RELIABLE, BEST_EFFORT = (
    QoSProfile(depth=30, reliability=policy) for policy in (ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT)
)
_numbers = count()


def messages_for(frame, frame_id="optical"):
    """The camera_info, colour and depth of a frame."""
    info, color, depth = (MESSAGES.header(round(frame.stamp * 1e9), frame_id) for _ in range(3))
    return MESSAGES.camera_info(info, frame), MESSAGES.image(color, frame.color), MESSAGES.image(depth, frame.depth)


def transform(parent, child, pose, stamp=0.0):
    return transform_message(MESSAGES.header(round(stamp * 1e9), parent), child, pose)


def detection(id, box, stamp, class_name=""):
    message = Detection2D(header=MESSAGES.header(round(stamp * 1e9), ""), id=id, results=[ObjectHypothesisWithPose()])
    message.bbox.center.position.x, message.bbox.center.position.y = map(float, box.centre)
    message.bbox.size_x, message.bbox.size_y = float(box.w), float(box.h)
    message.results[0].hypothesis.class_id, message.results[0].hypothesis.score = class_name, 0.9
    return message


def xyz(vector):
    return vector.x, vector.y, vector.z


def boxes_in(detections):
    return {
        one.id: Box.around(one.bbox.center.position.x, one.bbox.center.position.y, one.bbox.size_x, one.bbox.size_y)
        for one in detections.detections
    }


class Rig(Node):
    def __init__(self, spawn, folder):
        super().__init__("rig", namespace=f"/rig{next(_numbers)}")
        self._spawn, self._folder = spawn, folder
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self)
        self.heard = defaultdict(list)
        self.camera = []
        self.listen("detections", "state")
        self.listen_to("/diagnostics", DiagnosticArray)
        kinds = {"select_box": Detection2D, "select_point": PointStamped, "overlay_mouse_left": Point}
        kinds |= {"candidates": Detection2DArray, "select_point_3d": PointStamped}
        self._controls = {name: self.create_publisher(kind, f"rgbd_tracker/{name}", 50) for name, kind in kinds.items()}

    def launch(self, name, *arguments, **parameters):
        command = [sys.executable, "-m", f"rgbd_tracker_ros.ros.{name}", "--ros-args", *arguments]
        environment = os.environ | {"ROS_PYTHON_CHECK_FIELDS": "1"}  # as Humble always does
        command += ["-r", f"__ns:={self.get_namespace()}"]
        command += [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
        with (self._folder / name).open("w") as log:
            return self._spawn(command, stdout=log, stderr=log, env=environment)

    def start(self, *arguments, **parameters):
        """Start the tracker node, and wait until it has met this one."""
        self.process = self.launch("tracker", *arguments, **parameters)
        self.until(lambda: all(publisher.get_subscription_count() for publisher in self._controls.values()))
        self.settle()
        return self

    def log(self, name="tracker"):
        return (self._folder / name).read_text()

    def plug_in(self, qos=RELIABLE, color=(Image, "rgb/image"), depth=(Image, "depth/image"), info_qos=None):
        """Start the camera, or restart it."""
        self.unplug()
        self.camera = [self.create_publisher(CameraInfo, "rgb/camera_info", info_qos or qos)]
        self.camera += [self.create_publisher(*stream, qos) for stream in (color, depth)]
        return self

    def broadcaster(self, static=False):
        durability = DurabilityPolicy.TRANSIENT_LOCAL if static else DurabilityPolicy.VOLATILE
        return self.create_publisher(
            TFMessage, "/tf_static" if static else "/tf", QoSProfile(depth=100, durability=durability)
        )

    def unplug(self):
        while self.camera:
            self.destroy_publisher(self.camera.pop())

    def connected(self, *others):
        self.until(lambda: all(publisher.get_subscription_count() for publisher in (*self.camera, *others)))
        self.settle()
        return self

    def listen(self, *names):
        for name in names:
            self.listen_to(f"rgbd_tracker/{name}", message_class(NODE_OUTPUTS[name].type))

    def listen_to(self, topic, kind):
        self.create_subscription(kind, topic, lambda message: self.heard[topic.split("/")[-1]].append(message), 200)

    def publish(self, *messages):
        for publisher, message in zip(self.camera, messages, strict=True):
            if message is not None:
                publisher.publish(message)

    def exchange(self, info, color, depth):
        """Publish, and give the boxes of the answer, by id."""
        answers, before = self.heard["detections"], len(self.heard["detections"])
        self.publish(info, color, depth)
        self.until(lambda: len(answers) > before and answers[-1].header.stamp == color.header.stamp)
        return boxes_in(answers[-1])

    def show(self, frame):
        return self.exchange(*messages_for(frame))

    def play(self, indices):
        return [self.show(walk(index)) for index in indices][-1]

    def tell(self, name, message, pause=0.15):
        self._controls[name].publish(message)
        self.settle(pause)

    def select(self, id, box, stamp=0.0, pause=0.15):
        self.tell("select_box", detection(id, box, stamp), pause)

    def detect(self, stamp, **boxes_by_class):
        found = [detection("7", box, stamp, name) for name, box in boxes_by_class.items()]
        self.tell("candidates", Detection2DArray(header=found[0].header, detections=found))

    def call(self, name, kind, timeout=TIMEOUT, **request):
        client = self.create_client(kind, f"rgbd_tracker/{name}")
        assert client.wait_for_service(TIMEOUT)
        self.settle(0.1)
        future = client.call_async(kind.Request(**request))
        self._executor.spin_until_future_complete(future, timeout)
        self.destroy_client(client)
        return future.result()

    def set(self, **values):
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        return self.call("set_parameters_atomically", SetParametersAtomically, parameters=parameters).result

    def diagnosis(self, words, meanwhile=None):
        """The next health report with these words, while frames are published with `meanwhile(index)`."""
        name, reports = f"{self.get_namespace()[1:]}/rgbd_tracker: health", self.heard["diagnostics"]
        reports.clear()
        deadline, indices = time.monotonic() + 20, count()
        while True:
            if meanwhile:
                meanwhile(next(indices))
            self.settle(1 / 30)
            mine = [status for report in reports for status in report.status if status.name == name]
            if mine and words in mine[-1].message:
                self.reports_waited = len(mine)
                return mine[-1]
            assert time.monotonic() < deadline, f"{words!r} is not in {[one.message for one in mine]}\n{self.log()}"

    def figures(self):
        self.settle(0.1)
        return {value.key: value.value for value in self.diagnosis("").values}

    def stamps(self, name):
        stamped = (one.markers[0] if name == "markers" else one for one in self.heard[name])
        return [nanoseconds(message.header.stamp) for message in stamped]

    def settle(self, seconds=0.3):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._executor.spin_once(left)

    def until(self, condition):
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            assert time.monotonic() < deadline and self.process.poll() is None, self.log()
            self._executor.spin_once(0.02)

    def close(self):
        self._executor.shutdown()
        self.destroy_node()


def open_rig(ros, spawn, tmp_path):
    """The body of each test file's `rig` fixture."""
    rig = Rig(spawn, tmp_path)
    yield rig
    rig.close()
