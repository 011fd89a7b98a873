"""Tests that priors, frames and code keep their meaning on the way to the program."""

import datetime
import os
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy import stats

import temper
from temper._fingerprint import Fingerprint
from temper._scipy import _FAMILIES

BRIEF: dict[str, Any] = {"seed": 1, "chains": 1, "warmup": 0, "draws": 20, "proposal": "prior", "progress": False}


class Priors(unittest.TestCase):
    def test_each_density_is_scipys(self) -> None:
        frozen = [
            *(family(1, 2) for family in (stats.norm, stats.cauchy, stats.laplace, stats.logistic, stats.uniform)),
            *(family(loc, 2) for family in (stats.halfnorm, stats.halfcauchy, stats.expon) for loc in (0, -1)),
            *(family(3, scale=2) for family in (stats.lognorm, stats.gamma, stats.chi2, stats.invgamma)),
            *(family(3, scale=2) for family in (stats.weibull_min, stats.powerlaw)),
            *(family(2, 5) for family in (stats.beta, stats.loguniform, stats.reciprocal, stats.randint)),
            *(stats.truncnorm(-1, b, loc=3, scale=2) for b in (0.5, np.inf)),
            *(stats.t(4, 1, 2), stats.truncexpon(2, 1, 3), stats.rayleigh(scale=2), stats.vonmises(2, 3)),
            *(stats.bernoulli(0.3), stats.binom(9, 0.3), stats.poisson(4), stats.nbinom(3, 0.3)),
            stats.norm([0, 5], [1, 2]),
        ]
        self.assertEqual({d.dist.name for d in frozen}, set(_FAMILIES))
        frozen += [stats.dirichlet([2, 3, 4]), stats.multivariate_normal([1, 2], [[2, 1], [1, 3]])]
        params = {f"p{i}": d for i, d in enumerate(frozen)}
        idata = temper.sample("loglike += 0 * p0", params, **BRIEF).idata
        for draw in range(20):
            point = {name: idata.posterior[name].values[0, draw] for name in params}
            expected = sum(np.sum((getattr(d, "logpdf", None) or d.logpmf)(point[n])) for n, d in params.items())
            self.assertAlmostEqual(idata.sample_stats["logprior"].values[0, draw], expected, places=8)

    def test_what_temper_lacks_is_refused(self) -> None:
        for prior in (
            stats.gamma(2, loc=1),
            stats.beta(2, 2, scale=3),
            stats.skewnorm(2),
            stats.norm,
            stats.norm(0, -1),
        ):
            with self.assertRaisesRegex(temper.InputError, r"^params\['x'\]: "):
                temper.sample("loglike += 0 * x", {"x": prior}, **BRIEF)


