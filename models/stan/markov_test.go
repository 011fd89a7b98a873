package stan

import (
	"fmt"
	"testing"
)

// Most of these become Markov chains of the graph, and the others stay trellises.
func TestForwardAlgorithmMatchesPlainArithmetic(t *testing.T) {
	const program = `transformed data { vector[60] y = %v * sin(linspaced_vector(60, 0, 99)); }
parameters { matrix[3, 3] w; vector[3] mu; }
model {
  matrix[3, 3] L = w;
  %s
  for (last in %s) {
    vector[3] a = mu / 5, b, from;
    for (t in 1:last) { for (k in 1:3) { %s } a = b; }
    target += log_sum_exp(a) + %s;
  }
}`
	const (
		inside  = "for (j in 1:3) from[j] = a[j] + L[j, k] + normal_lpdf(y[t] | mu[k], 1); b[k] = log_sum_exp(from);"
		outside = "b[k] = log_sum_exp(a + L[ : , k]) + normal_lpdf(y[t] | mu[k], 1);"
	)
	for _, c := range []struct {
		name                        string
		spread                      float64
		moves, lengths, step, extra string
	}{
		{"emissions on each edge", 1, "", "{60}", inside, "0"},
		{"emissions on each state", 1, "", "{60}", outside, "0"},
		{"emissions of the state that is left", 1, "", "{60}", "b[k] = log_sum_exp(a + (L[ : , k] + y[t] * mu));", "0"},
		{"missing observations", 1, "", "{60}", "b[k] = log_sum_exp(a + L[ : , k]); if (t % 4) b[k] += y[t] * mu[k];", "0"},
		{"chains of several lengths", 1, "", "{60, 1, 0, 2, 47}", inside, "0"},
		{"moves that vary", 1, "", "{60}", "b[k] = log_sum_exp(a + L[ : , k] * y[t]) + mu[k];", "0"},
		{"a state that is used too", 1, "", "{60}", outside, "a[2] / 3"},
		{"impossible moves", 1, "L[2, 1] = log(0); L[3, 1] = log(0);", "{60}", inside, "0"},
		{"weights above 1", 1, "L += 900;", "{60}", outside, "0"},
		{"moves that underflow and still matter", 4000, "L = add_diag(w - 900, 900);", "{60}", "b[k] = log_sum_exp(a + L[ : , k]) + y[t] * mu[k];", "0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := mustLoad(t, fmt.Sprintf(program, c.spread, c.moves, c.lengths, c.step, c.extra), "")
			matchPlainArithmetic(t, m, 0.3, -1.2, 0.5, -0.1, 0.8, -2, 0.4, -0.6, 0.2, -0.9, 0.1, 0.7)
		})
	}
}
