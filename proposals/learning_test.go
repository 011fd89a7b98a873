package proposals_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	"temper.example/temper/proposals"
	"temper.example/temper/samplers"
)

// density is a model over one vector, x, given by a function that may fill a gradient.
type density struct {
	param    framework.Param
	gradient bool
	logLike  func(x, gradient []float64) float64
}

func (d density) Spec() framework.Spec {
	return framework.Spec{Params: framework.Params{d.param}, Gradient: d.gradient, Prior: framework.ImproperPrior}
}

func (d density) Evaluate(p *framework.Point) error {
	clear(p.PriorGradient)
	clear(p.LikeGradient)
	p.LogPrior, p.LogLike = 0, d.logLike(p.X, p.LikeGradient)
	return nil
}

// run returns the first coordinate's draws and the counts after the warm-up.
func run(t *testing.T, d density, entry framework.ProposalEntry, draws int) ([]float64, framework.MoveTally) {
	t.Helper()
	s, err := samplers.Independent.New(framework.SamplerSetup{
		Model: func(int) (framework.Model, error) { return d, nil }, Moves: []framework.Move{{Proposal: entry}}, Warmup: framework.AutoWarmup, Seed: 1,
	})
	if err == nil {
		err = s.Advance(t.Context(), s.Plan().Warmup+draws)
	}
	if err != nil {
		t.Fatal(err)
	}
	rows, first := s.Chains()[0].History().Draws, make([]float64, draws)
	for i := range first {
		first[i] = rows[i*s.Plan().Columns.Width()]
	}
	return first, s.Chains()[0].Tally().Temperatures[0].Moves[0]
}

func checkUnitNormal(t *testing.T, x []float64, mostCorrelation float64) {
	t.Helper()
	mean, sd := stat.MeanStdDev(x, nil)
	correlation := stat.Correlation(x[1:], x[:len(x)-1], nil)
	if ok := math.Abs(mean) < 0.08 && math.Abs(sd-1) < 0.06 && correlation < mostCorrelation; !ok {
		t.Errorf("mean %.3f, sd %.3f, lag-one correlation %.2f", mean, sd, correlation)
	}
}

// tied is a Gaussian in which x[0] is a unit normal that the mean of the others follows closely.
func tied(offset float64) func(x, gradient []float64) float64 {
	return func(x, gradient []float64) float64 {
		const tightness = 1e4
		n, mean, squares := float64(len(x)-1), 0.0, 0.0
		for _, v := range x[1:] {
			mean += v / n
		}
		for i, v := range x[1:] {
			if squares += (v - mean) * (v - mean); gradient != nil {
				gradient[i+1] = mean - v - tightness*(mean-x[0])/n
			}
		}
		if gradient != nil {
			gradient[0] = tightness*(mean-x[0]) - x[0]
		}
		return offset - (squares+x[0]*x[0]+tightness*(mean-x[0])*(mean-x[0]))/2
	}
}

func TestNUTSLearnsCorrelationsWhateverTheSizeOrOffset(t *testing.T) {
	for _, c := range []struct {
		n            int
		offset, most float64
	}{{5, 0, 5}, {5, 1e6, 5}, {20, 0, 9}, {200, 0, 32}} {
		x, tally := run(t, density{framework.Real("x", c.n), true, tied(c.offset)}, proposals.NUTS, 3000)
		checkUnitNormal(t, x, 0.2)
		if cost := float64(tally.Sampling.Evaluations) / 3000; cost > c.most || tally.Sampling.Divergences > 0 {
			t.Errorf("%d coordinates: %.1f gradients a draw and %d divergences", c.n, cost, tally.Sampling.Divergences)
		}
	}
}

func TestNUTSKeepsADiagonalMetricWhereThatIsRight(t *testing.T) {
	x, tally := run(t, density{framework.Real("x", 60), true, func(x, gradient []float64) (sum float64) {
		for i, v := range x {
			precision := math.Pow(10, float64((i+6)%13-6))
			sum, gradient[i] = sum-precision*v*v/2, -precision*v
		}
		return sum
	}}, proposals.NUTS, 3000)
	if checkUnitNormal(t, x, 0.2); tally.Tuning["rank"][0] != 0 || math.Abs(tally.Tuning["inverse_mass"][1]-0.1) > 1e-9 {
		t.Errorf("tuning %v", tally.Tuning)
	}
}