class Frames(unittest.TestCase):
    def seen(self, expression: str, data: Any, **options: Any) -> list[float]:
        """Gives a formula's view of some data."""
        formula = f"seen = ({expression}) + 0 * x\nloglike += 0 * x"
        fit = temper.sample(formula, {"x": "normal(0, 1)"}, data, keep=["seen"], **BRIEF, **options)
        return fit.idata.posterior["seen"].values[0, 0].tolist()

    def test_columns_keep_their_values(self) -> None:
        days = [datetime.datetime(1970, 1, 3), datetime.datetime(1970, 1, 4, 12)]
        columns = {"f": np.float32([0.1, 1e30]), "b": [True, False], "d": days, "t": [datetime.timedelta(hours=6)] * 2}
        for data in (columns, pd.DataFrame(columns), pl.DataFrame(columns)):
            self.assertEqual(self.seen("f", data), columns["f"].tolist())
            self.assertEqual(self.seen("100 * b + d + t", data), [102.25, 3.75])

    def test_categories_keep_their_order(self) -> None:
        order, doses, ranks = ["low", "medium", "high"], ["high", "low", "high"], "[1, 2, 3][dose]"
        self.assertEqual(self.seen(ranks, pd.DataFrame({"dose": pd.Categorical(doses, order)})), [3, 1, 3])
        self.assertEqual(self.seen(ranks, pl.DataFrame({"dose": pl.Series(doses, dtype=pl.Enum(order))})), [3, 1, 3])
        self.assertEqual(self.seen(ranks, pd.DataFrame({"dose": pd.Categorical([308, 12, 372])})), [2, 1, 3])
        doses_table = pd.DataFrame({"dose": order, "mg": [5, 10, 20]})
        self.assertEqual(
            self.seen("mg[dose]", {"dose": doses}, join=[{"file": doses_table, "on": "dose"}]), [20, 5, 20]
        )

    def test_no_kind_of_gap_becomes_a_value(self) -> None:
        for y in (
            [1, None, 3],
            np.ma.masked_equal([1, 2, 3], 2),
            pd.Series([1, None, 3], dtype="Int64"),
            pd.to_datetime(["1970-01-02", None, "1970-01-04"]),
            pl.Series([1, None, 3]),
        ):
            with self.subTest(y):
                with self.assertRaisesRegex(temper.InputError, "missing"):
                    self.seen("y", {"y": y})
                self.assertEqual(self.seen("y", {"y": y}, missing="drop"), [1, 3])

    def test_numbers_keep_their_bits_in_both_kinds_of_file(self) -> None:
        y = np.random.default_rng(1).normal(size=200) * np.logspace(-300, 300, 200)
        for column in (y, y.astype(">f8"), np.stack([y, y], 1)[:, 0], np.arange(200, dtype=np.uint8)):
            for options in ({}, {"missing": "drop"}):
                self.assertEqual(self.seen("y", {"y": column}, **options), column.tolist())
        self.assertEqual(self.seen("y > 0", {"y": np.array([np.inf, -np.inf])}), [1, 0])

    def test_text_stays_text_among_rows(self) -> None:
        frame = pd.DataFrame({"g": pd.Categorical(["NA", 'a,"b"', "NA", None]), "y": [1, 2, 3, 4]})
        self.assertEqual(self.seen("y + [10, 20][g]", frame, missing="drop"), [11, 22, 13])

    def test_messages_speak_of_the_frame(self) -> None:
        rows, priors = {"y": [1, None, 3], "g": [1, 1, 0]}, {"m": {"prior": "normal(0, 1)", "size": 2}}
        with self.assertRaisesRegex(temper.InputError, r'data: y\[2\] .* missing="drop"'):
            temper.sample("y ~ normal(m[1], 1)", priors, rows, **BRIEF)
        with self.assertRaisesRegex(temper.InputError, "data: row 3, .* in categories"):
            temper.sample("y ~ normal(m[g], 1)", priors, rows, missing="impute", **BRIEF)
        fit = temper.sample("y ~ normal(m[1], 1)", priors, rows, missing="drop", **BRIEF)
        self.assertRegex(repr(fit.summary()), r"data: dropped 1 of 3 .*\s\(row 2\)")


CELL = """
import dataclasses, functools, numpy as np, pandas as pd
from scipy import stats
table, names, law = pd.DataFrame({"y": [1.0, 2.0], "g": ["a", "b"]}), {"p", "q", "r"}, stats.norm(0, 1)
@functools.lru_cache
def helper(x): return x * 3
@dataclasses.dataclass
class Part:
    weights: np.ndarray
    @property
    def total(self): return self.weights.sum() + 4
def make(part):
    def loglike(x, shift=5):
        return law.logpdf(x) + helper(x) + part.total + sum(table[n].size for n in names) + (x and loglike(0))
    return loglike
inner = functools.wraps(np.sum)(make(Part(np.zeros(5000) + 6)))
model = functools.update_wrapper(functools.partial(inner, shift={"s": 7}.values()), inner)
"""


def fingerprint(cell: str) -> str:
    scope: dict[str, Any] = {"__name__": "__main__"}
    exec(compile(cell, "<cell>", "exec"), scope)
    return Fingerprint(scope["model"]).hex


class Code(unittest.TestCase):
    def test_a_fingerprint_follows_all_that_is_used_and_nothing_else(self) -> None:
        edits = [("2.0]", "2.5]"), ('"r"', '"s"'), ("(0, 1)", "(0, 2)"), ("* 3", "* 2"), ("+ 4", "- 4"), ("=5", "=6")]
        edits += [("+ 6", "+ (np.arange(5000) == 2500) + 6"), ("logpdf", "logcdf"), (": 7", ": 8")]
        self.assertEqual(len({fingerprint(CELL.replace(*edit)) for edit in edits} - {fingerprint(CELL)}), len(edits))
        script = f"\n\nunused = 1{CELL}helper(2)\nfrom temper._fingerprint import *\nprint(Fingerprint(model).hex)"
        environment = {**os.environ, "PYTHONPATH": str(Path(temper.__file__).parent.parent)}
        self.assertEqual(
            subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip(),
            fingerprint(CELL),
        )
