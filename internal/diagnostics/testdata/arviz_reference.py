"""Print ArviZ's statistics for each array on standard input.

An array is a line with its chains, draws and name, and then its numbers as raw bytes.
"""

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
    results = {}
    while header := sys.stdin.buffer.readline():
        chains, draws, name = header.decode().strip().split(" ", 2)
        data = sys.stdin.buffer.read(8 * int(chains) * int(draws))
        values = np.frombuffer(data, "<f8").reshape(int(chains), -1)
        results[name] = describe(values.copy())
    json.dump(results, sys.stdout)
