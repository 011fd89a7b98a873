package formula_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	"temper.example/temper/framework/autodiff/adtest"
	"temper.example/temper/models/formula"
)

func (p problem) predictions(other *framework.Data) (*framework.Predictions, error) {
	_, setup, err := p.setup()
	if err != nil {
		return nil, err
	}
	model, err := formula.Entry.New(setup)
	if err != nil {
		return nil, err
	}
	return framework.AbilitiesOf(model).Predictor.Predictions(other)
}

// predict gives one draw's predictions.
func predict(t *testing.T, p *framework.Predictions, rng *framework.Stream, x []float64) (means, outcomes []float64) {
	t.Helper()
	for _, part := range p.Parts {
		f, err := part.New()
		if err != nil {
			t.Fatal(err)
		}
		partMeans, partOutcomes := make([]float64, part.Size), make([]float64, part.Size)
		f(rng, x, partMeans, partOutcomes)
		means, outcomes = append(means, partMeans...), append(outcomes, partOutcomes...)
	}
	return means, outcomes
}

// at lays out values for the parameters of [small].
func at(params framework.Params) (x []float64) {
	for _, p := range params {
		x = append(x, map[string][]float64{"a": {0.5}, "beta": {0.25}, "u": {7, 9}, "two": {2}}[p.Name]...)
	}
	return x
}

func allClose(got, want []float64, tolerance float64) bool {
	return slices.EqualFunc(got, want, func(a, b float64) bool { return adtest.Close(a, b, tolerance) })
}

func TestARowIsPredictedAsInTheFitWhateverIsBesideIt(t *testing.T) {
	alone, among := table(t, "x,site,k\n3,north,3\n"), table(t, "x,site,k\n50,east,1\n-4,north,2\n3,north,3\n")
	for _, mean := range []string{
		"a * (x - x[1])", "a * (x - sum(x) / len(x))", "a * x - mean(a * x)", "a * (x - mean(x)) / sd(a * x)", "a * x / sqrt(x @ x)",
		"a * x - log_sum_exp(a * x)", "a * (x - x[len(x)])", "a * (x - mean(x[site == 'north']))", "u[site] - mean(u[site])",
		"columns(1, x - max(x)) @ u", "rep(a, len(x))", "(u[1] * columns(x, k))[:, 2]", "u @ [x, k]", "log_sum_exp(columns(a * x, k))",
		"softmax(columns(a * x, k))[:, 1]", "[u, 2 * u][site, 1 + (k > 1)]", "a * (site == 'north') + levels(site)", "0 * y + a",
	} {
		p := small(t, "m = "+mean+"\ny ~ normal(m, 1)")
		var got []float64
		for _, other := range []*framework.Data{nil, alone, among} {
			predictions, err := p.predictions(other)
			if err != nil {
				t.Fatalf("%s: %v", mean, err)
			}
			means, _ := predict(t, predictions, framework.NewStream(1), at(predictions.Params))
			got = append(got, means[len(means)-1])
		}
		if !allClose(got[1:], got[:2], 1e-13) {
			t.Errorf("%s: the last row of the fit is predicted as %v in the fit, alone and among others", mean, got)
		}
	}
}

func TestWhatCannotBePredictedIsRefused(t *testing.T) {
	other := table(t, "x,site,k,y\n1,north,3,1\n5,east,1,2\n9,north,1,3\n")
	for likelihood, want := range map[string]string{
		"y ~ normal(cumsum(a * x), 1)":                                       "no prediction of its own",
		"y ~ normal(recurrence(0, a, x), 1)":                                 "no prediction of its own",
		"y ~ normal(a * softmax(x), 1)":                                      "no prediction of its own",
		"y ~ normal(a * seq(1, len(x)), 1)":                                  "no prediction of its own",
		"y[2:] ~ normal(a * y[:2], 1)":                                       "no prediction of its own",
		"y ~ normal(cholesky(exp_quad_cov(x, 1, beta)) @ concat(a, u), 1)":   "no prediction of its own",
		"y[:2] ~ normal(u, 1)":                                               "u has an entry for each row of the fit",
		"y ~ normal(a * x[[1, 1, 2]], 1)":                                    "no prediction of its own",
		"y ~ normal(a * größe, 1)":                                           `the new data has no "größe"`,
		"y ~ multi_normal_cholesky(a, diag(x))":                              "needs the covariance",
		"y ~ multi_normal(a, [[2, 0, 0], [0, 2, 1], [0, 1, 2]])":             "no prediction of its own",
		"x ~ poisson(beta); loglike += -len(x) * log1p(-exp(-beta))":         "changes the distribution of x",
		"x ~ poisson(beta); loglike += -3 * log1p(-exp(-beta))":              "changes the distribution of x",
		"x ~ poisson(beta * größe); loglike += -log1p(-exp(-beta * größe))":  "changes the distribution of x",
		"y ~ normal(a * x, 1); loglike += -normal_lccdf(-5, a * x, 1)":       "changes the distribution of y",
		"y ~ normal(a, 1); loglike += -sum(where(y > 0, beta, 0)) + log(pi)": "changes the distribution of y",
	} {
		if _, err := small(t, likelihood).predictions(other); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", likelihood, err, want)
		}
	}
	if _, err := small(t, "y ~ normal(u[site], 1)").predictions(table(t, "site\nwest\n")); err == nil ||
		!strings.Contains(err.Error(), `never saw the category "west"`) {
		t.Errorf("got %v", err)
	}
}

