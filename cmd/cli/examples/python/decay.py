"""An exponential decay seen through Gaussian noise."""

from pathlib import Path

import numpy as np

TIME, SIGNAL = np.loadtxt(Path(__file__).with_name("decay.csv"), delimiter=",", skiprows=1).T


def loglike(amplitude: float, rate: float, sigma: float) -> tuple[float, dict[str, float]]:
    """Return the log likelihood, and values to store with each draw."""
    residual = (SIGNAL - amplitude * np.exp(-rate * TIME)) / sigma
    value = -0.5 * (residual @ residual) - TIME.size * np.log(sigma * np.sqrt(2 * np.pi))
    return float(value), {"half_life": float(np.log(2) / rate)}
