package density

import (
	"math"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/linalg"
)

// place is a point as one component of a blend sees it.
type place struct {
	part, component int
	mapped          []float64
	logSlope        float64
	logDensity      float64 // the whole blend's
}

// locate picks a component by its share of the density at x.
func (b *Blend) locate(rng *framework.Stream, x []float64) (p place, ok bool) {
	p.logDensity = b.LogDensity(x)
	if !linalg.IsFinite(p.logDensity) {
		return p, false
	}
	p.part, p.mapped = Pick(rng, b.responsibilities), make([]float64, len(x))
	p.logSlope, p.component = b.Parts[p.part].Forward(p.mapped, x), Pick(rng, b.Parts[p.part].Responsibilities)
	return p, true
}

// PCN proposes a preconditioned Crank-Nicolson step about a nearby component, which is reversible under the
// blend. It returns the log Hastings ratio, which is -Inf for a step beyond a bound.
func (b *Blend) PCN(rng *framework.Stream, step float64, from, to []float64) (logHastings float64) {
	p, ok := b.locate(rng, from)
	if !ok {
		return math.Inf(-1)
	}
	b.Parts[p.part].PCN(rng, p.component, step, p.mapped, to)
	if _, inside := b.Parts[p.part].Inverse(to); !inside || !b.Reach.Contains(to) {
		return math.Inf(-1)
	}
	return p.logDensity - b.LogDensity(to)
}

// Walk proposes a random walk in the shape of a nearby component. The log Hastings ratio holds the
// chances of picking that component from either end, and the transport map's slopes.
func (b *Blend) Walk(rng *framework.Stream, step float64, from, to []float64) (logHastings float64) {
	p, ok := b.locate(rng, from)
	if !ok {
		return math.Inf(-1)
	}
	part := b.Parts[p.part]
	chance := func() float64 { return b.responsibilities[p.part] * part.Responsibilities[p.component] }
	before := chance()
	linalg.FillNormal(rng, to)
	part.Components[p.component].Factor.MulL(to)
	vec.AddScaled(to, p.mapped, step, to)
	logSlope, inside := part.Inverse(to)
	if !inside || !linalg.IsFinite(b.LogDensity(to)) {
		return math.Inf(-1)
	}
	return math.Log(chance()/before) + p.logSlope - logSlope
}

// Shares returns each part's share of the density at x, or the weights where there is none. They hold until the next call.
func (b *Blend) Shares(x []float64) []float64 {
	if !linalg.IsFinite(b.LogDensity(x)) {
		return b.Weights
	}
	return b.responsibilities
}

// Jump proposes the point that lies in a part, picked by weight, as from does in its own. All parts must be one
// component with the same tails. The log Hastings ratio is -Inf if the two parts are the same.
func (b *Blend) Jump(rng *framework.Stream, from, to []float64) (logHastings float64) {
	p, ok := b.locate(rng, from)
	other := Pick(rng, b.Weights)
	if !ok || other == p.part {
		return math.Inf(-1)
	}
	source, target := b.Parts[p.part].Components[0], b.Parts[other].Components[0]
	vec.Sub(to, p.mapped, source.Mean)
	source.Factor.SolveL(to)
	target.Factor.MulL(to)
	vec.Add(to, to, target.Mean)
	if _, inside := b.Parts[other].Inverse(to); !inside || !linalg.IsFinite(b.LogDensity(to)) {
		return math.Inf(-1)
	}
	return p.logDensity - b.LogDensity(to)
}
