package samplers_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"temper.example/temper/framework"
	"temper.example/temper/proposals"
	"temper.example/temper/samplers"
)

func epsieTutorial(model framework.Model) framework.SamplerSetup {
	return framework.SamplerSetup{
		Options: framework.Options{"ladder": "geometric", "temperatures": 3, "max_temperature": 1e5, "swap_interval": 4},
		Model:   use(model), Moves: []framework.Move{move(proposals.AdaptiveNormal)}, Chains: 12, Warmup: 512, Seed: 1,
	}
}

func TestVeitchRuleGivesEPSIEsPublishedFigures(t *testing.T) {
	s := sample(t, samplers.ParallelTempering, epsieTutorial(box{}), 256-512)
	for temperature, want := range []struct{ acceptance, lowest, highest float64 }{{0.213, 1.5, 2.8}, {0.348, 0, 40}, {0.356, 19.6, 25.2}} {
		var acceptance, std float64
		for _, tally := range tallies(s) {
			rung := tally.Temperatures[temperature]
			acceptance += rung.Counts().Acceptance / 256 / 12
			std += rung.Moves[0].Tuning["std"][0] / 12
		}
		if math.Abs(acceptance-want.acceptance) > 0.02 || std < want.lowest || std > want.highest {
			t.Errorf("temperature %d: acceptance %.3f and std %.2f, want %v", temperature, acceptance, std, want)
		}
	}
	if err := s.Advance(t.Context(), 5000); err != nil {
		t.Fatal(err)
	}
	checkMoments(t, "x", column(s, framework.GroupPosterior, "x", 0), 2, 1, 0.04)
	checkMoments(t, "y", column(s, framework.GroupPosterior, "y", 0), 5, math.Sqrt2, 0.04)
}

func TestEveryTemperatureHasItsExactMomentsOnAnAdaptedLadder(t *testing.T) {
	for name, setup := range map[string]framework.SamplerSetup{
		"nuts":    {Model: use(conjugate{n: 3, centre: 1, sd: 0.02, gradient: true})},
		"mixture": {Model: use(conjugate{n: 3, centre: 1, sd: 0.02})},
		"blocks": {
			Model: use(conjugate{n: 3, centre: 1, sd: 0.02, gradient: true}),
			Moves: []framework.Move{move(proposals.NUTS), move(proposals.Slice, "first")}, Options: framework.Options{"swap_interval": 2},
		},
		"ensemble": {Model: use(conjugate{n: 3, centre: 1, sd: 0.02}), Options: framework.Options{"walkers": 8}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			setup.Warmup, setup.KeepHot, setup.Seed = 2000, true, 3
			s := sample(t, samplers.ParallelTempering, setup, 6000)
			tally := s.Chains()[0].Tally()
			for i, rung := range tally.Temperatures {
				precision := 1 + rung.Beta/(0.02*0.02)
				checkMoments(t, fmt.Sprint("beta ", rung.Beta), column(s, framework.GroupTempered, "first", i), 1-1/precision, 1/math.Sqrt(precision), 0.07)
				if i+1 < len(tally.Temperatures) && math.Abs(rung.SwapRate-0.62) > 0.13 {
					t.Errorf("pair %d swaps at %.2f, far from the even rate", i, rung.SwapRate)
				}
			}
			if tally.RoundTrips < 50 {
				t.Errorf("%d round trips", tally.RoundTrips)
			}
		})
	}
}

func TestTwiceTheStatedErrorCoversTheEvidence(t *testing.T) {
	t.Parallel()
	model := conjugate{n: 2, centre: 1, sd: 0.05, gradient: true}
	covered, squares := 0, 0.0
	for seed := range uint64(100) {
		setup := framework.SamplerSetup{Model: use(model), Options: framework.Options{"temperatures": 6}, Chains: 4, Warmup: 200, Seed: seed}
		e := framework.CombineEvidence(tallies(sample(t, samplers.ParallelTempering, setup, 400)))
		z := (e.LogZ - model.logZ()) / e.Error
		if squares += z * z; math.Abs(z) <= 2 {
			covered++
		}
	}
	if t.Logf("covered %d, rms z %.2f", covered, math.Sqrt(squares/100)); covered < 90 || math.Sqrt(squares/100) < 0.5 {
		t.Error("want at least 90 covered, by errors that are not over twice too large")
	}
}

func TestEvidenceWhereTheLikelihoodIsZeroOnMostOfThePrior(t *testing.T) {
	const wall = 1.0
	for _, zero := range []float64{math.Inf(-1), -1e300, math.NaN()} {
		model := conjugate{n: 2, centre: 1, sd: 0.2, change: func(p *framework.Point) error {
			if p.X[0] < wall {
				p.LogLike = zero
			}
			return nil
		}}
		variance := 1 / (1 + 1/(0.2*0.2))
		want := model.logZ() + math.Log(distuv.Normal{Mu: 1 - variance, Sigma: math.Sqrt(variance)}.Survival(wall))
		s := sample(t, samplers.ParallelTempering, framework.SamplerSetup{Model: use(model), Chains: 2, Warmup: 2000}, 16000)
		e := framework.CombineEvidence(tallies(s))
		if e == nil || math.Abs(e.LogZ-want) > 3*e.Error || e.Error > 0.05 || math.Abs(e.Thermodynamic-want) > 0.2 {
			t.Errorf("with %g for zero: got %+v, want log Z %.3f", zero, e, want)
		}
	}
}

