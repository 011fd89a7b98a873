package samplers_test

import (
	"errors"
	"math"
	"testing"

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
	model, err := changePoint(t, changes["whole"])(0)
	must(err)
	setup := importanceSetup(blind{model}, 1)
	setup.Workers = 1
	s := sample(t, samplers.Independent, setup, 1000)
	for i, chain := range s.Chains() {
		early := 0.0
		for _, at := range column(s, framework.GroupPosterior, "at", 0, chain) {
			if at < 45 {
				early++
			}
		}
		if math.Abs(early/1000-0.587) > 0.08 { // by summing over the change, with the levels integrated out
			t.Errorf("chain %d has %v draws of the early change", i, early)
		}
	}
}
