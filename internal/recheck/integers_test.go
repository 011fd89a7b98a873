package recheck

import (
	"math"
	"math/rand/v2"
	"testing"

	"temper.example/temper/framework"
)

// switched is a model of an indicator k and a real x.
type switched func(k, x float64) (logPrior, logLike float64)

func (m switched) Spec() framework.Spec {
	k := framework.Param{Variable: framework.Variable{Name: "k"}, Kind: framework.Integer, Lower: []float64{0}, Upper: []float64{1}}
	return framework.Spec{Params: framework.Params{k, framework.Real("x")}, Prior: framework.NormalisedPrior}
}

func (m switched) Evaluate(p *framework.Point) error {
	p.LogPrior, p.LogLike = m(p.X[0], p.X[1])
	return nil
}

func TestDeterminedIntegersAreToldFromStuckOnes(t *testing.T) {
	normal := func(x, mean, sd float64) float64 { return -(x-mean)*(x-mean)/(2*sd*sd) - math.Log(sd) }
	spikeAndSlab := func(spike float64) switched {
		return func(k, x float64) (float64, float64) { return normal(x, 0, spike+10*k), normal(0.7, x, 0.22) }
	}
	effect := func(y, prior float64) switched {
		return func(k, x float64) (float64, float64) { return normal(x, 0, prior), normal(y, k*x, 1) }
	}
	for name, c := range map[string]struct {
		model switched
		// The chain sits at k, with x normal.
		k, mean, sd float64
		determined  bool
	}{
		"in a spike":           {spikeAndSlab(1e-3), 0, 0, 1e-3, false},
		"in a needle":          {spikeAndSlab(1e-30), 0, 0, 1e-30, false},
		"in the slab":          {spikeAndSlab(1e-3), 1, 0.7, 0.22, false},
		"an effect left off":   {effect(8, 1e6), 0, 0, 1e6, false},
		"a doubtful effect":    {effect(5, 1e6), 1, 5, 1, false},
		"a certain effect":     {effect(12, 10), 1, 12, 1, true},
		"a clear cluster":      {func(k, x float64) (float64, float64) { return 0, normal(0, x+5*k, 1) }, 0, 0, 0.2, true},
		"an impossible value":  {func(k, _ float64) (float64, float64) { return 0, math.Log(k) }, 1, 0, 1, true},
		"a support of its own": {func(k, _ float64) (float64, float64) { return math.Log(k), 0 }, 1, 0, 1, false},
	} {
		rng, votes := rand.New(rand.NewPCG(1, 2)), 0
		for range 10 {
			draws := make([][]float64, integerDraws)
			for i := range draws {
				draws[i] = []float64{c.k, c.mean + c.sd*rng.NormFloat64()}
			}
			places, err := determinedIntegers(c.model, draws)
			if err != nil {
				t.Fatal(err)
			}
			votes += len(places)
		}
		if c.determined && votes < 9 || !c.determined && votes > 1 {
			t.Errorf("%s: %d chains of 10 take it for determined", name, votes)
		}
	}
}
