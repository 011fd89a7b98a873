package main

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/internal/testenv"
)

// The models of this file say y ~ normal(mu, 1) and mu ~ normal(0, 2), each in its own way.
var observedY = []float64{0.3, 1.9, 1.2, -0.4, 0.8, 2.6, 1.1, 0.5}

const (
	meanPrior   = "\n[params]\nmu = 'normal(0, 2)'\n"
	meanFormula = "name = 'formula'\nlikelihood = 'y ~ normal(mu, 1)'"
	meanStan    = `data { vector[8] y; }
parameters { real mu; }
model { mu ~ normal(0, 2); y ~ normal(mu, 1); }
generated quantities {
  array[8] real y_rep = normal_rng(rep_vector(mu, 8), 1);
  vector[8] log_lik;
  for (n in 1:8) log_lik[n] = normal_lpdf(y[n] | mu, 1);
}`
	meanPython = `
import numpy as np, temper

class Mean(temper.Model):
    observed = "y"
    def __init__(self, data, drawn_sd=1):
        self.y, self.drawn_sd = data["y"], drawn_sd
    def pointwise(self, mu):
        return -0.5 * (self.y - np.asarray(mu)[..., None]) ** 2 - 0.5 * np.log(2 * np.pi)
    def loglike(self, mu):
        return self.pointwise(mu).sum(axis=-1), {"twice": 2 * mu}
    def simulate(self, rng, mu):
        return rng.normal(mu, self.drawn_sd, len(self.y))

class Sloped(Mean):
    vectorized = True
    def gradient(self, mu):
        return {"mu": self.y.sum() - len(self.y) * mu}

def named(mu):
    return -0.5 * mu @ mu
named.categories = {"mu": ["left", "right"]}
named.simulate = lambda steps: "something else"
`
)

func meanProject(t *testing.T, model string) project {
	t.Parallel()
	if strings.Contains(model, "python") {
		model = fmt.Sprintf("interpreter = %q\n%s", testenv.Python(t, "numpy", "grpc"), model)
	}
	p := newProject(t, "seed = 1\nchains = 2\nwarmup = 300\n[model]\ndata = 'data.csv'\n"+model)
	table := "y,kind"
	for i, y := range observedY {
		table += fmt.Sprintf("\n%v,%s", y, []string{"ash", "oak", "北"}[i%3])
	}
	p.write("data.csv", table)
	p.write("model.stan", meanStan)
	p.write("model.py", meanPython)
	return p
}

func decoded[T any](p project, line string) (value T) {
	p.Helper()
	p.must(json.Unmarshal([]byte(p.expect(0, line+" --json")), &value))
	return value
}

type score struct {
	ELPD      float64
	Densities []float64                 `json:"elpd_i"`
	Faults    []struct{ Row, Line int } `json:"at_fault"`
}

type estimates struct {
	Params map[string]struct {
		Mean, SD, Lower, Upper float64
		Prior                  float64 `json:"prior_sensitivity"`
		Likelihood             float64 `json:"likelihood_sensitivity"`
	}
}

func TestLeavingOutGivesTheExactDensities(t *testing.T) {
	served := fmt.Sprintf("plugin = [%q, 'plugin', 'serve']\n", testenv.Build(t, "cmd/temper"))
	for name, model := range map[string]string{
		"formula":    meanFormula + meanPrior,
		"stored":     meanFormula + meanPrior + "[output]\npointwise = true",
		"served":     served + meanFormula + meanPrior,
		"penalised":  "name = 'formula'\nlikelihood = \"y ~ normal(mu, sd)\\nloglike += -mu^2 / 8\"\n[params]\nsd = 1\nmu = 'flat'",
		"process":    "name = 'formula'\nlikelihood = 'y ~ multi_normal(mu, 3 + eye(8))'\n[params]\nmu = 'normal(0, 1)'",
		"stan":       "stan = 'model.stan'",
		"python":     "python = 'model.py:Mean'" + meanPrior,
		"vectorised": "python = 'model.py:Sloped'" + meanPrior + "[output]\npointwise = true",
	} {
		t.Run(name, func(t *testing.T) {
			p := meanProject(t, model)
			p.expect(0, "run fit.toml")
			s := decoded[score](p, "loo fit.run")
			for i, y := range observedY {
				variance := 1 / (7 + 0.25)
				p.near(fmt.Sprint("density ", i), s.Densities[i], logNormals(1, y-variance*(floats.Sum(observedY)-y), 1+variance), 0.07)
			}
			p.expect(0, "predict fit.run --format netcdf --draws 50 -o checks.nc", "Wrote 8 predictions")
		})
	}
}

