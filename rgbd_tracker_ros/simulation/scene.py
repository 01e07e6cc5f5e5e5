"""Rendering a situation as a sequence of frames with ground truth."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import MAX_SIDE, Frame, Intrinsics, Vector
from rgbd_tracker_ros.core import Pose as RigidPose
from rgbd_tracker_ros.simulation.geometry import Pose, Solid
from rgbd_tracker_ros.simulation.props import Props
from rgbd_tracker_ros.simulation.raycast import FIRST_ACTOR, FURNITURE, GROUND, Canvas, View, cast_shadows, draw
from rgbd_tracker_ros.simulation.sensor import Sensor
from rgbd_tracker_ros.simulation.situations import SCRIPTS, Script
from rgbd_tracker_ros.simulation.truth import Shot, measure


class Scene:
    """A sequence of Shots, each rendered when it is asked for. Stamps count from 0.

    The seed varies colours, textures, paths and noise, and an odd one mirrors the world. `size` is the width and the
    height; a shape other than 4:3 sees more. `dropped` is the chance that each frame after the first is missing.
    `situation` is a name, or a function that makes a Script. With `poses`, frames have the camera's pose, and the
    truth is in that fixed frame: its origin is on the floor, with x to the right, y down and z away.
    """

    def __init__(
        self,
        situation: str | Callable[[Props], Script] = "occlusion",
        *,
        seed: int = 0,
        size: tuple[int, int] = (640, 480),
        rate: float = 30.0,
        dropped: float = 0.0,
        poses: bool = False,
    ) -> None:
        if isinstance(situation, str) and situation not in SCRIPTS:
            raise ValueError(f"unknown scene {situation!r}; choose from {', '.join(SCRIPTS)}")
        if not all(16 <= side <= MAX_SIDE for side in size):
            raise ValueError(f"each side of a scene must be 16 to {MAX_SIDE} pixels; got {size}")
        if not 1 <= rate <= 1000:
            raise ValueError(f"a scene's rate must be 1 to 1000 Hz; got {rate}")
        if not 0 <= dropped < 1:
            raise ValueError(f"the share of dropped frames must be at least 0 and under 1; got {dropped}")
        script = SCRIPTS[situation] if isinstance(situation, str) else situation
        self.situation, self.seed, self.size, self.rate, self.poses = script.__name__, seed, size, rate, poses
        width, height = size
        focal = 525 * min(width / 640, height / 480)
        self.intrinsics = Intrinsics(focal, focal, (width - 1) / 2, (height - 1) / 2)

        self._flips = np.array([-1.0 if seed % 2 else 1.0, -1, 1, 1])
        props = Props(seed)
        self._script = script(props)
        kept = props.random.random(round(self._script.seconds * rate)) >= dropped
        self._ticks = [0, *(np.flatnonzero(kept[1:]) + 1).tolist()]
        self._sensor = Sensor((height, width), focal, np.random.default_rng(seed))
        self._backdrop: tuple[Pose, Canvas] | None = None

    def __len__(self) -> int:
        return len(self._ticks)

    def __iter__(self) -> Iterator[Shot]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Shot:
        time, noise = self._ticks[index] / self.rate, np.random.default_rng([self.seed, self._ticks[index]])
        script, camera = self._script, self._camera(time)
        view = self._view(camera)
        canvas = self._furnished(camera, view)
        cast = [actor.solids(time) for actor in script.actors]
        solids = [solid for parts in cast for solid in parts]
        covered = draw(canvas, view, solids, [label for label, parts in enumerate(cast, FIRST_ACTOR) for _ in parts])
        self._shade(canvas, view, solids)

        depth = self._sensor.depth(canvas.depth, noise)
        if script.absorbing(time):
            depth[canvas.labels == FIRST_ACTOR] = 0
        color, to_reference = self._sensor.color(canvas.color, script.light(time), noise), self._to_reference(time)
        optical = to_reference @ camera
        pose = RigidPose.from_matrix(optical[:3, :3], optical[:3, 3]) if self.poses else None
        frame = Frame(color, depth, time, self.intrinsics, pose, up=(0, -1, 0) if self.poses else None)
        centres = [_vector(to_reference @ _centre(parts)) for parts in cast]
        target, *others = measure(canvas, frame, covered, centres, self._velocities(time))
        return Shot(**vars(target), frame=frame, others=tuple(others))

    def _camera(self, time: float) -> Pose:
        """From the optical frame, whose y is down, to the world."""
        return self._script.camera(time) * self._flips

    def _to_reference(self, time: float) -> Pose:
        """From the world to the frame that the truth is in."""
        return np.asarray(np.diag(self._flips) if self.poses else np.linalg.inv(self._camera(time)), float)

    def _view(self, camera: Pose) -> View:
        fx, fy, cx, cy = self.intrinsics
        rays = camera[:3, :3] @ np.array([[1 / fx, 0, -cx / fx], [0, 1 / fy, -cy / fy], [0, 0, 1]])
        return View(camera[:3, 3], rays, self.size[::-1])

    def _furnished(self, camera: Pose, view: View) -> Canvas:
        """Furniture is drawn again only when the camera has moved."""
        if self._backdrop is None or not np.array_equal(self._backdrop[0], camera):
            canvas, furniture = Canvas.blank(view.shape), self._script.furniture
            draw(canvas, view, furniture, [GROUND] + [FURNITURE] * (len(furniture) - 1))
            self._shade(canvas, view, [solid for solid in furniture if max(solid.size) < 3])  # not the walls
            self._backdrop = camera, canvas
        return self._backdrop[1].copy()

    def _shade(self, canvas: Canvas, view: View, solids: list[Solid]) -> None:
        ground = self._script.furniture[0]
        height = ground.pose[1, 3] + ground.size[1] / 2
        if above := [solid for solid in solids if solid.pose[1, 3] > height]:
            cast_shadows(canvas, view, above, height)

    def _velocities(self, time: float) -> list[Vector]:
        before, after = (
            np.array([self._to_reference(when) @ actor.movement(when)[:, 3] for actor in self._script.actors])
            for when in (time - 0.01, time + 0.01)
        )
        return [_vector(velocity) for velocity in (after - before) / 0.02]


def _centre(solids: list[Solid]) -> NDArray[np.float64]:
    """Their centres' mean by volume, in homogeneous coordinates."""
    volumes = np.prod([solid.size for solid in solids], axis=1)
    return volumes @ [solid.pose[:, 3] for solid in solids] / volumes.sum()


def _vector(homogeneous: NDArray[np.float64]) -> Vector:
    x, y, z, _ = homogeneous.tolist()
    return x, y, z
