package stan

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
)

func withPriors(parameters, model string) string {
	return "parameters { " + parameters + " } model { " + model + " }"
}

func TestNormalisedPriorsIntegrateToOne(t *testing.T) {
	for _, program := range []string{
		withPriors("real a; real<lower=0> s;", "a ~ normal(0, 1); s ~ normal(1, 2); 3 ~ normal(a, s);"),
		withPriors("real<lower=0> s, t;", "s ~ gamma(9, 9); t ~ student_t(9, 0, s);"),
		withPriors("real<lower=0> s; real<upper=1> a;", "s ~ normal(0, 2) T[0, ]; target += normal_lpdf(a | 0, 2) - normal_lcdf(1 | 0, 2);"),
		withPriors("real<lower=-1, upper=2> a; real b;", "a ~ cauchy(0, 1); b ~ logistic(a, exp(a / 3));"),
		withPriors("vector[2] x;", "x[1] ~ std_normal(); x[2] ~ normal(x[1] / 2, 1);"),
		withPriors("vector[2] x;", "x ~ multi_normal([0, 1], [[2, 1], [1, 2]]);"),
		withPriors("simplex[3] p;", "p ~ dirichlet([2, 3, 4]);"),
		withPriors("corr_matrix[2] R; cholesky_factor_corr[2] L;", "R ~ lkj_corr(2); L ~ lkj_corr_cholesky(3);"),
	} {
		m := mustLoad(t, program, "")
		if m.spec.Prior != framework.NormalisedPrior {
			t.Errorf("%s has no evidence: %s", program, m.spec.PriorNote)
			continue
		}
		free, p := transform.Free(m.spec.Params, []int{0, 1}[:len(m.spec.Params)]), framework.NewPoint(m.spec)
		over := func(f func(float64) float64) float64 { return quad.Fixed(f, -14, 14, 120, nil, 0) }
		mass := over(func(u float64) float64 {
			return over(func(v float64) float64 {
				logJacobian := free.Forward([]float64{u, v}, p.X)
				if math.IsInf(logJacobian, -1) || m.Evaluate(p) != nil {
					return 0
				}
				return math.Exp(logJacobian + p.LogPrior)
			})
		})
		if !near(mass, 1, 2e-3) {
			t.Errorf("the prior of %s has the mass %v", program, mass)
		}
	}
}

func TestCovariancesThatAreSureKeepTheEvidence(t *testing.T) {
	m := mustLoad(t, withPriors("cholesky_factor_corr[3] L; vector<lower=0>[3] s; cov_matrix[3] S; vector[3] x, y;",
		`L ~ lkj_corr_cholesky(2); s ~ exponential(1); S ~ wishart(5, identity_matrix(3));
		x ~ multi_normal_cholesky([0, 0, 0], diag_pre_multiply(s, L)); y ~ multi_normal(x, S);`), "")
	if m.spec.Prior != framework.NormalisedPrior {
		t.Error(m.spec.PriorNote)
	}
}

func TestDoubtfulPriorsGiveNoEvidence(t *testing.T) {
	const scalars, both = "real a; real<lower=0> s;", "a ~ std_normal(); s ~ exponential(1); "
	for program, want := range map[string]string{
		withPriors(scalars, "a ~ std_normal(); 1 ~ normal(a, s);"):                                                     "s has no built-in distribution",
		withPriors(scalars, both+"a ~ cauchy(0, 1);"):                                                                  "is a second one",
		withPriors(scalars, "for (i in 1:2) a ~ std_normal(); s ~ exponential(1);"):                                    "is a second one",
		withPriors(scalars, "a ~ normal(0, s); s ~ lognormal(a, 1);"):                                                  "in a circle",
		withPriors(scalars, "a ~ std_normal(); s ~ normal(a, 1);"):                                                     "mass within the declared constraints",
		withPriors("real a, b;", "a ~ normal(9, 5); b ~ normal(0, 9 + a);"):                                            "sd, that may not be positive",
		withPriors("real a, b;", "a ~ normal(9, 5); b ~ uniform(-3, a);"):                                              "upper, that may not be valid",
		withPriors("real<lower=0> r; vector[2] x;", "r ~ exponential(9); x ~ multi_normal([0, 0], [[1, r], [r, 1]]);"): "covariance, that may not be valid",
		withPriors("ordered[2] x;", "x ~ std_normal();"):                                                               "mass within the declared constraints",
		withPriors("vector<lower=0>[2] x;", "x ~ multi_normal([0, 0], [[1,0], [0,1]]);"):                               "mass within the declared constraints",
		withPriors("simplex[2] p;", "p ~ beta(2, 2);"):                                                                 "mass within the declared constraints",
		withPriors("real a; real<lower=a> b;", "a ~ std_normal(); b ~ std_normal();"):                                  "bounds that depend",
		withPriors(scalars, both+"target += 2;"):                                                                       "adds a constant",
		withPriors(scalars, both+"target += normal_lupdf(1 | a, s);"):                                                  "drops constants",
		withPriors(scalars, both+`if (a > 3) reject("high");`):                                                         "has a reject",
		withPriors(scalars, both+"a + s ~ std_normal();"):                                                              "may be prior or likelihood",
		withPriors(scalars, both+"1 ~ normal(0, a);"):                                                                  "no density at some points",

		"parameters { real a; } transformed parameters { real<upper=9> b = a; } model { a ~ cauchy(0, 1); }": "the constraint on b",
	} {
		if spec := mustLoad(t, program, "").spec; spec.Prior == framework.NormalisedPrior || !strings.Contains(spec.PriorNote, want) {
			t.Errorf("%s\nhas the note %q, want %q", program, spec.PriorNote, want)
		}
	}
}
