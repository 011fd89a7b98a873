"""Daily counts of the infected, each Poisson around the solution of an ODE."""

import math

import numpy as np
import solver
import temper


class Outbreak(temper.Model):
    """The priors come from [params]."""

    def __init__(self, data: temper.Data) -> None:
        self.days, self.counts = data["day"].tolist(), data["infected"]
        self.constant = -sum(math.lgamma(count + 1) for count in self.counts)

    def loglike(self, contact: float, recovery: float, first: float) -> tuple[float, dict[str, float]]:
        try:
            expected = np.array(solver.infected(self.days, contact, recovery, first))
        except solver.SolverError as error:
            # This cuts the point out of the posterior, which is right only because the solver fails far from the data.
            raise temper.InvalidPoint from error
        value = self.constant + float(np.sum(self.counts * np.log(expected) - expected))
        return value, {"r0": contact / recovery, "peak": float(expected.max())}
