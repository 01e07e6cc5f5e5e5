"""The tracker's node: frames in from the camera, through the targets, and out to the topics."""

from __future__ import annotations

import time

from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from std_msgs.msg import Bool
from std_srvs.srv import SetBool

from rgbd_tracker_ros.camera.stamps import nanoseconds, seconds
from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.ros.interfaces import LATCHED, advertise, ros_messages, steady_timer
from rgbd_tracker_ros.ros.tracker.bond import Bond
from rgbd_tracker_ros.ros.tracker.camera import Camera
from rgbd_tracker_ros.ros.tracker.controls import Controls
from rgbd_tracker_ros.ros.tracker.frame_queue import Pair
from rgbd_tracker_ros.ros.tracker.health import Health
from rgbd_tracker_ros.ros.tracker.outputs import Outputs
from rgbd_tracker_ros.ros.tracker.settings import Settings, declare_settings
from rgbd_tracker_ros.targets import PRIMARY, Targets


class TrackerNode(LifecycleNode):
    """Subscribes to the camera only while it is active. Parameters, selections and health work in every state."""

    def __init__(self) -> None:
        super().__init__("rgbd_tracker", automatically_declare_parameters_from_overrides=True)
        settings, messages = declare_settings(self, self._apply), ros_messages(self.get_namespace())
        self._active, self._enabled, self._connected = False, True, False
        self._outputs = Outputs(self, messages)
        self._targets = Targets(settings.tracker, settings.tuning)
        self._camera = Camera(self, settings, self._process)
        self._health = Health(self, messages, self._camera, self._outputs)
        self._controls = Controls(self, self._targets, self._camera.transforms, self._health.refuse)
        self._connection = advertise(self, Bool, "~/connected", LATCHED)
        self._connection.publish(Bool(data=False))
        self._bond = None if settings.autostart else Bond(self)
        self.create_service(SetBool, "~/enable", self._enable)
        self._discovery = steady_timer(self, 0.05, self._connect)
        steady_timer(self, 1.0, self._check)
        self._apply(settings, {"target"})
        if settings.autostart:
            self.trigger_configure()
            self.trigger_activate()
        self.get_logger().info(f"Ready, with {settings.tracker}")

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._set_active(True)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._set_active(False)

    on_shutdown = on_deactivate

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._targets.reset()
        if self._camera.settings.target is not None:
            self._targets.select(PRIMARY, self._camera.settings.target)
        return TransitionCallbackReturn.SUCCESS

    def _set_active(self, active: bool) -> TransitionCallbackReturn:
        self._active = active
        self._connect()
        if self._bond:
            (self._bond.start if active else self._bond.stop)()
        return TransitionCallbackReturn.SUCCESS

    def _process(self, pair: Pair, behind: bool) -> None:
        if not self._enabled:
            return
        began = time.monotonic()
        try:
            observation = self._camera.observe(pair.color, pair.depth)
        except (ValueError, MemoryError) as error:
            self._camera.refuse(str(error) or "there is not enough memory to decode it")
            return
        self._controls.place_click(observation)
        report = self._targets.update(observation.frame)
        optional = self._outputs.publish(observation, report.sightings, behind)
        self._health.record(observation, report)
        now, age = time.monotonic(), self.get_clock().now().nanoseconds - nanoseconds(observation.header.stamp)
        self._camera.statistics.answered(now - began, optional, now - pair.arrival, seconds(age))

    def _connect(self) -> None:
        camera = self._camera
        if self._active:
            camera.connect()
        else:
            camera.disconnect()
        connected = bool(self._active and camera.color.publishers and camera.depth.publishers)
        if connected != self._connected:
            self._connected = connected
            self._connection.publish(Bool(data=connected))
            if connected:
                self.get_logger().info(f"Connected to {camera.color.config.topic} and {camera.depth.config.topic}")

    def _check(self) -> None:
        self._connect()
        self._health.publish(self._active, self._enabled)
        # A publisher that has yet to appear may need another QoS, and each moment's delay would lose frames.
        if self._camera.streaming or not self._active:
            self._discovery.cancel()
        else:
            self._discovery.reset()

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
        self._targets.limits, self._targets.track_classes = settings.search, settings.track_classes
        self._outputs.broadcast_tf(settings.publish_tf)
        self._connect()

    def _enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._enabled = request.data
        response.success, response.message = True, "enabled" if request.data else "disabled"
        return response
