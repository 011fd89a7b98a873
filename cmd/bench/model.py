"""The growth benchmark's likelihood: y ~ bernoulli_logit(level[group] + slope * x)."""

from typing import Any

import numpy as np


class Groups:
    def __init__(self, data: dict[str, np.ndarray]) -> None:
        self.group, self.x, self.sign = data["group"].astype(int) - 1, data["x"], 1 - 2 * data["y"]

    def loglike(self, slope: Any, level: np.ndarray) -> Any:
        odds = level[..., self.group] + np.multiply.outer(slope, self.x)
        return -np.log1p(np.exp(self.sign * odds)).sum(axis=-1)


class Batches(Groups):
    vectorized = True


class Scalars(Groups):
    def loglike(self, slope: float, **levels: float) -> Any:  # type: ignore[override]
        return super().loglike(slope, np.fromiter(levels.values(), float))
