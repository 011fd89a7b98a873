package solve_test

import (
	"math"
	"strings"
	"testing"

	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/solve"
)

// evaluate returns f at x, and the gradient of a sum of its entries with unequal weights.
func evaluate(t *testing.T, f func(x ad.Value) ad.Value, x ...float64) (values, gradient []float64) {
	t.Helper()
	g := ad.NewGraph()
	in := g.Input(len(x))
	y := ad.Concat(f(in))
	weights := make([]float64, y.Size())
	for i := range weights {
		weights[i] = 1 + math.Sin(float64(i))/2
	}
	program, err := g.Compile([]ad.Value{in}, []ad.Value{y}, ad.Gradient(ad.Sum(y.Mul(g.Vector(weights))), in))
	if err != nil {
		t.Fatal(err)
	}
	m := program.NewMachine()
	copy(m.Input, x)
	return m.Run(0)[0], m.Run(1)[0]
}

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*max(1, math.Abs(want[i]))) {
			t.Errorf("%s %d is %v; want %v", what, i, got[i], want[i])
		}
	}
}

// agree compares a solver with a closed form, in value and in gradient.
func agree(t *testing.T, solved, exact func(x ad.Value) ad.Value, tolerance float64, x ...float64) {
	t.Helper()
	values, gradient := evaluate(t, solved, x...)
	wantValues, wantGradient := evaluate(t, exact, x...)
	near(t, "value", values, wantValues, tolerance)
	near(t, "derivative", gradient, wantGradient, 20*tolerance)
}

func eachMethod(t *testing.T, test func(t *testing.T, o solve.Options)) {
	t.Run("explicit", func(t *testing.T) { test(t, solve.Options{Relative: 1e-10, Absolute: 1e-10}) })
	t.Run("implicit", func(t *testing.T) { test(t, solve.Options{Relative: 1e-10, Absolute: 1e-10, Stiff: true}) })
}

// In these x holds two rates, the dose, the start, and then the times.
func absorb(o solve.Options) func(x ad.Value) ad.Value {
	return func(x ad.Value) ad.Value {
		slope := func(_, y ad.Value, p []ad.Value) ad.Value {
			flow := y.Mul(p[0])
			return ad.Concat(flow.At(0).Neg(), flow.At(0).Sub(flow.At(1)))
		}
		return solve.ODE(slope, ad.Concat(x.At(2), x.Graph().Const(0)), x.At(3), x.Slice(4, x.Size()), o, x.Slice(0, 2))
	}
}

func bateman(x ad.Value) ad.Value {
	a, b, dose, elapsed := x.At(0), x.At(1), x.At(2), x.Slice(4, x.Size()).Sub(x.At(3))
	gut := dose.Mul(ad.Exp(a.Mul(elapsed).Neg()))
	return ad.Columns(gut, dose.Mul(ad.Exp(b.Mul(elapsed).Neg())).Sub(gut).Mul(a.Div(a.Sub(b))))
}

func TestODEMatchesClosedForms(t *testing.T) {
	eachMethod(t, func(t *testing.T, o solve.Options) {
		agree(t, absorb(o), bateman, 1e-9, 1.3, 0.2, 5, 0.5, 0.5, 0.6, 0.601, 0.602, 2, 2, 9)
		agree(t, absorb(o), bateman, 1e-9, 1.3, 0.2, 5, 0.5, 0.5, 0.5)

		// y' = a cos(at) y, for so long that the path is not saved.
		wave := func(t, y ad.Value, p []ad.Value) ad.Value { return p[0].Mul(ad.Cos(p[0].Mul(t))).Mul(y) }
		agree(t, func(x ad.Value) ad.Value {
			return solve.ODE(wave, x.At(1), x.Graph().Const(0), x.Slice(2, 4), o, x.At(0))
		},
			func(x ad.Value) ad.Value { return x.At(1).Mul(ad.Exp(ad.Sin(x.At(0).Mul(x.Slice(2, 4))))) }, 1e-7, 3, 2, 1, 50)
	})
}

