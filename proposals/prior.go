package proposals

import "temper.example/temper/framework"

// Prior proposes fresh draws from the prior.
var Prior = framework.DefineProposal("prior",
	"Independent draws from the prior, for hot temperatures and for parameters that the data hardly constrain.",
	framework.Needs{Prior: true}, struct{}{},
	func(struct{}, framework.ProposalSetup) (framework.Proposal, error) { return priorDraw{}, nil })

type priorDraw struct{}

func (priorDraw) Step(s *framework.Step) error {
	logRatio, err := s.Target.TryPrior(s.Rand)
	if err == nil {
		s.Decide(logRatio)
	}
	return err
}

func (priorDraw) State(*framework.Archive) {}
