"""Likelihoods of many shapes with a box prior and a known posterior, for counting calls without a gradient.

Each has lo and hi (the uniform prior), periodic (the angles' places), loglike(X) for X of shape (n, d), mode(X)
(a label for each row, or None) and truth(), which gives log Z, draws and their weights with no Markov chain.
The sampler's constants were chosen on TUNED. HELD_OUT is for reporting.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import gammaln, logsumexp

Array = NDArray[np.float64]
LOG_TAU = np.log(2 * np.pi)


def normal(z: Array, sd: float | Array = 1.0) -> Array:
    return -0.5 * ((z / sd) ** 2 + LOG_TAU) - np.log(sd)


class Problem:
    """The likelihood is a normalised density of z, where x = centre + mixing @ z, and the box cuts it."""

    periodic: tuple[int, ...] = ()

    def __init__(self, size: int, reach: float, seed: int | None = None, condition: float = 30) -> None:
        self.size, self.centre, self.mixing = size, np.zeros(size), np.eye(size)
        self.lo, self.hi = np.full(size, -reach, float), np.full(size, reach, float)
        if seed is not None:
            rng = np.random.default_rng(seed)
            left, right = (np.linalg.qr(rng.standard_normal((size, size)))[0] for _ in range(2))
            units = 10 ** rng.uniform(-2, 2, size)
            self.mixing = units[:, None] * (left * np.geomspace(1, condition**-0.5, size)) @ right
            self.lo, self.hi, self.centre = self.lo * units, self.hi * units, units * reach * rng.uniform(-0.4, 0.4, size)
        self.unmixing, self.log_volume = np.linalg.inv(self.mixing), np.linalg.slogdet(self.mixing)[1]

    def density(self, z: Array) -> Array:
        raise NotImplementedError

    def draw(self, n: int, rng: Generator) -> Array:
        raise NotImplementedError

    def mode(self, x: Array) -> NDArray[np.int_] | None:
        return None

    def unmixed(self, x: Array) -> Array:
        # Not a matrix product, whose bits would depend on the size of the batch.
        return np.stack([((x - self.centre) * row).sum(1) for row in self.unmixing], 1)

    def loglike(self, x: Array) -> Array:
        with np.errstate(over="ignore", divide="ignore"):
            return self.density(self.unmixed(x)) - self.log_volume

    def truth(self, n: int = 400_000) -> tuple[float, Array, Array]:
        x = self.centre + self.draw(n, np.random.default_rng(0)) @ self.mixing.T
        x = x[((x > self.lo) & (x < self.hi)).all(1)]
        return np.log(len(x) / n) - np.log(self.hi - self.lo).sum(), x, np.ones(len(x))


class Gridded(Problem):
    """Two parameters, whose posterior a fine grid gives."""

    def truth(self, n: int = 1500) -> tuple[float, Array, Array]:
        steps = (np.arange(n) + 0.5) / n
        x = self.lo + (self.hi - self.lo) * np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
        logs = self.loglike(x)
        return logsumexp(logs) - np.log(len(x)), x, np.exp(logs - logs.max())


class Bananas(Problem):
    def density(self, z: Array) -> Array:
        return (normal(z[:, ::2]) + normal(z[:, 1::2] - 0.6 * (z[:, ::2] ** 2 - 1), 0.5)).sum(1)

    def draw(self, n: int, rng: Generator) -> Array:
        z = rng.standard_normal((n, self.size))
        z[:, 1::2] = 0.5 * z[:, 1::2] + 0.6 * (z[:, ::2] ** 2 - 1)
        return z


class Student(Problem):
    """Four degrees of freedom."""

    def density(self, z: Array) -> Array:
        power = (4 + self.size) / 2
        return gammaln(power) - gammaln(2) - self.size / 2 * np.log(4 * np.pi) - power * np.log1p((z * z).sum(1) / 4)

    def draw(self, n: int, rng: Generator) -> Array:
        return rng.standard_normal((n, self.size)) / np.sqrt(rng.chisquare(4, (n, 1)) / 4)


class Funnel(Problem):
    def density(self, z: Array) -> Array:
        return normal(z[:, 0]) + normal(z[:, 1:], np.exp(0.6 * z[:, :1])).sum(1)

    def draw(self, n: int, rng: Generator) -> Array:
        z = rng.standard_normal((n, self.size))
        z[:, 1:] *= np.exp(0.6 * z[:, :1])
        return z


class LogGammas(Problem):
    """The logarithms of gamma variables, scaled to about unit width."""

    def __init__(self, size: int, reach: float, seed: int, shapes: list[float]) -> None:
        super().__init__(size, reach, seed)
        self.shape = np.resize(shapes, size)

    def density(self, z: Array) -> Array:
        y = z / np.sqrt(self.shape) + np.log(self.shape)
        return (self.shape * y - np.exp(y) - gammaln(self.shape) - 0.5 * np.log(self.shape)).sum(1)

    def draw(self, n: int, rng: Generator) -> Array:
        return np.log(rng.gamma(self.shape, size=(n, self.size)) / self.shape) * np.sqrt(self.shape)


class Ridge(Problem):
    """The data fix only the differences between the parameters, and the box ends the ridge."""

    def density(self, z: Array) -> Array:
        return normal(z[:, 0], 10) + normal(np.diff(z), 0.01).sum(1)

    def draw(self, n: int, rng: Generator) -> Array:
        return (rng.standard_normal((n, self.size)) * np.r_[10, np.full(self.size - 1, 0.01)]).cumsum(1)


class Shells(Gridded):
    def density(self, z: Array) -> Array:
        return np.logaddexp(*(normal(np.hypot(z[:, 0] - side, z[:, 1]) - 2, 0.1) for side in (-3.5, 3.5)))

    def mode(self, x: Array) -> NDArray[np.int_]:
        return (x[:, 0] > 0).astype(int)


class EggBox(Gridded):
    def density(self, z: Array) -> Array:
        return (2 + np.cos(z[:, 0] / 2) * np.cos(z[:, 1] / 2)) ** 5

    def mode(self, x: Array) -> NDArray[np.int_]:
        return 2 * (x[:, 0] > 3) + (x[:, 1] > 3)


class Corner(Problem):
    """Upper limits: the peak lies outside the box in three correlated parameters."""

    def __init__(self, size: int, reach: float, seed: int) -> None:
        super().__init__(size, reach, seed)
        self.lo[:3] = (self.centre + 0.4 * np.linalg.norm(self.mixing, axis=1))[:3]

    def density(self, z: Array) -> Array:
        return normal(z).sum(1)

    def draw(self, n: int, rng: Generator) -> Array:
        return rng.standard_normal((n, self.size))

    def truth(self, n: int = 3_000_000) -> tuple[float, Array, Array]:
        return super().truth(n)


class Helix(Problem):
    """An angle that turns twice round as another parameter crosses its range."""

    periodic = (0,)

    def __init__(self, size: int, reach: float) -> None:
        super().__init__(size, reach)
        self.lo[0], self.hi[0] = 0, 2 * np.pi

    def density(self, z: Array) -> Array:
        return 20 * np.cos(z[:, 0] - 3 * z[:, 1]) - np.log(2 * np.pi * np.i0(20)) + normal(z[:, 1:]).sum(1)

    def draw(self, n: int, rng: Generator) -> Array:
        z = rng.standard_normal((n, self.size))
        z[:, 0] = rng.vonmises(3 * z[:, 1], 20) % (2 * np.pi)
        return z


class Islands(Problem):
    """Three modes of unequal size and weight, with exponential tails."""

    weights, widths = np.array([0.55, 0.3, 0.15]), np.array([0.5, 0.25, 0.4])

    def __init__(self, size: int, reach: float, seed: int) -> None:
        super().__init__(size, reach, seed, condition=10)
        self.places = np.random.default_rng(seed).uniform(-7, 7, (3, size))

    def parts(self, z: Array) -> Array:
        y = abs(z[:, None] - self.places) / self.widths[:, None]
        return np.log(self.weights) - self.size * np.log(self.widths) - (y + 2 * np.log1p(np.exp(-y))).sum(2)

    def density(self, z: Array) -> Array:
        return logsumexp(self.parts(z), 1)

    def draw(self, n: int, rng: Generator) -> Array:
        k = rng.choice(3, n, p=self.weights)
        return self.places[k] + self.widths[k, None] * rng.logistic(size=(n, self.size))

    def mode(self, x: Array) -> NDArray[np.int_]:
        return self.parts(self.unmixed(x)).argmax(1)


class Ring(Problem):
    """Only the length of the first two parameters is measured."""

    def density(self, z: Array) -> Array:
        radius = np.hypot(z[:, 0], z[:, 1])
        return normal(np.log(radius / 5), 0.06) - 2 * np.log(radius) - LOG_TAU + normal(z[:, 2:]).sum(1)

    def draw(self, n: int, rng: Generator) -> Array:
        z = rng.standard_normal((n, self.size))
        z[:, :2] *= 5 * rng.lognormal(0, 0.06, (n, 1)) / np.hypot(z[:, :1], z[:, 1:2])
        return z


TUNED = {
    "shells2": Shells(2, 6),
    "ridge4": Ridge(4, 5),
    "funnel5": Funnel(5, 30),
    "bananas8": Bananas(8, 30, seed=1),
    "student12": Student(12, 20, seed=2),
    "mild30": LogGammas(30, 20, seed=3, shapes=[100, 100, 10]),
}
HELD_OUT = {
    "eggbox2": EggBox(2, 5 * np.pi),
    "helix4": Helix(4, 20),
    "ring5": Ring(5, 20, seed=4),
    "islands7": Islands(7, 20, seed=5),
    "corner9": Corner(9, 25, seed=6),
    "skewed20": LogGammas(20, 15, seed=7, shapes=[3, 30]),
}
PROBLEMS = TUNED | HELD_OUT
