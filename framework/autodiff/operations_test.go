package autodiff_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/adtest"
)

type values = []ad.Value

// random draws an argument with entries between 0.1 and 0.9.
func random(rng *rand.Rand, shape ...int) adtest.Arg {
	size := 1
	for _, n := range shape {
		size *= n
	}
	a := adtest.Arg{Shape: shape, Values: make([]float64, size)}
	for i := range a.Values {
		a.Values[i] = 0.1 + 0.8*rng.Float64()
	}
	return a
}

// mixed weights each entry differently and not linearly, so that no mistake in an adjoint cancels.
func mixed(v ad.Value) ad.Value {
	weights := make([]float64, v.Size())
	for i := range weights {
		weights[i] = 1 + math.Sin(float64(i))/2
	}
	return ad.Sin(v.Mul(v.Graph().Array(weights, v.Shape()...)))
}

func TestFunctionsOfOneArgument(t *testing.T) {
	lgamma := func(x float64) float64 { y, _ := math.Lgamma(x); return y }
	cases := map[string]struct {
		f    func(ad.Value) ad.Value
		want func(float64) float64
	}{
		"exp": {ad.Exp, math.Exp}, "expm1": {ad.Expm1, math.Expm1}, "log": {ad.Log, math.Log}, "log1p": {ad.Log1p, math.Log1p},
		"sqrt": {ad.Sqrt, math.Sqrt}, "abs": {ad.Abs, math.Abs}, "floor": {ad.Floor, math.Floor}, "ceil": {ad.Ceil, math.Ceil},
		"sin": {ad.Sin, math.Sin}, "cos": {ad.Cos, math.Cos}, "tan": {ad.Tan, math.Tan},
		"asin": {ad.Asin, math.Asin}, "acos": {ad.Acos, math.Acos}, "atan": {ad.Atan, math.Atan},
		"sinh": {ad.Sinh, math.Sinh}, "cosh": {ad.Cosh, math.Cosh}, "tanh": {ad.Tanh, math.Tanh},
		"erf": {ad.Erf, math.Erf}, "lgamma": {ad.Lgamma, lgamma},
		"negative lgamma": {func(v ad.Value) ad.Value { return ad.Lgamma(v.Shift(-3)) }, func(x float64) float64 { return lgamma(x - 3) }},
		"square":          {ad.Square, func(x float64) float64 { return x * x }},
		"neg":             {ad.Value.Neg, func(x float64) float64 { return -x }},
		"logistic":        {ad.Logistic, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }},
		"softplus":        {ad.Softplus, func(x float64) float64 { return math.Log1p(math.Exp(x)) }},
		"log normal cdf":  {ad.LogNormalCDF, func(x float64) float64 { return math.Log(math.Erfc(-x/math.Sqrt2) / 2) }},
		"normal cdf":      {ad.NormalCDF, func(x float64) float64 { return (1 + math.Erf(x/math.Sqrt2)) / 2 }},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 1))
			for _, shape := range [][]int{nil, {1}, {3}, {37}, {2, 3}} {
				x, want := random(rng, shape...), 0.0
				for _, value := range x.Values {
					want += c.want(value)
				}
				if got := adtest.Check(t, func(a ...ad.Value) ad.Value { return c.f(a[0]) }, x); !adtest.Close(got, want, 1e-13) {
					t.Errorf("shape %v: got %v, want %v", shape, got, want)
				}
				adtest.Check(t, func(a ...ad.Value) ad.Value { return mixed(c.f(a[0])) }, x)
			}
		})
	}
}

