"""Print ArviZ's statistics for each (chain, draw) array in the JSON object on standard input."""

import json
import sys

import numpy as np
from arviz_stats.base import array_stats as az
from scipy.stats import circmean, circstd


def describe(x: np.ndarray) -> dict[str, list[float]]:
    """Give each statistic as a list, so that all are compared alike."""
    found = {
        "mean": x.mean(),
        "sd": x.std(ddof=1),
        "quantiles": np.quantile(x, [0.05, 0.5, 0.95]),
        "mcse": az.mcse(x),
        "bulk": az.ess(x),
        "tail": az.ess(x, method="tail", prob=(0.05, 0.95)),
        "rhat": az.rhat(x) if len(x) > 1 else [],
        "bfmi": az.bfmi(x),
        "circular": [circmean(x, np.pi, -np.pi), circstd(x, np.pi, -np.pi)],
    }
    return {name: np.ravel(value).tolist() for name, value in found.items()}


if __name__ == "__main__":
    cases = json.load(sys.stdin)
    json.dump({name: describe(np.array(x, float)) for name, x in cases.items()}, sys.stdout)
