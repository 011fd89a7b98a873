package stan

import (
	"math"
	"slices"
	"testing"

	"temper.example/temper/framework"
)

// The machine with known numbers takes each path as it comes, and is the reference for the tapes.
func TestDeferredCodeMatchesPlainArithmetic(t *testing.T) {
	const newton = `real M = x + n / 7.0; real E = M; real d = 1;
  while (abs(d) > 1e-13) { d = (E - 0.4 * sin(E) - M) / (1 - 0.4 * cos(E)); E -= d; }`
	const tables = "transformed data { vector[40] even = linspaced_vector(40, -2, 2), uneven = even ^ 3; }"
	for _, c := range []struct {
		name, functions, transformed, model string
		loops                               int // that are deferred, or -1 for the whole density
	}{
		{"a loop for each row", "", "", "for (n in 1:40) {" + newton + "if (n % 3 > 0) target += normal_lpdf(0.5 | cos(E), 1 + d); }", 1},
		{"rows that are alike", "", "", "for (k in 1:20) { int n = 2;" + newton + "target += k * E; }", 1},
		{"a recurrence", "", "", "real h = x; for (n in 1:20) { h = 3 * h + 1; while (h > 1) h /= 2; target += h; }", 1},
		{"a branch", "", "", "real h = x; if (x > 0) { while (h < 9) h *= 2; } target += h;", 1},
		{"a break", "", "real y = x + 2; for (i in 1:9) { if (y > 7) break; y *= 2; }", "target += y;", 1},
		{"a count", "", "", "int k = 0; real s = 0; while (k < 5 * x) k += 1; for (i in 1:k) s += x / i; target += s;", 2},
		{"an index", "", "", `vector[50] f = linspaced_vector(50, 0, 1) * x;
  for (n in 1:9) { int k = 1; while (k < 10 * x + 2 * n) k += 1; target += f[k] * x; }`, 1},
		{"a rejection", "", "", `real h = 4 * x; while (h > 1) { h -= 1; if (h > 3) reject("far"); } target += h > 0;`, 1},
		{
			"a function of many numbers", `vector f(vector v) { vector[2] w = v; for (i in 1:2) while (w[i] > 0.2) w[i] /= 2; return w; }`,
			"vector[2] halved = f([x, 3 * x]');", "target += sum(halved);", 1,
		},
		{"a function of one", "real f(real x, int n) {" + newton + "return E; }", "", "for (n in 1:20) target += f(x, n);", 0},
		{
			"a result that is NaN", "real f(real x) { real y = x; while (y > 1) y /= 2; return x > 0 ? y : not_a_number(); }",
			"", "target += is_nan(f(x)) ? x : 2 * x;", 0,
		},
		{
			"tables of data", "real f(real x, vector xs) { int i = 1; while (xs[i] < x) i += 1; return x * xs[i]; }",
			"", "for (n in 1:5) target += f(x / n, n % 2 ? even : uneven) + f(x, even[20:]);", 0,
		},
		{"a wide loop", "", "vector[9] v = rep_vector(x, 9); for (i in 1:9) while (v[i] > 1.0 / i) v[i] /= 2;", "target += sum(v);", -1},
		{"a loop that adds terms", "", "", "real h = x; while (h > 0.1) { h /= 2; target += h; }", -1},
	} {
		m := mustLoad(t, "functions {"+c.functions+"}"+tables+oneParameter+"transformed parameters {"+c.transformed+"} model {"+c.model+"}", "")
		if m.traced != (c.loops >= 0) || m.deferredLoops != max(0, c.loops) {
			t.Errorf("%s: traced is %v, with %d loops deferred", c.name, m.traced, m.deferredLoops)
		}
		plain := func(x float64) (density float64, stored []float64) {
			if m.replay([]float64{x}) != nil {
				return math.NaN(), nil
			}
			return m.machine.target.Plain(), m.machine.collect(nil, m.stored)
		}
		for _, x := range []float64{0.31, -0.43, 0.93, 1.27, 0.31} {
			p := framework.NewPoint(m.spec)
			p.X[0], p.WantGradient, p.WantDerived = x, true, true
			if err := m.Evaluate(p); err != nil {
				t.Fatal(err)
			}
			above, _ := plain(x + 1e-9)
			below, _ := plain(x - 1e-9)
			want, stored := plain(x)
			density, slope := p.LogLike+p.LogPrior, p.LikeGradient[0]+p.PriorGradient[0]
			if math.IsNaN(want) && math.IsNaN(density) {
				continue
			}
			if !near(density, want, 1e-12) || !near(slope, (above-below)/2e-9, 1e-4) || !slices.Equal(p.Derived, stored) {
				t.Errorf("%s at %v: got %+v, want %v with the slope %v, and %v", c.name, x, p, want, (above-below)/2e-9, stored)
			}
		}
	}
}