func number(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func TestFunctionsOfTwoArgumentsBroadcast(t *testing.T) {
	cases := map[string]struct {
		f    func(a, b ad.Value) ad.Value
		want func(a, b float64) float64
	}{
		"pow": {ad.Value.Pow, math.Pow}, "atan2": {ad.Atan2, math.Atan2}, "min": {ad.Min, math.Min}, "max": {ad.Max, math.Max},
		"add":         {ad.Value.Add, func(a, b float64) float64 { return a + b }},
		"sub":         {ad.Value.Sub, func(a, b float64) float64 { return a - b }},
		"mul":         {ad.Value.Mul, func(a, b float64) float64 { return a * b }},
		"div":         {ad.Value.Div, func(a, b float64) float64 { return a / b }},
		"less":        {ad.Value.Less, func(a, b float64) float64 { return number(a < b) }},
		"at most":     {ad.Value.AtMost, func(a, b float64) float64 { return number(a <= b) }},
		"equal":       {ad.Value.Equal, func(a, b float64) float64 { return number(a == b) }},
		"log add exp": {ad.LogAddExp, func(a, b float64) float64 { return math.Log(math.Exp(a) + math.Exp(b)) }},
		"where": {func(a, b ad.Value) ad.Value {
			return ad.Where(a.Less(b), ad.Sqrt(b.Sub(a).Shift(0.1)), ad.Sqrt(a.Sub(b).Shift(0.1)))
		}, func(a, b float64) float64 { return math.Sqrt(math.Abs(a-b) + 0.1) }},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(2, 5))
			for _, shapes := range [][2][]int{{nil, nil}, {nil, {9}}, {{9}, nil}, {{1}, {1}}, {{11}, {11}}, {{2, 3}, {3}}, {{3}, {2, 3}}, {nil, {2, 2}}} {
				a, b, want := random(rng, shapes[0]...), random(rng, shapes[1]...), 0.0
				for i := range max(len(a.Values), len(b.Values)) {
					want += c.want(a.Values[i%len(a.Values)], b.Values[i%len(b.Values)])
				}
				if got := adtest.Check(t, func(x ...ad.Value) ad.Value { return c.f(x[0], x[1]) }, a, b); !adtest.Close(got, want, 1e-13) {
					t.Errorf("shapes %v: got %v, want %v", shapes, got, want)
				}
				adtest.Check(t, func(x ...ad.Value) ad.Value { return mixed(c.f(x[0], x[1])) }, a, b)
			}
		})
	}
}

func positiveDefinite(a ad.Value) ad.Value {
	return ad.MatMul(a, a.T()).Add(a.Graph().Eye(a.Shape()[0]))
}

