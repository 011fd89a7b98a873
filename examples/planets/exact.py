"""Prints both evidences without sampling: the amplitudes are integrated exactly, and the periods on a grid."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

SHORTEST, LONGEST, PRIOR_SD = 1.2, 50, 5  # as in the configs
POINTS = 2000

day, velocity, error = np.loadtxt(Path(__file__).with_name("velocities.csv"), delimiter=",", skiprows=1).T

# Peaks are equally wide in frequency, so the grid is even in that. Each cell has its exact prior mass.
edges = np.linspace(1 / LONGEST, 1 / SHORTEST, POINTS + 1)
frequency = (edges[1:] + edges[:-1]) / 2
log_mass = np.log(np.diff(np.log(edges)) / np.log(LONGEST / SHORTEST))
cos, sin = (PRIOR_SD * wave(2 * np.pi * np.outer(frequency, day)) for wave in (np.cos, np.sin))


def add_planet(covariance: Floats) -> Floats:
    """log normal(velocity | 0, covariance + cos cos' + sin sin') + log_mass at each frequency (Woodbury)."""
    whiten = np.linalg.inv(np.linalg.cholesky(covariance))
    y, c, s = whiten @ velocity, cos @ whiten.T, sin @ whiten.T
    cc, ss, cs, cy, sy = 1 + (c * c).sum(axis=1), 1 + (s * s).sum(axis=1), (c * s).sum(axis=1), c @ y, s @ y
    determinant = cc * ss - cs**2
    squares = y @ y - (ss * cy**2 - 2 * cs * cy * sy + cc * sy**2) / determinant
    constant = np.log(np.diag(whiten)).sum() - len(day) / 2 * np.log(2 * np.pi)
    return np.asarray(constant - (squares + np.log(determinant)) / 2 + log_mass)


def log_sum(terms: Floats) -> float:
    return float(terms.max() + np.log(np.exp(terms - terms.max()).sum()))


if __name__ == "__main__":
    no_planet = np.diag(error**2) + PRIOR_SD**2
    one = add_planet(no_planet)
    # The whole square of unordered periods has the same integral as the ordered half with twice the density.
    two = np.array([add_planet(no_planet + np.outer(c, c) + np.outer(s, s)) for c, s in zip(cos, sin, strict=True)])
    two += log_mass[:, None]
    alias = np.maximum.outer(frequency, frequency) > 1 / 2
    share = np.exp(log_sum(two[alias]) - log_sum(two))
    print(json.dumps({"log_z_one": log_sum(one), "log_z_two": log_sum(two), "inner_under_2_days": share}, indent=2))
