package samplers_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"temper.example/temper/framework"
	"temper.example/temper/samplers"
)

// hill is a product of logistic densities, which no Laplace approximation gets right.
type hill struct{ weight, centre, width float64 }

// hills is a mixture of them in n values, under a uniform prior on (-10, 10) that hardly cuts it.
type hills struct {
	blackBox
	parts []hill
}

func newHills(n int, parts ...hill) hills { return hills{inBox(n, nil), parts} }

func (m hills) Spec() framework.Spec {
	spec := m.blackBox.Spec()
	spec.Gradient = true
	return spec
}

func (m hills) Evaluate(p *framework.Point) error {
	logs := make([]float64, len(m.parts))
	for k, h := range m.parts {
		logs[k] = math.Log(h.weight)
		for _, x := range p.X {
			z := math.Abs(x-h.centre) / h.width
			logs[k] -= z + 2*math.Log1p(math.Exp(-z)) + math.Log(h.width)
		}
	}
	p.LogPrior, p.LogLike = m.logPrior(), floats.LogSumExp(logs)
	for i := 0; p.WantGradient && i < len(p.X); i++ {
		p.PriorGradient[i], p.LikeGradient[i] = 0, 0
		for k, h := range m.parts {
			p.LikeGradient[i] -= math.Exp(logs[k]-p.LogLike) * math.Tanh((p.X[i]-h.centre)/h.width/2) / h.width
		}
	}
	return nil
}

func (m hills) moments() (mean, sd float64) {
	squares := 0.0
	for _, h := range m.parts {
		mean += h.weight * h.centre
		squares += h.weight * (h.centre*h.centre + h.width*h.width*math.Pi*math.Pi/3)
	}
	return mean, math.Sqrt(squares - mean*mean)
}

func TestNUTSGivesSeparateModesTheirWeights(t *testing.T) {
	for name, m := range map[string]hills{
		"of unlike widths": newHills(3, hill{0.2, -3, 0.4}, hill{0.8, 6, 0.15}),
		"that are copies":  newHills(2, hill{0.5, -4, 0.1}, hill{0.5, 4, 0.1}),
		"that overlap":     newHills(2, hill{0.3, -2, 0.5}, hill{0.6, 1, 0.15}, hill{0.1, 4, 0.3}),
	} {
		s := sample(t, samplers.Independent, importanceSetup(m, 1), 4000)
		if peaks := s.Plan().Peaks; peaks == nil || !peaks.Jumps || len(peaks.Modes) != len(m.parts) || peaks.Unfinished {
			t.Fatalf("modes %s: the search found %+v", name, peaks)
		}
		mean, sd := m.moments()
		checkMoments(t, "modes "+name, column(s, framework.GroupPosterior, "x", 0), mean, sd, 0.03)
	}
}

func TestNoChainStartsInAModeOfNoWeight(t *testing.T) {
	m := newHills(4, hill{1e-20, -3, 0.1}, hill{1, 4, 0.1})
	for seed := range uint64(10) {
		s := sample(t, samplers.Independent, importanceSetup(m, seed), 100)
		checkMoments(t, "beside a trap", column(s, framework.GroupPosterior, "x", 0), 4, 0.1*math.Pi/math.Sqrt(3), 0.3)
		if names := moveNames(s); len(names) != 1 || names[0] != "nuts" {
			t.Errorf("the moves are %v", names)
		}
	}
}

func TestChainsStartApartWhereTheyCannotJump(t *testing.T) {
	setup := importanceSetup(newHills(120, hill{0.3, -2, 0.1}, hill{0.7, 2, 0.1}), 1)
	setup.Warmup = 20
	s := sample(t, samplers.Independent, setup, 5)
	for i, want := range []float64{2, -2, 2, -2} {
		if got := stat.Mean(column(s, framework.GroupPosterior, "x", 0, s.Chains()[i]), nil); math.Abs(got-want) > 1 {
			t.Errorf("chain %d is near %.1f, want %v", i, got, want)
		}
	}
}

// sharpTop has equal modes where its first value is -4 and 4. The rest are normal in one, and a Student t with 4 degrees of freedom in the other.
type sharpTop struct{ hills }

func (m sharpTop) Evaluate(p *framework.Point) error {
	x, n, squares := p.X[0], float64(len(p.X)-1), floats.Dot(p.X[1:], p.X[1:])
	logGamma, _ := math.Lgamma(2 + n/2)
	normal := -8*(x+4)*(x+4) - squares/2 - n/2*math.Log(2)
	student := -8*(x-4)*(x-4) + logGamma - n/2*math.Log(4) - (2+n/2)*math.Log1p(squares/4)
	p.LogPrior, p.LogLike = m.logPrior(), floats.LogSumExp([]float64{normal, student})
	if p.WantGradient {
		share := math.Exp(student - p.LogLike)
		clear(p.PriorGradient)
		floats.ScaleTo(p.LikeGradient, share-1-share*(4+n)/(4+squares), p.X)
		p.LikeGradient[0] = -16 * (x + 4 - 8*share)
	}
	return nil
}

