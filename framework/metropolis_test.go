package framework_test

import (
	"math"
	"testing"

	"temper.example/temper/framework"
)

func TestAcceptsGivesThePlainTestsVerdict(t *testing.T) {
	ratios, rng, twin := framework.NewStream(1), framework.NewStream(2), framework.NewStream(2)
	for range 200_000 {
		logRatio := -39 * math.Exp(-15*ratios.Float64())
		probability, accepted := framework.Accepts(rng, logRatio)
		if u := twin.Rand.Float64(); math.Abs(probability/math.Exp(logRatio)-1) > 1e-14 || accepted != (u < math.Exp(logRatio)) {
			t.Fatalf("a log ratio of %g and a draw of %g gave %g, %v", logRatio, u, probability, accepted)
		}
	}
}
