"""Tests temper.sample against the command line."""

import contextlib
import gc
import io
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import temper
from temper._data import reword_rows
from temper._program import find_program

SHORT: dict[str, Any] = {"seed": 3, "chains": 2, "warmup": 100, "draws": 100, "workers": 1, "progress": False}
X = {"x": "normal(0, 3)"}
LINE = "y ~ normal(a[site] + b * x, 0.5)"
PRIORS = {"a": {"prior": "normal(0, 5)", "size": "levels(site)"}, "b": "normal(0, 5)"}


def frame() -> pd.DataFrame:
    rng = np.random.default_rng(1)
    x = rng.normal(size=30)
    return pd.DataFrame({"x": x, "y": 1 + 2 * x + rng.normal(0, 0.5, 30), "site": ["north", "<b>", "south"] * 10})


def command(*arguments: str) -> str:
    return subprocess.run([find_program(), *arguments], check=True, capture_output=True, text=True).stdout


def draws(directory: Any) -> str:
    return command("export", str(directory), "--format", "csv", "-o", "-")


def centred(centre: float) -> Any:
    return lambda x: -0.5 * (x - centre) ** 2


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def by_command(self, model: str, params: str = 'x = "normal(0, 3)"') -> str:
        Path("cli.toml").write_text(
            f"seed = 3\nchains = 2\nwarmup = 100\ndraws = 100\n[model]\n{model}\n[params]\n{params}"
        )
        command("run", "cli.toml", "--workers", "1")
        return draws("cli.run")


class Formulas(InFolder):
    def test_a_table_stays_in_line_when_it_names_rows(self) -> None:
        line = "y[4] (data-0123456789abcdef.csv:5)  -2.8"
        self.assertEqual(reword_rows(line), "y[4] (row 4)".ljust(len(line) - 4) + "-2.8")

    def test_a_fit_is_the_command_lines(self) -> None:
        fit = temper.sample(LINE, PRIORS, frame(), out="it's a.run", **SHORT)
        frame().to_csv("line.csv", index=False)
        params = 'a = { prior = "normal(0, 5)", size = "levels(site)" }\nb = "normal(0, 5)"'
        self.assertEqual(
            draws(fit.dir), self.by_command(f'name = "formula"\ndata = "line.csv"\nlikelihood = "{LINE}"', params)
        )
        self.assertEqual(str(fit.summary()), command("summary", str(fit.dir)).rstrip())
        self.assertEqual(fit.summary().to_dict(), json.loads(command("summary", str(fit.dir), "--json")))
        a = fit.idata.posterior["a"]
        self.assertEqual(a[a.dims[2]].values.tolist(), ["<b>", "north", "south"])
        self.assertTrue(a.equals(temper.load("cli.run").idata.posterior["a"]))
        self.assertNotIn("<b>", fit._repr_html_())
        self.assertNotIn("<b>", fit.report()._repr_html_())

        self.assertEqual(fit.loo()["elpd"], json.loads(command("loo", "cli.run", "--json"))["elpd"])
        self.assertEqual(fit.predict(format="netcdf").posterior_predictive["y"].shape, (2, 100, 30))

        os.rename(fit.dir, "moved.run")
        new = temper.load("moved.run").predict(pd.DataFrame({"x": [10.0], "site": ["south"]}))
        expected = a.mean(("chain", "draw")).values[2] + 10 * fit.idata.posterior["b"].mean().item()
        self.assertAlmostEqual(new["mean"][0], expected, places=3)

    def test_the_evidence(self) -> None:
        fit = temper.sample("loglike += -0.5 * x^2", X, seed=1, progress=False)
        self.assertAlmostEqual(fit.evidence()["log_z"], -0.5 * np.log(10), delta=0.02)

    def test_the_tables_prior_and_labels(self) -> None:
        fit = temper.sample("loglike += -x^2", X, prior={"constraints": ["x > 1"]}, labels={"x": "Width"}, **SHORT)
        self.assertGreater(fit.idata.posterior["x"].min(), 1)
        self.assertIn("Width", Path(fit.report()).read_text())

    def test_a_stan_program(self) -> None:
        program = "data { int N; vector[N] y; }\nparameters { real mu; }\nmodel { y ~ normal(mu, 1); }"
        Path("m.stan").write_text(program)
        fits = [temper.sample(m, data={"N": 3, "y": [1, 2, 3]}, **SHORT) for m in ("m.stan", program)]
        self.assertEqual(draws(fits[0].dir), draws(fits[1].dir))
        self.assertAlmostEqual(fits[0].summary()["params"]["mu"]["mean"], 2, delta=0.25)

    def test_a_changed_frame_is_refused_and_harms_nothing(self) -> None:
        fit, other = temper.sample(LINE, PRIORS, frame(), out="fit.run", **SHORT), frame()
        before = {path: path.read_bytes() for path in fit.dir.rglob("*.*")}
        other.loc[7, "y"] = np.nextafter(other["y"][7], 9)
        with self.assertRaisesRegex(temper.InputError, "other data"):
            temper.sample(LINE, PRIORS, other, out="fit.run", **SHORT)
        self.assertEqual({path: path.read_bytes() for path in fit.dir.rglob("*.*")}, before)

    def test_a_bad_argument_is_named_and_leaves_nothing(self) -> None:
        gaps = frame().assign(y=lambda f: f["y"].mask(f.index == 4))
        for change, message in [
            ({"chains": 0}, "^chains: "),
            ({"chians": 2}, '^chians: .*did you mean "chains"'),
            ({"stop": {"es": 10}}, r"^stop\['es'\]: .*ess"),
            ({"stop": 10}, "^stop: "),
            ({"seed": object()}, "^seed: "),
            ({"seed": 2**70}, "^seed: "),
            ({"workers": 0}, "^workers must"),
            ({"params": {**PRIORS, "b": "gauss(0, 1)"}}, r"^params\['b'\]: .*gauss"),
            ({"params": {"a": PRIORS["a"]}}, r'^likelihood: .*"b"'),
            ({"data": gaps}, r"data: .*y\[5\]"),
            ({"data": [1, 2]}, "^data: "),
            ({"sampler": "gibs"}, r"^sampler\['name'\]: "),
            ({"pool": "mpi"}, "^pool: only a Python model"),
        ]:
            with self.subTest(change), self.assertRaisesRegex(temper.InputError, message) as caught:
                temper.sample(LINE, **{"params": PRIORS, "data": frame(), "out": "a/fit.run", **SHORT, **change})
            self.assertNotRegex(str(getattr(caught, "exception", "")), r"\.toml|\.json|temper-inputs")
            self.assertEqual(os.listdir(), [])

    def test_a_run_without_out_lasts_as_long_as_its_fit(self) -> None:
        fit = temper.sample("loglike += -x^2", X, **SHORT)
        directory = fit.dir
        self.assertTrue(directory.exists())
        del fit
        gc.collect()
        self.assertFalse(directory.exists())


