package formulalang

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

var x, y, k = []float64{2, -1, 4}, []float64{0.2, 0.7, 0.4}, []float64{0, 3, 1}

// evaluate gives a likelihood, its value and its pointwise values where a = 0.5 and u = [1, 2, 3].
func evaluate(source string, pointwise bool) (*Likelihood, *framework.Point, error) {
	data := &framework.Data{Source: "d.csv", Lines: []int32{2, 3, 4}}
	for name, values := range map[string][]float64{"x": x, "y": y, "k": k, "ones": {1, 1, 1}} {
		data.Arrays = append(data.Arrays, &framework.Array{Variable: framework.Variable{Name: name, Shape: []int{3}}, Values: values})
	}
	model, params := ad.NewModel(), framework.Params{framework.Real("a").Above(0), framework.Real("u", 3)}
	l, err := NewLikelihood(model, source, nil, framework.ModelSetup{Data: data, Params: params, Pointwise: pointwise})
	if err != nil {
		return nil, nil, err
	}
	built, err := model.Build()
	if err != nil {
		return nil, nil, err
	}
	p := framework.NewPoint(built.Spec())
	copy(p.X, []float64{0.5, 1, 2, 3})
	p.WantDerived = true
	return l, p, built.Evaluate(p)
}

func mustEvaluate(t *testing.T, source string, pointwise bool) (*Likelihood, *framework.Point) {
	t.Helper()
	l, p, err := evaluate(source, pointwise)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return l, p
}

func logNormal(z float64) float64 { return -(z-0.5)*(z-0.5)/2 - math.Log(2*math.Pi)/2 }

func TestALeftSideGetsItsJacobian(t *testing.T) {
	plain, _ := mustEvaluate(t, "y ~ normal(a, 1)", false)
	for left, f := range map[string]func(y, x float64) float64{
		"log(y)":                         func(y, _ float64) float64 { return math.Log(y) },
		"-sqrt(y + 3) / x":               func(y, x float64) float64 { return -math.Sqrt(y+3) / x },
		"(y - mean(y)) / y[1]":           func(y, _ float64) float64 { return (y - 1.3/3) / 0.2 },
		"log(y / (1 - y))":               func(y, _ float64) float64 { return math.Log(y / (1 - y)) },
		"(y ^ 0.3 - 1) / 0.3 - x":        func(y, x float64) float64 { return (math.Pow(y, 0.3)-1)/0.3 - x },
		"asin(sqrt(y))[ones > 0]":        func(y, _ float64) float64 { return math.Asin(math.Sqrt(y)) },
		"where(y > 0.5, 2 * y - 0.5, y)": func(y, _ float64) float64 { return max(y, 2*y-0.5) },
	} {
		var want []float64
		for i := range y {
			slope := fd.Derivative(func(y float64) float64 { return f(y, x[i]) }, y[i], &fd.Settings{Formula: fd.Central})
			want = append(want, logNormal(f(y[i], x[i]))+math.Log(math.Abs(slope)))
		}
		l, p := mustEvaluate(t, "z = "+left+"; z ~ normal(a, 1)", true)
		if !floats.EqualApprox(p.Derived, want, 1e-7) || !near(p.LogLike, floats.Sum(p.Derived)) || !slices.Equal(l.Spec.Observed, plain.Spec.Observed) {
			t.Errorf("%s: got %v of %v, want %v of y", left, p.Derived, l.Spec.Observed, want)
		}
	}
}

func TestEachRuleHasItsSlopeAndItsInverse(t *testing.T) {
	for name, sides := range rules {
		formula := name + "(a)"
		switch {
		case name == "negate":
			formula = "-a"
		case len(name) == 1:
			formula = "a " + name + " b"
		case len(sides) == 2:
			formula = name + "(a, b)"
		}
		s := NewScope(ad.NewGraph(), nil)
		at := func(formula string, v [3]float64) float64 {
			return s.apply(formula, s.Graph.Const(v[0]), s.Graph.Const(v[1]), s.Graph.Const(v[2])).Constant()[0]
		}
		v := [3]float64{0, 0.3, 1.7}
		v[0] = at(formula, v)
		for side, r := range sides {
			want := fd.Derivative(func(x float64) float64 {
				moved := v
				moved[1+side] = x
				return at(formula, moved)
			}, v[1+side], &fd.Settings{Formula: fd.Central})
			if got := at(r.slope, v); math.Abs(got-want) > 1e-7 || r.inverse != "" && !near(at(r.inverse, v), v[1+side]) {
				t.Errorf("%s, argument %d: the slope is %v for %v, or the inverse is wrong", name, side+1, got, want)
			}
		}
	}
}

