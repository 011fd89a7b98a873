package frameworktest_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"temper.example/temper/framework"
	"temper.example/temper/framework/frameworktest"
)

// model has an exponential prior on a scale, a narrow normal one on a time, and at most one fault.
type model struct {
	fault string
	calls int
}

func (*model) Spec() framework.Spec {
	return framework.Spec{Params: framework.Params{framework.Real("scale").Above(0), framework.Real("time")}, Gradient: true, Prior: framework.UnnormalisedPrior}
}

func (m *model) Evaluate(p *framework.Point) error {
	scale, z := p.X[0], (p.X[1]-1e9)/1e-3
	p.LogPrior, p.LogLike = -scale-z*z/2, 1e6-math.Log(scale)-z*z/scale
	if m.calls++; m.fault == "memory" {
		p.LogLike += 1e-3 * float64(m.calls%5)
	}
	if p.WantGradient {
		p.PriorGradient[0], p.PriorGradient[1] = -1, -z/1e-3
		p.LikeGradient[0], p.LikeGradient[1] = -1/scale+z*z/(scale*scale), -2*z/scale/1e-3
		if m.fault == "gradient" {
			p.LikeGradient[0] *= 1.01
		}
	}
	return nil
}

func (m *model) DrawPrior(rng *framework.Stream, x []float64) error {
	if x[0], x[1] = rng.ExpFloat64(), 1e9+1e-3*rng.NormFloat64(); m.fault == "draws" {
		x[0] *= 1.5
	}
	return nil
}

func expect(t *testing.T, fault string, results frameworktest.Results, says string) {
	t.Helper()
	if err := results.Err(); (err == nil) != (says == "") || err != nil && !strings.Contains(err.Error(), says) {
		t.Errorf("with fault %q: got %v, want %q", fault, err, says)
	}
}

func TestCheckModelFindsEachFault(t *testing.T) {
	for fault, says := range map[string]string{
		"": "", "memory": "depend on the point alone", "gradient": "gradient of the log likelihood in scale", "draws": "do not follow the log prior",
	} {
		expect(t, fault, frameworktest.CheckModel(&model{fault: fault}), says)
	}
}

// drifting steps with a bias, which its Hastings ratio undoes, and tunes its size.
type drifting struct {
	fault string
	size  float64
}

func (j *drifting) Propose(s *framework.Step, from, to []float64) (logHastings float64, _ error) {
	const bias = 0.3
	for i := range to {
		z := s.Rand.NormFloat64()
		if j.fault == "randomness" {
			z = rand.NormFloat64()
		}
		to[i] = from[i] + j.size*(z+bias)
		logHastings -= 2 * bias * (z + bias)
	}
	if j.fault == "ratio" {
		return logHastings / 2, nil
	}
	return logHastings, nil
}

func (j *drifting) Adapt(s *framework.Step, _ []float64) error {
	j.size *= math.Exp((s.Outcome.Probability - 0.3) / 20)
	return nil
}

func (j *drifting) State(a *framework.Archive) {
	if j.fault != "state" {
		a.Float(&j.size)
	}
}

func TestCheckProposalFindsEachFault(t *testing.T) {
	for fault, says := range map[string]string{"": "", "ratio": "Hastings ratio", "state": "every field that changes", "randomness": "two runs with one seed"} {
		entry := framework.DefineProposal("drifting", "", framework.Needs{Continuous: true}, struct{}{}, func(struct{}, framework.ProposalSetup) (framework.Proposal, error) {
			return framework.Metropolis(&drifting{fault: fault, size: 1}), nil
		})
		expect(t, fault, frameworktest.CheckProposal(entry, nil), says)
	}
}