func TestStiffODETakesFewSteps(t *testing.T) {
	for _, stiff := range []bool{false, true} {
		agree(t, absorb(solve.Options{MaxSteps: 200, Stiff: stiff}), bateman, 1e-5, 1e7, 0.2, 5, 0, 1, 10)
		agree(t, absorb(solve.Options{MaxSteps: 60, Stiff: stiff}), bateman, 1e-5, 600, 0.2, 5, 0, 1)
	}
	// Robertson's reactions at time 40, as in the test set of Hairer and Wanner.
	reactions := func(_, y ad.Value, p []ad.Value) ad.Value {
		r := ad.Concat(y.At(0), y.At(1).Mul(y.At(2)), ad.Square(y.At(1))).Mul(p[0])
		return ad.Concat(r.At(1).Sub(r.At(0)), r.At(0).Sub(r.At(1)).Sub(r.At(2)), r.At(2))
	}
	for _, stiff := range []bool{false, true} {
		values, _ := evaluate(t, func(x ad.Value) ad.Value {
			g, o := x.Graph(), solve.Options{Relative: 1e-9, Absolute: 1e-12, MaxSteps: 3000, Stiff: stiff}
			return solve.ODE(reactions, g.Vector([]float64{1, 0, 0}), g.Const(0), g.Const(40), o, x).Mul(g.Vector([]float64{1, 1e5, 1}))
		}, 0.04, 1e4, 3e7)
		near(t, "state", values, []float64{0.7158270687, 0.9185534765, 0.2841637457}, 1e-8)
	}
}

// However loose the tolerance, the gradient is that of the values.
func TestODEGradientIsExact(t *testing.T) {
	f := absorb(solve.Options{Relative: 1e-2, Absolute: 1e-2})
	total := func(x ad.Value) ad.Value { return ad.Sum(f(x)) }
	_, gradient := evaluate(t, total, 1.3, 0.2, 5, 0, 3, 4, 20)
	above, _ := evaluate(t, total, 1.3, 0.2+1e-6, 5, 0, 3, 4, 20)
	below, _ := evaluate(t, total, 1.3, 0.2-1e-6, 5, 0, 3, 4, 20)
	near(t, "derivative", gradient[1:], []float64{(above[0] - below[0]) / 2e-6}, 1e-8)
}

func TestSmallStatesKeepTheirDigits(t *testing.T) {
	for _, stiff := range []bool{false, true} {
		values, _ := evaluate(t, absorb(solve.Options{Absolute: 0.1, Stiff: stiff}), 1, 0.2, 1, 0, 12)
		near(t, "logarithm", []float64{math.Log(values[0])}, []float64{-12}, 0.002)
	}
}

func TestODESeesAPulseBetweenTimes(t *testing.T) {
	eachMethod(t, func(t *testing.T, o solve.Options) {
		pulse := func(t, _ ad.Value, p []ad.Value) ad.Value {
			return ad.Abs(t.Shift(-7.5)).Less(t.Graph().Const(0.3)).Mul(p[0])
		}
		values, gradient := evaluate(t, func(x ad.Value) ad.Value {
			g := x.Graph()
			return solve.ODE(pulse, g.Const(0), g.Const(0), g.Vector([]float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}), o, x.At(0)).At(9)
		}, 2)
		near(t, "the amount and its derivative", []float64{values[0], gradient[0]}, []float64{1.2, 0.6}, 1e-6)
	})
}

func TestIntegralMatchesClosedForms(t *testing.T) {
	over := func(f func(x, p ad.Value) ad.Value, lower, upper float64) func(ad.Value) ad.Value {
		return func(x ad.Value) ad.Value {
			g, integrand := x.Graph(), func(x ad.Value, p []ad.Value) ad.Value { return f(x, p[0]) }
			return solve.Integral(integrand, g.Const(lower), g.Const(upper), solve.Options{}, x)
		}
	}
	inf := math.Inf(1)
	gamma := func(x, p ad.Value) ad.Value { return x.Pow(p.At(0).Shift(-1)).Mul(ad.Exp(x.Neg())) }
	for _, shape := range []float64{0.2, 1, 12} {
		agree(t, over(gamma, 0, inf), func(p ad.Value) ad.Value { return ad.Exp(ad.Lgamma(p)) }, 1e-9, shape)
	}
	bell := func(x, p ad.Value) ad.Value { return ad.Exp(ad.Square(x.Sub(p.At(0)).Div(p.At(1))).Neg()) }
	area := func(p ad.Value) ad.Value { return p.At(1).Scale(math.SqrtPi) }
	agree(t, over(bell, -inf, inf), area, 1e-9, -1, 2)
	agree(t, over(bell, -inf, 40), area, 1e-9, 3, 2)
	agree(t, over(bell, 0, inf), area, 1e-9, 200, 0.5)
	agree(t, func(x ad.Value) ad.Value {
		wave := func(x ad.Value, p []ad.Value) ad.Value { return ad.Cos(x.Mul(p[0])) }
		return solve.Integral(wave, x.At(1), x.At(2), solve.Options{}, x.At(0))
	}, func(x ad.Value) ad.Value {
		return ad.Sin(x.At(0).Mul(x.At(2))).Sub(ad.Sin(x.At(0).Mul(x.At(1)))).Div(x.At(0))
	}, 1e-10, 3, -1, 4)
}