func TestNUTSSurvivesFlatAnglesAndOverflow(t *testing.T) {
	circle := framework.Real("x", 3).Within(-50, 50).As(framework.Periodic)
	x, tally := run(t, density{circle, true, func(x, gradient []float64) float64 {
		wall := math.Exp(1e3 * (math.Abs(x[0]) - 49.5)) // it overflows at the seam, and the others are flat
		gradient[0] = -x[0] - math.Copysign(1e3*wall, x[0])
		return -x[0]*x[0]/2 - wall*1e100
	}}, proposals.NUTS, 4000)
	if checkUnitNormal(t, x, 0.6); tally.Sampling.Saturated > 0 {
		t.Errorf("%d trajectories never turned", tally.Sampling.Saturated)
	}
}

var helix = density{framework.Real("x", 2).Within(-10, 10).As(framework.Periodic), false, func(x, _ []float64) float64 {
	return 100*math.Cos(x[1]*math.Pi/10-6*x[0]) - x[0]*x[0]/2
}}

func TestMixtureUnwindsAHelix(t *testing.T) {
	x, _ := run(t, helix, proposals.Mixture, 10000)
	checkUnitNormal(t, x, 0.65)
}

// logGammas are logarithms of gamma(2, 1) variables.
var logGammas = density{framework.Real("x", 16), false, func(x, _ []float64) (sum float64) {
	for _, v := range x {
		sum += 2*v - math.Exp(v)
	}
	return sum
}}

func TestMixtureEvensOutSkewedCoordinates(t *testing.T) {
	x, tally := run(t, logGammas, proposals.Mixture, 60000)
	// The cumulants are the polygamma functions at 2.
	mean, variance := stat.MeanVariance(x, nil)
	if skewness := stat.Skew(x, nil); math.Abs(mean-0.4228) > 0.03 || math.Abs(variance-0.6449) > 0.04 || math.Abs(skewness+0.7802) > 0.12 {
		t.Errorf("mean %.3f, variance %.3f, skewness %.3f", mean, variance, skewness)
	}
	if correlation := stat.Correlation(x[1:], x[:len(x)-1], nil); tally.Tuning["skews"][0] < 12 || correlation > 0.7 {
		t.Errorf("%v skews, and a lag-one correlation of %.2f", tally.Tuning["skews"], correlation)
	}
}

// The small targets of CheckProposal reach neither a winding, nor many skews, nor a metric fitted in a subspace.
func TestLearnedStateResumesThroughAWholeWarmup(t *testing.T) {
	for _, c := range []struct {
		model  density
		stride int
	}{{helix, 301}, {logGammas, 1501}, {density{framework.Real("x", 40), true, tied(0)}, 7}} {
		newSampler := func() framework.Sampler {
			s, err := samplers.Independent.New(framework.SamplerSetup{Model: func(int) (framework.Model, error) { return c.model, nil }, Warmup: framework.AutoWarmup})
			if err != nil {
				t.Fatal(err)
			}
			return s
		}
		whole, resumed := newSampler(), newSampler()
		for whole.Chains()[0].Iteration() < whole.Plan().Warmup+c.stride {
			state, err := framework.Save(resumed.Chains()[0])
			resumed = newSampler()
			if err := errors.Join(err, framework.Load(resumed.Chains()[0], state), resumed.Advance(t.Context(), c.stride), whole.Advance(t.Context(), c.stride)); err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(resumed.Chains()[0].Point(0, 0).X, whole.Chains()[0].Point(0, 0).X) {
				t.Fatalf("%s: the chains part by iteration %d", whole.Plan().Moves[0].Name, whole.Chains()[0].Iteration())
			}
		}
	}
}

func TestNUTSReachesAPosteriorFromWhereRoundingHidesItsSlope(t *testing.T) {
	x, _ := run(t, density{framework.Real("x", 2), true, func(x, gradient []float64) float64 {
		z := (x[1] - 1e9) / 1e-3
		gradient[0], gradient[1] = -x[0], -z/1e-3
		return -(x[0]*x[0] + z*z) / 2
	}}, proposals.NUTS, 4000)
	checkUnitNormal(t, x, 0.5)
}

func TestMixtureMakesNearlyIndependentDraws(t *testing.T) {
	for name, c := range map[string]struct {
		n       int
		logLike func(x, gradient []float64) float64
	}{
		"narrow ridge": {12, tied(0)},
		"turned banana": {3, func(x, _ []float64) float64 {
			across, along := 0.6*x[1]+0.8*x[2]-x[0]*x[0]/2, 0.8*x[1]-0.6*x[2]
			return -(x[0]*x[0] + 4*across*across + along*along) / 2
		}},
	} {
		t.Run(name, func(t *testing.T) {
			x, _ := run(t, density{framework.Real("x", c.n).Within(-50, 50), false, c.logLike}, proposals.Mixture, 10000)
			checkUnitNormal(t, x, 0.55)
		})
	}
}