func TestStructuredOperationsAgainstDifferences(t *testing.T) {
	cases := []struct {
		name   string
		shapes [][]int
		f      func(a ...ad.Value) ad.Value
	}{
		{"slices that overlap", [][]int{{9}}, func(a ...ad.Value) ad.Value { return a[0].Slice(1, 8).Mul(a[0].Slice(2, 9)).Add(a[0].At(3)) }},
		{"a shifted copy of a temporary", [][]int{{40}}, func(a ...ad.Value) ad.Value { e := ad.Exp(a[0]); return e.Slice(1, 40).Sub(e.Slice(0, 39)) }},
		{"rows", [][]int{{4, 3}}, func(a ...ad.Value) ad.Value { return a[0].Slice(1, 3).Mul(a[0].At(0)).T() }},
		{"concat", [][]int{nil, {3}, {2, 2}}, func(a ...ad.Value) ad.Value { return ad.Concat(a[1], a[0], a[2], a[1].At(1), a[0].Graph().Const(2)) }},
		{"columns", [][]int{{5}, {5}, {2}}, func(a ...ad.Value) ad.Value { return ad.MatMul(ad.Columns(a[0], a[1]), a[2]) }},
		{"combine", [][]int{{5}, {5}, {2}}, func(a ...ad.Value) ad.Value { return ad.Combine(a[:2], a[2]) }},
		{"gather", [][]int{{3}}, func(a ...ad.Value) ad.Value { return ad.Log(a[0].Gather([]int{2, 0, 0, 1, 2})) }},
		{"gather rows", [][]int{{3, 2}}, func(a ...ad.Value) ad.Value { return a[0].Gather([]int{2, 2, 0}) }},
		{"lookup", [][]int{{3}, {6}}, func(a ...ad.Value) ad.Value { return a[0].Lookup(ad.Floor(a[1].Scale(3))) }},
		{"lookup rows", [][]int{{3, 2}, {4}}, func(a ...ad.Value) ad.Value { return a[0].Lookup(ad.Floor(a[1].Scale(3))) }},
		{"extremes", [][]int{{6}}, func(a ...ad.Value) ad.Value { return ad.Least(a[0]).Mul(ad.Greatest(a[0])).Add(ad.Mean(a[0])) }},
		{"inner product", [][]int{{6}, {6}}, func(a ...ad.Value) ad.Value { return ad.MatMul(a[0], a[1]) }},
		{"vector on the left", [][]int{{4}, {4, 3}}, func(a ...ad.Value) ad.Value { return ad.MatMul(a[0], a[1]) }},
		{"transposed products", [][]int{{4, 2}, {3, 4}}, func(a ...ad.Value) ad.Value { return ad.MatMul(a[0].T(), a[1].T().Scale(2)) }},
		{"thin products", [][]int{{1, 3}, {3, 1}}, func(a ...ad.Value) ad.Value { return ad.MatMul(a[1], a[0]).Mul(ad.Sum(ad.MatMul(a[0], a[1]))) }},
		{"a layer", [][]int{{5, 3}, {3, 4}, {4}}, func(a ...ad.Value) ad.Value { return ad.Tanh(ad.MatMul(a[0], a[1]).Add(a[2])) }},
		{"parabolas", [][]int{nil, nil}, func(a ...ad.Value) ad.Value {
			squares := ad.Square(ad.CumSum(a[0].Graph().Const(1e-4).Broadcast(9000)).Sub(a[0]))
			return ad.LogAddExp(squares.Mul(a[1]).Sub(a[0]), ad.Exp(squares.Neg()))
		}},
		{"data that Where leaves out", [][]int{nil, nil}, func(a ...ad.Value) ad.Value {
			x := a[0].Graph().Vector([]float64{2, -1, 0, 3})
			logs, zero := ad.Log(x), a[0].Graph().Const(0)
			line := a[0].Mul(logs).Add(a[1].Mul(x)).Add(a[1])
			return ad.Where(zero.Less(x), ad.Softplus(line).Add(ad.Exp(ad.Square(logs.Sub(a[0])).Neg())), a[1])
		}},
		{"powers", [][]int{{3}}, func(a ...ad.Value) ad.Value {
			g := a[0].Graph()
			v := g.Vector([]float64{0, 2, 3}).Pow(ad.Exp(a[0]).Shift(0.1)).Add(ad.Square(a[0]).Shift(1).Pow(g.Const(0.3)))
			for _, power := range []float64{-2, -1, 0, 0.5, 1, 2, 3, 4, 5} {
				v = v.Add(a[0].Shift(1).Pow(g.Const(power)))
			}
			return v
		}},
		{"a rectifier", [][]int{{20}}, func(a ...ad.Value) ad.Value { return ad.Max(a[0].Graph().Const(0), a[0].Shift(-0.5)) }},
		{"small logarithms", [][]int{{300}}, func(a ...ad.Value) ad.Value { return ad.Log1p(a[0].Scale(1e-14)).Scale(1e13) }},
		{"log sum exp", [][]int{{5}, {3, 4}}, func(a ...ad.Value) ad.Value { return ad.LogSumExp(a[1]).Mul(ad.LogSumExp(a[0])) }},
		{"softmax", [][]int{{4}, {3, 4}}, func(a ...ad.Value) ad.Value { return ad.Softmax(a[1]).Mul(ad.Softmax(a[0])) }},
		{"cholesky", [][]int{{4, 4}}, func(a ...ad.Value) ad.Value { return ad.Cholesky(positiveDefinite(a[0])) }},
		{"a cholesky in panels", [][]int{{35, 35}}, func(a ...ad.Value) ad.Value { return ad.Cholesky(positiveDefinite(a[0])) }},
		{"solve", [][]int{{3, 3}, {3}}, func(a ...ad.Value) ad.Value { return ad.SolveLower(a[0].Shift(1), a[1]).Mul(ad.Diagonal(a[0])) }},
		{"solve a matrix", [][]int{{3, 3}, {3, 14}}, func(a ...ad.Value) ad.Value { return ad.SolveLower(a[0].Shift(1), a[1]) }},
		{"covariance", [][]int{{4}, nil, nil}, func(a ...ad.Value) ad.Value { return ad.ExpQuadCov(a[0], a[1], a[2]) }},
		{"covariance by column", [][]int{{4, 2}, nil, {2}}, func(a ...ad.Value) ad.Value { return ad.ExpQuadCov(a[0], a[1], a[2]) }},
		{"running sum", [][]int{{7}}, func(a ...ad.Value) ad.Value { return ad.CumSum(a[0]) }},
		{"recurrence", [][]int{nil, nil, {14}}, func(a ...ad.Value) ad.Value { return ad.Recurrence(a[0], a[1], a[2]) }},
		{"recurrence of one", [][]int{nil, nil, {1}}, func(a ...ad.Value) ad.Value { return ad.Recurrence(a[0], a[1], a[2]) }},
		{"varying recurrence", [][]int{nil, {7}, {7}}, func(a ...ad.Value) ad.Value { return ad.Recurrence(a[0], a[1], a[2]) }},
		{"two hidden states", [][]int{{2, 90}, {2, 2}, {2}}, func(a ...ad.Value) ad.Value { return ad.HMMMarginal(a[0].Scale(9), a[1].Scale(0.3), a[2]) }},
		{"three hidden states", [][]int{{3, 60}, {3, 3}, {3}}, func(a ...ad.Value) ad.Value { return ad.HMMMarginal(a[0].Scale(9), a[1].Scale(0.3), a[2]) }},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(3, 1))
			var args []adtest.Arg
			for _, shape := range c.shapes {
				args = append(args, random(rng, shape...))
			}
			adtest.Check(t, c.f, args...)
			adtest.Check(t, func(a ...ad.Value) ad.Value { return mixed(c.f(a...)) }, args...)
		})
	}
}