func TestRootMatchesClosedForms(t *testing.T) {
	// x + y = p and xy = q.
	sumAndProduct := func(x ad.Value, p []ad.Value) ad.Value { return ad.Concat(ad.Sum(x), x.At(0).Mul(x.At(1))).Sub(p[0]) }
	agree(t, func(p ad.Value) ad.Value {
		return solve.Root(sumAndProduct, p.Graph().Vector([]float64{9, 1}), solve.Options{}, p)
	}, func(p ad.Value) ad.Value {
		gap := ad.Sqrt(ad.Square(p.At(0)).Sub(p.At(1).Scale(4)))
		return ad.Concat(gap, gap.Neg()).Add(p.At(0)).Scale(0.5)
	}, 1e-14, 5, 3)
	// The Jacobian is singular at the guess.
	singular := func(x ad.Value, p []ad.Value) ad.Value {
		return ad.Concat(x.At(0), x.At(0).Mul(x.At(1))).Sub(p[0])
	}
	agree(t, func(p ad.Value) ad.Value {
		return solve.Root(singular, p.Graph().Vector([]float64{0, 0}), solve.Options{}, p)
	},
		func(p ad.Value) ad.Value { return ad.Concat(p.At(0), p.At(1).Div(p.At(0))) }, 1e-14, 2, 3)
	// Full steps would fly apart.
	flat := func(x ad.Value, p []ad.Value) ad.Value { return ad.Tanh(x).Sub(ad.Tanh(p[0])) }
	agree(t, func(p ad.Value) ad.Value { return solve.Root(flat, p.Graph().Const(4), solve.Options{}, p.At(0)) },
		func(p ad.Value) ad.Value { return p }, 1e-14, 0.3)
}

func TestFailuresGiveNaNAndAReason(t *testing.T) {
	compile := func(in int, f func(x ad.Value) ad.Value) *solve.Function {
		compiled, err := solve.Compile(in, in, func(x, _ ad.Value) ad.Value { return f(x) })
		if err != nil {
			t.Fatal(err)
		}
		return compiled
	}
	square := compile(2, func(x ad.Value) ad.Value { return ad.Square(x.At(1)) })
	of := func(f func(ad.Value) ad.Value) *solve.Solver {
		return solve.NewIntegral(compile(2, func(x ad.Value) ad.Value { return f(x.At(0)) }), solve.Options{})
	}
	reciprocal := func(x ad.Value) ad.Value { return x.Graph().Const(1).Div(x) }
	for _, c := range []struct {
		solver *solve.Solver
		in     []float64
		want   string
	}{
		{solve.NewODE(square, 1, solve.Options{}), []float64{0, 1, 2}, "shrank to nothing at time 1"},
		{solve.NewODE(square, 1, solve.Options{Stiff: true}), []float64{0, 1, 2}, "shrank to nothing at time 1"},
		{solve.NewODE(square, 1, solve.Options{MaxSteps: 5}), []float64{0, 1, 0.999}, "limit of 5 steps"},
		{solve.NewODE(square, 2, solve.Options{}), []float64{0, 1, 0.2, 0.1}, "in order"},
		{solve.NewODE(square, 1, solve.Options{}), []float64{0, 1, math.Inf(1)}, "must be finite"},
		{of(reciprocal), []float64{0, 1}, "not finite"},
		{of(reciprocal), []float64{1, math.Inf(1)}, "does not settle"},
		{of(ad.Sqrt), []float64{-1, 1}, "not finite"},
		{of(ad.Exp), []float64{1, 0}, "must not be above"},
		{solve.NewRoot(compile(1, func(x ad.Value) ad.Value { return ad.Square(x).Shift(1) }), solve.Options{}), []float64{3}, "no root"},
	} {
		values, _ := evaluate(t, func(x ad.Value) ad.Value { return c.solver.Of(x) }, c.in...)
		if failure := c.solver.Explain(c.in); failure == nil || !strings.Contains(failure.Reason, c.want) || !math.IsNaN(values[0]) {
			t.Errorf("got %v and %v; want NaN and %q", values, failure, c.want)
		}
	}
}

func TestMistakesAreErrors(t *testing.T) {
	for want, f := range map[string]func(outer, x ad.Value) ad.Value{
		"gives 2 numbers": func(_, x ad.Value) ad.Value { return ad.Concat(x, x) },
		"two graphs":      ad.Value.Add,
		"own arguments":   func(outer, _ ad.Value) ad.Value { return outer },
	} {
		g := ad.NewGraph()
		outer := g.Input()
		solve.Root(func(x ad.Value, _ []ad.Value) ad.Value { return f(outer, x) }, outer, solve.Options{})
		if err := g.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}