func TestSpellingsOfOneModelAgree(t *testing.T) {
	for _, spellings := range [][]string{
		{
			"y ~ lognormal(a, 1)", "log(y) ~ normal(a, 1)", "log(y) ~ normal(a, 1); loglike += -sum(log(y))",
			"loglike += normal_lpdf(log(y), a, 1); loglike += -log(y)", "loglike += normal_lpdf(log(y), a, 1) - log(y)",
			"log(y[x > 0]) ~ normal(a, 1); y[1 - (x > 0)] ~ lognormal(a, 1)", "log10(y) ~ normal(a / log(10), 1 / log(10))",
		},
		{"y ~ lognormal(a, 1); x ~ normal(a, 1)", "columns(log(y), 2 * x) ~ multi_normal([a, 2 * a], diag([1, 4]))"},
		{"y[2:] ~ lognormal(a + log(y[:2]), 1)", "z = log(y); z[2:] - z[:2] ~ normal(a, 1)", "-log(y[:2] / y[2:]) ~ normal(a, 1)"},
		{"y ~ normal(a * [1, 1, 2], 1)", "y ~ normal(a * [1, 2][(x > -5) + (x > 3)], 1)"},
		{"y[x > 0] ~ normal(a, 1)", "loglike += where(x < 0, 0, normal_lpdf(y, a, 1))", "loglike += sum(normal_lpdf(y, a, 1) * (x > 0))"},
		{
			"loglike += where(k, weibull_lccdf(y, a, 1), weibull_lpdf(y, a, 1))",
			"y[k == 0] ~ weibull(a, 1); loglike += weibull_lccdf(y[k > 0], a, 1)",
		},
		{"k ~ binomial(5, logistic(a))", "5 - k ~ binomial(5, logistic(-a))"},
		{"k[2:] ~ poisson(a)", "k[k > 0] ~ poisson(a)", "k[max(x < 0, x > 3)] ~ poisson(a)", "m = (k > 0) * (y > 0); k[m] ~ poisson(a)"},
	} {
		first, want := mustEvaluate(t, spellings[0], true)
		for _, source := range spellings[1:] {
			l, got := mustEvaluate(t, source, true)
			sum := func(l *Likelihood) (digest uint64) {
				for _, o := range l.Spec.Observed {
					digest += o.PlacedDigest
				}
				return digest
			}
			if !near(got.LogLike, want.LogLike) || !near(floats.Sum(got.Derived), want.LogLike) || sum(l) != sum(first) {
				t.Errorf("%s gives %v of %v; %s gives %v of %v", source, got.LogLike, l.Spec.Observed, spellings[0], want.LogLike, first.Spec.Observed)
			}
		}
	}
}

func TestWhatIsNotOneToOneIsItselfObserved(t *testing.T) {
	for _, left := range []string{"x ^ 2", "abs(x)", "sqrt(k)", "floor(10 * y)", "y * (x > 0)", "cumsum(y)", "mean(y)", "y * (1 - y)", "max(y, 0.3)"} {
		l, got := mustEvaluate(t, left+" ~ normal(a, 1)", false)
		_, want := mustEvaluate(t, "loglike += normal_lpdf("+left+", a, 1)", false)
		if got.LogLike != want.LogLike || len(l.Spec.Observed) != 1 || l.Spec.Observed[0].Name != left {
			t.Errorf("%s gives %v of %v, want %v", left, got.LogLike, l.Spec.Observed, want.LogLike)
		}
	}
}

