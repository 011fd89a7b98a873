package main

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// Each parameter has a posterior that is known exactly, and some are there only for their supports.
const stanProgram = `
data { int N; vector[N] y; }
parameters {
  real mu;
  real<lower=0, upper=1> top;
  real<lower=0, upper=top> under;
  cholesky_factor_corr[3] L;
  corr_matrix[3] R;
  cov_matrix[2] S;
  unit_vector[3] u;
  sum_to_zero_vector[3] z;
}
model {
  #include prior.stan
  for (n in 1:N) y[n] ~ normal(mu, 1);
  L ~ lkj_corr_cholesky(2);
  S ~ wishart(4, identity_matrix(2));
  z ~ std_normal();
}
generated quantities {
  real y_new = normal_rng(mu, 1);
  row_vector[4] squares = square([L[3, 1], R[3, 2], u[1], z[1]]);
  vector[N] log_lik;
  for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | mu, 1);
}`

func stanProject(t *testing.T) project {
	p := newProject(t, "seed = 1\n[model]\nstan = 'model.stan'\ndata = 'data.json'\n")
	p.write("model.stan", stanProgram)
	p.write("prior.stan", "mu ~ normal(0, 1);")
	p.write("data.json", `{"N": 3, "y": [1, 2, 5]}`)
	return p
}

func (p project) draws(dir, group, label string) []float64 {
	p.Helper()
	run := p.open(dir)
	for _, c := range run.Columns() {
		for i := range c.Size() {
			if c.Group == group && c.Label(i) == label {
				return p.values(run, store.Kept, c.Offset+i)
			}
		}
	}
	p.Fatalf("%s has no %s/%s", dir, group, label)
	return nil
}

func TestStanProgramHasItsPosterior(t *testing.T) {
	t.Parallel()
	p := stanProject(t)
	p.expect(0, "check model.stan --data data.json", "agrees with finite differences")
	p.expect(0, "run model.stan --data data.json --set seed=1 -q", "Converged")
	p.expect(0, "run fit.toml -q -o hot.run --set sampler.name=parallel-tempering --set sampler.temperatures=3")
	for _, dir := range []string{"model.run", "hot.run"} {
		for label, want := range map[string]float64{
			"mu": 2, "y_new": 2, "top": 2.0 / 3, "under": 1.0 / 3, "S[2,2]": 4,
			"squares[1]": 1.0 / 6, "squares[2]": 1.0 / 4, "squares[3]": 1.0 / 3, "squares[4]": 2.0 / 3,
		} {
			if mean, sd := stat.MeanStdDev(p.draws(dir, framework.GroupPosterior, label), nil); math.Abs(mean-want) > 4*sd/math.Sqrt(1500) {
				t.Errorf("%s: the mean of %s is %v, want %v", dir, label, mean, want)
			}
		}
	}
	if !slices.Equal(p.draws("model.run", framework.GroupPointwise, "log_lik[3]"), p.draws("model.run", framework.GroupPosterior, "log_lik[3]")) {
		t.Error("log_likelihood does not hold log_lik")
	}
}

func TestStanDrawsRepeat(t *testing.T) {
	t.Parallel()
	p := stanProject(t)
	const run = "run fit.toml -q --set draws=60 "
	p.expect(0, run+"-o whole.run")
	p.expect(0, run+"-o longer.run --workers 1 --set draws=25")
	p.write("model.stan", "// A comment changes nothing."+stanProgram)
	p.expect(0, "resume longer.run -q --set draws=60")
	p.same("whole.run", "longer.run")

	p.expect(0, run+"--shard 1/2 -o a.run")
	p.expect(0, run+"--shard 2/2 -o b.run")
	p.expect(0, "merge a.run b.run -o merged.run")
	p.same("whole.run", "merged.run")

	p.write("prior.stan", "mu ~ normal(0, 2);")
	p.expect(2, "resume longer.run --set draws=70", "model.stan was a program with the hash")
	p.write("prior.stan", "mu ~ normal(0, 1)")
	p.expect(2, "run model.stan --data data.json", `model.stan:15:3: expected ";"`, "^")
}

func TestStanProgramIsServedAsAPlugin(t *testing.T) {
	t.Parallel()
	p := stanProject(t)
	p.write("model.stan", strings.Replace(stanProgram, "}\nmodel {", "real<multiplier=1 + top> w; }\nmodel { w ~ normal(0, 2);", 1))
	p.expect(0, "run fit.toml -q --set draws=40 -o whole.run")
	p.ends(p.launch(p.binary, "run", "fit.toml", "-q", "--set", "draws=40", "--set", `model.plugin=["`+p.binary+`", "plugin", "serve"]`), 0)
	p.same("whole.run", "fit.run")
}

func TestStanRejectionsAreCounted(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.write("wall.stan", `parameters { real x; } model { if (x > 2) reject("too high"); x ~ std_normal(); }`)
	p.expect(0, "run wall.stan -q --set seed=1", "NaN or +Inf", "wall.stan:1:43:")
	if highest := slices.Max(p.draws("wall.run", framework.GroupPosterior, "x")); highest > 2 || highest < 1.9 {
		t.Errorf("the highest draw is %v", highest)
	}
}

func TestTransformedDataFollowsTheSeed(t *testing.T) {
	t.Parallel()
	p := newProject(t, "chains = 1\ndraws = 10\nwarmup = 20\n[model]\nstan = 'model.stan'\n")
	p.write("model.stan", `transformed data { real d = normal_rng(0, 1); } parameters { real x; } model { x ~ normal(d, 1); }
generated quantities { real drawn = d; }`)
	drawn := func(dir, settings string) []float64 {
		p.expect(0, "run fit.toml -q -o "+dir+settings)
		return slices.Compact(p.draws(dir, framework.GroupPosterior, "drawn"))
	}
	one, two, own := drawn("one.run", " --set seed=1"), drawn("two.run", " --set seed=2"), drawn("own.run", " --set seed=2 --set model.seed=1")
	if one[0] == two[0] || one[0] != own[0] {
		t.Errorf("the seeds 1, 2 and the model's 1 gave %v, %v and %v", one, two, own)
	}
	drawn("free.run", "")
	if resumed := drawn("free.run", " --set draws=20"); len(resumed) != 1 {
		t.Errorf("a run with no stated seed had the data %v", resumed)
	}
}
