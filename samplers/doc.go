// Package samplers holds the built-in samplers: independent chains, parallel tempering and ensembles.
//
// All three are one engine. A chain is a ladder of temperatures, each with one or more walkers, and
// an iteration moves every walker, tries swaps, and stores a draw. Chains share nothing.
package samplers

import "temper.example/temper/framework"

// Register adds the built-in samplers to a registry.
func Register(r *framework.Registry) {
	r.Samplers.Add(Independent, ParallelTempering, Ensemble)
}
