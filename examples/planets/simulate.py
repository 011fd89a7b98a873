"""Prints velocities.csv: a star with two planets, seen only near midnight, so that each period has aliases."""

import numpy as np

OFFSET = 2.0
PLANETS = [(3.7, 2.0, -1.8), (17.0, 4.0, 5.0)]  # the period in days, and the cosine's and sine's amplitudes in m/s

if __name__ == "__main__":
    rng = np.random.default_rng(1)
    day = np.round(np.sort(rng.choice(60, 30, replace=False)) - 30 + rng.normal(0, 0.03, 30), 3)
    error = np.round(rng.uniform(1.2, 2.2, 30), 1)
    velocity = rng.normal(OFFSET, error)
    for period, a, b in PLANETS:
        velocity += a * np.cos(2 * np.pi * day / period) + b * np.sin(2 * np.pi * day / period)
    print("day,velocity,error")
    for row in zip(day, np.round(velocity, 2), error, strict=True):
        print(*row, sep=",")