func TestScoresAreComparedRowByRow(t *testing.T) {
	p := meanProject(t, meanFormula+meanPrior)
	run := func(dir, likelihood string) {
		p.write("other.toml", "seed = 2\n[model]\nname = 'formula'\ndata = 'data.csv'\nlikelihood = '''"+likelihood+"'''"+meanPrior)
		p.expect(0, "run other.toml -o "+dir)
	}
	p.expect(0, "run fit.toml")
	run("split", "y[kind == \"oak\"] ~ normal(mu, 1)\ny[kind != \"oak\"] ~ normal(mu, 1)")
	for _, r := range decoded[struct{ Runs []map[string]any }](p, "compare --loo fit.run split").Runs {
		p.near("the error of a difference between two forms of one model", r["se_diff"].(float64), 0, 0.1)
	}
	run("narrow", "y ~ normal(mu, 0.2)")
	p.expect(0, "compare --loo narrow fit.run", "fit.run predicts better than narrow", "cannot be trusted")
	if faults := decoded[score](p, "loo narrow").Faults; fmt.Sprint(faults) != "[{4 5} {6 7}]" {
		t.Errorf("the rows at fault are %v", faults)
	}
	run("fewer", "y[2:] ~ normal(mu, 1)")
	p.expect(2, "compare --loo fit.run fewer", "observe different things")
	run("whole", "y ~ normal(mu, 1)\nloglike += -abs(mu - mean(y))")
	p.expect(2, "loo whole", "does not go row by row")
	p.write("data.csv", "y,kind\n1,ash\n")
	p.expect(2, "loo fit.run", "has changed")
}

func TestAnOldRunIsScoredOnTheDataScale(t *testing.T) {
	p := firstEdition(t)
	p.expect(0, "run logged.toml -o new")
	p.near("the old run's score", decoded[score](p, "loo logged").ELPD, decoded[score](p, "loo new").ELPD, 1.5)
	p.expect(0, "compare --loo logged new", "about equally well")
}

func TestNetCDFTakesEveryShapeOfRunAndResponse(t *testing.T) {
	p := meanProject(t, `name = 'formula'
likelihood = "columns(y, y ^ 3) ~ multi_normal([mu, mu], 9 * eye(2))\n1.5 ~ normal(mu, 1)"`+meanPrior+
		"[sampler]\nname = 'parallel-tempering'\ntemperatures = 2\n[output]\nhot = true\nwarmup = true\npointwise = true")
	p.expect(0, "run fit.toml --set draws=50")
	p.expect(0, "predict fit.run --format netcdf -o checks.nc", "Wrote 17 predictions")
	p.expect(0, "loo fit.run", "9 observations")
}

