"""Where the target should be by now, and how surprising any other place is."""

from __future__ import annotations

import math

from rgbd_tracker_ros.core import Intrinsics, Vector
from rgbd_tracker_ros.trackers.fusion.ego_motion import EgoMotion
from rgbd_tracker_ros.vision.noise import depth_noise
from rgbd_tracker_ros.vision.segmentation.state import TargetState

COAST = 0.5  # seconds for which an unseen target is taken to keep its velocity
SMOOTHING, CRUISING = 0.12, 1.0  # seconds over which the velocity, and the steady part of it, are averaged
LONGEST_WALK = 5.0  # seconds
RESTING = 0.25  # m/s in the fixed frame, under which a thing that the camera turns away from mostly stays where it is
RESTLESS = 0.02  # the share of that time in which it may stray
WIDEST = 4.0  # the tangent of the widest angle off the camera's axis at which a state is kept
LEVELLING = 5.0  # seconds
SLOP = 0.06  # of its size: how well a place is known even when just seen


class MotionModel:
    """An alpha-beta filter in 3-D. `spread` and `spread_z` are the metres by which `state` may be off."""

    def __init__(self, state: TargetState, camera: Intrinsics, agility: float) -> None:
        self.state, self.camera = state, camera
        self.unseen = 0.0  # seconds
        self.astray = 0.0  # those of them in which it may have moved
        self.unmeasured = 0.0  # the same, since its depth was read
        self._velocity: Vector = (0.0, 0.0, 0.0)
        self._cruise: Vector = (0.0, 0.0, 0.0)
        self._agility = self._straying = agility
        self._slip = 0.0  # metres of doubt from the camera's turning
        self._aside: Vector | None = None  # where it is when no pixel can say: beside or behind the camera
        self._widen()

    def started_at(self, state: TargetState, spread: float = 0.0) -> MotionModel:
        """A model of something else that is as agile, and is within `spread` metres of this state."""
        other = MotionModel(state, self.camera, self._agility)
        other.spread, other.spread_z = other.spread + spread, other.spread_z + spread
        return other

    def zoom(self, across: float, down: float) -> None:
        """Follow a change of resolution."""
        fx, fy, cx, cy = self.camera
        self.camera = Intrinsics(fx * across, fy * down, cx * across, cy * down)
        self.state = self.state.moved_to(self.state.x * across, self.state.y * down, self.state.z)

    def advance(self, period: float, ego_motion: EgoMotion) -> None:
        """With the camera's poses, the velocity is that in the fixed frame, along the camera's present axes."""
        state, (fx, fy, cx, cy), step = self.state, self.camera, ego_motion.step
        if step is None:
            (u, v), turn = ego_motion.carry(state.x, state.y), ego_motion.roll
            x, y, z = (u - cx) * state.z / fx, (v - cy) * state.z / fy, state.z
            slip = 0.1 * math.hypot(u - state.x, v - state.y) * z / fx
        else:
            point = self._aside or ((state.x - cx) * state.z / fx, (state.y - cy) * state.z / fy, state.z)
            (x, y, z), self._velocity = step.apply(point), step.rotate(self._velocity)
            self._cruise = step.rotate(self._cruise)
            turn, slip = 2 * step.qz * step.qw, 0.02 * math.dist(point, (x, y, z))
        is_resting = step is not None and self.unseen > 0 and math.hypot(*self._cruise) < RESTING
        (vx, vy, vz), time = self._velocity, min(period, COAST) * math.exp(-self.unseen / COAST) * (not is_resting)
        x, y, z = x + vx * time, y + vy * time, z + max(vz * time, -0.5 * abs(z))
        ahead = min(max(z, math.hypot(x, y, z) / WIDEST if step else 0, 0.01), 100.0)
        self._aside = (x, y, z) if step and ahead != z else None
        u, v = (min(max(offset / ahead, -WIDEST), WIDEST) for offset in (x, y))
        if self._aside and z < 0:
            u = math.copysign(WIDEST, x)
        # Cameras are mostly level, so errors of roll must not add up.
        roll = state.roll * math.exp(-period / LEVELLING) + turn
        self.state = TargetState(cx + fx * u, cy + fy * v, ahead, state.width, state.height, state.lean, roll)
        self._slip = min(self._slip + slip, state.z)
        is_out_of_view = not (0 < self.state.x < 2 * cx and 0 < self.state.y < 2 * cy)
        roaming = period * (RESTLESS if is_resting and is_out_of_view else 1)
        self.unseen, self.astray, self.unmeasured = (
            self.unseen + period,
            self.astray + roaming,
            self.unmeasured + roaming,
        )
        self._widen()

    def place(self, state: TargetState) -> None:
        """Take this state as just seen, and keep the velocity."""
        self.state, self.unseen, self.astray, self._slip, self._aside = state, 0.0, 0.0, 0.0, None

    def log_likelihood(self, state: TargetState) -> float:
        """The log of how much likelier the target is here than anywhere. Tails are heavy: things do swerve."""
        x, y, z = self.state.offset_to(state, self.camera)
        distance = (x * x + y * y) / self.spread**2 + (z / self.spread_z) ** 2
        focus = (0.5 * self.state.z) ** 3 / (self.spread**2 * self.spread_z + (0.1 * self.state.z) ** 3)
        return math.log(1e-3 + focus * (1 + distance / 3) ** -3)

    def correct(self, found: TargetState, fitted: TargetState, seen: float, measured: bool) -> None:
        """Velocity follows the filter's peak, `found`, which is steadier than the mask that gave `fitted`."""
        (x, y, z), (vx, vy, vz) = self.state.offset_to(found, self.camera), self._velocity
        error, before = math.hypot(x, y, z), vz
        if self.unseen < 0.7 and error < 4 * self.spread:
            gain = min(0.3 + seen, 1) / (self.unseen + SMOOTHING)
            self._velocity = vx + gain * x, vy + gain * y, vz + gain * z
            rate, (x, y, z), (vx, vy, vz) = self.unseen / (self.unseen + CRUISING), self._cruise, self._velocity
            self._cruise = x + rate * (vx - x), y + rate * (vy - y), z + rate * (vz - z)
            self._straying += self.unseen / (self.unseen + 1) * (error / (self.unseen + 0.1) - self._straying)
        else:
            self._velocity = (0.0, 0.0, 0.0)
        self.place(fitted)
        if measured:
            self.unmeasured = 0.0
        else:
            self._velocity = *self._velocity[:2], before * math.exp(-self.unmeasured / COAST)

    def _widen(self) -> None:
        """Things within reach are moved gently. What was going somewhere may go on, in any direction."""
        state = self.state
        speed = self._agility * min(state.z / 1.5, 1) + 0.7 * self._straying
        slop = SLOP * math.sqrt(state.width * state.height)
        slop += 0.6 * math.hypot(*self._cruise) * min(max(self.astray - COAST, 0), LONGEST_WALK)
        self.spread = slop + speed * _wander(self.astray) + self._slip
        self.spread_z = slop + depth_noise(state.z) + 0.7 * speed * _wander(self.unmeasured)


def _wander(seconds: float) -> float:
    """Straying is straight for about a second, and then a random walk."""
    return seconds / math.sqrt(1 + seconds)
