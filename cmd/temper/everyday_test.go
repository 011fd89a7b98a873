package main

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"temper.example/temper/framework"
)

func TestOrdinalVaryingSlopesPredictANewGroup(t *testing.T) {
	row, effects := 0, [2]float64{}
	p := fit(t, `
[model]
name = "formula"
data = "data.csv"
likelihood = "rating ~ ordered_probit(u[g, 1] + (b + u[g, 2]) * x, cuts)"
[data]
categories = { rating = ["poor", "fair", "good"], g = ["0", "1", "2", "3", "4", "5", "6", "7"] }
[params]
b = "normal(0, 2)"
cuts = { prior = "normal(0, 3)", size = "levels(rating) - 1", ordered = true }
tau = { prior = "gamma(4, 8)", size = 2 }
L = { prior = "lkj_cholesky(2)", size = 2 }
u = { prior = "multi_normal_cholesky(0, diag(tau) @ L)", size = ["levels(g)", 2] }
`, "g,x,rating", 160, func(rng *framework.Stream) string {
		if row%20 == 0 {
			effects = [2]float64{0.5 * rng.NormFloat64(), 0.5 * rng.NormFloat64()}
		}
		x := rng.NormFloat64()
		class, _ := slices.BinarySearch([]float64{-0.5, 0.5}, effects[0]+(1+effects[1])*x+rng.NormFloat64())
		row++
		return fmt.Sprintf("%d,%.3f,%s", (row-1)/20, x, []string{"poor", "fair", "good"}[class])
	})
	p.expect(0, "summary fit", "Converged")
	p.meanIs("b", 0, 1, 0.5)
	p.write("new.csv", "g,x\n3,1\nnobody,1\n")
	lines := p.predictions("--data new.csv", 6)
	p.near("the sum of the probabilities", lines[3].number("mean")+lines[4].number("mean")+lines[5].number("mean"), 1, 1e-9)
	if known, fresh := lines[2], lines[5]; fresh["class"] != "good" || fresh.number("sd") < 1.3*known.number("sd") {
		t.Errorf("a known group gives %v, and a new one %v", known, fresh)
	}
}

// Given y = 3, x is normal with the mean 6 / 5 and the variance 1 / 5. The evidence is that of y ~ normal(0, √5) and of the second row.
func TestAMissingPredictorHasItsExactPosterior(t *testing.T) {
	rows := []string{"NA,3", "1,2"}
	p := fit(t, `
[model]
name = "formula"
data = "data.csv"
likelihood = "x ~ normal(0, 1); y ~ normal(b * x, 1)"
[data]
missing = "impute"
[params]
b = 2.0
`, "x,y", 2, func(*framework.Stream) (row string) {
		row, rows = rows[0], rows[1:]
		return row
	})
	p.meanIs("x_missing", 0, 1.2, 0.04)
	var logZ float64
	_, err := fmt.Sscanf(p.expect(0, "evidence fit"), "log Z = %g", &logZ)
	p.must(err)
	p.near("log Z", logZ, -0.9-math.Log(5)/2-0.5-3*math.Log(2*math.Pi)/2, 0.02)
}

func TestTooSmallAnHSGPIsNotConverged(t *testing.T) {
	x := -1.0
	p := fit(t, `
[model]
name = "formula"
data = "data.csv"
likelihood = "y ~ normal(hsgp(x, 1, length, z), 0.3)"
[params]
length = "lognormal(log(0.2), 0.1)"
z = { prior = "normal(0, 1)", size = 20 }
`, "x,y", 20, func(rng *framework.Stream) string {
		x += 0.1
		return fmt.Sprint(x, ",", math.Sin(6*x)+0.3*rng.NormFloat64())
	})
	p.expect(0, "summary fit", "Converged")
	p.expect(0, "run fit.toml -o few --set params.z.size=8", "Not converged", "hsgp_length", "vector z")
	p.expect(0, "run fit.toml -o near --set params.length=lognormal(0,0.01)", "Not converged", "fifth argument")
}
