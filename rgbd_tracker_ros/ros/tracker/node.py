"""The tracker's node: frames in from the camera, through the targets, and out to the topics."""

from __future__ import annotations

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header
from std_srvs.srv import SetBool

from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.ros.tracker.camera import Camera
from rgbd_tracker_ros.ros.tracker.controls import Controls
from rgbd_tracker_ros.ros.tracker.health import Health
from rgbd_tracker_ros.ros.tracker.outputs import Outputs
from rgbd_tracker_ros.ros.tracker.settings import Settings, declare_settings
from rgbd_tracker_ros.ros.wiring import ros_messages
from rgbd_tracker_ros.targets import PRIMARY, Targets


class TrackerNode(Node):
    def __init__(self) -> None:
        super().__init__("rgbd_tracker", automatically_declare_parameters_from_overrides=True)
        settings, messages = declare_settings(self, self._apply), ros_messages(self.get_namespace())
        self._outputs = Outputs(self, messages)
        self._targets = Targets(settings.tracker, settings.tuning)
        self._camera = Camera(self, settings, self._answer)
        self._health = Health(self, messages, self._camera)
        self._controls = Controls(self, self._targets, self._health.refuse)
        self.create_service(SetBool, "~/enable", self._enable)
        self._apply(settings, {"target"})

        steady = Clock(clock_type=ClockType.STEADY_TIME)  # simulated time stands still until /clock is published
        self._lookout = self.create_timer(0.05, self._camera.connect, clock=steady)
        self.create_timer(1.0, self._review, clock=steady)
        self.get_logger().info(f"Ready, with {settings.tracker}")

    def _answer(self, header: Header, frame: Frame) -> None:
        report = self._targets.update(frame)
        self._outputs.publish(header, frame, report.sightings)
        self._health.note(header, frame, report)

    def _review(self) -> None:
        self._camera.connect()
        self._health.review()
        # A publisher that has yet to appear may need other terms, and each moment's delay would lose frames.
        if self._camera.streaming:
            self._lookout.cancel()
        else:
            self._lookout.reset()

    def _apply(self, settings: Settings, names: set[str]) -> None:
        """Choosing the target comes first, as the one step that can still be refused."""
        if "target" in names:
            if settings.target is None:
                self._targets.remove(PRIMARY)
            else:
                if isinstance(settings.target, Box) and (frame := self._targets.history.latest):
                    Box.checked(settings.target, frame.shape)
                self._targets.select(PRIMARY, settings.target)
        before, self._camera.settings = self._camera.settings, settings
        if (settings.tracker, settings.tuning) != (before.tracker, before.tuning):
            self._targets.use(settings.tracker, settings.tuning)
        self._targets.history.seconds = settings.history
        self._outputs.broadcast_tf(settings.publish_tf)
        self._camera.connect()

    def _enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._camera.enabled = request.data
        response.success, response.message = True, "enabled" if request.data else "disabled"
        return response
