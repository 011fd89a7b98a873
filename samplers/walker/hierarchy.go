package walker

import (
	"bytes"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals"
	"temper.example/temper/samplers/internal/centring"
)

// learnsCoordinates reports whether the move tunes itself to whatever coordinates it is given.
func (m *move) learnsCoordinates() bool {
	p := m.parts[0]
	fixes := func(o framework.Options) bool { return o["step_size"] != nil || o["inverse_mass"] != nil }
	hamiltonian := p.Proposal.Name == proposals.NUTS.Name || p.Proposal.Name == proposals.Hamiltonian.Name
	return hamiltonian && m.gradient && p.Proposal.Needs.Free && !fixes(p.Options) && !fixes(p.HotOptions)
}

// Survey looks for a hierarchy in a block's free coordinates. A model that fails at the points asked for has none.
func Survey(model framework.Model, block []int) (*centring.Hierarchy, centring.Gradients) {
	spec := model.Spec()
	point, all := framework.NewPoint(spec), make([]int, len(spec.Params))
	for i := range all {
		all[i] = i
	}
	whole := transform.Free(spec.Params, all)
	origin, _ := originOf(spec.Params, all, whole)
	if math.IsInf(whole.Forward(origin, point.X), -1) {
		return nil, nil
	}
	t := transform.Free(spec.Params, block)
	origin, parts := originOf(spec.Params, block, t)
	jacobian, zero := make([]float64, t.Size()), make([]float64, len(point.X))
	gradients := func(u, prior, like []float64) bool {
		point.WantGradient = true
		if math.IsInf(t.Forward(u, point.X), -1) || evaluateSafely(model, point) != nil {
			return false
		}
		clear(zero)
		t.Pullback(point.X, zero, jacobian)
		t.Pullback(point.X, point.PriorGradient, prior)
		t.Pullback(point.X, point.LikeGradient, like)
		vec.Sub(like, like, jacobian)
		return math.Abs(point.LogPrior+point.LogLike+vec.Sum(prior)+vec.Sum(like)) <= math.MaxFloat64
	}
	return centring.Survey(gradients, origin, parts), gradients
}

func evaluateSafely(model framework.Model, p *framework.Point) (err error) {
	defer framework.CatchPanic(&err)
	return model.Evaluate(p)
}

// originOf returns the free coordinates at which to survey a block, and the parameters that may take part.
func originOf(params framework.Params, block []int, t *transform.Transform) (origin []float64, parts []centring.Part) {
	coordinates, singles := t.Coordinates(), transform.Singles(params)
	for _, i := range block {
		p, part := params[i], centring.Part{First: len(origin), Size: singles[i].Size()}
		for k, c := range coordinates[part.First:][:part.Size] {
			lower, upper := p.Bounds(k)
			part.Bounded = part.Bounded || lower > math.Inf(-1) || upper < math.Inf(1)
			switch {
			case c.Logit && lower == 0:
				origin = append(origin, smallLogit)
			case p.Kind == framework.Continuous && lower > math.Inf(-1) && !c.Logit:
				origin = append(origin, unevenLog)
			default:
				origin = append(origin, max(c.Lower, min(0, c.Upper)))
			}
		}
		// The coordinates of these are not a function of their values, or not a smooth one.
		if p.Kind != framework.Periodic && p.Kind != framework.UnitVector && p.Kind != framework.Integer && part.Size > 0 {
			parts = append(parts, part)
		}
	}
	return origin, parts
}

// PriorGradient is for [centring.Target].
func (t *target) PriorGradient(grad []float64) {
	p := t.walker.current
	copy(t.gradient, p.PriorGradient)
	t.transform.Pullback(p.X, t.gradient, grad)
}

// LikeGradient is for [centring.Target]. The Jacobian's share cancels.
func (t *target) LikeGradient(grad []float64) {
	p, jacobian := t.walker.trial, make([]float64, len(grad))
	clear(t.gradient)
	t.transform.Pullback(p.X, t.gradient, jacobian)
	if beta := *t.walker.beta; beta > 0 {
		vec.Scale(t.gradient, beta, p.LikeGradient[:len(t.gradient)])
	} else {
		clear(t.gradient)
	}
	t.transform.Pullback(p.X, t.gradient, grad)
	vec.Sub(grad, grad, jacobian)
}

// recentredTag starts the saved state of a proposal that has a map. A run can begin from the state of one that had none.
var recentredTag = []byte("recentred\x00")

// recentred is the state of a move with a hierarchy.
type recentred struct{ *moveState }

func (r recentred) State(a *framework.Archive) {
	var state []byte
	if !a.Loading() {
		saved, err := framework.Save(bothStates(r))
		a.Fail(err)
		state = slices.Concat(recentredTag, saved)
	}
	a.Rest(&state)
	if !a.Loading() {
		return
	}
	if saved, tagged := bytes.CutPrefix(state, recentredTag); tagged {
		a.Fail(framework.Load(bothStates(r), saved))
	} else {
		a.Fail(framework.Load(r.proposal, state))
	}
}

type bothStates recentred

func (b bothStates) State(a *framework.Archive) {
	b.learner.State(a)
	b.proposal.State(a)
}
