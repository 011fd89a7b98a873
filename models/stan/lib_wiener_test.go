package stan

import (
	"math"
	"testing"
)

func TestVariedWienerMatchesStan(t *testing.T) {
	for args, c := range map[string]struct{ want, tolerance float64 }{
		"0.9 | 1.2, 0.2, 0.4, 0.7, 0.6, 0.2, 0.1":       {-1.26062682, 1e-7},
		"0.9 | 1.2, 0.2, 0.4, 0.7, 0.6, 0.2, 0.1, 1e-8": {-1.26062682, 1e-7},
		"0.3 | 1.2, 0.2, 0.4, 0.7, 0.6, 0.3, 0.25":      {-1.62272492, 1e-7},
		"0.9 | 1.2, 0.2, 0.4, -2, 0, 0, 0.3":            {-3.59547707, 1e-7},
		"2.5 | 2, 0.2, 0.7, 1, 1.5, 0.5, 0":             {-4.27245149, 1e-7},
		"0.23 | 1.5, 0.2, 0.5, 2, 1, 0.4, 0.2":          {-4.41477523, 1e-7},
		"0.5 | 0.6, 0.2, 0.6, 2, 1, 0.6, 0.4":           {0.68869466, 2e-4},
	} {
		m := mustLoad(t, oneParameter+"generated quantities { real y = wiener_lpdf("+args+"); }", "")
		if got := evaluate(t, m, 0).Derived[0]; !near(got, c.want, c.tolerance) {
			t.Errorf("wiener_lpdf(%s) is %v, want %v", args, got, c.want)
		}
	}
}

func TestVariedWienerHasSlopesAndLimits(t *testing.T) {
	m := mustLoad(t, `parameters { real a, t0, w, v, sv, sw, st0; }
model { for (y in {0.3, 0.5, 1.4}) y ~ wiener(a, t0, w, v, sv, sw, st0); }`, "")
	x := []float64{1.2, 0.2, 0.4, 0.7, 0.6, 0.2, 0.15}
	matchPlainArithmetic(t, m, x...)
	for i, wrong := range []float64{-1, 0.3, 0.95, math.Inf(1), -0.1, 0.8, -0.1} {
		x[i], wrong = wrong, x[i]
		if p := evaluate(t, m, x...); p.LogLike > math.Inf(-1) {
			t.Errorf("%v has the log likelihood %v", x, p.LogLike)
		}
		x[i] = wrong
	}
}
