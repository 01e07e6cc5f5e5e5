"""The parts of `fusion`, each against a plain statement of what it should do."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rgbd_tracker_ros import Box, Frame
from rgbd_tracker_ros.core import Intrinsics, Silhouette, Window
from rgbd_tracker_ros.trackers.fusion import grids
from rgbd_tracker_ros.trackers.fusion.body import CELLS, Body
from rgbd_tracker_ros.trackers.fusion.colors import Colors
from rgbd_tracker_ros.trackers.fusion.course import Course
from rgbd_tracker_ros.trackers.fusion.evidence import Account, Evidence, explain
from rgbd_tracker_ros.trackers.fusion.features import features_of
from rgbd_tracker_ros.trackers.fusion.judge import Judge
from rgbd_tracker_ros.trackers.fusion.layers import BEHIND, COVERED, HOLE, LEVEL, OUTSIDE, View, fit_lean, settle_depth
from rgbd_tracker_ros.trackers.fusion.proposals import propose
from rgbd_tracker_ros.trackers.fusion.segmentation import Habits, segment
from rgbd_tracker_ros.trackers.fusion.shape import BOX
from rgbd_tracker_ros.trackers.fusion.support import find_support
from rgbd_tracker_ros.trackers.fusion.survey import Survey
from rgbd_tracker_ros.trackers.fusion.template import Template
from rgbd_tracker_ros.trackers.fusion.turn import Turn

CAMERA = Intrinsics(320.0, 320.0, 159.5, 119.5)
CARD = Box(128, 88, 64, 64)
BODY = Body.filling(CARD, 2.0, CAMERA)
EVEN = np.ones((CELLS, CELLS), np.float32)
seeds = st.integers(0, 10**6)
quick = settings(max_examples=20, derandomize=True, deadline=None)


def noise(seed, shape=(CELLS, CELLS)):
    return np.random.default_rng(seed).random(shape, np.float32)


def texture(seed, size=(320, 240)):
    return cv2.resize((255 * noise(seed, (12, 16, 3))).astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)


def room(*cards):
    """A grey wall at 5 m, and cards of (box, colour, depth) before it."""
    color, depth = (100 + texture(0) // 8).astype(np.uint8), np.full((240, 320), 5.0, np.float32)
    for box, paint, z in cards:
        color[box.slices()], depth[box.slices()] = paint, z
    return Frame(color, depth)


def view_of(frame, odds=EVEN):
    return View.of(BODY, Survey(frame, True).patch(BODY.window(CAMERA)), odds, BOX)


@quick
@given(seeds, st.integers(-24, 24), st.integers(-24, 24))
def test_grid_operations_agree_with_numpy_and_opencv(seed, right, down):
    cells, weights = noise(seed), noise(seed + 1)
    assert grids.blur(cells) == pytest.approx(cv2.GaussianBlur(cells, (3, 3), 0, borderType=cv2.BORDER_REPLICATE), 1e-4)
    assert grids.halve(cells) == pytest.approx(cells.reshape(32, 2, 32, 2).mean((1, 3)), 1e-4)
    assert grids.weighted_mean(cells, weights) == pytest.approx(np.average(cells, weights=weights), 1e-4)
    moved = np.roll(np.pad(cells, 24), (down, right), (0, 1))[24:-24, 24:-24]
    assert np.array_equal(grids.shifted(cells, right, down), moved)
    source, target = Window(100, 100, 2, 3, CELLS, CELLS), Window(100 - 2 * right, 100 - 3 * down, 2, 3, CELLS, CELLS)
    assert np.array_equal(grids.regridded(cells, source, target), moved)


def test_the_box_around_a_turned_mask_holds_its_corners():
    box = grids.box_around(BOX, Window(100, 100, 1, 1, CELLS, CELLS, np.pi / 4))
    assert box == pytest.approx(Box.around(100, 100, 32 * 2**0.5, 32 * 2**0.5), abs=0.5)


@quick
@given(seeds)
def test_layers_share_out_each_cell_and_the_account_sums_them(seed):
    frame = Frame(texture(seed)[:130], np.where(noise(seed, (130, 320)) < 0.1, 0, 4 * noise(seed + 1, (130, 320))))
    view, shape, mask = view_of(frame), noise(seed + 2), noise(seed + 3)
    layers = view.layers
    assert layers[[LEVEL, BEHIND, HOLE, COVERED]].sum(0) == pytest.approx(EVEN, abs=1e-5)
    shares = mask > 0.5, layers[COVERED] - layers[OUTSIDE], view.patch.depth < 0, view.patch.depth == 0
    expected = [np.average(share, weights=shape**2) for share in shares]
    assert explain(mask, layers, shape, EVEN)[:4] == pytest.approx(expected, abs=1e-4)


def test_depth_settles_on_the_nearby_layer_and_lean_is_its_slope():
    rows = (np.arange(CELLS, dtype=np.float32)[:, None] - 31.5) / 32
    depth = np.where(np.arange(CELLS) < 30, 1.0, 2.2 + 0.3 * rows).astype(np.float32)
    assert settle_depth(depth, BOX, EVEN, 2.0, 0.3, 0.4, 0.2) == pytest.approx(2.2, abs=0.005)
    assert fit_lean(depth, BOX * (depth > 1), 0.0) == pytest.approx(0.3, abs=0.02)


def test_the_floor_is_a_support_unless_the_target_is_a_part_of_it():
    floor = np.tile(1 / (0.5 + 0.004 * (np.arange(CELLS, dtype=np.float32)[:, None] - 47)), CELLS)
    standing = np.where(BOX > 0, np.float32(2.0), floor)
    support = find_support(standing, BODY, BOX)
    assert support[BOX == 0].all() and not support[16:42, 16:48].any()
    assert not find_support(floor, BODY._replace(z=2.3), BOX).any()


def test_a_surface_that_stands_clear_is_the_target_in_any_colour_but_not_once_it_runs_out_of_the_room():
    unlike, around = np.full_like(EVEN, 0.02), (12.0, 12.0, 52.0, 52.0)
    clear = segment(view_of(room((CARD, 0, 2.0)), unlike), BOX, around, Habits(1.0, 0.0))
    held = segment(
        view_of(room((CARD, 0, 2.0), (Box(0, 90, 130, 30), 0, 2.0), (Box(190, 120, 99, 20), 0, 2.0)), unlike),
        BOX,
        around,
        Habits(1.0, 0.0),
    )
    assert (clear.edges, held.area) == ((16, 16, 48, 48), 0)


def test_colours_know_which_way_up_they_go():
    top, bottom = Box(128, 88, 64, 32), Box(128, 120, 64, 32)
    upright = view_of(room((top, (200, 30, 30), 2.0), (bottom, (30, 30, 200), 2.0))).patch
    inverted = view_of(room((bottom, (200, 30, 30), 2.0), (top, (30, 30, 200), 2.0))).patch
    colors = Colors(upright, BOX, 1 - BOX)
    assert colors.likeness(upright, BOX) > 0.99 and colors.likeness(inverted, BOX) < 0.2
    assert np.array_equal(colors.odds(upright) > 1, BOX > 0)


@quick
@given(st.integers(-24, 24), st.integers(-24, 24))
def test_the_filter_finds_a_shift(right, down):
    def look(box):
        view = view_of(room((box, texture(1, (64, 64)), 2.0)))
        return features_of(view.patch.tones, view.odds, view.layers)

    template = Template()
    template.start(look(CARD), BOX, 0 * BOX)
    found = template.locate(look(CARD._replace(x=128 + right, y=88 + down)), 20, 20)
    assert found == pytest.approx((right / 2, down / 2), abs=0.7)


@quick
@given(st.floats(-18, 18), st.floats(-18, 18), st.floats(-0.04, 0.04))
def test_the_cameras_turn_is_measured(right, down, roll):
    color, depth = texture(2), np.full((240, 320), 3.0, np.float32)
    motion = cv2.getRotationMatrix2D((159.5, 119.5), -np.degrees(roll), 1) + np.array([[0, 0, right], [0, 0, down]])
    after = cv2.warpAffine(color, motion, (320, 240), borderMode=cv2.BORDER_REFLECT)
    turn = Survey(Frame(color, depth), True).advance(Frame(after, depth), 0.03)
    assert turn.carry(100, 80) == pytest.approx(motion @ (100, 80, 1), abs=1.5)


def test_a_drifting_white_balance_is_undone():
    frame = room((CARD, (60, 90, 150), 2.0))
    survey = Survey(frame, True)
    before = survey.picture.tones[1:]
    for tint in [*np.linspace(0, 0.15, 20), 0.15]:
        survey.advance(Frame((frame.color * (1 - tint, 1, 1 + tint)).round().astype(np.uint8), frame.depth), 0.03)
    assert np.abs(survey.picture.tones[1:] - before).mean() < 0.02


def test_a_bystander_stays_one_as_it_moves_and_a_newcomer_is_none():
    red, newcomer = (30, 30, 200), Box(250, 20, 40, 40)
    survey = Survey(room((CARD, red, 2.0), (Box(10, 100, 40, 40), red, 1.5)), True)
    survey.bystanders.mark(Silhouette(BOX, BODY.window(CAMERA), (240, 320)), CARD, BODY, False, 1.0)
    for x in range(15, 145, 5):
        survey.advance(room((CARD, red, 2.0), (Box(x, 100, 40, 40), red, 1.5), (newcomer, red, 2.0)), 0.03)
    labels = survey.bystanders.labels
    assert labels[21:27, 29:35].min() > 0.9 and labels[5:11, 51:57].max() < 0.01


def test_proposals_want_the_targets_colours_at_its_size_in_metres():
    red, far = (30, 30, 200), Box(240, 40, 32, 32)
    colors = Colors(view_of(room((CARD, red, 2.0))).patch, BOX, 1 - BOX)
    picture = Survey(room((far, red, 4.0), (Box(40, 150, 20, 20), red, 1.0), (CARD, (200, 30, 30), 2.0)), True).picture
    (best,) = propose(picture, colors.overall, np.ones_like(picture.depth), Course(BODY, CAMERA, 0.25), 1, False)
    assert best.z == pytest.approx(4.0) and best.box(CAMERA).overlap(far) > 0.6


def judged(judge, colors, texture, contrast=0.5, seconds=0.03):
    course = Course(BODY, CAMERA, 0.25)
    course.advance(seconds, Turn())
    evidence = Evidence(Account(1.0, 0.0, 0.0, 0.0, contrast), colors, texture, 0.0, 0.0)
    return evidence, judge.log_odds(evidence, BODY, course)


def test_a_doubtful_return_does_not_become_certain_by_keeping_its_course():
    judge = Judge()
    judge.note_rivals([judged(judge, 0.8, 0.3)[0]], 0.0)
    never_away = judged(judge, 0.8, 0.3)[1]
    evidence, at_first = judged(judge, 0.8, 0.3, seconds=2.0)
    judge.note_sighting(evidence, at_first, 2.0, 0.03)
    assert judged(judge, 0.8, 0.3)[1] < at_first + 0.6 < never_away - 1


def test_a_wall_of_the_targets_colours_is_not_taken_for_it():
    judge = Judge()
    judge.note_miss(5.0, 0.0)
    assert judged(judge, 0.92, 0.05, contrast=0.05, seconds=5.0)[1] < 0 < judged(judge, 0.92, 0.6, seconds=5.0)[1]


def test_after_a_look_alike_only_a_clearly_better_match_is_taken_off_course():
    alone, among_others = Judge(), Judge()
    among_others.note_rivals([judged(alone, 0.8, 0.3)[0]], 0.0)
    for judge in (alone, among_others):
        judge.note_miss(20.0, 0.0)
    assert judged(among_others, 0.82, 0.35, seconds=20.0)[1] < 0 < judged(alone, 0.82, 0.35, seconds=20.0)[1]


def test_bystanders_are_watched_in_every_frame_while_the_target_is_covered_or_has_a_look_alike():
    judge = Judge()
    clear, _ = judged(judge, 0.9, 0.6)
    assert judge.is_alone(clear) and not judge.is_alone(clear._replace(account=clear.account._replace(hidden=0.1)))
    judge.note_rivals([clear], 0.0)
    assert not judge.is_alone(clear)
