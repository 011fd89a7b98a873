package samplers_test

import (
	"bytes"
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	"temper.example/temper/samplers"
)

// blind hides a model's gradient.
type blind struct{ framework.Model }

func (m blind) Spec() framework.Spec {
	spec := m.Model.Spec()
	spec.Gradient, spec.Discontinuous = false, nil
	return spec
}

func (m blind) Evaluate(p *framework.Point) error {
	if p.WantGradient {
		return errors.New("there is no gradient")
	}
	return m.Model.Evaluate(p)
}

func TestChainsWithNoGradientWeighSeparateModes(t *testing.T) {
	t.Parallel()
	m := newHills(3, hill{0.2, -3, 0.4}, hill{0.8, 6, 0.15})
	mean, sd := m.moments()
	s := sample(t, samplers.Independent, importanceSetup(blind{m}, 1), 4000)
	checkMoments(t, "two hills", column(s, framework.GroupPosterior, "x", 0), mean, sd, 0.04)
}

func TestChainsWithNoGradientPassBetweenTwoChangePoints(t *testing.T) {
	t.Parallel()
	for name, change := range changes {
		sighted := changePoint(t, change)
		setup := framework.SamplerSetup{Chains: 4, Seed: 1, Warmup: framework.AutoWarmup, Model: func(worker int) (framework.Model, error) {
			model, err := sighted(worker)
			return blind{model}, err
		}}
		s := sample(t, samplers.Independent, setup, 2000)
		for i, chain := range s.Chains() {
			early := floats.Count(func(at float64) bool { return at < 45 }, column(s, framework.GroupPosterior, "at", 0, chain))
			if math.Abs(float64(early)/2000-0.587) > 0.08 { // by summing over the change, with the levels integrated out
				t.Errorf("%s: chain %d has %v draws of the early change", name, i, early)
			}
		}
		want := findingsBy(t, setup, math.MaxInt)
		if setup.Workers = 3; !bytes.Equal(findingsBy(t, setup, 1), want) {
			t.Errorf("%s: a search that was resumed at every round found otherwise", name)
		}
	}
}
