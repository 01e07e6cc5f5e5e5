import numpy as np
import pytest

from rgbd_tracker_ros.vision.correlation import blend, correlate, label_spectrum, peak, ridge, taper, weigh

SIDE = 8
PLANES, OTHERS = np.random.default_rng(0).normal(size=(2, 3, SIDE, SIDE)).astype(np.float32)


def spectra(planes):
    return np.ascontiguousarray(np.fft.rfft2(planes), np.complex64)


def shifts(planes):
    """Correlation as a matrix: a row for each circular shift."""
    return np.array([np.roll(planes, (-y, -x), (1, 2)).ravel() for y, x in np.ndindex(SIDE, SIDE)], float)


def test_the_label_peaks_at_no_shift_and_wraps():
    label = np.fft.irfft2(label_spectrum(lambda shift: np.exp(-shift), SIDE))
    assert [label[0, 0], label[0, -1], label[3, 4]] == pytest.approx(np.exp([0, -1, -5]), abs=1e-6)


def test_correlation_is_a_dot_product_at_each_shift():
    response = np.ones((SIDE, SIDE // 2 + 1), np.complex64)
    correlate(spectra(PLANES), spectra(OTHERS), response)
    np.testing.assert_allclose(np.fft.irfft2(response).ravel(), shifts(PLANES) @ OTHERS.ravel(), atol=1e-4)


def test_ridge_solves_the_normal_equations():
    label, data = label_spectrum(lambda shift: np.exp(-shift), SIDE), shifts(PLANES)
    expected = np.linalg.solve(data.T @ data + 7 * np.eye(PLANES.size), data.T @ np.fft.irfft2(label).ravel())
    np.testing.assert_allclose(np.fft.irfft2(ridge(spectra(PLANES), label, 7.0)).ravel(), expected, atol=1e-6)


def test_weighing_and_blending_work_in_place():
    planes, model = PLANES.copy(), spectra(PLANES)
    weigh(planes, taper(np.hamming, SIDE))
    blend(model, spectra(OTHERS), 0.25)
    np.testing.assert_allclose(planes, PLANES * np.hamming(SIDE) * np.hamming(SIDE)[:, None], atol=1e-6)
    np.testing.assert_allclose(model, spectra(0.75 * PLANES + 0.25 * OTHERS), atol=1e-5)


@pytest.mark.parametrize(("right", "down"), [(0, 0), (2.3, -1.4), (-0.3, 0.2), (-6.8, 3.6), (-1, -1)])
def test_the_peak_of_a_parabola_is_found_between_cells(right, down):
    y, x = np.fft.fftfreq(12, 1 / 12)[:, None], np.fft.fftfreq(20, 1 / 20)
    response = (5 - (x - right) ** 2 - (y - down) ** 2).astype(np.float32)
    assert peak(response) == pytest.approx((right, down, response.max()), abs=1e-4)


def test_a_flat_response_means_no_shift():
    assert peak(np.zeros((SIDE, SIDE), np.float32)) == (0, 0, 0)
