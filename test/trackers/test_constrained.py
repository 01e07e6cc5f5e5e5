import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_any_tracker import START, card, slide

from rgbd_tracker_ros import Box, State, create_tracker
from rgbd_tracker_ros.simulation import Scene
from rgbd_tracker_ros.trackers.constrained.admm import solve
from rgbd_tracker_ros.trackers.constrained.clustering import cluster_depths, k_means, min_bin_width, seeds
from rgbd_tracker_ros.trackers.constrained.occluder import OccluderFilter
from rgbd_tracker_ros.trackers.constrained.parameters import ConstrainedParameters
from rgbd_tracker_ros.trackers.constrained.reliability import channel_weights, detection_reliability
from rgbd_tracker_ros.trackers.constrained.segmentation import Segmentation, measure
from rgbd_tracker_ros.trackers.constrained.visibility import DepthLayer, visibility_of
from rgbd_tracker_ros.vision.correlation import label_spectrum
from rgbd_tracker_ros.vision.fourier import Fourier

SIDE = 12
PLANES = np.random.default_rng(0).normal(scale=0.2, size=(3, SIDE, SIDE))
LABEL = label_spectrum(lambda shift: np.exp(-(shift**2) / 2), SIDE)
MASK = (np.hypot(*(np.indices((SIDE, SIDE)) - 5.2)) < 3.5).astype(np.float32)


def solved(**parameters):
    features = np.ascontiguousarray(np.fft.rfft2(PLANES), np.complex64)
    return np.fft.irfft2(solve(features, LABEL, MASK, Fourier(*PLANES.shape), ConstrainedParameters(**parameters)))


@pytest.mark.parametrize("regularisation", [0.05, 100])
def test_admm_converges_to_dense_constrained_least_squares(regularisation):
    filters = solved(regularisation=regularisation, iterations=300)
    for plane, found in zip(PLANES, filters, strict=True):
        data = np.array([np.roll(plane, (-y, -x), (0, 1))[MASK > 0] for y, x in np.ndindex(SIDE, SIDE)])
        # Equation 8 measures the error on spectra, which by Parseval is D times that on pixels.
        ridge = regularisation / (2 * SIDE**2) * np.eye(data.shape[1])
        expected = np.zeros((SIDE, SIDE))
        expected[MASK > 0] = np.linalg.solve(data.T @ data + ridge, data.T @ np.fft.irfft2(LABEL).ravel())
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_default_iterations_are_equations_11_to_13():
    f, g = np.fft.fft2(PLANES), np.fft.fft2(np.fft.irfft2(LABEL))
    h = MASK * np.fft.ifft2(f * g.conj() / ((abs(f) ** 2).sum(axis=0) + 0.05)).real
    lagrange = 0
    for mu in (5, 15, 20, 20):
        free = (f * g.conj() + mu * np.fft.fft2(h) - lagrange) / (abs(f) ** 2 + mu)
        h = MASK * np.fft.ifft2(lagrange + mu * free).real / (0.05 / (2 * SIDE**2) + mu)
        lagrange = lagrange + mu * (free - np.fft.fft2(h))
    np.testing.assert_allclose(solved(), h, atol=1e-6)


def test_detection_reliability_is_equation_17():
    random = np.random.default_rng(0)
    responses = random.normal(size=(40, 9, 14)).astype(np.float32)
    responses[np.arange(40), random.integers(0, 9, 40), random.integers(0, 14, 40)] += np.linspace(0, 30, 40)
    expected = []
    for response in responses:
        response = (response - response.min()) / np.ptp(response)
        around = np.max([np.roll(response, (y - 1, x - 1), (0, 1)) for y, x in np.ndindex(3, 3)], axis=0)
        second, first = np.sort(response[response == around])[-2:]
        expected.append(max(1 - second / first, 0.5))
    np.testing.assert_allclose(detection_reliability(responses), expected, atol=1e-6)
    assert detection_reliability(np.zeros((1, 4, 4), np.float32)).tolist() == [0.5]


def test_channel_weights_are_normalised_products():
    assert channel_weights(np.float32([2, 6, -1]), np.float32([1, 0.5, 1])) == pytest.approx([0.4, 0.6, 0], abs=1e-6)
    assert channel_weights(np.zeros(4, np.float32), np.ones(4, np.float32)) == pytest.approx([0.25] * 4)


@pytest.mark.parametrize(
    ("histogram", "expected"),
    [
        ([9, 1, 0, 7, 0, 0, 1], [0, 3, 6]),
        ([5, 0, 9, 0, 0, 0, 4], [2, 6]),
        ([900, 0, 0, 0, 4, 0, 0, 0, 50], [0, 8]),
        ([900, 80, 0, 0, 0, 2, 0, 1], [0, 7]),
        ([1, 9, 8, 7, 6, 5, 4, 3], [1, 7]),
        ([1, 9, 1], [1]),
    ],
)
def test_seeds_are_tall_distant_peaks_and_a_lone_one_gets_the_last_bin(histogram, expected):
    assert seeds(np.float32(histogram)).tolist() == expected


@given(st.integers(0, 1000))
def test_k_means_on_the_histogram_is_k_means_on_the_points(seed):
    points = np.random.default_rng(seed).integers(0, 40, 200)
    centres = np.sort(np.unique(points)[[0, 3, 9]]).astype(float)
    found = k_means(np.bincount(points).astype(np.float32), centres.astype(np.float32), 1e-4)
    for _ in range(100):
        owners = abs(points[:, None] - centres).argmin(axis=1)
        centres = np.array([points[owners == owner].mean() for owner in range(3)])
    np.testing.assert_allclose(found[points], centres[owners], atol=1e-4)


