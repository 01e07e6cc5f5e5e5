"""Planned, batched, single-precision transforms."""

import numpy as np
import pyfftw

from rgbd_tracker_ros.vision.kernel import Spectra, Stack

# Timed planning picks different algorithms from run to run, and they round differently.
_REPEATABLE = ("FFTW_ESTIMATE",)


class Fourier:
    """Transforms each of a stack's planes. A result lives in the plan's buffer, until the next call either way."""

    def __init__(self, channels: int, rows: int, columns: int) -> None:
        self.planes: Stack = pyfftw.zeros_aligned((channels, rows, columns), np.float32)
        self.spectra: Spectra = pyfftw.zeros_aligned((channels, rows, columns // 2 + 1), np.complex64)
        self._forward = pyfftw.FFTW(self.planes, self.spectra, (1, 2), "FFTW_FORWARD", _REPEATABLE)
        self._inverse = pyfftw.FFTW(self.spectra, self.planes, (1, 2), "FFTW_BACKWARD", _REPEATABLE)
        self._normaliser = np.float32(1 / (rows * columns))

    def forward(self, planes: Stack | None = None) -> Spectra:
        """The spectra of `planes`, or of what was written straight into `self.planes`."""
        if planes is not None:
            self.planes[...] = planes
        self._forward.execute()
        return self.spectra

    def inverse(self, spectra: Spectra | None = None) -> Stack:
        """The planes of `spectra`, or of what was written straight into `self.spectra`."""
        if spectra is not None:
            self.spectra[...] = spectra
        self._inverse.execute()
        self.planes *= self._normaliser
        return self.planes
