package proposals_test

import (
	"strings"
	"testing"

	"temper.example/temper/framework"
	"temper.example/temper/framework/frameworktest"
	"temper.example/temper/proposals"
)

// tilted adds half the first coordinate to every log density and ratio that a proposal sees,
// which is what a Hastings ratio wrong by half the step in that coordinate amounts to.
type tilted struct {
	framework.Target
}

func (t tilted) Current() ([]float64, float64) {
	x, logDensity := t.Target.Current()
	return x, logDensity + x[0]/2
}

func (t tilted) Try(x, grad []float64) (float64, error) {
	logDensity, err := t.Target.Try(x, grad)
	return logDensity + x[0]/2, err
}

func (t tilted) TryPrior(rng *framework.Stream) (float64, error) {
	logRatio, err := t.Target.TryPrior(rng)
	return logRatio + 1, err
}

type wrongRatio struct{ framework.Proposal }

func (w wrongRatio) Step(s *framework.Step) error {
	honest := s.Target
	defer func() { s.Target = honest }()
	s.Target = tilted{honest}
	return w.Proposal.Step(s)
}

func TestInvarianceCheckCatchesAWrongRatioInEveryProposal(t *testing.T) {
	var registry framework.Registry
	proposals.Register(&registry)
	for _, entry := range registry.Proposals {
		t.Run(entry.Name, func(t *testing.T) {
			t.Parallel()
			wrong := entry
			wrong.New = func(s framework.ProposalSetup) (framework.Proposal, error) {
				p, err := entry.New(s)
				return wrongRatio{p}, err
			}
			if err := frameworktest.CheckProposal(wrong, nil).Err(); err == nil || !strings.Contains(err.Error(), "change their law") {
				t.Errorf("got %v, want a failure of invariance", err)
			}
		})
	}
}