func TestStructuredOperationsGiveKnownValues(t *testing.T) {
	g := ad.NewGraph()
	vector := func(x ...float64) ad.Value { return g.Vector(x) }
	square, lower, inf := vector(4, 2, 2, 10).Reshape(2, 2), vector(2, 0, 1, 3).Reshape(2, 2), math.Inf(1)
	for name, c := range map[string][2]ad.Value{
		"product":     {ad.MatMul(lower, square), vector(8, 4, 10, 32)},
		"left vector": {ad.MatMul(vector(1, 2), lower), vector(4, 6)},
		"columns":     {ad.Columns(vector(1, 2, 3), vector(4, 5, 6)), vector(1, 4, 2, 5, 3, 6)},
		"cholesky":    {ad.Cholesky(square), lower},
		"solve":       {ad.SolveLower(lower, square), lower.T()},
		"recurrence":  {ad.Recurrence(g.Const(1), g.Const(2), vector(1, 0, 3, 1, 1)), vector(3, 6, 15, 31, 63)},
		"covariance":  {ad.ExpQuadCov(vector(0, 2), g.Const(3), g.Const(2)), vector(9, 9/math.Sqrt(math.E), 9/math.Sqrt(math.E), 9)},
		"log sum exp": {ad.LogSumExp(vector(1000, 1000, -inf, 2, -inf, -inf).Reshape(3, 2)), vector(1000+math.Ln2, 2, -inf)},
		"log add exp": {ad.LogAddExp(vector(-inf, 1, -inf, 3, -1e3, inf), vector(2, -inf, -inf, -1e300, -1e3, inf)), vector(2, 1, -inf, 3, -1e3+math.Ln2, inf)},
		"softplus":    {ad.Softplus(vector(800, -inf, 0)), vector(800, 0, math.Ln2)},
	} {
		if got, want := c[0].Constant(), c[1].Constant(); got == nil || !slices.EqualFunc(got, want, func(a, b float64) bool { return adtest.Close(a, b, 1e-15) }) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
	for _, bad := range []ad.Value{vector(1, 2, 2, 1), vector(4, 0, 2, 10)} {
		if got := ad.Cholesky(bad.Reshape(2, 2)).Constant(); !math.IsNaN(got[0]) {
			t.Errorf("the factor of %v is %v", bad.Constant(), got)
		}
	}
}

func TestHMMMarginalSumsOverPaths(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 1))
	for _, k := range []int{1, 2, 3} {
		const n = 6
		emission, transition, initial := random(rng, k, n).Values, random(rng, k, k).Values, random(rng, k).Values
		for i := range transition {
			transition[i] *= 1e-9 // forces rescaling
		}
		var paths func(t, state int) float64
		paths = func(t, state int) (sum float64) {
			for next := 0; next < k && t+1 < n; next++ {
				sum += transition[state*k+next] * paths(t+1, next)
			}
			return math.Exp(emission[state*n+t]) * (sum + number(t+1 == n))
		}
		want, g := 0.0, ad.NewGraph()
		for state, p := range initial {
			want += p * paths(0, state)
		}
		got := ad.HMMMarginal(g.Array(emission, k, n).Shift(-1000), g.Array(transition, k, k), g.Vector(initial)).Constant()[0]
		if want = math.Log(want) - 1000*n; !adtest.Close(got, want, 1e-14) {
			t.Errorf("%d states: got %v, want %v", k, got, want)
		}
	}
}

