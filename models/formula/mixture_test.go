package formula_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"temper.example/temper/framework"
	"temper.example/temper/models/formula"
)

const weighed = "y,k,w,c\n0.5,0,2,0\n1.5,1,0,0\n2,4,0.5,1\n3,3,1,0\n"

func TestMixturesAndWeightsMatchTheirSums(t *testing.T) {
	const first, second = "log(0.3) + normal_lpdf(y, a, 1)", "log(0.7) + gamma_lpdf(y, s, 1)"
	const mixture = "y ~ mixture([0.3, 0.7], normal(a, 1), gamma(s, 1))"
	const density = "log_add_exp(" + first + ", " + second + ")"
	above := func(x string) string {
		return "log(0.3 * exp(normal_lccdf(" + x + ", a, 1)) + 0.7 * exp(gamma_lccdf(" + x + ", s, 1)))"
	}
	for likelihood, byHand := range map[string]string{
		mixture:                                          density,
		mixture + " weighted(w)":                         "w * " + density,
		mixture + " T[0.2, ]":                            density + " - " + above("0.2"),
		mixture + " right_censored(c)":                   "where(c, " + above("y") + ", " + density + ")",
		"log(y) ~ normal(a, s) weighted(w)":              "w * lognormal_lpdf(y, a, s)",
		"y ~ normal(a, s) weighted(2) right_censored(c)": "2 * where(c, normal_lccdf(y, a, s), normal_lpdf(y, a, s))",
		"y ~ mixture([0.5, 0.5], uniform(-9, -s), normal(a, s)) T[0, ]":   "normal_lpdf(y, a, s) - normal_lccdf(0, a, s)",
		"y - 1 ~ mixture([0.5, 0.5], exponential(s), normal(a, 1))":       "log_add_exp(exponential_lpdf(y - 1, s), normal_lpdf(y - 1, a, 1)) - log(2)",
		"k ~ mixture(softmax(columns(a * y, 0)), poisson(s), poisson(1))": "log(logistic(a * y) * exp(poisson_lpmf(k, s)) + logistic(-a * y) * exp(poisson_lpmf(k, 1)))",
	} {
		at := func(source string) *framework.Point {
			model, point := stated(table(t, weighed), source, "a normal(0, 1)", "s exponential(1)").pointwise(t, 0.5, 2)
			if jumps := model.Spec().Discontinuous; jumps != nil && !strings.Contains(source, "uniform") {
				t.Errorf("%s is said to jump with %v", source, jumps)
			}
			return point
		}
		got, want := at(likelihood), at("loglike += "+byHand)
		if !allClose(got.Derived, want.Derived, 1e-10) || !allClose(got.LikeGradient, want.LikeGradient, 1e-7) ||
			math.Abs(got.LogLike-floats.Sum(want.Derived)) > 1e-9 {
			t.Errorf("%s: got %v with the gradient %v, want %v and %v", likelihood, got.Derived, got.LikeGradient, want.Derived, want.LikeGradient)
		}
	}
}

func TestAMixtureIsPredicted(t *testing.T) {
	unit := distuv.UnitNormal
	kept := []float64{0.25 * unit.Survival(0), 0.75 * unit.Survival(-20)}
	low := kept[0] / floats.Sum(kept)
	for _, c := range []struct {
		likelihood string
		mean, low  float64 // low is the chance of an outcome under 10
	}{
		{"y ~ mixture([a, 1 - a], normal(0, 1), normal(k, 1)) weighted(w)", 15, 0.25},
		{"y ~ mixture(columns(a * k / 10, 1 - a * k / 10), normal(0, 1), normal(k, 1))", 10, 0.5},
		{"y ~ mixture([a / 2, a / 2, 1 - a], normal(0, 1), normal(2, 1), normal(k, 1))", 15.25, 0.25},
		{"y ~ mixture([a, 1 - a], normal(0, 1), normal(k, 1)) T[0, ]", low*2*unit.Prob(0) + (1-low)*20, low},
		{"log(y) ~ mixture([a, 1 - a], normal(0, 0.1), normal(k / 4, 0.2))", 0.25*math.Exp(0.005) + 0.75*math.Exp(5.02), 0.25},
	} {
		predictions, err := stated(table(t, weighed), c.likelihood, "a uniform(0, 1)").predictions(table(t, "k\n20\n"))
		if err != nil {
			t.Fatalf("%s: %v", c.likelihood, err)
		}
		draw, err := predictions.Parts[0].New()
		if err != nil {
			t.Fatal(err)
		}
		rng, mean, outcomes, lows := framework.NewStream(1), []float64{0}, make([]float64, 10000), 0.0
		for i := range outcomes {
			if draw(rng, []float64{0.25}, mean, outcomes[i:i+1]); outcomes[i] < 10 {
				lows += 1 / float64(len(outcomes))
			}
		}
		drawn, spread := stat.MeanStdDev(outcomes, nil)
		if math.Abs(mean[0]/c.mean-1) > 1e-6 || math.Abs(drawn-c.mean) > spread/25 || math.Abs(lows-c.low) > 0.02 {
			t.Errorf("%s: expects %v, and draws %v with %v under 10; want %v and %v", c.likelihood, mean, drawn, lows, c.mean, c.low)
		}
	}
}

func TestOtherWeightsAreOtherObservations(t *testing.T) {
	observed := func(clause string) ([]framework.Observed, bool) {
		model, _ := stated(table(t, weighed), "y ~ normal(a, 1)"+clause, "a normal(0, 1)").pointwise(t, 0)
		responses, err := model.(framework.Observer).Responses()
		if err != nil {
			t.Fatal(err)
		}
		return model.Spec().Observed, responses[0].Weighted
	}
	plain, _ := observed("")
	for clause, want := range map[string]bool{" weighted(1)": false, " weighted(w)": true, " weighted(2)": true} {
		if got, weighted := observed(clause); weighted != want || slices.Equal(got, plain) == want {
			t.Errorf("%s observes %v, and is weighted: %v", clause, got, weighted)
		}
	}
}

func TestMistakesInMixturesAndWeights(t *testing.T) {
	for likelihood, want := range map[string]string{
		"y ~ mixture(normal(a, 1), normal(0, 1), normal(1, 1))":  "takes its shares",
		"y ~ mixture(a, normal(a, 1), normal(0, 1))":             "there are 2 distributions",
		"y ~ mixture([0.5, 0.6], normal(a, 1), normal(0, 1))":    "must sum to 1, not 1.1",
		"k ~ mixture([a, 1 - a], poisson(1), normal(0, 1))":      "cannot be mixed",
		"y ~ mixture([a, 1 - a], von_mises(0, 1), normal(0, 1))": "not von_mises",
		"y ~ mixture([a, 1 - a], beta(1, 2), uniform(0, 2))":     "3 is outside the support of the mixture",
		"y ~ normal(a, 1) weights(w)":                            "weighted(w)",
		"y | weights(w) ~ normal(a, 1)":                          "weighted(w)",
		"y ~ normal(a, 1) weighted(w - 1)":                       "a weight must be 0 or more, not -1",
		"y ~ normal(a, 1) weighted(a)":                           "cannot depend on a parameter",
		"y ~ normal(a, 1) weighted([1, 2])":                      "each term needs one",
		"y ~ multi_normal(a, eye(4)) weighted(2)":                "cannot be weighted",
	} {
		_, setup, err := stated(table(t, weighed), likelihood, "a uniform(0, 1)").setup()
		if err == nil {
			_, err = formula.Entry.New(setup)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", likelihood, err, want)
		}
	}
}