class Functions(InFolder):
    def test_a_closure_gives_the_draws_of_a_file(self) -> None:
        Path("m.py").write_text("def f(x): return -0.5 * (x - 1.5) ** 2")
        expected, lock = (
            self.by_command('python = "m.py:f"\ninterpreter = ' + json.dumps(sys.executable)),
            threading.Lock(),
        )
        self.assertEqual(draws(temper.sample(centred(1.5), X, out="fit.run", **SHORT).dir), expected)
        calls = []

        def unpicklable(x: float) -> float:
            with lock:
                calls.append(x)
                return -0.5 * (x - 1.5) ** 2

        for _ in range(2):  # its own record of calls does not make it another model
            with contextlib.redirect_stderr(io.StringIO()) as said:
                self.assertEqual(draws(temper.sample(unpicklable, X, out="here.run", **SHORT).dir), expected)
            self.assertIn("one core", said.getvalue())

        # No stored point could show this change.
        with self.assertRaisesRegex(temper.InputError, "^out: .* has changed"):
            temper.sample(centred(1.5 + 1e-12), X, out="fit.run", **SHORT)
        command("resume", "fit.run", "--set", "draws=120", "--workers", "1")

    def test_a_module_goes_as_it_is_in_memory(self) -> None:
        Path("edited.py").write_text("CENTRE = 0\ndef f(x): return -50 * (x - CENTRE) ** 2")
        sys.path.append(os.getcwd())
        self.addCleanup(sys.path.pop)
        module = __import__("edited")
        module.CENTRE = 4
        self.assertAlmostEqual(temper.sample(module.f, X, **SHORT).summary()["params"]["x"]["mean"], 4, delta=0.1)

    def test_an_error_has_its_traceback(self) -> None:
        class Fragile(temper.Model):
            def loglike(self, x: float) -> float:
                return 1 / 0 if x > 2 else 0.0

        with self.assertRaisesRegex(temper.RunError, r"(?s)in loglike\n +return 1 / 0 if.*ZeroDivisionError"):
            temper.sample(Fragile(), X, **SHORT)

    def test_an_interrupt_leaves_a_checkpoint_for_another_process(self) -> None:
        Path("call.py").write_text(
            "import os, time, temper\n"
            "class Slow(temper.Model):\n"
            "    names = {'a', 'b', 'c'}\n"
            "    def loglike(self, x):\n"
            "        os.path.exists('slow') and time.sleep(0.005)\n"
            "        return -0.5 * (x - 1.5) ** 2\n"
            f"temper.sample(Slow(), {X}, out='fit.run', **{ {**SHORT, 'draws': 3000, 'progress': True} })\n"
        )
        Path("slow").touch()
        environment = {**os.environ, "PYTHONPATH": str(Path(temper.__file__).parent.parent)}
        for stop in (signal.SIGINT, signal.SIGKILL):
            with subprocess.Popen([sys.executable, "call.py"], stderr=subprocess.PIPE, env=environment) as call:
                assert call.stderr
                while (shown := call.stderr.read(1)) not in (b"%", b""):  # the bar
                    pass
                call.send_signal(stop)
                said = call.stderr.read().decode(errors="replace")
            self.assertEqual(shown, b"%")
            if stop == signal.SIGINT:
                self.assertRegex(said, "KeyboardInterrupt: stopped at iteration .* make the same call again")
            while (state := temper.load("fit.run").status()["state"]) == "running":
                pass
            self.assertEqual(state, "stopped")
        os.remove("slow")
        subprocess.run([sys.executable, "call.py"], check=True, capture_output=True, env=environment)
        unbroken = temper.sample(centred(1.5), X, **{**SHORT, "draws": 3000})
        self.assertEqual(draws("fit.run"), draws(unbroken.dir))
