"""Writes harvest.csv as a spreadsheet saves it, and planned.csv: a new plot on each farm, with its true mean."""

import csv
from pathlib import Path

import numpy as np

BASE, GAIN, RAIN, BASE_SD, GAIN_SD, SIGMA = 6.0, 0.8, 0.3, 1.0, 0.3, 0.7
FARMS = [f"{valley}, farm {n}" for valley in ("Ash Vale", "Côte Brûlée", "Mühltal") for n in range(1, 51)]

if __name__ == "__main__":
    rng = np.random.default_rng(1)
    plots = [["Farm", "Nitrogen (kg/ha)", "Rain (mm)", "Yield (t/ha)", "Notes"]]
    planned = [["Farm", "Nitrogen (kg/ha)", "Rain (mm)", "Expected"]]
    for farm in FARMS:
        base, gain = rng.normal(BASE, BASE_SD), rng.normal(GAIN, GAIN_SD)
        for _ in range(rng.integers(2, 13)):
            nitrogen, rain = 10 * rng.integers(0, 21), rng.integers(400, 801)
            harvest = rng.normal(base + gain * (nitrogen - 100) / 50 + RAIN * (rain - 600) / 100, SIGMA)
            plots.append([farm, str(nitrogen), str(rain), f"{harvest:.2f}", "resown" if rng.random() < 0.03 else ""])
        planned.append([farm, "150", "600", f"{base + gain:.3f}"])
    for name, rows in ("harvest.csv", plots), ("planned.csv", planned):
        with Path(__file__).with_name(name).open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(rows)
