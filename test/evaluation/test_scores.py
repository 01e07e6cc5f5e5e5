"""The measures, against figures worked by hand, and against got10k and vot-toolkit where those are installed."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from rgbd_tracker_ros import Box
from rgbd_tracker_ros.evaluation.scores import FrameScore, Scores

SHAPE = 240, 320
TRUTH = Box(100, 100, 40, 40)


def scored(frames):
    return [FrameScore.of(box, confidence, truth, SHAPE) for box, confidence, truth in frames]


def random_frames(seed, count, absent):
    """In whole pixels, to which vot-toolkit rounds. Some boxes reach past the image, and surer ones are better."""
    random, frames = np.random.default_rng(seed), []
    for _ in range(count):
        truth, confidence = Box(*random.integers((0, 0, 30, 30), (280, 200, 90, 90)).tolist()), random.random()
        box = Box(*(truth + (random.uniform(-1, 1, 4) * (40, 40, 20, 20) * (1 - confidence)).round()).tolist())
        frames.append(
            (box if random.random() >= absent else None, confidence, truth if random.random() >= absent else None)
        )
    return frames


def test_each_kind_of_frame_counts_as_princeton_says():
    half, far = Box(100, 100, 20, 40), Box(130, 100, 40, 40)
    frames = [(TRUTH, 1, TRUTH), (half, 0.9, TRUTH), (None, 0, None), (far, 0.5, TRUTH), (TRUTH, 0.2, None)]
    scores = Scores.of([scored(frames + [(None, 0, TRUTH)] * 3)])
    assert (scores.success, scores.type_1, scores.type_2, scores.type_3) == (3 / 8, 1 / 8, 1 / 8, 3 / 8)
    assert scores.precision == 2 / 6
    assert scores.area == pytest.approx((20 + 10 + 20 + 3) / 21 / 8)
    assert scores.f_score == pytest.approx(2 * (1.5 / 2) * (1.5 / 6) / (1.5 / 2 + 1.5 / 6))


def test_sequences_count_equally_except_by_frame():
    scores = Scores.of([scored([(TRUTH, 1, TRUTH)]), scored([(None, 0, TRUTH)] * 3), []])
    assert (scores.success, scores.success_by_frame, scores.precision) == (0.5, 0.25, 0.5)


def test_truth_beyond_the_image_is_not_held_against_the_tracker():
    assert FrameScore.of(Box(0, 0, 10, 40), 1, Box(-30, 0, 40, 40), SHAPE)[1:3] == (1, 0)


@pytest.mark.filterwarnings("error")
def test_measures_that_no_frame_bears_on_are_not_numbers():
    nothing, never_visible = Scores.of([[]]), Scores.of([scored([(None, 0, None)])])
    assert all(map(math.isnan, (nothing.success, nothing.success_by_frame, nothing.area, nothing.f_score)))
    assert never_visible.success == 1 and math.isnan(never_visible.precision) and math.isnan(never_visible.f_score)
    assert Scores.of([scored([(None, 0, TRUTH)])]).f_score == 0


def test_the_curves_agree_with_got10k():
    otb = pytest.importorskip("got10k.experiments.otb", reason="got10k is not installed").ExperimentOTB
    sequences = [
        [
            (box.clipped(SHAPE), 1, truth.clipped(SHAPE))
            for box, _, truth in random_frames(seed, 100 * seed, 0)
            if box.clipped(SHAPE)
        ]
        for seed in (1, 2, 3)
    ]
    bins, curves = SimpleNamespace(nbins_iou=21, nbins_ce=51), []
    for frames in sequences:
        boxes, _, truths = (np.array(column, float) for column in zip(*frames, strict=True))
        curves.append(otb._calc_curves(bins, *otb._calc_metrics(bins, boxes, truths)))
    success, precision = (np.mean(curve, 0) for curve in zip(*curves, strict=True))
    scores = Scores.of(list(map(scored, sequences)))
    assert scores.success_curve == pytest.approx(success, abs=1e-12)
    assert scores.precision_curve == pytest.approx(precision, abs=1e-12)
    assert (scores.area, scores.precision) == pytest.approx((success.mean(), precision[20]), abs=1e-12)


@pytest.mark.parametrize(("count", "every_threshold", "tolerance"), [(60, True, 1e-9), (600, False, 0.002)])
def test_the_f_score_agrees_with_vot_toolkit(count, every_threshold, tolerance):
    longterm = pytest.importorskip("vot.analysis.longterm", reason="vot-toolkit is not installed")
    from vot.region import Rectangle, Special

    sequences = [random_frames(seed, count * seed, 0.2) for seed in (1, 2, 3)]
    levels = [confidence for frames in sequences for box, confidence, _ in frames if box]
    # Its last threshold, minus infinity, would take in the frames that have no box.
    thresholds = levels if every_threshold else longterm.determine_thresholds(levels, 100)[:-1]
    curves = []
    for frames in sequences:
        boxes, truths = ([Rectangle(*row[side]) if row[side] else Special(0) for row in frames] for side in (0, 2))
        sequence = SimpleNamespace(groundtruth=lambda truths=truths: truths, size=SHAPE[::-1])
        confidences = [confidence if box else -1 for box, confidence, _ in frames]
        curves.append(longterm.compute_tpr_curves(boxes, confidences, sequence, thresholds))
    precision, recall = np.mean(curves, 0)
    theirs = np.max(2 * precision * recall / (precision + recall))
    assert Scores.of(list(map(scored, sequences))).f_score == pytest.approx(theirs, abs=tolerance)
