package walker

import (
	"cmp"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
	"temper.example/temper/proposals"
	"temper.example/temper/samplers/schedule"
	"temper.example/temper/samplers/start"
)

// Layout says what surrounds a walker. The zero value is a chain of one walker.
type Layout struct {
	// Peers is the number of walkers in each half of an ensemble.
	Peers int
	// Tempered says that some walkers stand at a beta below 1, and ReachesPrior that some stand at 0.
	Tempered, ReachesPrior bool
	// Learned, if set, was fitted in advance. It joins the mixture among the default moves, or takes its place if it suffices.
	Learned         *framework.ProposalEntry
	LearnedSuffices bool
	// Jumps, if set, passes between modes that were found in advance. It joins the default moves.
	Jumps *framework.Move
}

// Plan is the resolved moves that all the walkers of a run share. It does not change.
type Plan struct {
	Layout
	spec  framework.Spec
	moves []*move
	// priorMoves replaces moves at beta = 0; it is nil if the prior cannot be drawn from.
	priorMoves    []*move
	boundaryAtoms bool // see atBoundary
	jumps         bool // some move needs no gradient
	gradient      bool // some move needs one
	firstEdition  bool // of a stored run, whose default moves and rows must stay as they were
}

// NewPlan resolves the setup's moves, or the default ones, and refuses those that cannot work.
func NewPlan(setup framework.SamplerSetup, model framework.Model, layout Layout) (_ *Plan, err error) {
	p, starter := &Plan{Layout: layout, spec: model.Spec(), firstEdition: setup.Edition == 1}, start.New(model)
	wanted := setup.Moves
	if len(wanted) == 0 {
		if wanted, err = p.defaultMoves(setup, model, starter); err != nil {
			return nil, err
		}
	}
	if p.moves, err = resolveMoves(wanted, p.spec.Params); err != nil {
		return nil, err
	}
	for _, m := range p.moves {
		p.gradient, p.jumps = p.gradient || m.gradient, p.jumps || !m.gradient
		if err := m.checkNeeds(p, starter); err != nil {
			return nil, err
		}
		if !p.firstEdition && m.learnsCoordinates() {
			m.hierarchy, _ = Survey(model, m.block)
		}
	}
	if p.ReachesPrior {
		err = p.planPriorMoves(starter)
	}
	if err == nil && p.jumps {
		err = p.measureSpreads(starter, framework.NewStream(setup.Seed, planStream))
	}
	return p, err
}

// planStream is the first word of the path of the plan's random stream.
const planStream = 2

func (p *Plan) planPriorMoves(starter *start.Starter) error {
	drawAll, err := resolveMoves([]framework.Move{{Proposal: proposals.Prior}}, p.spec.Params)
	if err != nil {
		return err
	}
	if can, err := starter.CanDrawPrior(drawAll[0].chosen); !can {
		return err
	}
	p.priorMoves = drawAll
	p.boundaryAtoms, err = starter.DetectBoundaryAtoms()
	return err
}

// atBoundary reports a point that stands for all the prior's mass beyond the last floating-point number
// before a bound. That atom has no density, so only beta = 0 may enter or leave it; at other
// temperatures such a point waits for a swap. The posterior and the evidence then count it in full.
func (p *Plan) atBoundary(point *framework.Point) bool {
	return p.boundaryAtoms && transform.AtBoundary(p.spec.Params, point.X)
}

// Moves describes the moves.
func (p *Plan) Moves() (planned []framework.PlannedMove) {
	for _, m := range p.moves {
		planned = append(planned, m.PlannedMove)
	}
	return planned
}

// Gradient reports whether any move follows the gradient.
func (p *Plan) Gradient() bool { return p.gradient }

// Warmup is the number of iterations that gives every proposal the steps that it asks for.
func (p *Plan) Warmup() (iterations float64) {
	for _, m := range p.moves {
		for _, part := range m.parts {
			entry := part.Proposal
			steps := cmp.Or(entry.Warmup+entry.WarmupPerCoordinate*len(part.coordinates), unadvisedWarmup)
			if m.gradient {
				steps = min(steps, max(entry.Warmup, longestGradientWarmup))
			}
			iterations = math.Max(iterations, float64(steps)*float64(m.Every)/m.Weight)
		}
	}
	return iterations
}

// Factory makes the walkers of one worker. They share its transforms, whose moving bounds belong to
// the worker's own model.
type Factory struct {
	plan       *Plan
	worker     *schedule.Worker
	starter    *start.Starter
	transforms map[*move]*transform.Transform
}

// On returns the factory for a worker.
func (p *Plan) On(worker *schedule.Worker) *Factory {
	f := &Factory{plan: p, worker: worker, starter: start.New(worker.Model), transforms: map[*move]*transform.Transform{}}
	for _, m := range slices.Concat(p.moves, p.priorMoves) {
		f.transforms[m] = m.newTransform(worker.Model.Spec().Params)
	}
	return f
}

// New makes a walker that follows *beta, and adapts for so many iterations. It needs [Walker.Seed].
func (f *Factory) New(beta *float64, warmup int) (*Walker, error) {
	spec := f.plan.spec
	w := &Walker{Factory: *f, beta: beta, current: framework.NewPoint(spec), trial: framework.NewPoint(spec)}
	w.eagerDerived, w.drawsPrior = !spec.DeferDerived, *beta == 0 && f.plan.priorMoves != nil
	w.avoidsAtoms = f.plan.boundaryAtoms && !w.drawsPrior
	moves := f.plan.moves
	if w.drawsPrior {
		moves = f.plan.priorMoves
	}
	for _, m := range moves {
		proposal, err := m.newProposal(*beta < 1, f.plan.Peers, f.worker.Index)
		if err != nil {
			return nil, err
		}
		state := &moveState{target: newTarget(w, m), proposal: proposal}
		state.step = framework.Step{Target: &state.target, Warmup: m.stepsBefore(warmup)}
		if m.hierarchy != nil {
			state.learner = m.hierarchy.New(proposal, &state.target, m.parts[0].coordinates)
		}
		w.moves = append(w.moves, state)
	}
	if m := moves[0]; len(moves) == 1 && m.Every == 1 && m.Weight == 1 && !m.gradient && !w.avoidsAtoms {
		w.soleJump = w.moves[0]
	}
	return w, nil
}
