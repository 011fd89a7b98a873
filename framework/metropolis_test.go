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
		if u := twin.Rand.Float64(); probability != math.Exp(logRatio) || accepted != (u < probability) {
			t.Fatalf("a log ratio of %g and a draw of %g gave %g, %v", logRatio, u, probability, accepted)
		}
	}
}