func TestAModeWithASharpTopKeepsItsChains(t *testing.T) {
	setup := importanceSetup(sharpTop{newHills(30)}, 1)
	setup.Warmup = 20
	s, above := sample(t, samplers.Independent, setup, 20), 0
	for _, chain := range s.Chains() {
		if stat.Mean(column(s, framework.GroupPosterior, "x", 0, chain), nil) > 0 {
			above++
		}
	}
	if above == 0 || above == 4 {
		t.Errorf("%d of the 4 chains are in the Student t, want some in each mode", above)
	}
}

func TestOneModeCostsLittleAndChangesNoDraw(t *testing.T) {
	setup := importanceSetup(conjugate{n: 8, centre: 1, sd: 0.1, gradient: true}, 1)
	pilot, err := samplers.Independent.NewPilot(setup)
	must(err)
	if done, err := pilot.Advance(t.Context(), 100); !done || err != nil || pilot.Evaluations() > 700 {
		t.Errorf("the search made %d calls; done %v, %v", pilot.Evaluations(), done, err)
	}
	searched := sample(t, samplers.Independent, setup, 10)
	setup.Findings = []byte("{}")
	checkSame(t, "without the search", sample(t, samplers.Independent, setup, 10).Chains()[3], searched.Chains()[3])
}

func TestPeaksAndJumpsRepeatAcrossWorkersAndResumes(t *testing.T) {
	checkRepeats(t, importanceSetup(newHills(3, hill{0.2, -3, 0.4}, hill{0.8, 6, 0.15}), 2))
}

// piled has a value under beta(10, 0.02), and a rate under gamma(0.001, 1) from which no event came.
type piled struct{}

func (piled) Spec() framework.Spec {
	params := framework.Params{framework.Real("p").Within(0, 1), framework.Real("rate").Within(0, math.Inf(1))}
	return framework.Spec{Params: params, Gradient: true, Prior: framework.UnnormalisedPrior}
}

func (piled) Evaluate(at *framework.Point) error {
	p, rate := at.X[0], at.X[1]
	at.LogPrior, at.LogLike = 9*math.Log(p)-0.98*math.Log1p(-p)-0.999*math.Log(rate)-rate, -3*rate
	if at.WantGradient {
		copy(at.PriorGradient, []float64{9/p + 0.98/(1-p), -0.999/rate - 1})
		copy(at.LikeGradient, []float64{0, -3})
	}
	return nil
}

func TestNUTSCountsMassWithinRoundingOfABound(t *testing.T) {
	s := sample(t, samplers.Independent, importanceSetup(piled{}, 1), 3000)
	shareUnder := func(name string, limit float64) float64 {
		values := column(s, framework.GroupPosterior, name, 0)
		return float64(floats.Count(func(x float64) bool { return x < limit }, values)) / float64(len(values))
	}
	for _, gap := range []float64{1e-2, 1e-12} {
		if got, want := shareUnder("p", 1-gap), (distuv.Beta{Alpha: 10, Beta: 0.02}).CDF(1-gap); math.Abs(got-want) > 0.02 {
			t.Errorf("%.3f of p is under 1 - %g, want %.3f", got, gap, want)
		}
	}
	for _, limit := range []float64{1e-20, 1e-290} {
		if got, want := shareUnder("rate", limit), (distuv.Gamma{Alpha: 0.001, Beta: 4}).CDF(limit); math.Abs(got-want) > 0.02 {
			t.Errorf("%.3f of the rate is under %g, want %.3f", got, limit, want)
		}
	}
}

func TestOnlyADensityRuledByRoundingIsRefused(t *testing.T) {
	for refused, isNaN := range map[bool]func(x float64) bool{
		true:  func(x float64) bool { return math.Float64bits(x)%3 == 0 },
		false: func(x float64) bool { return x > 0.5 },
	} {
		m := conjugate{n: 2, centre: 1, sd: 0.1, gradient: true, change: func(p *framework.Point) error {
			if isNaN(p.X[0]) {
				p.LogLike = math.NaN()
			}
			return nil
		}}
		_, err := samplers.Independent.New(importanceSetup(m, 1))
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "rounding decides") {
			t.Errorf("refused: %v, want %v", err, refused)
		}
	}
}
