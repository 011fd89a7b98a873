"""A toy power spectrum, with six slow parameters and twenty fast ones.

It is linear in them all, so the posterior is known: `python3 model.py` prints it.
"""

import functools
import json

import numpy as np

SLOW = ["ombh2", "omch2", "H0", "tau", "logA", "ns"]
TRUTH = np.array([0.0224, 0.12, 67.4, 0.054, 3.04, 0.965])
PRIOR_WIDTHS = np.array([0.01, 0.1, 40, 0.1, 1, 0.4])  # those of run.toml
BINS, FOREGROUNDS, NOISE = 200, 20, 0.1

rng = np.random.default_rng(3)
scale = np.linspace(0, 1, BINS)[:, None]
harmonics = np.arange(len(SLOW))
ripples = np.cos(np.pi * harmonics * scale) * np.exp(-scale * harmonics / 3)
slopes = ripples * 5 / PRIOR_WIDTHS
templates = 0.3 * rng.normal(size=(BINS, FOREGROUNDS)) + 0.5 * ripples @ rng.normal(size=(len(SLOW), FOREGROUNDS))
observed = slopes @ TRUTH + templates @ rng.normal(size=FOREGROUNDS) + NOISE * rng.normal(size=BINS)


@functools.lru_cache(maxsize=1)
def spectrum(*cosmology: float) -> np.ndarray:
    """Stands for a Boltzmann code. What it prints goes to the run's logs."""
    print("solving", flush=True)
    return slopes @ cosmology


def loglike(foregrounds: np.ndarray, **slow: float) -> float:
    residuals = (observed - spectrum(*(slow[name] for name in SLOW)) - templates @ foregrounds) / NOISE
    return -0.5 * residuals @ residuals


def exact() -> dict[str, object]:
    """The uniform priors end too far out to matter."""
    design, target = np.hstack([slopes, templates]) / NOISE, observed / NOISE
    precision = design.T @ design + np.diag([0] * len(SLOW) + [1] * FOREGROUNDS)
    mean, sd = np.linalg.solve(precision, design.T @ target), np.sqrt(np.diag(np.linalg.inv(precision)))
    log_z = (mean @ precision @ mean - target @ target - np.linalg.slogdet(precision)[1]) / 2
    log_z += np.log(np.sqrt(2 * np.pi) / PRIOR_WIDTHS).sum()
    return {"params": {name: {"mean": m, "sd": s} for name, m, s in zip(SLOW, mean, sd)}, "evidence": {"log_z": log_z}}


if __name__ == "__main__":
    print(json.dumps(exact(), indent=1))
