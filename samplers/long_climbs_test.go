package samplers_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/samplers"
)

// valleys has a value with modes at -1.5 and 1.5, beside a rotated Gaussian whose widths span so much that usual climbs fall short.
func valleys(t *testing.T) func(int) (framework.Model, error) {
	const n = 24
	m := ad.NewModel()
	side, x := m.Param(framework.Real("side")), m.Param(framework.Real("x", n))
	for i, width := range floats.LogSpan(make([]float64, n), 0.002, 1) {
		wave := make([]float64, n)
		for j := range wave {
			wave[j] = math.Cos(math.Pi * float64(i) * (float64(j) + 0.5) / n)
		}
		m.AddLogLike(dist.Normal.LogDensity(ad.Sum(x.Mul(m.Vector(wave))), m.Const(1), m.Const(width)))
	}
	m.AddLogPrior(framework.UnnormalisedPrior, dist.Normal.LogDensity(side, m.Const(0.3), m.Const(1)))
	m.AddLogLike(dist.Normal.LogDensity(side.Mul(side), m.Const(2.25), m.Const(0.05)))
	return built(t, m)
}

func TestModesThatOnlyLongClimbsReachHaveTheirWeights(t *testing.T) {
	t.Parallel()
	setup := framework.SamplerSetup{Model: valleys(t), Chains: 4, Seed: 1, Warmup: framework.AutoWarmup}
	mean := 1.5 * math.Tanh(0.3*1.5)
	draws := column(sample(t, samplers.Independent, setup, 1000), framework.GroupPosterior, "side", 0)
	checkMoments(t, "side", draws, mean, math.Sqrt(2.25-mean*mean), 0.06)
	setup.Warmup = 30
	checkRepeats(t, setup)
}
