"""A model for temper. Run it with `temper run run.toml`; temper lends Python the package `temper`."""

import math
from collections.abc import Sequence

import numpy as np
import temper


class Measurements(temper.Model):
    """Each measurement is normal(mu, sigma). The priors come from [params]."""

    params = (temper.Param("mu"), temper.Param("sigma", lower=0))

    def __init__(self, y: Sequence[float] = (0, 1)) -> None:
        """Takes the model's own keys under [model]. An argument called `data` would get the data file."""
        if not y:
            raise temper.InputError("y must list at least one measurement", "y")
        self.y = np.array(y, dtype=float)

    def loglike(self, mu: float, sigma: float) -> tuple[float, dict[str, float]]:
        """Returns the log likelihood, and values to store. Raise temper.InvalidPoint for zero density."""
        z = (self.y - mu) / sigma
        return -0.5 * float(z @ z) - len(z) * math.log(sigma * math.sqrt(2 * math.pi)), {"variance": sigma * sigma}

    def gradient(self, mu: float, sigma: float) -> dict[str, float]:
        """Without this method, temper samples by a proposal that needs no gradient."""
        z = (self.y - mu) / sigma
        return {"mu": float(z.sum()) / sigma, "sigma": (float(z @ z) - len(z)) / sigma}
