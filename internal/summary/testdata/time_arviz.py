"""Print the seconds that ArviZ takes to open and summarise a posterior.nc, imports left out."""

import sys
import time

import arviz as az

if __name__ == "__main__":
    began = time.perf_counter()
    az.summary(az.from_netcdf(sys.argv[1]))
    print(time.perf_counter() - began)
