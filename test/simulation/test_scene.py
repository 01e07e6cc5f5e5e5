"""The built-in scenes show what their names say, look like a sensor's output, and tell the truth."""

from itertools import groupby

import cv2
import numpy as np
import pytest

from rgbd_tracker_ros import State
from rgbd_tracker_ros.simulation import SITUATIONS, Scene
from rgbd_tracker_ros.simulation.geometry import BLOCK, CAPSULE, CYLINDER, Paint, Solid, pose
from rgbd_tracker_ros.simulation.raycast import FIRST_ACTOR, Canvas, View, draw


def film(situation, seed=0, **options):
    return list(Scene(situation, seed=seed, **{"size": (160, 120), "rate": 10, **options}))


def story(shots):
    return [state for state, _ in groupby(shot.state for shot in shots if shot.state != State.PARTLY_OCCLUDED)]


def is_inside(solid, points):
    local = np.abs((points - solid.pose[:3, 3]) @ solid.pose[:3, :3])
    radii = np.array(solid.size) / 2
    if solid.shape == CAPSULE:
        local[..., 1] = np.maximum(local[..., 1] - (radii[1] - radii.min()), 0)
        return np.linalg.norm(local / (radii[0], radii.min(), radii[2]), axis=-1) <= 1
    x, y, z = np.moveaxis(local / radii, -1, 0)
    return (y <= 1) & ((np.maximum(x, z) if solid.shape == BLOCK else np.hypot(x, z)) <= 1)


@pytest.mark.parametrize("shape", [BLOCK, CYLINDER, CAPSULE])
@pytest.mark.parametrize("seed", range(3))
def test_the_caster_agrees_with_marching_along_each_ray(shape, seed):
    random = np.random.default_rng(seed)
    paint = Paint(np.full((256, 256, 3), 200, np.uint8), 1.0)
    solid = Solid(shape, tuple(random.uniform(0.3, 1, 3)), pose(0.3, 0, 2, *random.uniform(0, 360, 3)), paint)
    view = View(np.zeros(3), np.array([[0.02, 0, -0.4], [0, -0.02, 0.3], [0, 0, 1]]), (30, 40))
    canvas = Canvas.blank(view.shape)
    covered = draw(canvas, view, [solid], [FIRST_ACTOR])

    rows, columns = np.indices(view.shape)
    depths = np.arange(1, 3, 0.002)
    rays = np.stack([columns, rows, np.ones_like(rows)], -1) @ view.rays.T
    inside = is_inside(solid, rays[:, :, None] * depths[:, None])
    hit = inside.any(-1)
    assert hit.sum() > 30
    assert (hit != (canvas.labels == FIRST_ACTOR)).sum() <= 2  # a step can miss a grazed edge
    assert np.abs(canvas.depth - depths[inside.argmax(-1)])[hit].max() < 0.0021
    assert covered[FIRST_ACTOR] == (canvas.labels == FIRST_ACTOR).sum()


@pytest.mark.parametrize("situation", SITUATIONS)
def test_the_target_starts_in_full_view_and_boxes_fit_masks(situation):
    for seed in range(4):
        scene = Scene(situation, seed=seed, size=(160, 120), rate=3)
        x, y, w, h = scene[0].box
        assert scene[0].occluded_fraction < (0.3 if situation == "hand" else 0.01)
        assert 0 < x < x + w < 160 and 0 < y < y + h < 120
        assert scene[-1].box is not None
    for shot in scene:
        for truth in shot.objects:
            assert (truth.box or (0, 0, 0, 0)) == cv2.boundingRect(truth.mask.view(np.uint8))


@pytest.mark.parametrize("size", [(160, 120), (192, 108)])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("situation", "absence"),
    [("occlusion", State.OCCLUDED), ("leaves_view", State.OUT_OF_VIEW), ("returns_elsewhere", State.OUT_OF_VIEW)],
)
def test_the_target_goes_and_comes_back(situation, absence, seed, size):
    shots = film(situation, seed, size=size)
    assert story(shots) == [State.VISIBLE, absence, State.VISIBLE]
    assert sum(shot.box is None for shot in shots) >= 5


@pytest.mark.parametrize("seed", range(3))
def test_each_situation_has_its_difficulty(seed):
    def spread(situation, value):
        values = [value(shot) for shot in film(situation, seed)]
        return max(values) / min(values)

    assert 0.4 < max(shot.occluded_fraction for shot in film("partial_occlusion", seed)) < 0.8
    assert max(shot.occluded_fraction for shot in film("look_alike", seed)) > 0.5
    assert max(shot.occluded_fraction for shot in film("people", seed)) > 0.5
    assert spread("scale", lambda shot: shot.box.h) > 2.8
    assert spread("aspect", lambda shot: shot.box.w / shot.box.h) > 4
    assert spread("darkness", lambda shot: shot.frame.color.mean()) > 20
    assert sum(not shot.frame.depth[shot.mask].any() for shot in film("no_depth", seed)) == 25
    for shot in film("sixteen", seed, rate=3):
        assert [truth.occluded_fraction for truth in shot.objects] == [0] * 16


def test_depth_is_noisy_quantised_and_shadowed_about_the_true_position():
    shot = Scene()[140]
    fx, fy, cx, cy = shot.frame.intrinsics
    rows, columns = np.nonzero(shot.mask & (shot.frame.depth > 0))
    z = shot.frame.depth[rows, columns] / 1000
    assert np.mean([(columns - cx) * z / fx, (rows - cy) * z / fy, z], 1) == pytest.approx(shot.position, abs=0.003)
    assert 0.006 < np.median(np.diff(np.unique(z))) < 0.014
    assert 0.005 < np.mean(shot.frame.depth == 0) < 0.05
    wall = np.s_[10:60, 300:400]
    assert np.mean(shot.frame.depth[wall] != Scene()[141].frame.depth[wall]) > 0.2


def test_velocity_is_the_change_of_position():
    shots = film("sixteen", size=(640, 480), rate=5)
    ball = [shot.objects[5] for shot in shots]
    for before, now, after in zip(ball, ball[1:], ball[2:], strict=False):
        assert np.subtract(after.position, before.position) / 0.4 == pytest.approx(now.velocity, abs=0.02)


def test_a_seed_repeats_in_any_order_and_another_differs():
    shots, again = film("roll", 2), Scene("roll", seed=2, size=(160, 120), rate=10)
    for index in (30, 3):
        assert np.array_equal(shots[index].frame.color, again[index].frame.color)
        assert np.array_equal(shots[index].frame.depth, again[index].frame.depth)
    assert film("roll", 4)[3].position != shots[3].position


def test_size_rate_and_drops_leave_the_world_alone():
    small, large = Scene(), Scene(size=(1920, 1080), rate=60)
    assert large[20].frame.shape == (1080, 1920)
    assert large[20].position == pytest.approx(small[10].position, abs=0.003)
    stamps = [shot.frame.stamp for shot in film("occlusion", dropped=0.4)]
    assert stamps[0] == 0 and 20 < len(stamps) < 40
    assert set(stamps) < {tick / 10 for tick in range(50)}


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"situation": "x"}, "choose from"), ({"size": (0, 9)}, "side"), ({"rate": 0}, "rate"), ({"dropped": 1}, "drop")],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        Scene(**options)
