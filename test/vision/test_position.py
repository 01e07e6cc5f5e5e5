"""Metres from masks, against the built-in scenes' truth and against walls at known depths."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rgbd_tracker_ros.core import Box, Estimate, Frame, Silhouette, State, Window
from rgbd_tracker_ros.simulation import Scene
from rgbd_tracker_ros.trackers import TRACKERS, create_tracker
from rgbd_tracker_ros.vision.position import PositionEstimator

CAMERA = (200.0, 200.0, 159.5, 119.5)
COLOR = np.zeros((240, 320), np.uint8)


def silhouette_of(shot, box):
    cells = cv2.resize(shot.mask[shot.box.slices()].astype(np.float32), (24, 24), interpolation=cv2.INTER_AREA)
    return Silhouette(cells, Window.over(box, 24, 24), shot.frame.shape)


def board(box, stamp=None):
    """A board at 2 m, where a pixel is a centimetre, before a wall at 4 m."""
    depth = np.full((240, 320), 4000, np.uint16)
    depth[box.slices()] = 2000
    return Frame(COLOR, depth, stamp, CAMERA)


def follow(boxes, stamps, occluded_fraction=0.0):
    estimator = PositionEstimator()
    return [
        estimator.locate(board(box, stamp), box, None, occluded_fraction)
        for box, stamp in zip(boxes, stamps, strict=True)
    ]


def test_a_board_is_measured_in_metres():
    motion = follow([Box(180, 60, 40, 80)], [0])[0]
    assert motion.position == pytest.approx((0.4, -0.2, 2), abs=0.002)
    assert motion.size == pytest.approx((0.4, 0.8, 0), abs=0.01)


def test_the_mask_decides_and_not_the_centre_of_the_box():
    ring = np.ones((5, 5), np.float32)
    ring[1:4, 1:4] = 0
    frame, box = board(Box(110, 70, 100, 100)), Box(110, 70, 100, 100)
    frame.depth[90:150, 130:190] = 1500
    motion = PositionEstimator().locate(frame, box, Silhouette(ring, Window.over(box, 5, 5), frame.shape))
    assert motion.position == pytest.approx((0, 0, 2), abs=0.015)


def test_a_turned_window_is_read_where_it_lies():
    box = Box(110, 70, 100, 100)
    lower_half = Silhouette(np.array([[0, 1]], np.float32), Window(160, 120, 50, 100, 2, 1, math.pi / 2), (240, 320))
    assert PositionEstimator().locate(board(box), box, lower_half).position == pytest.approx((0, 0.25, 2), abs=0.01)


def test_stray_background_and_holes_do_not_move_it():
    frame = board(Box(140, 80, 40, 80))
    frame.depth[80:100, 140:180] = 0
    motion = PositionEstimator().locate(frame, Box(140, 80, 55, 80), None)
    assert motion.position == pytest.approx((0, 0, 2), abs=0.01)
    assert motion.size == pytest.approx((0.4, 0.8, 0), abs=0.02)


def test_nothing_is_invented_without_intrinsics_or_depth():
    box, estimator = Box(140, 80, 40, 80), PositionEstimator()
    frame = board(box)
    assert estimator.locate(Frame(COLOR, frame.depth), box, None) is None
    assert estimator.locate(frame, box, None) is not None
    frame.depth[box.slices()] = 0
    assert estimator.locate(frame, Box(135, 75, 50, 90), None) is None  # the wall shows around it


def test_float_metres_agree_with_millimetres():
    shot = Scene()[20]
    metres = np.where(shot.frame.depth, shot.frame.depth / 1000, np.nan).astype(np.float32)
    whole, real = (
        PositionEstimator().locate(Frame(shot.frame.color, depth, 0, shot.frame.intrinsics), shot.box, None)
        for depth in (shot.frame.depth, metres)
    )
    assert real.position + real.size == pytest.approx(whole.position + whole.size, abs=1e-5)


@pytest.mark.parametrize(
    ("stamps", "known"),
    [
        ([None] * 4, [False] * 4),
        ([0, 0.1, 0.1, 0.2], [False, True, False, True]),
        ([5, 5.1, 0, 0.1], [False, True, False, True]),
        ([0, 0.1, 9, 9.1], [False, True, False, True]),
    ],
)
def test_velocity_starts_afresh_when_time_does_not_run_on(stamps, known):
    motions = follow([Box(100 + 5 * step, 80, 40, 80) for step in range(4)], stamps)
    assert [motion.velocity is not None for motion in motions] == known
    assert all(motion.velocity == pytest.approx((0.5, 0, 0), abs=0.02) for motion in motions if motion.velocity)


def test_a_jump_is_no_velocity():
    assert follow([Box(10, 80, 40, 80), Box(250, 80, 40, 80)], [0, 0.03])[1].velocity is None


def test_a_still_target_stays_still_while_it_is_covered():
    motions = follow([Box(100, 80, min(60, 80 - 2 * step), 80) for step in range(35)], np.arange(35) / 30, 0.3)
    assert motions[-1].position[0] < motions[0].position[0] - 0.2
    assert max(abs(motion.velocity[0]) for motion in motions[1:]) < 0.05


@pytest.mark.parametrize(("situation", "rate"), [("occlusion", 30), ("partial_occlusion", 5), ("camera_motion", 30)])
def test_errors_are_small_and_as_large_as_the_variances_say(situation, rate):
    estimator, random, misses, scores = PositionEstimator(), np.random.default_rng(0), [], []
    for shot in Scene(situation, seed=2, size=(320, 240), rate=rate, dropped=0.1):
        if shot.occluded_fraction > 0.9:
            continue
        x, y, w, h = shot.box
        box = Box(x + w * random.normal(0, 0.015), y + h * random.normal(0, 0.015), w, h)
        motion = estimator.locate(shot.frame, box, silhouette_of(shot, box), shot.occluded_fraction)
        misses.append(math.dist(motion.position, shot.position))
        if motion.velocity:
            errors = np.subtract(motion.position + motion.velocity, shot.position + shot.velocity)
            scores.append(errors / np.sqrt(motion.position_variance + motion.velocity_variance))
    assert np.percentile(misses, 95) < 0.03
    assert np.mean(np.abs(scores) < 3) > 0.99
    assert 0.15 < np.sqrt(np.mean(np.square(scores))) < 1.2


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.integers(0, 2**32), st.lists(st.none() | st.floats(-10, 10), min_size=1, max_size=5))
def test_any_depth_and_stamps_give_finite_metres_or_none(seed, stamps):
    random, estimator = np.random.default_rng(seed), PositionEstimator()
    for stamp in stamps:
        depth = random.choice([0, np.nan, np.inf, -1, 1e30, *random.uniform(2, 2.1, 9)], random.integers(1, 30, 2))
        box = Box.checked((-1, -1, *random.uniform(1.1, 40, 2)), depth.shape)
        motion = estimator.locate(Frame(np.zeros(depth.shape, np.uint8), depth, stamp, CAMERA), box, None)
        if motion is not None:
            assert 2 <= motion.position[2] <= 2.1
            assert np.isfinite(np.vstack([vector for vector in motion if vector])).all()
            assert min(motion.position_variance + (motion.velocity_variance or ())) > 0


def measured(scene):
    """Each shot in which something of the target is seen, with the Motion from its true mask."""
    estimator = PositionEstimator()
    for shot in (shot for shot in scene if shot.box):
        motion = estimator.locate(shot.frame, shot.box, silhouette_of(shot, shot.box), shot.occluded_fraction)
        if motion and motion.velocity:
            yield shot, motion


@pytest.mark.parametrize("seed", [0, 1])
def test_a_walkers_limbs_do_not_slow_it_and_heavy_occlusion_stays_within_the_variance(seed):
    pairs = list(measured(Scene("people", seed=seed, size=(320, 240), rate=15)))
    in_the_clear = [motion.velocity[0] - shot.velocity[0] for shot, motion in pairs[3:24]]
    assert abs(np.mean(in_the_clear)) < 0.05 and np.abs(in_the_clear).max() < 0.12
    assert max(shot.occluded_fraction for shot, _ in pairs) > 0.7
    for shot, motion in pairs:
        errors = np.subtract(motion.position + motion.velocity, shot.position + shot.velocity)
        assert np.abs(errors / np.sqrt(motion.position_variance + motion.velocity_variance)).max() < 3


@pytest.mark.parametrize(("situation", "seed"), [("camera_motion", 0), ("roll", 1)])
def test_with_poses_the_cameras_motion_is_not_the_targets(situation, seed):
    pairs = list(measured(Scene(situation, seed=seed, size=(160, 120), rate=15, poses=True)))[5:]
    assert max(math.dist(motion.position, shot.position) for shot, motion in pairs) < 0.04
    assert np.median([math.dist(motion.velocity, shot.velocity) for shot, motion in pairs]) < 0.06
    assert max(shot.centre[1] for shot, _ in pairs) == pytest.approx(min(shot.centre[1] for shot, _ in pairs))


def test_the_covariance_turns_with_the_camera_and_velocity_starts_afresh_when_the_pose_goes():
    box, estimator, turned = Box(260, 80, 20, 80), PositionEstimator(), (1, 2, 3, 0.5, 0.5, 0.5, 0.5)
    frames = [Frame(COLOR, board(box).depth, n / 30, CAMERA, pose) for n, pose in enumerate([turned, turned, None])]
    _, fixed, plain = (estimator.locate(frame, box, None) for frame in frames)
    rotation = frames[0].pose.rotation
    assert fixed.position == pytest.approx(rotation @ plain.position + (1, 2, 3)) and fixed.size == plain.size
    assert np.allclose(fixed.position_covariance, rotation @ plain.position_covariance @ rotation.T + 5e-4 * np.eye(3))
    assert fixed.velocity == pytest.approx((0, 0, 0)) and plain.velocity is None
    assert (
        estimator.with_prediction(Frame(COLOR, COLOR * 1.0, 1, CAMERA, turned), Estimate(State.OCCLUDED)).predicted
        is None
    )


def test_there_is_a_prediction_only_while_unseen_and_not_lost():
    box, estimator = Box(140, 80, 40, 80), PositionEstimator()
    estimator.locate(board(box, 0), box, None)
    estimates = [Estimate(State.OUT_OF_VIEW), Estimate(State.LOST), Estimate(State.VISIBLE, box)]
    hidden, *others = (estimator.with_prediction(board(box, 0.1), estimate).predicted for estimate in estimates)
    assert hidden.position == pytest.approx((0, 0, 2), abs=0.01) and others == [None, None]


@pytest.mark.parametrize("name", TRACKERS)
def test_a_hidden_target_is_within_three_sigma_of_its_prediction(name):
    scores, sigmas = [], []
    for situation in ("occlusion", "leaves_view", "people"):
        first, *shots = Scene(situation, size=(320, 240), rate=10)
        tracker = create_tracker(name)
        tracker.start(first.frame, first.box)
        for shot in shots:
            if (predicted := tracker.update(shot.frame).predicted) and not shot.box:
                sigmas.append(np.sqrt(predicted.variance))
                scores.append(np.linalg.norm(np.subtract(predicted.position, shot.centre) / sigmas[-1]))
    assert len(scores) > 5 and np.mean(np.less(scores, 3)) >= 0.95
    assert np.median(sigmas) < 1