func TestArviZAgrees(t *testing.T) {
	python := testenv.Python(t, "arviz", "h5netcdf")
	p := meanProject(t, `name = 'formula'
likelihood = "y ~ normal(mu + u[kind], 0.5)\nkind ~ categorical(shares)"`+meanPrior+
		"u = { prior = 'normal(0, 1)', size = 'levels(kind)' }\nshares = 'dirichlet([1, 1, 1])'\n[output]\npointwise = true")
	p.expect(0, "run fit.toml")
	p.expect(0, "run fit.toml -o other --set params.mu=normal(3,1)")
	p.expect(0, "run fit.toml --prior-only")
	p.write("new.csv", "kind\noak\n北\n")
	p.expect(0, "predict fit.run --format netcdf -o fit.nc --data new.csv")
	p.expect(0, "predict other --format netcdf -o other.nc")
	p.expect(0, "predict fit.prior.run --format netcdf -o prior.nc")
	for file, line := range map[string]string{
		"loo": "loo fit.run", "compare": "compare --loo fit.run other", "summary": "summary fit.run --sensitivity --interval 0.5",
	} {
		p.write(file+".json", p.expect(0, line+" --json"))
	}
	p.ends(p.launch(python, filepath.Join(testenv.Root(), "cmd/temper/testdata/arviz_checks.py")), 0, "all agree")
}

func TestPriorOnlyLeavesTheLikelihoodOut(t *testing.T) {
	for name, model := range map[string]string{
		"formula": meanFormula + meanPrior + "[sampler]\nname = 'parallel-tempering'\n[[proposal]]\nname = 'nuts'",
		"stan":    "stan = 'model.stan'",
		"python":  "python = 'model.py:Mean'" + meanPrior,
	} {
		t.Run(name, func(t *testing.T) {
			p := meanProject(t, model)
			p.expect(0, "run fit.toml --prior-only -o prior", "from the prior alone")
			p.expect(0, "resume prior --set draws=2000")
			mu := decoded[estimates](p, "summary prior").Params["mu"]
			p.near("the mean", mu.Mean, 0, 0.2)
			p.near("the sd", mu.SD, 2, 0.15)
			p.expect(2, "run fit.toml -o prior", "prior_only was true")
			p.expect(2, "loo prior", "draws from the prior")
		})
	}
}

func TestAPriorThatCannotBeDrawnFromIsRefused(t *testing.T) {
	p := meanProject(t, "stan = 'model.stan'")
	for prior, want := range map[string]string{"": "mu has a flat prior", "target += -mu^2;": "may be prior or likelihood"} {
		p.write("model.stan", strings.Replace(meanStan, "mu ~ normal(0, 2);", prior, 1))
		p.expect(2, "run fit.toml --prior-only", want)
	}
	// Here log_lik shows that a doubtful term is likelihood.
	p.write("model.stan", strings.Replace(meanStan, "y ~ normal(mu, 1);", "target += -dot_self(y - mu) / 2;", 1))
	p.expect(0, "run fit.toml --prior-only")
	p.write("flat.toml", "[model]\ndata = 'data.csv'\n"+meanFormula+"\n[params]\nmu = 'flat'")
	p.expect(2, "run flat.toml --prior-only", "improper")
	p.expect(0, "run flat.toml --prior-only --set params.mu=normal(0,1) --set model.likelihood=y~multi_normal(mu,exp_quad_cov(y,1,1)+eye(8))")
	p.expect(2, "predict flat.prior.run", "given the observations")
}

