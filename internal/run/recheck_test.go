package run

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"temper.example/temper/framework"
	"temper.example/temper/internal/recheck"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/testenv"
)

func TestNoiseBlocksAResumeOnlyIfItMatters(t *testing.T) {
	stored := []framework.Variable{{Name: "simulated"}}
	noisy := func(sd, shift float64) *bowl {
		return &bowl{derived: stored, tamper: func(p *framework.Point) {
			p.LogLike += shift + sd*rand.NormFloat64()
			p.Derived[0] = rand.NormFloat64()
		}}
	}
	for _, sd := range []float64{1e-5, 5e-3} {
		f := newFixture(t)
		f.run(f.job(noisy(sd, 0), "run", "proposal.name=normal"))
		f.run(f.job(noisy(sd, 0), "run", "proposal.name=normal", "draws=400"))
		_ = f.fails(f.job(noisy(sd, 0.2), "run", "proposal.name=normal", "draws=500"), "its log likelihood was")
	}
	f := newFixture(t)
	f.run(f.job(noisy(30, 0), "run", "proposal.name=normal"))
	_ = f.fails(f.job(noisy(30, 0), "run", "proposal.name=normal", "draws=400"), "another answer each time")
}

func TestEditedPluginIsTestedOnTheWholeRun(t *testing.T) {
	f := newFixture(t)
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(f.folder, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	edit := func(condition string) {
		write("m.py", "def loglike(x):\n    return -0.5 * x * x - 5 * ("+condition+")\n")
	}
	write("fit.toml", "seed = 1\nchains = 2\nwarmup = 300\nmodel.python = 'm.py:loglike'\nparams.x = 'normal(0, 10)'")
	job := func(draws string) Job {
		return f.job(&bowl{}, "run", "model.interpreter="+testenv.Python(t), "draws="+draws)
	}
	edit("False")
	f.run(job("1000"))
	// Each touches about one draw in a hundred: in a tail, and in the middle.
	for _, condition := range []string{"x > 2.4", "0.5 < x < 0.52"} {
		edit(condition)
		for _, draws := range []string{"1000", "2000"} {
			if _, refused := errors.AsType[*framework.InputError](f.fails(job(draws), "the model has changed")); !refused {
				t.Errorf("%s: not an input error", condition)
			}
		}
	}
	edit("x > 100")
	f.run(job("1100"))

	// No draw lies where a cut has been lifted.
	cut := job("300")
	cut.Dir += "-cut"
	edit("1e9 * (x > 1)")
	f.run(cut)
	edit("False")
	_ = f.fails(cut, "it ruled out x = 1.")

	// Nor does any lie where a mode has been added.
	mode := job("300")
	mode.Dir += "-mode"
	f.run(mode)
	write("m.py", "def loglike(x):\n    return -0.5 * min(x * x, (x - 12) ** 2)\n")
	_ = f.fails(mode, "it ruled out x = ")

	// This one is far beyond the draws, but within the prior.
	far := job("300")
	far.Dir, far.Set = far.Dir+"-far", append(far.Set, "params.x=uniform(-1000, 1000)", "sampler.name=importance", "warmup=0")
	edit("False")
	f.run(far)
	write("m.py", "def loglike(x):\n    return -0.5 * min(x * x, (x - 700) ** 2)\n")
	_ = f.fails(far, "it ruled out x = ")
}

func TestOutdatedRunIsNeverExtended(t *testing.T) {
	f := newFixture(t)
	old := f.job(&bowl{}, "run", "stop.time=1h")
	f.run(old)
	_ = f.fails(f.job(&bowl{}, "run", "draws=400", "stop.time=1ns"), "time limit")
	writer, err := store.Resume(old.Dir)
	if err != nil {
		t.Fatal(err)
	}
	last := writer.Last()
	last.Record.Version = "0.0.1"
	if err := errors.Join(writer.Checkpoint(last), writer.Close()); err != nil {
		t.Fatal(err)
	}
	mended := &bowl{tamper: func(p *framework.Point) {
		if p.X[0] > 2 {
			p.LogLike = math.Inf(-1)
		}
	}}
	if _, log := f.run(f.job(mended, "run", "draws=400")); !strings.Contains(log, "begins again") {
		t.Errorf("the log is %q", log)
	}
	for dir, beyond := range map[string]bool{"run": false, "run.outdated": true} {
		points, err := recheck.StoredPoints(f.open(dir), 300)
		if err != nil || slices.ContainsFunc(points, func(p *framework.Point) bool { return p.X[0] > 2 }) != beyond {
			t.Errorf("%s is of the wrong model: %v", dir, err)
		}
	}
}

func TestAModelWithAMemoryIsNotConverged(t *testing.T) {
	f, last := newFixture(t), 0.0
	var summary strings.Builder
	job := f.job(&bowl{tamper: func(p *framework.Point) { p.LogLike, last = p.LogLike+last/2, p.X[0] }}, "run", "draws=3000")
	job.Workers, job.Summary = 1, &summary
	f.run(job)
	if text := summary.String(); !strings.Contains(text, "Not converged") || !strings.Contains(text, "does not depend on the point alone") {
		t.Error(text)
	}
}
