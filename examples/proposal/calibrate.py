"""Simulation-based calibration (Talts and others, 2018) of four proposals.

Draw parameters from the prior and data from them, and sample the posterior. If the sampler is right, the rank
of the true value among independent draws is uniform. The exit code is 1 unless the wrong proposal alone fails.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

HERE = Path(__file__).resolve().parent
DRAWS, THIN, BINS, ROWS = 39, 25, 10, 4
LEVEL = 0.001  # the chance that a right sampler fails one histogram


def simulate(seed: int, path: Path) -> dict[str, float]:
    """Writes a data set, and returns its truth. The log likelihood's rank catches a sampler that ignores the data."""
    rng = np.random.default_rng(seed)
    shape, rate = rng.gamma(4, 1 / 2), rng.gamma(3, 1 / 3)
    waits = rng.gamma(shape, 1 / rate, ROWS)
    np.savetxt(path, waits, fmt="%.17g", header="wait", comments="")
    return {"shape": shape, "rate": rate, "loglike": stats.gamma.logpdf(waits, shape, scale=1 / rate).sum()}


def output(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def ranks(temper: str, proposal: str, seed: int) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as folder:
        data, run = Path(folder, "waits.csv"), Path(folder, "run")
        truth = simulate(seed, data)
        settings = {"seed": seed, "chains": 1, "draws": DRAWS, "output.thin": THIN, "model.data": data}
        sets = [f"--set={key}={value}" for key, value in {**settings, "proposal": f"[{{{proposal}}}]"}.items()]
        output(temper, "run", HERE / "run.toml", "-o", run, *sets)
        table = output(temper, "export", run, "--format=csv", "-o", "-")
    draws = list(csv.DictReader(table.splitlines()))
    return {name: sum(float(draw[name]) < value for draw in draws) for name, value in truth.items()}


def calibrated(temper: str, name: str, proposal: str, sets: int) -> bool:
    found = [ranks(temper, proposal, seed) for seed in range(1, sets + 1)]
    least = 1.0
    for value in found[0]:
        counts, _ = np.histogram([rank[value] for rank in found], BINS, (0, DRAWS + 1))
        p = stats.chisquare(counts).pvalue
        least = min(least, p)
        print(f"{name:17}{value:8}{''.join(f'{count:4}' for count in counts)}   p = {p:.2g}")
    print(f"{name}: {'uniform' if least > LEVEL else 'NOT uniform'}\n", flush=True)
    return least > LEVEL


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--temper", default="temper", help="the temper program")
    parser.add_argument("--plugin", default=HERE / "proposal", type=Path, help="the built plugin")
    parser.add_argument("--sets", default=200, type=int, help="the number of data sets")
    args = parser.parse_args()
    plugin = f"plugin = {json.dumps(str(args.plugin.resolve()), ensure_ascii=False)}, "
    passed = [
        calibrated(args.temper, name, f'{source}name = "{name}"', args.sets)
        for name, source in [("nuts", ""), ("mixture", ""), ("multiply", plugin), ("multiply-wrongly", plugin)]
    ]
    sys.exit(passed != [True, True, True, False])
