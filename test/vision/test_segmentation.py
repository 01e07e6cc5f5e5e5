"""The network, its inputs, and the layers of depth."""

import numpy as np
import pytest
from cards import CARD, EVEN, STATE, hypothesis_of, noise, quick, room, seeds, texture
from hypothesis import given
from numpy.lib.stride_tricks import sliding_window_view

from rgbd_tracker_ros import Box, Frame
from rgbd_tracker_ros.trackers.fusion import scorer
from rgbd_tracker_ros.vision.segmentation import network
from rgbd_tracker_ros.vision.segmentation.layers import BEHIND, COVERED, HOLE, LEVEL, Hypothesis, fit_lean, settle_depth
from rgbd_tracker_ros.vision.segmentation.prompts import segment_box
from rgbd_tracker_ros.vision.segmentation.segmenter import Segmenter, segment_of
from rgbd_tracker_ros.vision.segmentation.state import BOX, CELLS


def plain_network(weights, planes):
    def layer(index, image, size, stride, _):
        padded = np.pad(image, ((1, 1), (1, 1), (0, 0))) if size > 1 else image
        windows = sliding_window_view(padded, (size, size), (0, 1))[::stride, ::stride]
        kernel = weights[f"kernel{index}"].reshape(size, size, image.shape[2], -1)
        return np.tensordot(windows, kernel, ([3, 4, 2], [0, 1, 2])) + weights[f"bias{index}"]

    images = [planes]
    for index, shape in enumerate(network.ENCODER):
        images.append(layer(index, images[-1], *shape).clip(0))
    image, quality = images[-1], (images[-1] * weights["quality"]).sum() + weights["quality_bias"]
    for index, (skip, shape) in enumerate(zip(network.SKIPS, network.DECODER, strict=True), len(network.ENCODER)):
        image = layer(index, images[skip + 1] + image.repeat(2, 0).repeat(2, 1), *shape).clip(0)
    logits = layer(index + 1, image, *network.HEAD)[..., :4].reshape(32, 32, 2, 2).swapaxes(1, 2).reshape(CELLS, CELLS)
    return 0.5 + 0.5 * np.tanh(logits / 2), 0.5 + 0.5 * np.tanh(quality / 2)


@quick
@given(seeds)
def test_the_compiled_network_agrees_with_numpy(seed):
    weights = network.read_weights(network.WEIGHTS_FILE)
    compiled, planes = network.Network(weights), noise(seed, (8, 8, network.PLANES)).repeat(8, 0).repeat(8, 1) - 0.3
    compiled.planes[1:-1, 1:-1] = planes
    (mask, quality), (expected, expected_quality) = compiled.run(), plain_network(weights, planes)
    assert mask == pytest.approx(expected, abs=0.025) and quality == pytest.approx(expected_quality, abs=1e-4)


def test_the_weights_are_under_300_kb():
    assert network.WEIGHTS_FILE.stat().st_size + scorer.WEIGHTS_FILE.stat().st_size < 300_000


@quick
@given(seeds)
def test_layers_share_out_each_cell(seed):
    frame = Frame(texture(seed)[:130], np.where(noise(seed, (130, 320)) < 0.1, 0, 4 * noise(seed + 1, (130, 320))))
    assert hypothesis_of(frame).layers[[LEVEL, BEHIND, HOLE, COVERED]].sum(0) == pytest.approx(EVEN, abs=1e-5)


def test_depth_settles_on_the_nearby_layer_and_lean_is_its_slope():
    rows = (np.arange(CELLS, dtype=np.float32)[:, None] - 31.5) / 32
    depth = np.where(np.arange(CELLS) < 30, 1.0, 2.2 + 0.3 * rows).astype(np.float32)
    assert settle_depth(depth, BOX, 2.0, 0.3, 0.4, 0.2) == pytest.approx(2.2, abs=0.005)
    assert fit_lean(depth, BOX * (depth > 1), 0.0) == pytest.approx(0.3, abs=0.02)


def test_the_floor_is_a_support_unless_the_target_is_a_part_of_it():
    floor = np.tile(1 / (0.5 + 0.004 * (np.arange(CELLS, dtype=np.float32)[:, None] - 47)), CELLS)
    patch = hypothesis_of(room()).patch
    support = Hypothesis.of(STATE, patch._replace(depth=np.where(BOX > 0, np.float32(2.0), floor)), BOX).support
    assert support[BOX == 0].all() and not support[16:42, 16:48].any()
    assert not Hypothesis.of(STATE._replace(z=2.3), patch._replace(depth=floor), BOX).support.any()


def test_specks_are_cleared_from_a_mask():
    mask = BOX.copy()
    mask[2:5, 2:5] = 1
    segment = segment_of(mask, 1.0, hypothesis_of(room()))
    assert np.array_equal(segment.mask, BOX) and (segment.edges, segment.area) == ((16, 16, 48, 48), 1024)


def test_a_box_means_what_fills_it_and_not_the_occluder_that_crosses_it():
    frame = room((CARD, (30, 30, 200), 2.0), (Box(145, 60, 30, 180), (200, 90, 30), 1.2))
    state, segment = segment_box(Segmenter(), hypothesis_of(frame).patch, STATE.scaled(0.4))
    assert state.z == pytest.approx(2.0)
    assert segment.mask[18:46, 18:23].min() > 0.5 > segment.mask[:, 27:38].max()
