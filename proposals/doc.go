// Package proposals holds the built-in proposals.
//
// A random walk is a shape (normal.go, eigenvector.go, solidangle.go) joined to an adaptation rule
// (rules.go). The gradient moves, hamiltonian.go and nuts.go, share their dynamics, metric and tuning.
package proposals

import "temper.example/temper/framework"

// Register adds the built-in proposals to a registry.
func Register(r *framework.Registry) {
	r.Proposals.Add(NUTS, Hamiltonian, Mixture, Normal, AdaptiveNormal, AdaptiveCovariance, Eigenvector, SolidAngle,
		DifferentialEvolution, Stretch, Slice, Prior)
}

// Defaults returns the moves of a run that names none. Continuous parameters get stretch in an
// ensemble, NUTS with a gradient, and else the learned mixture; integers get slice.
// On a ladder the mixture joins NUTS: once it has seen two modes it hops straight between them, where
// a narrow mode might otherwise wait thousands of iterations to be found again from the hot end.
// The hops also make the long moves, so hot trajectories, which no metric can help, are kept short.
func Defaults(spec framework.Spec, ensemble, tempered bool) []framework.Move {
	const mostForHops = 32 // beyond it, a warm-up of NUTS's length cannot fit the modes well enough
	var continuous, integers []string
	for _, p := range spec.Params {
		if p.Kind == framework.Integer {
			integers = append(integers, p.Name)
		} else {
			continuous = append(continuous, p.Name)
		}
	}
	var moves []framework.Move
	switch {
	case continuous == nil:
	case ensemble:
		moves = []framework.Move{{Proposal: Stretch, Params: continuous}}
	case spec.Gradient:
		moves = []framework.Move{{Proposal: NUTS, Params: continuous}}
		if tempered && spec.Params.Size() <= mostForHops {
			moves[0].HotOptions = framework.Options{"max_depth": 4}
			moves = append(moves, framework.Move{Proposal: Mixture, Options: framework.Options{"climb": false}, Params: continuous, Weight: 6})
		}
	default:
		moves = []framework.Move{{Proposal: Mixture, Params: continuous}}
	}
	if integers != nil {
		moves = append(moves, framework.Move{Proposal: Slice, Params: integers})
	}
	return moves
}
