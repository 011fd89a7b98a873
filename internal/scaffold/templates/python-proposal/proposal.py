"""A proposal for temper. Run it with `temper run run.toml`; temper lends Python the package `temper`."""

import math
from collections.abc import Sequence

import numpy as np
import temper


class DriftingNormal(temper.Proposal):
    """A normal jump that drifts towards the origin. Its attributes are saved with each checkpoint."""

    free = True  # coordinates without bounds

    def __init__(self, coordinates: Sequence[temper.Coordinate], scale: float = 1, pull: float = 0.2) -> None:
        """Takes the proposal's own keys under [[proposal]]."""
        if any(c.periodic for c in coordinates):
            raise temper.InputError("an angle has no origin to drift to; give it another proposal", "params")
        self.spread = np.array([c.spread for c in coordinates])
        self.log_scale, self.pull = math.log(scale), pull

    def propose(self, x: temper.Array, step: temper.Step) -> tuple[temper.Array, float]:
        """Returns y and log q(x | y) - log q(y | x), which is 0 for a symmetric jump. Use only step.rng."""
        width, forward = math.exp(self.log_scale) * self.spread, step.rng.standard_normal(len(x))
        y = (1 - self.pull) * x + width * forward
        backward = (x - (1 - self.pull) * y) / width
        return y, float(forward @ forward - backward @ backward) / 2

    def adapt(self, x: temper.Array, step: temper.Step) -> None:
        """Follows each accept test of the warm-up, and steers the acceptance rate towards 0.3."""
        self.log_scale = max(self.log_scale + (step.probability - 0.3) / math.sqrt(step.index + 10), -3)

    def tuning(self) -> dict[str, float]:
        """Is shown in summaries."""
        return {"scale": math.exp(self.log_scale)}
