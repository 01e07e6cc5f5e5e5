"""`fusion` on the built-in scenes, with seeds that it was not tuned on. A drop in accuracy fails the build."""

import math
from functools import cache
from statistics import fmean

import numpy as np
import pytest

from rgbd_tracker_ros import Frame, State, create_tracker
from rgbd_tracker_ros.simulation import SITUATIONS, Scene

SIZE = 400, 300
SLIVER = 0.9  # hidden beyond this share, either answer is right
FLOORS = {"hand": 0.8}  # of success; 0.9 elsewhere


def follow(shots, change=lambda frame: frame):
    tracker = create_tracker("fusion")
    tracker.start(change(shots[0].frame), shots[0].box)
    return [(shot, tracker.update(change(shot.frame))) for shot in shots[1:]]


@cache
def followed(situation, seed=11, rate=15, dropped=0.0):
    return follow(list(Scene(situation, seed=seed, size=SIZE, rate=rate, dropped=dropped)))


def overlap(shot, estimate):
    if shot.box is None or estimate.box is None:
        return float(estimate.box is None and shot.occluded_fraction > SLIVER)
    return shot.box.overlap(estimate.box)


def success(pairs):
    return fmean(overlap(*pair) >= 0.5 for pair in pairs)


def strays(pairs):
    """Frames with a box on the wrong thing."""
    return sum(estimate.box is not None and overlap(shot, estimate) == 0 for shot, estimate in pairs)


@pytest.mark.parametrize("seed", [11, 12])
@pytest.mark.parametrize("situation", SITUATIONS)
def test_each_situation_is_tracked(situation, seed):
    pairs = followed(situation, seed)
    assert success(pairs) >= FLOORS.get(situation, 0.9)
    assert strays(pairs) <= 1
    masks = [(shot.mask, estimate.mask) for shot, estimate in pairs if shot.box and estimate.box]
    assert fmean((one & other).sum() / (one | other).sum() for one, other in masks) > 0.65


@pytest.mark.parametrize(("rate", "dropped"), [(3, 0), (30, 0.4), (60, 0)])
@pytest.mark.parametrize("situation", ["occlusion", "look_alike", "camera_motion"])
def test_any_rate_will_do(situation, rate, dropped):
    pairs = followed(situation, 13, rate, dropped)
    assert success(pairs) >= 0.85
    assert strays(pairs) <= 1


def test_it_tracks_without_intrinsics_or_stamps_and_then_invents_no_metres():
    pairs = follow(list(Scene(seed=11, size=SIZE)), lambda frame: Frame(frame.color, frame.depth))
    assert success(pairs) >= 0.9
    assert {(estimate.position, estimate.velocity, estimate.size) for _, estimate in pairs} == {(None, None, None)}


def test_it_starts_in_the_dark_and_goes_on_in_the_light():
    shots = list(Scene("darkness", seed=11, size=SIZE, rate=15))
    darkest = min(range(len(shots)), key=lambda index: shots[index].frame.color.mean())
    assert success(follow(shots[darkest:])) >= 0.9


@pytest.mark.parametrize(("situation", "state"), [("occlusion", State.OCCLUDED), ("leaves_view", State.OUT_OF_VIEW)])
def test_the_state_says_why_the_target_is_not_seen(situation, state):
    pairs = followed(situation)
    assert fmean(estimate.state is state for shot, estimate in pairs if shot.box is None) > 0.8
    assert pairs[-1][1].state is State.VISIBLE


def test_the_occluded_fraction_follows_the_truth():
    pairs = followed("partial_occlusion")
    assert fmean(abs(estimate.occluded_fraction - shot.occluded_fraction) for shot, estimate in pairs) < 0.1
    assert State.PARTLY_OCCLUDED in {estimate.state for _, estimate in pairs}


def test_confidence_ranks_good_frames_above_bad_ones():
    pairs = [pair for name in ("occlusion", "people", "look_alike", "hand") for pair in followed(name) if pair[1].box]
    ranked = [overlap(*pair) for pair in sorted(pairs, key=lambda pair: pair[1].confidence)]
    tenth = len(ranked) // 10
    assert fmean(ranked[:tenth]) < fmean(ranked[-tenth:]) - 0.05


def test_positions_are_within_three_centimetres_at_two_metres():
    pairs = [(shot, estimate) for shot, estimate in followed("occlusion") if shot.state is State.VISIBLE]
    assert max(math.dist(shot.position, estimate.position) for shot, estimate in pairs) < 0.03


def test_a_target_that_vanishes_is_lost_and_is_still_found_an_hour_later():
    scene, elsewhere = Scene(seed=11, size=SIZE), Scene("table", seed=14, size=SIZE)[0].frame
    first, last, tracker = scene[0], scene[len(scene) - 1], create_tracker("fusion")
    tracker.start(first.frame, first.box)

    def at(frame, stamp):
        return tracker.update(Frame(frame.color, frame.depth, stamp, frame.intrinsics))

    missing = [at(elsewhere, stamp) for stamp in np.linspace(10, 3600, 100)]
    assert {estimate.state for estimate in missing} == {State.LOST}
    assert overlap(last, [at(last.frame, 3601 + step / 30) for step in range(3)][-1]) > 0.8