func TestDerivedQuantitiesFollowTheExactPosterior(t *testing.T) {
	p := meanProject(t, "name = 'formula'\nlikelihood = 'y ~ normal(mu[kind], sd)'\n[params]\nsd = 1\n"+
		"mu = { prior = 'normal(0, 2)', size = 'levels(kind)' }")
	p.expect(0, "run fit.toml --set draws=4000")
	mean, sd := (1.9+0.8+0.5-0.3+0.4-1.1)/3.25, math.Sqrt(2/3.25)
	got := decoded[estimates](p, `derive fit.run d=mu["oak"]-mu[1] up=d>0 given=sd*len(y) --interval 0.5`).Params
	p.near("the contrast", got["d"].Mean, mean, 0.04)
	p.near("its lower quartile", got["d"].Lower, mean-0.6745*sd, 0.05)
	p.near("its upper quartile", got["d"].Upper, mean+0.6745*sd, 0.05)
	p.near("the probability", got["up"].Mean, math.Erfc(-mean/sd/math.Sqrt2)/2, 0.02)
	p.near("a constant", got["given"].Mean, 8, 0)
	p.expect(0, "summary fit.run --interval 0.95", "2.5%", "97.5%")
	p.expect(0, "derive fit.run r=log(mu[1])", "undefined for r")
	for source, want := range map[string]string{
		`d=mu["oka"]`: "choose from ash, oak", "d=nu": `"nu" is not`, "mu=1": "already", "mu[1]": "", "d=mu[4]": "d=mu[4]",
	} {
		p.expect(2, "derive fit.run "+source, want)
	}
	p.expect(2, "summary fit.run --interval 95", "between 0 and 1")
}

func TestPythonNamesItsCategories(t *testing.T) {
	p := meanProject(t, "python = 'model.py:named'\n[params]\nmu = { prior = 'normal(0, 2)', size = 2 }")
	p.expect(0, "run fit.toml --set draws=100", "mu[2] (right)")
	p.expect(2, "loo fit.run", "pointwise")
	p.expect(2, "predict fit.run --format netcdf -o checks.nc", "simulate has no argument")
}

type calibration struct {
	Calibrated bool
	Ranks      map[string][]int
}

func TestCalibrationTellsRightFromWrong(t *testing.T) {
	const mediated = `name = 'formula'
likelihood = "log(y + 1) ~ normal(mu / 4, 0.3)\nkind ~ categorical_logit(columns(0 * y, mu * y, y))"`
	for name, c := range map[string]struct {
		model string
		right bool
	}{
		"formula":       {mediated + meanPrior, true},
		"stan":          {"stan = 'model.stan'", true},
		"network":       {"name = 'network'\ninputs = ['y']\noutput = 'kind'\ntask = 'classification'\nhidden = []", true},
		"python":        {"python = 'model.py:Mean'" + meanPrior, true},
		"another model": {"python = 'model.py:Mean'\ndrawn_sd = 6" + meanPrior, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := meanProject(t, c.model)
			got := decoded[calibration](p, "calibrate fit.toml --runs 25 --workers 2")
			if got.Calibrated != c.right || len(got.Ranks["loglike"]) != 25 {
				t.Errorf("got %+v", got)
			}
			if name == "formula" && !slices.Equal(decoded[calibration](p, "calibrate fit.toml --runs 25 --workers 1").Ranks["mu"], got.Ranks["mu"]) {
				t.Error("the ranks depend on the workers")
			}
		})
	}
}

func TestCalibrationRefusesWhatItCannotSimulate(t *testing.T) {
	p := meanProject(t, meanFormula)
	for _, c := range [][3]string{
		{"y[2:] ~ normal(mu * y[:7], 1)", "normal(0, 1)", "depends on the values observed"},
		{"y ~ normal(mu, 1)", "normal(mean(y), 1)", "the prior depends on the observed data"},
		{"y ~ normal(mu, 1)", "flat", "improper"},
		{"y ~ normal(mu, 1) weighted(2)", "normal(0, 1)", "is weighted"},
		{"y > 1 ~ bernoulli_logit(mu)", "normal(0, 1)", "not in its data file"},
		{"y[:4] ~ normal(mu, 1)\nloglike += normal_lpdf(y[5:], mu, 1)", "normal(0, 1)", "is no part of"},
		{"y ~ normal(mu, 1)\nloglike += -mu^2", "normal(0, 1)", "is no part of"},
	} {
		p.write("fit.toml", fmt.Sprintf("seed = 1\n[model]\nname = 'formula'\ndata = 'data.csv'\nlikelihood = %q\n[params]\nmu = %q", c[0], c[1]))
		p.expect(2, "calibrate fit.toml", c[2])
	}
}
