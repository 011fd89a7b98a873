package stan

import (
	"math"
	"strings"
	"testing"
)

// Each call is valid at x = 0.5, and Stan rejects it at x = -2.
var limitedCalls = []string{
	"log1p(x)", "log1m(-x)", "atanh(x)", "inv_Phi(x)", "Phi(sqrt(x))", "lbeta(x, 1)", "gamma_p(1, x)", "inc_beta(1, 2, x)",
	"log_mix(x, 0, 1)", "log_mix([x, 0.5]', [0, 1]')", "lower_bound_unconstrain(x, 0)", "simplex_unconstrain([x, 1 - x]')[1]",
	"gp_dot_prod_cov({1.0}, x)[1, 1]", "normal_lpdf(1 | 0, x)", "normal_lpdf(1 | log(x), 1)", "normal_lcdf(1 | 0, x)",
	"bernoulli_lpmf(1 | -x + 1)", "pareto_type_2_lpdf(1 | -x, 1, 1)", "dirichlet_lpdf([x, 1 - x]' | [2, 2]')",
	"multi_normal_lpdf([0, 0]' | [0, 0]', [[1, x], [x, 1]])", "ordered_logistic_glm_lpmf(1 | [1], [1]', [0, x]')",
}

func TestFailedCheckRejectsWhateverBecomesOfTheResult(t *testing.T) {
	for _, use := range []string{
		"model { target += @; }", "model { real unused = @; }", "transformed parameters { real stored = @; }",
		"model { target += fmax(@, -9); }", "model { if (@ > 9) target += 1; }", "model { target += x > 0 ? 1 : 0 * @; }",
		"model { real y = @; target += x > 0 ? y : 0; }", "model { real y = x; while (y < 1) y += 1; real unused = @; target += y; }",
	} {
		for _, call := range limitedCalls {
			program := strings.Replace(use, "@", call, 1)
			m := mustLoad(t, oneParameter+program, "")
			if valid, invalid := evaluate(t, m, 0.5).LogLike, evaluate(t, m, -2).LogLike; valid-valid != 0 || invalid > math.Inf(-1) {
				t.Errorf("%s gave %v, and where it is not valid %v", program, valid, invalid)
			}
			if m.Explain([]float64{-2}) == "" {
				t.Errorf("%s gives no reason", program)
			}
		}
	}
}

func TestCallThatIsNotReachedRejectsNothing(t *testing.T) {
	programs := []string{"model { real unused = sqrt(x) + log(x); }", "model { target += fmax(log1p(sqrt(x)), 0); }"} // Stan passes these NaNs on
	for _, call := range limitedCalls {
		programs = append(programs, "model { if (x > 0) { real unused = "+call+"; } }", "generated quantities { real y = "+call+"; }")
	}
	for _, program := range programs {
		if got := evaluate(t, mustLoad(t, oneParameter+program, ""), -2).LogLike; got != 0 {
			t.Errorf("%s gave %v", program, got)
		}
	}
}
