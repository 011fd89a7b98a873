"""Prints outbreak.csv."""

import numpy as np
import solver

if __name__ == "__main__":
    days = range(1, 15)
    counts = np.random.default_rng(1).poisson(solver.infected(days, contact=1.5, recovery=0.5, first=2))
    print("day,infected")
    for day, count in zip(days, counts, strict=True):
        print(f"{day},{count}")
