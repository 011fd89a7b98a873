"""Prints each run's leave-one-out score: python3 loo.py DIR..."""

import json
import sys

import arviz

if __name__ == "__main__":
    scores = {}
    for run in sys.argv[1:]:
        loo = arviz.loo(arviz.from_netcdf(f"{run}/posterior.nc"), pointwise=True)
        scores[run] = {"elpd": loo.elpd, "se": loo.se, "parameters": loo.p, "worst_k": float(loo.pareto_k.max())}
    print(json.dumps(scores, indent=2))
