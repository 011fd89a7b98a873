"""Prints strain.csv. It needs the temper package: PYTHONPATH=../../plugins/python python3 simulate.py"""

import numpy as np
from model import SITES, strain

TRUTH = {
    "mass": 25,
    "ratio": 0.7,
    "spin": 0.2,
    "arrival": 1_000_000_000.42,
    "distance": 8000,
    "inclination": 0.9,
    "polarisation": 3.0,
    "phase": 0.1,
    "ra": 0.02,
    "dec": 0.6,
}

if __name__ == "__main__":
    frequency = np.arange(30.0, 190, 2)
    signal = strain(frequency, **{name: np.array([value]) for name, value in TRUTH.items()})[0]
    rng = np.random.default_rng(1)
    observed = signal + rng.normal(size=signal.shape) + 1j * rng.normal(size=signal.shape)
    print("frequency," + ",".join(f"{site}_real,{site}_imag" for site in SITES))
    for f, row in zip(frequency, observed.T, strict=True):
        print(f"{f:g}," + ",".join(f"{z.real:.3f},{z.imag:.3f}" for z in row))