type unnormalised struct {
	conjugate
	kind framework.PriorKind
}

func (m unnormalised) Spec() framework.Spec {
	spec := m.conjugate.Spec()
	spec.Prior = m.kind
	return spec
}

func TestNoEvidenceWithoutANormalisedPriorAndAPriorEnd(t *testing.T) {
	model := conjugate{n: 2, sd: 1, gradient: true}
	for name, setup := range map[string]framework.SamplerSetup{
		"improper":     {Model: use(unnormalised{model, framework.ImproperPrior})},
		"unnormalised": {Model: use(unnormalised{model, framework.UnnormalisedPrior})},
		"no prior end": {Model: use(model), Options: framework.Options{"max_temperature": 50}},
	} {
		s := sample(t, samplers.ParallelTempering, setup, 100)
		if s.Plan().NoEvidence == "" || s.Chains()[0].Tally().Evidence != nil {
			t.Errorf("%s: there is evidence, or no reason for its absence", name)
		}
	}
}

// vague has the prior gamma(0.001, 0.001), half of whose mass lies below the smallest float, and the likelihood x³ e⁻ˣ.
type vague struct{}

const vagueShape = 0.001

func (vague) Spec() framework.Spec {
	return framework.Spec{Params: framework.Params{framework.Real("x").Above(0)}, Prior: framework.NormalisedPrior}
}

func (vague) Evaluate(p *framework.Point) error {
	x, logX := p.X[0], math.Log(p.X[0]*1e300)-math.Log(1e300)
	p.LogPrior, p.LogLike = (vagueShape-1)*logX-vagueShape*x, 3*logX-x
	return nil
}

func (vague) DrawPrior(rng *framework.Stream, x []float64) error {
	x[0] = max(distuv.Gamma{Alpha: vagueShape + 1, Beta: vagueShape, Src: rng}.Rand()*math.Exp(-rng.ExpFloat64()/vagueShape), math.SmallestNonzeroFloat64)
	return nil
}

func TestEvidenceCountsPriorMassThatRoundsOntoABound(t *testing.T) {
	t.Parallel()
	posterior, _ := math.Lgamma(vagueShape + 3)
	prior, _ := math.Lgamma(vagueShape)
	want := posterior - prior + vagueShape*math.Log(vagueShape) - (vagueShape+3)*math.Log(vagueShape+1)
	setup := framework.SamplerSetup{Model: use(vague{}), Moves: []framework.Move{move(proposals.Slice)}, Chains: 2, Warmup: 1000}
	if e := framework.CombineEvidence(tallies(sample(t, samplers.ParallelTempering, setup, 5000))); math.Abs(e.LogZ-want) > 0.15 {
		t.Errorf("got %+v, want log Z %.3f", e, want)
	}
}

func TestDefaultsWeighTwoModesOfUnlikeWidth(t *testing.T) {
	for _, gradient := range []bool{true, false} {
		t.Run(fmt.Sprint("gradient ", gradient), func(t *testing.T) {
			t.Parallel()
			model := conjugate{n: 4, sd: 1, gradient: gradient, change: func(p *framework.Point) error {
				low, high := math.Log(0.25), math.Log(0.75)
				for _, x := range p.X {
					low, high = low+logNormal(x+1, 0.05), high+logNormal(x-1, 0.1)
				}
				p.LogLike = floats.LogSumExp([]float64{low, high})
				for i := range p.LikeGradient {
					p.LikeGradient[i] = -math.Exp(low-p.LogLike)*(p.X[i]+1)/(0.05*0.05) - math.Exp(high-p.LogLike)*(p.X[i]-1)/(0.1*0.1)
				}
				return nil
			}}
			low, high := 0.25*math.Exp(conjugate{n: 4, centre: 1, sd: 0.05}.logZ()), 0.75*math.Exp(conjugate{n: 4, centre: 1, sd: 0.1}.logZ())
			s := sample(t, samplers.ParallelTempering, framework.SamplerSetup{Model: use(model), Warmup: framework.AutoWarmup}, 5000)
			weight := float64(floats.Count(func(x float64) bool { return x > 0 }, column(s, framework.GroupPosterior, "first", 0))) / 5000
			if e := framework.CombineEvidence(tallies(s)); math.Abs(weight-high/(low+high)) > 0.03 || math.Abs(e.LogZ-math.Log(low+high)) > 0.15 {
				t.Errorf("weight %.3f and log Z %.3f, want %.3f and %.3f", weight, e.LogZ, high/(low+high), math.Log(low+high))
			}
		})
	}
}
