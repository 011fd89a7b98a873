"""Runs the growth benchmark's job through temper.sample, with its data as arrays."""

from pathlib import Path

import numpy as np
import temper
import tomllib

job = tomllib.loads(Path("job.toml").read_text())
columns = dict(zip(("group", "x", "y"), np.loadtxt("data.csv", delimiter=",", skiprows=1, unpack=True)))
temper.sample(job.pop("model")["likelihood"], data=columns, out="job.run", workers=1, **job)
