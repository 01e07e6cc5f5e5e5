"""The parts that correlation filters share. A response is circular, and its first cell means no shift."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.vision.kernel import Grid, Spectra, Spectrum, Stack, kernel


def taper(profile: Callable[[int], NDArray[Any]], side: int) -> Grid:
    """A square window from a profile such as `np.hanning`."""
    return np.outer(profile(side), profile(side)).astype(np.float32)


def label_spectrum(fall: Callable[[NDArray[Any]], NDArray[Any]], side: int) -> Grid:
    """The spectrum of the response to aim for, which falls with the shift's length in cells. It is even, so real."""
    shift = np.fft.fftfreq(side, 1 / side)
    return np.ascontiguousarray(np.fft.rfft2(fall(np.hypot(shift[:, None], shift))).real, np.float32)


@kernel
def weigh(planes: Stack, weights: Grid) -> None:
    """Multiply each plane, in place."""
    flat = weights.ravel()
    for plane in planes.reshape(len(planes), -1):
        for i in range(len(flat)):
            plane[i] *= flat[i]


@kernel
def ridge(features: Spectra, label: Grid, regularisation: float) -> Spectra:
    """The filter whose summed response to `features` is nearest to `label`, by ridge regression."""
    channels = features.reshape(len(features), -1)
    energy = np.full(label.size, regularisation, np.float32)
    for channel in channels:
        for i in range(len(energy)):
            energy[i] += channel[i].real ** 2 + channel[i].imag ** 2
    gain = label.ravel() / energy
    solution = np.empty_like(channels)
    for index in range(len(channels)):
        channel, solved = channels[index], solution[index]
        for i in range(len(gain)):
            solved[i] = complex(channel[i].real * gain[i], channel[i].imag * gain[i])
    return solution.reshape(features.shape)


@kernel
def correlate(features: Spectra, template: Spectra, out: Spectrum) -> None:
    """Write the spectrum of the response, summed over the channels."""
    total = out.reshape(-1)
    total[:] = 0
    for index in range(len(features)):
        seen, known = features[index].ravel(), template[index].ravel()
        for i in range(len(total)):
            total[i] += seen[i] * known[i].conjugate()


@kernel
def blend(model: Spectra, sample: Spectra, rate: float) -> None:
    """Replace this share of the model, in place."""
    old, new = model.reshape(-1).view(np.float32), sample.reshape(-1).view(np.float32)
    for i in range(len(old)):
        old[i] += np.float32(rate) * (new[i] - old[i])


@kernel
def _vertex(before: float, top: float, after: float) -> float:
    """Where the parabola through three neighbours is highest."""
    bend = 2 * top - before - after
    return (after - before) / (2 * bend) if bend > 0 else 0.0


@kernel
def peak(response: Grid) -> tuple[float, float, float]:
    """The best shift to the right and down, to a fraction of a cell, and the response there."""
    rows, columns = response.shape
    row, column = divmod(response.argmax(), columns)
    top = response[row, column]
    right = column + _vertex(response[row, column - 1], top, response[row, (column + 1) % columns])
    down = row + _vertex(response[row - 1, column], top, response[(row + 1) % rows, column])
    return right - columns * (2 * column > columns), down - rows * (2 * row > rows), top
