package samplers_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	"temper.example/temper/samplers"
)

func TestANarrowModeAmongOthersWithExponentialTailsIsFound(t *testing.T) {
	m := newHills(6, hill{0.4, -1.5, 0.5}, hill{0.3, 0, 0.15}, hill{0.3, 1.5, 0.5})
	withoutGradient := inBox(6, func(x []float64) float64 {
		p := framework.Point{X: x}
		must(m.Evaluate(&p))
		return p.LogLike
	})
	for seed := range uint64(2) {
		s := sample(t, samplers.Importance, importanceSetup(withoutGradient, seed), 500)
		if e := framework.CombineEvidence(tallies(s)); math.Abs(e.LogZ-m.logPrior()) > 0.06 {
			t.Errorf("seed %d: log Z is %.3f, want %.3f", seed, e.LogZ, m.logPrior())
		}
	}
}

// cauchys has standard Cauchy priors, and a likelihood that fixes only the first value.
type cauchys struct{}

func (cauchys) Spec() framework.Spec {
	return framework.Spec{Params: framework.Params{framework.Real("x", 4)}, Prior: framework.NormalisedPrior}
}

func (cauchys) Evaluate(p *framework.Point) error {
	p.LogPrior, p.LogLike = 0, logNormal(p.X[0], 0.01)
	for _, x := range p.X {
		p.LogPrior -= math.Log(math.Pi * (1 + x*x))
	}
	return nil
}

func (cauchys) DrawPrior(rng *framework.Stream, x []float64) error {
	for i := range x {
		x[i] = rng.NormFloat64() / rng.NormFloat64()
	}
	return nil
}

func TestCauchyValuesGetTheirFarTails(t *testing.T) {
	s, beyond, all := sample(t, samplers.Importance, importanceSetup(cauchys{}, 1), 8000), 0, 0
	for i := 1; i < 4; i++ {
		values := column(s, framework.GroupPosterior, "x", i)
		beyond, all = beyond+floats.Count(func(x float64) bool { return math.Abs(x) > 200 }, values), all+len(values)
	}
	if want := float64(all) * 2 / math.Pi / 200; math.Abs(float64(beyond)/want-1) > 0.25 {
		t.Errorf("%d draws are beyond 200, want %.0f", beyond, want)
	}
}

// piledBesideAPeak adds a value that the data fix closely, so that no draw from the prior has any weight.
type piledBesideAPeak struct{}

func (piledBesideAPeak) Spec() framework.Spec {
	return framework.Spec{Params: framework.Params{framework.Real("p").Within(0, 1), framework.Real("x")}, Prior: framework.UnnormalisedPrior}
}

func (piledBesideAPeak) Evaluate(p *framework.Point) error {
	p.LogPrior, p.LogLike = -0.98*math.Log1p(-p.X[0])+logNormal(p.X[1], 1), logNormal(p.X[1]-1, 1e-5)
	return nil
}

func (piledBesideAPeak) DrawPrior(rng *framework.Stream, x []float64) error {
	x[0], x[1] = min(max(1-math.Pow(rng.Float64(), 50), 1e-300), math.Nextafter(1, 0)), rng.NormFloat64()
	return nil
}

func TestMassAtABoundIsReportedUnderANarrowLikelihood(t *testing.T) {
	search := sample(t, samplers.Importance, importanceSetup(piledBesideAPeak{}, 1), 1).Plan().Search
	if want := math.Pow(0x1p-53, 0.02); math.Abs(search.AtBounds-want) > 0.15 || search.PriorReachesBounds {
		t.Errorf("the share at the bound is %.2f, want %.2f; a ladder reaches it: %v", search.AtBounds, want, search.PriorReachesBounds)
	}
}
