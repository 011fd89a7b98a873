package walker

import (
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/proposals"
	"temper.example/temper/samplers/internal/indicator"
	"temper.example/temper/samplers/start"
)

// defaultMoves are those of a run that names none. Continuous parameters get stretch in an
// ensemble, NUTS with a gradient, and else the learned mixture; integers get slice.
//
// NUTS runs on until the slowest direction turns. Among unidentified parameters that is one which changes no prediction,
// and takes 10 to 20 times the gradients of a trajectory of set length, so they get that instead.
//
// Slice also takes from NUTS the rough parameters: those with which the likelihood jumps, and those
// whose scale an integer switches. The mixture then joins in, to follow their correlations with the rest.
//
// It joins NUTS on a ladder too: once it has seen two modes it hops straight between them, where
// a narrow mode might otherwise wait thousands of iterations to be found again from the hot end.
// The hops also make the long moves, so hot trajectories, which no metric can help, are kept short.
func (p *Plan) defaultMoves(setup framework.SamplerSetup, model framework.Model, starter *start.Starter) ([]framework.Move, error) {
	var moves []framework.Move
	var switches framework.Move
	var roughNames []string
	if !p.firstEdition {
		var err error
		if switches, roughNames, err = indicator.Find(model, starter); err != nil {
			return nil, err
		}
		roughNames = append(roughNames, p.spec.Discontinuous...)
	}
	var continuous, smooth, rough, integers []string
	for _, param := range p.spec.Params {
		switch name := param.Name; {
		case param.Kind == framework.Integer:
			integers = append(integers, name)
		case slices.Contains(roughNames, name):
			continuous, rough = append(continuous, name), append(rough, name)
		default:
			continuous, smooth = append(continuous, name), append(smooth, name)
		}
	}
	add := func(params []string, m framework.Move) {
		if registered, err := setup.Proposals.Find("proposal", m.Proposal.Name); err == nil {
			m.Proposal = registered
		}
		if params != nil {
			m.Params = params
			moves = append(moves, m)
		}
	}
	switch {
	case p.Peers > 0:
		add(continuous, framework.Move{Proposal: proposals.Stretch})
	case !p.spec.Gradient && p.LearnedSuffices:
	case !p.spec.Gradient:
		add(continuous, framework.Move{Proposal: proposals.Mixture})
	case p.LearnedSuffices:
		add(smooth, framework.Move{Proposal: proposals.NUTS, HotOptions: framework.Options{"max_depth": hotTreeDepth}})
	case (p.Tempered || rough != nil) && p.spec.Params.Size() <= mostForHops:
		add(smooth, framework.Move{Proposal: proposals.NUTS, HotOptions: framework.Options{"max_depth": hotTreeDepth}})
		add(rough, framework.Move{Proposal: proposals.Slice})
		add(continuous, framework.Move{Proposal: proposals.Mixture, Options: framework.Options{"climb": false}, Weight: hopsPerIteration})
	case len(p.spec.Unidentified) > 0:
		add(smooth, framework.Move{Proposal: proposals.Hamiltonian, Options: framework.Options{"max_length": unidentifiedLength}})
		add(rough, framework.Move{Proposal: proposals.Slice})
	default:
		add(smooth, framework.Move{Proposal: proposals.NUTS})
		add(rough, framework.Move{Proposal: proposals.Slice})
	}
	if p.Learned != nil {
		moves = append(moves, framework.Move{Proposal: *p.Learned, Params: continuous})
	}
	if p.Jumps != nil {
		moves = append(moves, *p.Jumps)
	}
	add(integers, framework.Move{Proposal: proposals.Slice})
	if switches.Params != nil {
		moves = append(moves, switches)
	}
	return moves, nil
}