func TestPointwiseValuesGoToTheirRows(t *testing.T) {
	for increment, add := range map[string][]float64{
		"a * x":                                 {1, -0.5, 2},
		"sum(a * x) / 2 - sum(k)":               {0.5, -3.25, 0},
		"-len(y) * a + 6":                       {1.5, 1.5, 1.5},
		"x @ (a * k)":                           {0, -1.5, 2},
		"a * mean(x) * 3":                       {1, -0.5, 2},
		"log_sum_exp(columns(a * x, -1e9 * y))": {1, -0.5, 2},
	} {
		_, p := mustEvaluate(t, "y ~ normal(a, 1); loglike += "+increment, true)
		for i := range add {
			add[i] += logNormal(y[i])
		}
		if !floats.EqualApprox(p.Derived, add, 1e-12) || !near(p.LogLike, floats.Sum(add)) {
			t.Errorf("%s: got %v, want %v", increment, p.Derived, add)
		}
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		"y ~ normal(a, 1); loglike += -sum(u ^ 2)":   "does not go row by row",
		"loglike += sum(a * x) + log(a)":             "does not go row by row",
		"loglike += log_sum_exp(a * x)":              "does not go row by row",
		"y ~ normal(u[x > a], 1)":                    "cannot depend on a parameter",
		"y ~ normal(a * [1, 2][x > 0], 1)":           "[1 + (comparison)]",
		"y[x > 9] ~ normal(a, 1)":                    "true nowhere",
		"y[ones] ~ normal(a, 1)":                     "[ones == 1]",
		"y ~ normal(a + bs(x, 5), 1)":                "spline(x, 10)",
		"y ~ normal(a + smoothen(x), 1)":             "`temper list formula`",
		"y ~ x":                                      "a regression is written",
		"y ~ normal(me(x, 1), 1)":                    "make the true values a parameter",
		"y ~ cumulative(a, u)":                       "write ordered_logistic(eta",
		"y ~ normal(a * weight, 1)":                  "d.csv was read as the columns",
		"y ~ normal(a * log(k), 1)":                  `d.csv:2: row 1, column "k": this gives -Inf`,
		"y ~ normal(logistic(a * log(k)), 1)":        "",
		"y ~ normal(1 / (1 + (a / k) ^ 2), 1)":       "",
		"y ~ normal(logistic(u[1] * log(k) + a), 1)": "",
	} {
		if _, _, err := evaluate(source, true); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

// The density of a row given the others is that of them all over that of the others.
func TestAJointLawOverRowsHasThePointwiseValuesThatLOONeeds(t *testing.T) {
	const matrices = "K = exp_quad_cov(x, 1, 3) + a * eye(3); R = solve_lower(cholesky(K), eye(3)); P = transpose(R) @ R\n"
	for law, marginal := range map[string]string{
		"multi_normal(u, K)":                          "multi_normal(",
		"multi_normal_prec(u, P)":                     "multi_normal(",
		"multi_student_t(4, u, K)":                    "multi_student_t(4, ",
		"multi_student_t_cholesky(4, u, cholesky(K))": "multi_student_t(4, ",
	} {
		_, all := mustEvaluate(t, matrices+"loglike += 7; log(y) ~ "+law, true)
		for i, value := range x {
			others := fmt.Sprintf("loglike += 7; o = x != %v; log(y)[o] ~ %su[o], K[o, o])", value, marginal)
			_, rest := mustEvaluate(t, matrices+others, false)
			if got := all.Derived[1+i]; !near(got, all.LogLike-rest.LogLike) || !near(floats.Sum(all.Derived), all.LogLike) {
				t.Errorf("%s: row %d of %v should be %v, and the sum %v", law, i+1, all.Derived, all.LogLike-rest.LogLike, all.LogLike)
			}
		}
	}
}

func TestAnHSGPSaysWhereItHolds(t *testing.T) {
	l, p := mustEvaluate(t, "unused = hsgp(y, 1, 1, u); y ~ normal(hsgp(x, 1, 2 * a, u, 2), 1)", false)
	if a := l.Spec.Approximations; len(a) != 1 || !near(a[0].Lower, 1.75*5/3) || !near(a[0].Upper, 5/3.2) || p.Derived[0] != 1 {
		t.Errorf("got %v for the length %v", a, p.Derived)
	}
}