// The rewriting rules meet in ways that nobody would think to write down.
func TestRandomExpressions(t *testing.T) {
	for seed := range uint64(400) {
		groups := 4 + 3*int(seed/9%2)
		rows := []int{60, 70, 12}[seed/3%3]
		if seed%20 == 1 {
			rows = []int{8193, 9000}[seed/20%2] // enough to be split into tiles
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 1))
			adtest.Check(t, func(a ...ad.Value) ad.Value {
				rng, g := rand.New(rand.NewPCG(seed, 2)), a[0].Graph()
				index := make([]int, rows)
				for i := range index {
					index[i] = rng.IntN(groups)
				}
				if seed%3 == 0 {
					slices.Sort(index)
				}
				data := func(shape ...int) ad.Value { return g.Array(random(rng, shape...).Values, shape...) }
				pool := values{a[0], a[1], g.Const(-1), g.Const(0.5), data(rows), data(rows), a[2].Gather(index), ad.MatMul(data(rows, groups), a[2])}
				if seed%2 == 0 {
					pool = append(pool, a[3], a[1].Broadcast(rows))
				}
				total := g.Const(0)
				for range 14 {
					x, y := pool[len(pool)-1-rng.IntN(5)], pool[rng.IntN(len(pool))]
					positive := ad.Square(y).Shift(0.5)
					choices := values{
						x.Add(y), y.Add(x), x.Sub(y), y.Sub(x), x.Mul(y), x.Neg(), x.Div(positive), x.Div(ad.Sqrt(positive)), x.Mul(pool[4]),
						ad.Square(x), ad.Log(positive.Mul(ad.Exp(a[0]))), ad.Log1p(ad.Square(x)), ad.Log(ad.Logistic(x)), ad.Mean(x), ad.LogAddExp(x, y), ad.Tanh(x),
						ad.CumSum(x.Broadcast(rows)).Scale(1 / float64(rows)), ad.Sin(ad.Sum(ad.Softplus(x)).Scale(1 / float64(rows))),
					}
					pool = append(pool, choices[rng.IntN(len(choices))])
					total = total.Add(ad.Mean(pool[len(pool)-1]))
				}
				return ad.Atan(total.Scale(0.1))
			}, random(rng), random(rng), random(rng, groups), random(rng, min(rows, 70)))
		})
	}
}

func TestMistakesAreErrors(t *testing.T) {
	for want, build := range map[string]func(g *ad.Graph) ad.Value{
		"a vector of 2 and a vector of 3": func(g *ad.Graph) ad.Value { return ad.Exp(g.Input(2).Add(g.Input(3))).At(0).T() },
		"3 columns do not match 2 rows":   func(g *ad.Graph) ad.Value { return ad.Softmax(ad.MatMul(g.Input(2, 3), g.Input(2))) },
		"no entries [2:3]":                func(g *ad.Graph) ad.Value { return ad.Cholesky(g.Input(2).At(2)) },
		"no entry [-1]":                   func(g *ad.Graph) ad.Value { return g.Input(2).Gather([]int{-1}) },
		"square matrix":                   func(g *ad.Graph) ad.Value { return ad.Cholesky(g.Input(2, 3)) },
		"cannot be reshaped":              func(g *ad.Graph) ad.Value { return g.Input(6).Reshape(4, 2) },
		"must hold 1 to":                  func(g *ad.Graph) ad.Value { return g.Eye(1 << 40) },
		"before it was set":               func(g *ad.Graph) ad.Value { return ad.Value{}.Add(g.Input()) },
		"two graphs":                      func(g *ad.Graph) ad.Value { return g.Input().Mul(ad.NewGraph().Input()) },
		"was not given":                   func(g *ad.Graph) ad.Value { return ad.Exp(g.Input()) },
		"only a number has a gradient":    func(g *ad.Graph) ad.Value { x := g.Input(2); return ad.Gradient(x, x)[0] },
		"differentiated again": func(g *ad.Graph) ad.Value {
			x := g.Input(3)
			return ad.Gradient(ad.Sum(ad.Gradient(ad.Sum(ad.Softplus(x)), x)[0]), x)[0]
		},
	} {
		g := ad.NewGraph()
		if _, err := g.Compile(nil, values{ad.Sum(build(g))}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLargeCholeskyFactorsMultiplyBack(t *testing.T) {
	for _, n := range []int{31, 32, 33, 47, 100} {
		g, entries := ad.NewGraph(), make([]float64, n*n)
		for i := range entries {
			entries[i] = math.Sin(float64(i * i))
		}
		a := positiveDefinite(g.Array(entries, n, n))
		l := ad.Cholesky(a)
		if miss := ad.Greatest(ad.Abs(ad.MatMul(l, l.T()).Sub(a))).Constant()[0]; !(miss < 1e-12) {
			t.Errorf("with %d rows, L Lᵀ misses by %v", n, miss)
		}
		if miss := ad.Greatest(ad.Abs(ad.SolveLower(l, a).Sub(l.T()))).Constant()[0]; !(miss < 1e-12) {
			t.Errorf("with %d rows, L⁻¹ A misses Lᵀ by %v", n, miss)
		}
	}
}
