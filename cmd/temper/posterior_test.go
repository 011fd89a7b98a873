package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/testenv"
)

func (p project) column(run *store.Run, phase store.Phase, group, name string, entry int) []float64 {
	p.Helper()
	column, found := run.Columns().Find(group, name)
	if !found {
		p.Fatalf("the run has no %s/%s", group, name)
	}
	return p.values(run, phase, column.Offset+entry)
}

func TestGaussianCase(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.ends(p.launch(p.binary, "run", testenv.Shared(t, "cases", "gaussian.toml"), "-o", "fit.run", "--set", "draws=20000"), 0)
	run := p.open("fit.run")
	for name, want := range map[string][2]float64{"x": {2, 1}, "y": {5, 2}} {
		// About 25,000 effective draws make these limits 4 standard errors.
		mean, variance := stat.MeanVariance(p.column(run, store.Kept, framework.GroupPosterior, name, 0), nil)
		if math.Abs(mean-want[0]) > 0.025*math.Sqrt(want[1]) || math.Abs(variance/want[1]-1) > 0.036 {
			t.Errorf("%s has the mean %.4f and the variance %.4f, want %v", name, mean, variance, want)
		}
	}
}

// scoreAll imports ArviZ once, which takes longer than all the sampling.
const scoreAll = `import json, sys
sys.dont_write_bytecode = True
sys.path.insert(0, sys.argv[1])
import score
right = True
for run, reference in zip(sys.argv[2::2], sys.argv[3::2]):
    result = score.score(score.read_posterior(run + "/posterior.nc"), json.load(open(reference)))
    print(run, result)
    right &= result["right"]
sys.exit(not right)
`

// TEMPER_SEEDS sets the number of seeds.
func TestSuite(t *testing.T) {
	t.Parallel()
	python := testenv.Python(t, "arviz", "h5py")
	configs, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "suite"), "*", "run.toml"))
	if len(configs) < 8 {
		t.Fatalf("the suite has only %v", configs)
	}
	p := newProject(t, "")
	args := []string{"-c", scoreAll, testenv.Shared(t, "peers")}
	for _, config := range configs {
		for seed := 1; seed <= setting("TEMPER_SEEDS", 1); seed++ {
			dir := fmt.Sprintf("%s-%d", filepath.Base(filepath.Dir(config)), seed)
			p.ends(p.launch(p.binary, "run", config, "-o", dir, "--set", fmt.Sprintf("seed=%d", seed)), 0)
			args = append(args, dir, filepath.Join(filepath.Dir(config), "reference.json"))
		}
	}
	for _, example := range [][2]string{{"garch", "garch"}, {"garch", "garch-by-hand"}, {"hmm", "hmm"}} {
		name, model := example[0], example[1]
		config, plugin := filepath.Join(testenv.Root(), "examples", name+".toml"), "model.plugin="+testenv.Build(t, "examples/"+name)
		p.ends(p.launch(p.binary, "check", config, "--set", plugin), 0)
		for seed := 1; seed <= setting("TEMPER_SEEDS", 1); seed++ {
			dir := fmt.Sprintf("%s-%d", model, seed)
			p.ends(p.launch(p.binary, "run", config, "-o", dir, "--set", fmt.Sprintf("seed=%d", seed), "--set", plugin,
				"--set", "model.name="+model, "--set", "model.data="+testenv.Shared(t, "suite", name, "data.json")), 0)
			args = append(args, dir, testenv.Shared(t, "suite", name, "reference.json"))
		}
	}
	t.Log("\n" + p.ends(p.launch(python, args...), 0))
}

func TestStoredValuesBelongToTheirDraws(t *testing.T) {
	eachKind(t, func(p project) {
		run := p.open("whole")
		for _, phase := range []store.Phase{store.Warmup, store.Kept} {
			p.recompute(func(name string, entry int) []float64 {
				if strings.HasPrefix(name, "log") {
					return p.column(run, phase, framework.GroupStats, name, 0)
				}
				return p.column(run, phase, framework.GroupPosterior, name, entry)
			})
		}
		for temperature := range run.Record.Plan.Temperatures {
			p.recompute(func(name string, entry int) []float64 {
				if name == "b" || name == "bend" {
					return p.column(run, store.Kept, framework.GroupTempered, name, 2*temperature+entry)
				}
				return p.column(run, store.Kept, framework.GroupTempered, name, temperature)
			})
		}
	})
}

// recompute works out the model of curved again at each stored draw.
func (p project) recompute(read func(name string, entry int) []float64) {
	p.Helper()
	a, scale, logLike, logPrior := read("a", 0), read("scale", 0), read("loglike", 0), read("logprior", 0)
	b, bend := [2][]float64{read("b", 0), read("b", 1)}, [2][]float64{read("bend", 0), read("bend", 1)}
	near := func(what string, draw int, got, want float64) {
		if !(math.Abs(got-want) <= 1e-11*(1+math.Abs(want))) {
			p.Fatalf("draw %d stores the %s %v, and its point gives %v", draw, what, got, want)
		}
	}
	if len(a) == 0 {
		p.Fatal("there are no draws")
	}
	wide := distuv.Normal{Sigma: 2}
	for i := range a {
		like, prior := 0.0, wide.LogProb(a[i])+distuv.UnitNormal.LogProb(scale[i])+math.Ln2
		for k := range b {
			near("bend", i, bend[k][i], b[k][i]-a[i]*a[i])
			like += distuv.Normal{Sigma: 0.5 + scale[i]}.LogProb(b[k][i] - a[i]*a[i])
			prior += wide.LogProb(b[k][i])
		}
		near("loglike", i, logLike[i], like)
		near("logprior", i, logPrior[i], prior)
	}
}

func TestEveryExampleRuns(t *testing.T) {
	examples, err := os.ReadDir(filepath.Join(testenv.Root(), "cmd", "cli", "examples"))
	if err != nil {
		t.Fatal(err)
	}
	for _, example := range examples {
		name := example.Name()
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, config := newProject(t, ""), name+".toml"
			if name == "python" {
				config += " --set model.interpreter=" + testenv.Python(t, "numpy", "grpc")
			}
			p.expect(0, "init "+name, "temper run "+name+".toml")
			p.expect(0, "check "+config, "ready to run")
			p.expect(0, "run "+config+" --set draws=100 --set chains=2")
		})
	}
}
