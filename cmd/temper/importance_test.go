package main

import (
	"fmt"
	"strings"
	"testing"

	"temper.example/temper/internal/testenv"
)

const twoPeaks = `seed = 5
chains = 3
draws = 300

[params]
a = "uniform(-8, 8)"
phase = { prior = "uniform(0, 2*pi)", periodic = true }
scale = "half_normal(1)"

[model]
name = "formula"
keep = ["size"]
likelihood = """
size = abs(a)
loglike += normal_lpdf(size, 3, 0.2) + von_mises_lpdf(phase, 0, 9) + normal_lpdf(scale, 1, 0.1)
"""

[sampler]
name = "importance"
search = 512
`

func TestImportanceDrawsDependOnNothingElse(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoPeaks)
	p.expect(0, "check fit.toml", "after a search for modes")
	p.expect(0, "run fit.toml -o whole --workers 1", "2 separate modes", "log Z = -", "Pareto k")

	// A time limit that has passed already lets a run make one batch of calls.
	for i := range 25 {
		p.expect(85, fmt.Sprintf("run fit.toml --set stop.time=1ns --workers %d", 1+i%5))
	}
	p.expect(0, "run fit.toml --set draws=1")
	p.expect(85, "run fit.toml --set stop.time=1ns")
	p.expect(0, "run fit.toml --set checkpoint.every=7 --workers 3")
	p.same("whole", "fit.run")

	p.expect(0, "run fit.toml -o second --shard 2/2")
	p.expect(0, "run fit.toml -o first --shard 1/2")
	p.expect(0, "merge first second -o merged")
	p.same("whole", "merged")

	p.expect(0, "run fit.toml -o again --init-from whole --set params.a=uniform(-9,9)", "2 separate modes")

	served := fmt.Sprintf("[model]\nplugin = [%q, 'plugin', 'serve']\n", testenv.Build(t, "cmd/temper"))
	p.write("fit.toml", strings.Replace(twoPeaks, "[model]\n", served, 1))
	p.expect(0, "run fit.toml -o served")
	p.same("whole", "served")
}

func TestImportanceIsTheDefaultWithoutAGradient(t *testing.T) {
	t.Parallel()
	python := testenv.Python(t, "numpy")
	p := newProject(t, fmt.Sprintf("seed = 1\n[model]\npython = 'm.py:f'\ninterpreter = %q\n[params]\nx = 'normal(0, 3)'\n", python))
	p.write("m.py", "def f(x):\n    return -0.5 * (x - 1) ** 2\n")
	p.expect(0, "run fit.toml", "Converged", "1 separate mode", "log Z = -1.2")
	p.expect(0, "run fit.toml -o chains --init-from fit.run --set warmup=500", "mixture")
	p.expect(0, "run fit.toml -o flat --set params.x=flat", "mixture")
	p.expect(0, "summary flat --json", "x has a flat prior")
	p.expect(2, "run fit.toml -o refused --set params.x=flat --set sampler.name=importance", "not known to be proper")

	p.write("m.py", "def f(x):\n    return -7.0\n")
	p.expect(0, "run fit.toml -o level", "Not converged", "The likelihood was the same")
	p.write("m.py", "def f(x):\n    return float('nan')\n")
	p.expect(1, "run fit.toml -o undefined", "zero or undefined at all", "NaN")
}