func TestPredictedMeans(t *testing.T) {
	// a = 0.5, beta = 0.25, u = [7, 9].
	other := table(t, "site,größe\nnorth,2\neast,4\n")
	lognormal, tail := math.Exp(0.5+0.25*0.25/2), 1/(1+math.Exp(2))
	for likelihood, want := range map[string][]float64{
		"k ~ poisson(beta); site ~ categorical_logit(u * log(3) / 2)":   {0.25, 0.25, 0.25, 0.75, 0.25, 0.75},
		"y ~ normal(u[site], 1); loglike += -sum(u ^ 2) / 100":          {9, 7},
		"y[site == 'north'] ~ normal(a * größe[site == 'north'], 1)":    {1},
		"y[y > 0] ~ normal(a * größe[y > 0], 1)":                        {1, 2},
		"log(x) ~ normal(a, beta)":                                      {lognormal, lognormal},
		"z = log(x / größe); z ~ normal(a, beta)":                       {2 * lognormal, 4 * lognormal},
		"log(x) ~ normal(a, 3)":                                         {math.Exp(5), math.Exp(5)},
		"sqrt(k) ~ normal(u[site], 1)":                                  {82, 50},
		"(x - mean(x)) / 10 ~ student_t(3, a, 1)":                       {7, 7},
		"größe - k ~ binomial(größe, beta)":                             {1.5, 3},
		"columns(log(x), 2 * y) ~ multi_normal(a, beta ^ 2 * eye(2))":   {lognormal, 0.25, lognormal, 0.25},
		"y > 0 ~ bernoulli(beta); loglike += normal_lpdf(y, a, 1)":      {0.25, 0.25},
		"log(x)[site == 'east'] ~ normal(a, beta)":                      {lognormal},
		"logit(x / 4) ~ normal(0 * a, 2)":                               {2, 2},
		"log(x / (4 - x)) ~ normal(0 * a, 2)":                           {2, 2},
		"log(x + sqrt(x ^ 2 + 1)) ~ normal(a, beta)":                    {math.Sinh(0.5) * math.Exp(0.03125), math.Sinh(0.5) * math.Exp(0.03125)},
		"x ~ poisson(beta) T[1, ]":                                      {-0.25 / math.Expm1(-0.25), -0.25 / math.Expm1(-0.25)},
		"x ~ ordered_logistic(u[site] - 8, [-1, 1])":                    {tail, 0.5 - tail, 0.5, 0.5, 0.5 - tail, tail},
		"4 - x ~ ordered_logistic(8 - u[site], [-1, 1])":                {2.5 - tail, 1.5 + tail},
		"k ~ zero_inflated_poisson(beta, größe)":                        {1.5, 3},
		"k ~ hurdle_gamma(0.25, größe, beta)":                           {6, 12},
		"columns(k, x) ~ multinomial(größe, u / 16)":                    {0.875, 1.125, 1.75, 2.25},
		"columns(x, y) ~ multi_student_t(3, columns(größe, a), eye(2))": {2, 0.5, 4, 0.5},
		"columns(log(x), y)[site == 'east'] ~ normal(a, beta)":          {lognormal, 0.5},
	} {
		predictions, err := small(t, likelihood).predictions(other)
		if err != nil {
			t.Errorf("%s: %v", likelihood, err)
			continue
		}
		if got, _ := predict(t, predictions, framework.NewStream(1), at(predictions.Params)); !allClose(got, want, 1e-8) {
			t.Errorf("%s: got %v, want %v", likelihood, got, want)
		}
	}
}

