"""Where the target should be by now, and how surprising any other place is."""

import math

from rgbd_tracker_ros.core import Intrinsics, Vector
from rgbd_tracker_ros.trackers.fusion.body import Body
from rgbd_tracker_ros.trackers.fusion.turn import Turn

COAST = 0.5  # seconds for which an unseen target is taken to keep its velocity
SMOOTHING = 0.12  # seconds
SLOP = 0.06  # of its size: how well a place is known even when just seen


class Course:
    def __init__(self, body: Body, camera: Intrinsics, agility: float) -> None:
        self.body, self.camera = body, camera
        self.unseen = 0.0  # seconds
        self._unmeasured = 0.0  # seconds since its depth was read
        self._velocity: Vector = (0.0, 0.0, 0.0)
        self._agility = self._straying = agility
        self._slip = 0.0  # metres of doubt from the camera's turning
        self._widen()

    def zoom(self, across: float, down: float) -> None:
        """Follow a change of resolution."""
        fx, fy, cx, cy = self.camera
        self.camera = Intrinsics(fx * across, fy * down, cx * across, cy * down)
        self.body = self.body.moved_to(self.body.x * across, self.body.y * down, self.body.z)

    def advance(self, period: float, turn: Turn) -> None:
        body, (fx, fy, cx, cy), (vx, vy, vz) = self.body, self.camera, self._velocity
        x, y = turn.carry(body.x, body.y)
        self._slip = min(self._slip + 0.1 * math.hypot(x - body.x, y - body.y) * body.z / fx, body.z)
        time = min(period, COAST) * math.exp(-self.unseen / COAST)
        z = min(max(body.z + vz * time, 0.5 * body.z, 0.01), 100.0)
        x = cx + min(max(((x - cx) * body.z + vx * time * fx) / z, -4 * fx), 4 * fx)
        y = cy + min(max(((y - cy) * body.z + vy * time * fy) / z, -4 * fy), 4 * fy)
        roll = body.roll * math.exp(-period / 5) + turn.roll  # cameras are mostly level, so errors must not add up
        self.body = Body(x, y, z, body.width, body.height, body.lean, roll)
        self.unseen, self._unmeasured = self.unseen + period, self._unmeasured + period
        self._widen()

    def plausibility(self, body: Body) -> float:
        """The log of how much likelier the target is here than anywhere. Tails are heavy: things do swerve."""
        x, y, z = self._offset(body)
        distance = (x * x + y * y) / self.spread**2 + (z / self.spread_z) ** 2
        focus = (0.5 * self.body.z) ** 3 / (self.spread**2 * self.spread_z + (0.1 * self.body.z) ** 3)
        return math.log(1e-3 + focus * (1 + distance / 3) ** -3)

    def in_front(self, body: Body) -> float:
        """From 0 to 1: whether this could as well be something that has just stepped before the target."""
        own = self.body
        if own.box(self.camera).intersection(body.box(self.camera)) is None:
            return 0.0
        return min(max((own.z - body.z) / own.thickness - 0.5, 0), 1) * math.exp(-self._unmeasured / 2)

    def correct(self, found: Body, fitted: Body, seen: float, measured: bool) -> None:
        """Velocity follows the filter's peak, `found`, which is steadier than the mask that gave `fitted`."""
        (x, y, z), (vx, vy, vz) = self._offset(found), self._velocity
        error = math.hypot(x, y, z)
        if self.unseen < 0.7 and error < 4 * self.spread:
            gain = min(0.3 + seen, 1) / (self.unseen + SMOOTHING)
            self._velocity = vx + gain * x, vy + gain * y, vz + gain * z
            self._straying += self.unseen / (self.unseen + 1) * (error / (self.unseen + 0.1) - self._straying)
        else:
            self._velocity = (0.0, 0.0, 0.0)
        self.body, self.unseen, self._slip = fitted, 0.0, 0.0
        if measured:
            self._unmeasured = 0.0
        else:
            self._velocity = *self._velocity[:2], vz * math.exp(-self._unmeasured / COAST)

    def _widen(self) -> None:
        """Metres by which the prediction may be off, across and in depth. Things within reach are moved gently."""
        body = self.body
        speed = self._agility * min(body.z / 1.5, 1) + 0.7 * self._straying
        slop = SLOP * math.sqrt(body.width * body.height)
        self.spread = slop + speed * _wander(self.unseen) + self._slip
        self.spread_z = slop + body.noise + 0.7 * speed * _wander(self._unmeasured)

    def _offset(self, other: Body) -> Vector:
        own, (fx, fy, cx, cy) = self.body, self.camera
        x, y = (other.x - cx) * other.z - (own.x - cx) * own.z, (other.y - cy) * other.z - (own.y - cy) * own.z
        return x / fx, y / fy, other.z - own.z


def _wander(seconds: float) -> float:
    """Straying is straight for about a second, and then a random walk."""
    return seconds / math.sqrt(1 + seconds)
