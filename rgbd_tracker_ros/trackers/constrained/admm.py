"""Learning a filter that is zero outside a mask, by ADMM: section 3.2."""

import numpy as np

from rgbd_tracker_ros.trackers.constrained.parameters import ConstrainedParameters
from rgbd_tracker_ros.vision.correlation import ridge, weigh
from rgbd_tracker_ros.vision.fourier import Fourier
from rgbd_tracker_ros.vision.kernel import Grid, Spectra, kernel


def solve(features: Spectra, label: Grid, mask: Grid, fourier: Fourier, parameters: ConstrainedParameters) -> Spectra:
    """Each channel's filter, which is left in `fourier`'s buffer."""
    masked = _project(ridge(features, label, parameters.regularisation), mask, fourier)
    multiplier = np.zeros_like(features)
    mu = parameters.penalty
    for _ in range(parameters.iterations):
        _step(features, label, masked, multiplier, mu)
        masked = _project(None, mask / (parameters.regularisation / (2 * mask.size) + mu), fourier)
        _update_multiplier(multiplier, masked, mu)
        mu = min(mu * parameters.penalty_growth, parameters.max_penalty)
    return masked


def _project(spectra: Spectra | None, mask: Grid, fourier: Fourier) -> Spectra:
    weigh(fourier.inverse(spectra), mask)
    return fourier.forward()


@kernel
def _step(features: Spectra, label: Grid, masked: Spectra, multiplier: Spectra, mu: float) -> None:
    """Equation 12 gives the free filter Hc. Both `masked` and `multiplier` become L + mu Hc."""
    goal, penalty = label.ravel(), np.float32(mu)
    for channel in range(len(features)):
        f, h, lagrange = features[channel].ravel(), masked[channel].reshape(-1), multiplier[channel].reshape(-1)
        for i in range(len(goal)):
            gain = penalty / (f[i].real * f[i].real + f[i].imag * f[i].imag + penalty)
            real = lagrange[i].real + gain * (f[i].real * goal[i] + penalty * h[i].real - lagrange[i].real)
            imag = lagrange[i].imag + gain * (f[i].imag * goal[i] + penalty * h[i].imag - lagrange[i].imag)
            lagrange[i] = complex(real, imag)
        for i in range(len(goal)):
            h[i] = lagrange[i]


@kernel
def _update_multiplier(multiplier: Spectra, masked: Spectra, mu: float) -> None:
    """The rest of equation 11: L + mu Hc becomes L + mu (Hc - Hm)."""
    lagrange, h = multiplier.reshape(-1).view(np.float32), masked.reshape(-1).view(np.float32)
    for i in range(len(h)):
        lagrange[i] -= np.float32(mu) * h[i]