// drawOften returns the means and the outcomes of one part's predictions, by prediction.
func drawOften(t *testing.T, p *framework.Predictions) (means, outcomes [][]float64) {
	part, rng := p.Parts[len(p.Parts)-1], framework.NewStream(1)
	f, err := part.New()
	if err != nil {
		t.Fatal(err)
	}
	means, outcomes = make([][]float64, part.Size), make([][]float64, part.Size)
	mean, outcome := make([]float64, part.Size), make([]float64, part.Size)
	for range 10_000 {
		f(rng, at(p.Params), mean, outcome)
		for i := range mean {
			means[i], outcomes[i] = append(means[i], mean[i]), append(outcomes[i], outcome[i])
		}
	}
	return means, outcomes
}

func TestOutcomesAreOnTheDataScale(t *testing.T) {
	p, err := small(t, "z = log(x); z ~ normal(a, beta)").predictions(nil)
	if err != nil {
		t.Fatal(err)
	}
	_, outcomes := drawOften(t, p)
	for i, y := range outcomes[0] {
		outcomes[0][i] = math.Log(y)
	}
	if mean, sd := stat.MeanStdDev(outcomes[0], nil); p.Outputs[0].Name != "x" || math.Abs(mean-0.5) > 0.01 || math.Abs(sd-0.25) > 0.01 {
		t.Errorf("the logs of %s have the mean %v and the sd %v", p.Outputs[0].Name, mean, sd)
	}
}

func TestAGaussianProcessIsPredictedGivenTheData(t *testing.T) {
	x, y, fresh := []float64{1, 2, 3}, []float64{0.5, -1, 2}, []float64{2.5, 30}
	kernel := func(a, b float64) float64 { return 4*math.Exp(-(a-b)*(a-b)/(2*0.25)) + a*b/100 }
	covariance, residuals := mat.NewDense(3, 3, nil), mat.NewVecDense(3, nil)
	for i := range x {
		for j := range x {
			covariance.Set(i, j, kernel(x[i], x[j]))
		}
		covariance.Set(i, i, covariance.At(i, i)+0.25)
		residuals.SetVec(i, y[i]-0.5*(x[i]-2))
	}
	var inverse mat.Dense
	if err := inverse.Inverse(covariance); err != nil {
		t.Fatal(err)
	}
	const model = "X = columns(x / 10); K = exp_quad_cov(x, two, a) + X @ transpose(X) + beta * eye(len(y)); m = a * (x - mean(x))\n"
	// A t with 5 + 3 degrees of freedom has 8 / 6 times the variance of its scale.
	heavy := (5 + mat.Inner(residuals, &inverse, residuals)) / 6
	for statement, inflation := range map[string]float64{
		"y ~ multi_normal(m, K)": 1, "y ~ multi_normal_cholesky(m, cholesky(K))": 1,
		"y ~ multi_student_t(5, m, K)": heavy, "y ~ multi_student_t_cholesky(5, m, cholesky(K))": heavy,
	} {
		p, err := small(t, model+statement).predictions(table(t, "x\n"+strings.Repeat("0\n", 64)+"2.5\n30\n"))
		if err != nil {
			t.Fatal(err)
		}
		means, outcomes := drawOften(t, p)
		for i, at := range fresh {
			k := mat.NewVecDense(3, []float64{kernel(at, 1), kernel(at, 2), kernel(at, 3)})
			centre, latent := 0.5*(at-2)+mat.Inner(k, &inverse, residuals), kernel(at, at)-mat.Inner(k, &inverse, k)
			for variance, values := range map[float64][]float64{inflation * latent: means[i], inflation * (latent + 0.25): outcomes[i]} {
				if mean, got := stat.MeanVariance(values, nil); math.Abs(mean-centre) > 0.04*math.Sqrt(variance) || math.Abs(got/variance-1) > 0.06 {
					t.Errorf("at %v the mean is %v and the variance %v, want %v and %v", at, mean, got, centre, variance)
				}
			}
		}
	}
}
