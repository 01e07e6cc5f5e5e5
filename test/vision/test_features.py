from itertools import product

import numpy as np
import pytest

from rgbd_tracker_ros.vision.color_names import EXAMPLES, NAMES, color_names
from rgbd_tracker_ros.vision.hog import ORIENTATIONS, hog


def plain_hog(planes, cell):
    _, rows, columns = planes.shape
    dy, dx = (2 * gradient for gradient in np.gradient(planes.astype(float), axis=(1, 2)))
    steepest = np.hypot(dx, dy).argmax(axis=0)[None]
    dx, dy = (np.take_along_axis(gradient, steepest, 0)[0] for gradient in (dx, dy))
    magnitude = np.pad(np.hypot(dx, dy)[1:-1, 1:-1], 1)
    orientation = np.round(np.degrees(np.arctan2(dy, dx)) / 20) % 18

    def shares(pixels):
        centres = np.arange(-1, pixels // cell + 1) + 0.5
        return (1 - abs((np.arange(pixels) + 0.5) / cell - centres[:, None])).clip(0)

    votes = np.array([shares(rows) @ (magnitude * (orientation == o)) @ shares(columns).T for o in range(18)])
    energy = ((votes[:9] + votes[9:]) ** 2).sum(axis=0)
    features = np.zeros((18, rows // cell, columns // cell))
    for y, x, down, right in product(range(rows // cell), range(columns // cell), (0, 1), (0, 1)):
        norm = np.sqrt(energy[y + down : y + down + 2, x + right : x + right + 2].sum() + 1e-4)
        features[:, y, x] += 0.5 * np.minimum(votes[:, y + 1, x + 1] / norm, 0.2)
    return features


@pytest.mark.parametrize(("shape", "cell"), [((3, 32, 24), 4), ((3, 12, 20), 2), ((1, 15, 9), 3)])
def test_hog_agrees_with_numpy(shape, cell):
    planes = np.random.default_rng(0).uniform(0, 255, shape).astype(np.float32)
    features = np.full((ORIENTATIONS, shape[1] // cell, shape[2] // cell), np.nan, np.float32)
    hog(planes, cell, features)
    np.testing.assert_allclose(features, plain_hog(planes, cell), atol=1e-5)


def test_a_flat_image_has_no_gradients():
    features = np.ones((ORIENTATIONS, 4, 4), np.float32)
    hog(np.full((3, 16, 16), 90, np.float32), 4, features)
    assert not features.any()


def names_of(planes, cell):
    features = np.full((NAMES + 1, planes.shape[1] // cell, planes.shape[2] // cell), np.nan, np.float32)
    color_names(planes.astype(np.float32), cell, features)
    return features


@pytest.mark.parametrize(
    ("name", "rgb"),
    [
        ("black", (0, 0, 0)),
        ("blue", (0, 60, 220)),
        ("brown", (139, 69, 19)),
        ("green", (0, 200, 0)),
        ("grey", (128, 128, 128)),
        ("orange", (255, 140, 0)),
        ("pink", (255, 170, 200)),
        ("purple", (128, 0, 128)),
        ("red", (220, 0, 0)),
        ("white", (255, 255, 255)),
        ("yellow", (255, 255, 0)),
    ],
)
def test_plain_colours_get_their_names(name, rgb):
    shares = names_of(np.reshape(rgb[::-1], (3, 1, 1)), 1)[:NAMES, 0, 0]
    assert list(EXAMPLES)[np.argmax([*shares, 1 - shares.sum()])] == name


def test_a_cell_is_named_for_its_mean_colour():
    planes = np.random.default_rng(0).integers(0, 256, (3, 16, 24))
    means = planes.reshape(3, 4, 4, 6, 4).mean(axis=(2, 4))
    features = names_of(planes, 4)
    np.testing.assert_allclose(features, names_of(means, 1), atol=1e-6)
    np.testing.assert_allclose(features[-1], np.tensordot([0.114, 0.587, 0.299], means, 1) / 255 - 0.5, atol=1e-6)
