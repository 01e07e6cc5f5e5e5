import numpy as np
import pytest

from rgbd_tracker_ros.vision.fourier import Fourier


@pytest.mark.parametrize("shape", [(1, 8, 8), (5, 12, 20), (3, 7, 9)])
def test_transforms_agree_with_numpy_and_spare_their_input(shape):
    planes = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    fourier = Fourier(*shape)
    spectra = fourier.forward(planes).copy()
    np.testing.assert_allclose(fourier.inverse(spectra), planes, atol=1e-5)
    np.testing.assert_allclose(spectra, np.fft.rfft2(planes), atol=1e-4)


def test_what_is_written_into_the_buffers_is_transformed():
    fourier = Fourier(2, 4, 4)
    fourier.planes[...] = 1
    assert fourier.forward()[:, 0, 0].tolist() == [16, 16]
    fourier.spectra *= 3
    assert (fourier.inverse() == 3).all()
