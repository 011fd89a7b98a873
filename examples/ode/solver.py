"""An SIR epidemic. It stands for the code that you cannot change: no gradient, and an exception when it fails."""

from collections.abc import Iterable

POPULATION = 1000.0
STEPS_PER_DAY = 4


class SolverError(RuntimeError):
    """The solution left the range that makes sense."""


def infected(days: Iterable[float], contact: float, recovery: float, first: float) -> list[float]:
    """Solves dS/dt = -contact S I / N and dI/dt = contact S I / N - recovery I by the classical Runge-Kutta method."""

    def slope(s: float, i: float) -> tuple[float, float]:
        cases = contact * s * i / POPULATION
        return -cases, cases - recovery * i

    s, i, today, curve = POPULATION - first, first, 0.0, []
    for day in days:
        steps = max(1, round((day - today) * STEPS_PER_DAY))
        h = (day - today) / steps
        for _ in range(steps):
            s1, i1 = slope(s, i)
            s2, i2 = slope(s + h / 2 * s1, i + h / 2 * i1)
            s3, i3 = slope(s + h / 2 * s2, i + h / 2 * i2)
            s4, i4 = slope(s + h * s3, i + h * i3)
            s, i = s + h / 6 * (s1 + 2 * s2 + 2 * s3 + s4), i + h / 6 * (i1 + 2 * i2 + 2 * i3 + i4)
            if not 0 < i <= POPULATION:
                raise SolverError(f"{i} people are infected on day {day}")
        today = day
        curve.append(i)
    return curve
