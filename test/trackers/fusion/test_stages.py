"""Each stage of `fusion` alone."""

import math
from itertools import pairwise

import cv2
import numpy as np
import pytest
from cards import CAMERA, CARD, EVEN, STATE, context_of, hypothesis_of, noise, quick, room, seeds, texture
from hypothesis import given
from hypothesis import strategies as st

from rgbd_tracker_ros import Box, Frame
from rgbd_tracker_ros.core import Pose, Silhouette
from rgbd_tracker_ros.trackers.fusion.colors import ColorModel, affinity, bins_of, count_by_band, tones_by_band
from rgbd_tracker_ros.trackers.fusion.correlation_filter import CorrelationFilter
from rgbd_tracker_ros.trackers.fusion.cues import CUES, IDENTITY_CUES
from rgbd_tracker_ros.trackers.fusion.ego_motion import EgoMotion
from rgbd_tracker_ros.trackers.fusion.features import features_of
from rgbd_tracker_ros.trackers.fusion.motion import MotionModel
from rgbd_tracker_ros.trackers.fusion.proposals import propose
from rgbd_tracker_ros.trackers.fusion.scorer import WEIGHTS_FILE, CandidateScorer
from rgbd_tracker_ros.trackers.fusion.views import CAPACITY, PERMANENT, Signature, ViewBank, palette_of
from rgbd_tracker_ros.trackers.fusion.visibility import measure_visibility
from rgbd_tracker_ros.vision.segmentation.layers import COVERED, HOLE, OFF_IMAGE
from rgbd_tracker_ros.vision.segmentation.network import read_weights
from rgbd_tracker_ros.vision.segmentation.state import BOX

RED, BLUE = (30, 30, 200), (200, 30, 30)


def colors_of(frame):
    hypothesis = hypothesis_of(frame)
    return ColorModel(bins_of(hypothesis.patch.tones), BOX, hypothesis.layers)


@quick
@given(seeds)
def test_visibility_and_mean_tones_agree_with_numpy(seed):
    frame = Frame(texture(seed)[:130], np.where(noise(seed, (130, 320)) < 0.1, 0, 4 * noise(seed + 1, (130, 320))))
    (_, patch, _, layers), shape, mask = hypothesis_of(frame), noise(seed + 2), noise(seed + 3)
    own = mask > 0.5
    of_shape = own, (layers[COVERED] - layers[OFF_IMAGE]) * ~own, layers[OFF_IMAGE]
    expected = [np.average(share, weights=(shape - 0.3).clip(0)) for share in of_shape]
    expected += [layers[HOLE][own].mean(), (shape < 0.12)[own].mean()]
    assert measure_visibility(mask, layers, shape)[:5] == pytest.approx(expected, abs=1e-4)
    band = patch.tones[:, 24:32][:, own[24:32]]
    assert tones_by_band(patch.tones, mask)[1] == pytest.approx([*band.mean(1), band.shape[1]], abs=1e-4)


def test_colours_know_which_way_up_they_go():
    top, bottom = Box(128, 88, 64, 32), Box(128, 120, 64, 32)
    upright, inverted = room((top, BLUE, 2.0), (bottom, RED, 2.0)), room((bottom, BLUE, 2.0), (top, RED, 2.0))
    colors, bins = colors_of(upright), [bins_of(hypothesis_of(frame).patch.tones) for frame in (upright, inverted)]
    same, other = (affinity(count_by_band(one, BOX, 0.5), colors.recent) for one in bins)
    assert same > 0.99 and other < 0.2
    assert np.array_equal(colors.odds(bins[0]) > 1, BOX > 0)


@quick
@given(st.integers(-24, 24), st.integers(-24, 24))
def test_the_filter_finds_a_shift(right, down):
    def look(box):
        hypothesis = hypothesis_of(room((box, texture(1, (64, 64)), 2.0)))
        return features_of(hypothesis.patch.tones, EVEN, hypothesis.layers)

    correlation_filter = CorrelationFilter()
    correlation_filter.start(look(CARD), BOX, 0 * BOX)
    found = correlation_filter.locate(look(CARD._replace(x=128 + right, y=88 + down)), 20, 20)
    assert found[:2] == pytest.approx((right / 2, down / 2), abs=0.7)


@quick
@given(st.floats(-60, 60), st.floats(-40, 40), st.floats(-0.04, 0.04))
def test_the_cameras_motion_is_measured_even_when_it_is_fast(right, down, roll):
    color, depth = texture(2), np.full((240, 320), 3.0, np.float32)
    motion = cv2.getRotationMatrix2D((159.5, 119.5), -np.degrees(roll), 1) + np.array([[0, 0, right], [0, 0, down]])
    context = context_of(Frame(color, depth))
    context.advance(Frame(cv2.warpAffine(color, motion, (320, 240), borderMode=cv2.BORDER_REFLECT), depth), 0.03, False)
    assert context.ego_motion.carry(100, 80) == pytest.approx(motion @ (100, 80, 1), abs=2.5)


def test_with_poses_the_prediction_survives_a_full_turn_of_the_camera():
    poses = [
        Pose(0.3 * math.sin(half), 0, 0, 0, math.sin(half), 0, math.cos(half)) for half in np.linspace(0, np.pi, 40)
    ]
    motion, is_in_view = MotionModel(STATE, CAMERA, 0.25), []
    for before, after in pairwise(poses):
        motion.advance(0.1, EgoMotion(is_known=False).with_poses(before, after))
        is_in_view.append(motion.state.box(CAMERA).clipped((240, 320)) is not None)
    assert motion.state[:3] == pytest.approx(STATE[:3], abs=1e-6) and not any(is_in_view[7:-7])