def test_a_few_outliers_stay_out_of_the_only_cluster_and_holes_join_none():
    depth = np.full((40, 40), 1, np.float32)
    depth[0, :6] = 0, -1, 2.5, 2.6, 2.8, 3
    expected = np.ones((40, 40))
    expected[0, :6] = 0, 0, *[2.725] * 4
    np.testing.assert_allclose(cluster_depths(depth, 0.05), expected, atol=1e-5)


def test_min_bin_width_is_in_metres():
    assert min_bin_width(2.0) == pytest.approx(0.032)


def test_measurements_agree_with_numpy():
    random = np.random.default_rng(0)
    labels, depth = random.integers(0, 4, (9, 7), np.int32), random.uniform(1, 5, (9, 7)).astype(np.float32)
    table = measure(labels, 3, depth)
    for label in (1, 2, 3):
        (rows, columns), z = np.nonzero(labels == label), depth[labels == label]
        assert table[label] == pytest.approx([len(z), columns.mean(), rows.mean(), z.mean(), z.std()], rel=1e-5)


def test_separate_things_at_one_depth_are_separate_surfaces_and_specks_are_dropped():
    frame = card(Box(20, 20, 40, 40))
    frame.depth[20:60, 80:120], frame.depth[100:108, 100:108] = 2000, 1000
    segmentation = Segmentation(frame, Box(0, 0, 160, 160), 0.05, least_area=200)
    found = {segmentation.box(surface): surface.depth for surface in segmentation.surfaces}
    assert found == {(0, 0, 160, 160): 4, (20, 20, 40, 40): 2, (80, 20, 40, 40): 2}


def test_only_what_is_nearer_counts_as_covering():
    frame = card(Box(100, 100, 60, 80))
    frame.depth[:, 100:120] = 1000
    view = visibility_of(frame, Box(100, 100, 80, 80), DepthLayer(2.02, 0.03), 0.09)
    assert (view.surface.depth, view.hidden, view.mask.mean(), view.box) == (2, 0.25, 0.5, (120, 100, 60, 80))


def test_the_occluder_filter_follows_its_object():
    path, occluder = slide(START, 5, -2, 20), OccluderFilter(ConstrainedParameters())
    occluder.start(card(START), START)
    box = START
    for truth in path[1:]:
        box = occluder.follow(card(truth), box)
    assert box.overlap(path[-1]) > 0.85


def test_scale_follows_depth():
    tracker = create_tracker("constrained")
    tracker.start(card(START), START)
    for millimetres in range(1950, 1200, -50):
        truth = Box.around(*START.centre, START.w * 2000 / millimetres, START.h * 2000 / millimetres)
        estimate = tracker.update(card(truth, millimetres=millimetres))
    assert estimate.box.overlap(truth) > 0.85


@pytest.mark.parametrize(("freeze_cover", "learns"), [(0.1, False), (1, True)])
def test_learning_stops_while_part_is_covered(freeze_cover, learns):
    tracker = create_tracker("constrained", freeze_cover=freeze_cover, learning_rate=0.3)
    tracker.start(card(START), START)
    covered = card(START)
    covered.color[:, :145], covered.depth[:, :145] = 255, 1000
    estimates = [tracker.update(covered) for _ in range(15)]
    assert {estimate.state for estimate in estimates} == {State.PARTLY_OCCLUDED}
    assert (estimates[-1].confidence > estimates[1].confidence + 0.1) == learns


def test_a_target_that_moves_while_hidden_is_found_beside_its_occluder():
    tracker, path = create_tracker("constrained"), slide(Box(10, 90, 50, 60), 5, 0, 50)
    pillar = card(Box(100, 20, 110, 200), millimetres=1000, grey=True)
    frames = [card(box) for box in path]
    for frame in frames:
        frame.color[20:220, 100:210], frame.depth[20:220, 100:210] = pillar.color[20:220, 100:210, None], 1000
    estimates = [tracker.start(frames[0], path[0]), *map(tracker.update, frames[1:])]
    assert estimates[24].state is State.OCCLUDED
    assert estimates[-1].box.overlap(path[-1]) > 0.7


@pytest.mark.parametrize("seed", [0, 1])
def test_a_target_on_the_floor_is_found_when_it_comes_out_nearer(seed):
    tracker, (first, *shots) = create_tracker("constrained"), Scene("occlusion", seed=seed, size=(320, 240))
    tracker.start(first.frame, first.box)
    boxes = [tracker.update(shot.frame).box for shot in shots]
    assert not any(box for box, shot in zip(boxes, shots, strict=True) if shot.box is None)
    assert boxes[-1].overlap(shots[-1].box) > 0.6


def test_a_target_that_vanishes_in_plain_view_leaves_no_box_behind():
    tracker = create_tracker("constrained")
    tracker.start(card(START), START)
    assert tracker.update(card(Box(0, 0, 8, 8))).state is State.LOST
    assert tracker.update(card(START)).box.overlap(START) > 0.8


def test_the_fullest_box_ignores_a_strip_that_shifts_the_centroid():
    frame = card(Box(20, 20, 40, 80))
    frame.depth[92:100, :160] = 2000
    segmentation = Segmentation(frame, Box(0, 0, 160, 160), 0.05, least_area=200)
    surface = min(segmentation.surfaces, key=lambda surface: surface.depth)
    assert surface.x > 48
    assert segmentation.fullest(surface, 40, 80)[1:] == pytest.approx((40, 60), abs=4)
