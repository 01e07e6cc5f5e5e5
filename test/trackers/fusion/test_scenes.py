"""`fusion` on the built-in scenes, with seeds that it was not tuned on. A drop in accuracy fails the build."""

import math
from functools import cache
from statistics import fmean

import numpy as np
import pytest

from rgbd_tracker_ros import Frame, State, create_tracker
from rgbd_tracker_ros.simulation import SITUATIONS, Scene
from rgbd_tracker_ros.trackers.fusion.config import FusionConfig, SearchConfig
from rgbd_tracker_ros.trackers.fusion.parameters import FusionParameters
from rgbd_tracker_ros.trackers.fusion.tracker import Fusion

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
    assert fmean(ranked[:tenth]) < fmean(ranked[-tenth:]) - 0.02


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


def test_dark_first_frames_do_not_spoil_the_model():
    def dimmed(frame):
        return frame.with_images((0.4 * frame.color).astype(np.uint8), frame.depth) if frame.stamp < 0.15 else frame

    assert success(follow(list(Scene("people", seed=11, size=SIZE, rate=15)), dimmed)) >= 0.9


@pytest.mark.parametrize("noise", [0, 4])
def test_a_black_picture_without_depth_shows_no_target(noise):
    first, tracker, random = Scene("table", seed=11, size=SIZE)[0], create_tracker("fusion"), np.random.default_rng(0)
    tracker.start(first.frame, first.box)
    for index in range(1, 60):
        color = random.integers(noise + 1, size=first.frame.color.shape, dtype=np.uint8)
        estimate = tracker.update(Frame(color, 0 * first.frame.depth, index / 30, first.frame.intrinsics))
        assert (estimate.box, estimate.occluded_fraction) == (None, 0)


def test_a_person_who_starts_cut_off_becomes_whole():
    shots = list(Scene("look_alike", seed=11, size=SIZE, rate=15))[:30]
    tracker, (x, y, w, h) = create_tracker("fusion"), shots[0].box
    for index, shot in enumerate(shots):
        rows = min(int(y + 0.55 * h) + 10 * max(index - 2, 0), SIZE[1])
        images = (np.roll(image, SIZE[1] - rows, 0) for image in (shot.frame.color, shot.frame.depth))
        frame = shot.frame.with_images(*images)
        estimate = tracker.update(frame) if index else tracker.start(frame, (x, y + SIZE[1] - rows, w, h))
    assert overlap(shot, estimate) > 0.75


def test_someone_in_full_view_is_not_called_occluded():
    pairs = [pair for name in ("people", "leaves_view", "camera_motion") for pair in followed(name)]
    clear = [estimate.state for shot, estimate in pairs if shot.box and estimate.box and shot.occluded_fraction < 0.01]
    assert clear.count(State.VISIBLE) > 0.95 * len(clear)


def test_a_corrected_box_moves_the_track_to_it():
    shots, tracker = list(Scene("look_alike", seed=11, size=SIZE, rate=15))[:4], create_tracker("fusion")
    tracker.start(shots[0].frame, shots[0].box)
    tracker.update(shots[1].frame)
    tracker.correct(shots[1].others[0].box)
    assert all(tracker.update(shot.frame).box.overlap(shot.others[0].box) > 0.7 for shot in shots[2:])


def test_a_detectors_box_finds_a_lost_target_where_no_search_would():
    scene = Scene(seed=11, size=SIZE)
    first, last = scene[0], scene[len(scene) - 1]
    tracker = Fusion(FusionParameters(), FusionConfig(search=SearchConfig(proposals=False)))
    tracker.start(first.frame, first.box)

    def at(step):
        return tracker.update(Frame(last.frame.color, last.frame.depth, step / 10, last.frame.intrinsics))

    assert [at(step).box for step in range(1, 6)] == [None] * 5
    tracker.propose([last.box])
    assert overlap(last, [at(step) for step in range(6, 16)][-1]) > 0.8