def test_a_jump_of_the_pose_is_ignored_when_the_picture_stands_still():
    assert EgoMotion().with_poses(Pose(), Pose(x=2.0)).step is None


@pytest.mark.parametrize("gains", [[(1 - tint, 1, 1 + tint) for tint in np.linspace(0, 0.15, 20)], [0.4], [1.5]])
def test_a_change_of_white_balance_or_exposure_is_undone(gains):
    frame = room((CARD, (60, 90, 150), 2.0))
    context = context_of(frame)
    before = context.picture.patch.tones
    for gain in [*gains, gains[-1]]:
        context.advance(Frame((frame.color * np.array(gain)).round().astype(np.uint8), frame.depth), 0.03, False)
    assert np.abs(context.picture.patch.tones - before).mean() < 0.02


def test_a_distractor_stays_one_as_it_moves_and_a_newcomer_is_none():
    newcomer = Box(250, 20, 40, 40)
    context = context_of(room((CARD, RED, 2.0), (Box(10, 100, 40, 40), RED, 1.5)))
    context.distractors.mark(Silhouette(BOX, STATE.window(CAMERA), (240, 320)), CARD, STATE, False, 1.0)
    for x in range(15, 145, 5):
        context.advance(room((CARD, RED, 2.0), (Box(x, 100, 40, 40), RED, 1.5), (newcomer, RED, 2.0)), 0.03, False)
    labels = context.distractors.labels
    assert labels[21:27, 29:35].min() > 0.9 and labels[5:11, 51:57].max() < 0.01


def test_what_stayed_put_is_still_a_distractor_after_something_has_hidden_it():
    chair, newcomer = (Box(10, 100, 40, 40), RED, 3.0), (Box(250, 20, 40, 40), RED, 3.0)
    context = context_of(room((CARD, RED, 2.0), chair))
    context.distractors.mark(Silhouette(BOX, STATE.window(CAMERA), (240, 320)), CARD, STATE, False, 1.0)
    for frame in room((Box(0, 0, 320, 240), BLUE, 1.0)), room(chair, newcomer):
        context.advance(frame, 30.0, False)
    labels = context.distractors.labels
    assert labels[21:27, 3:9].min() > 0.8 and labels[5:11, 51:57].max() < 0.01


def test_a_lost_walker_may_be_farther_off_than_something_that_was_waved_as_fast():
    def spread_after(places):
        motion = MotionModel(STATE, CAMERA, 0.25)
        for x in places:
            motion.advance(0.1, EgoMotion())
            motion.correct(STATE._replace(x=x), STATE._replace(x=x), 1.0, True)
        motion.advance(3.0, EgoMotion())
        return motion.spread

    assert spread_after(160 + 12 * np.arange(20)) > 1.3 * spread_after(160 + 18 * np.sin(np.arange(20) * 0.9))


def test_a_stranger_in_the_same_trousers_fails_in_the_worst_band():
    def signature(shirt):
        tones = hypothesis_of(room((CARD, BLUE, 2.0), (CARD._replace(h=16), shirt, 2.0))).patch.tones
        counts = count_by_band(bins_of(tones), BOX, 0.5)
        palette = palette_of(counts, counts[0] / counts[0].sum())
        return Signature(counts, tones_by_band(tones, BOX), palette, noise(0, (9, 32, 32)), noise(0, (32, 32)), 0, 0)

    bank = ViewBank().with_view(signature(RED))
    shaded, stranger = bank.match(signature((24, 24, 160))), bank.match(signature((30, 200, 30)))
    assert shaded.worst_hues > 2 > stranger.band_hues > 1 > 0.1 > stranger.worst_hues


def test_proposals_want_the_targets_colours_at_its_size_in_metres():
    far, colors = Box(240, 40, 32, 32), colors_of(room((CARD, RED, 2.0)))
    picture = context_of(room((far, RED, 4.0), (Box(40, 150, 20, 20), RED, 1.0), (CARD, BLUE, 2.0))).picture
    (best,) = propose(picture, colors.overall, np.ones_like(picture.patch.depth), MotionModel(STATE, CAMERA, 0.25), 1)
    assert best.z == pytest.approx(4.0) and best.box(CAMERA).overlap(far) > 0.6


def test_the_first_views_are_never_overwritten():
    bank = ViewBank()
    for number in range(20):
        bank = bank.with_view(Signature(EVEN, None, None, None, None, number, 0))
    assert [view.right for view in bank.views] == [*range(PERMANENT), *range(20 - CAPACITY + PERMANENT, 20)]


@quick
@given(seeds)
def test_the_scorer_agrees_with_numpy_and_looks_ignore_motion(seed):
    cues, units = noise(seed, len(CUES)), read_weights(WEIGHTS_FILE)["tracking"]
    values, sighting = units[:, :-2] @ cues + units[:, -2], CandidateScorer().score(None, cues)
    values[1:] /= np.sqrt(1 + values[1:] ** 2)
    assert sighting.log_odds == pytest.approx(values @ units[:, -1], abs=1e-3)
    cues[len(IDENTITY_CUES) :] = 0
    assert CandidateScorer().score(None, cues).looks == sighting.looks
