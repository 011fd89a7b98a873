// Package walker applies proposals to a model, for any sampler. A [Plan] resolves the moves, and a
// [Walker] holds one point and makes their steps, as each proposal's [framework.Target].
package walker

import (
	"errors"
	"fmt"
	"math"

	"temper.example/temper/framework"
	"temper.example/temper/samplers/internal/centring"
)

// Walker is one place in a chain. Points travel between walkers in swaps; tuning and the random stream stay.
type Walker struct {
	Factory
	// Peers are the walkers that stand still while this one moves: Layout.Peers of them.
	Peers []*Walker

	beta  *float64
	moves []*moveState
	// soleJump is set if an iteration is one step without a gradient, beside which the loop over moves is dear.
	soleJump *moveState
	rng      *framework.Stream

	current, trial, held  *framework.Point
	trialValid, heldValid bool
	version               int // counts changes of current
	placed                bool
	drawsPrior            bool // it stands at beta = 0 and takes exact draws
	avoidsAtoms           bool // see Plan.atBoundary
	eagerDerived          bool
	misuse                error

	evaluations, nans   int
	nanPoint            []float64
	explained, nanCause string // the point that the model was last asked to explain, and its answer
	latest              iterationStats
}

// moveState is a walker's instance of a move.
type moveState struct {
	target
	proposal         framework.Proposal
	learner          *centring.Learner // runs the proposal, if the block has a hierarchy
	step             framework.Step
	warmup, sampling framework.StepCounts
	stepSizes        []float64
}

// Seed gives the walker its random stream.
func (w *Walker) Seed(rng *framework.Stream) {
	w.rng = rng
	for _, m := range w.moves {
		m.step.Rand = rng
	}
}

// Point is where the walker stands. It is read-only.
func (w *Walker) Point() *framework.Point { return w.current }

// Proposal returns the walker's instance of a move.
func (w *Walker) Proposal(move int) framework.Proposal { return w.moves[move].proposal }

// tempered is log prior + beta × log likelihood, where 0 × -Inf is 0.
func (w *Walker) tempered(p *framework.Point) float64 {
	if *w.beta == 0 {
		return p.LogPrior
	}
	return p.LogPrior + *w.beta*p.LogLike
}

func (w *Walker) evaluate(p *framework.Point, gradient bool) error {
	p.WantGradient, p.WantDerived = gradient, w.eagerDerived
	err := w.worker.Evaluate(p)
	if err == nil {
		w.Sanitise(p)
	}
	return err
}

// Sanitise counts the model's answer as the walker's, and makes it safe: NaN and +Inf become zero density.
func (w *Walker) Sanitise(p *framework.Point) {
	if sum := p.LogPrior + p.LogLike; sum-sum == 0 { //nolint:staticcheck // the cheapest test that both are finite
		w.evaluations++
	} else {
		w.setZeroDensity(p)
	}
}

func (w *Walker) setZeroDensity(p *framework.Point) {
	validPrior, validLike := p.LogPrior < math.Inf(1), p.LogLike < math.Inf(1)
	if !math.IsInf(p.LogPrior, -1) {
		w.evaluations++
		if !validPrior || !validLike {
			if w.nans == 0 {
				w.nanPoint = append(w.nanPoint[:0], p.X...)
			}
			w.nans++
		}
	}
	if !validPrior {
		p.LogPrior = math.Inf(-1)
	}
	// Such a point can still be held at beta = 0, so it must carry no leftovers.
	p.LogLike = math.Inf(-1)
	clear(p.LikeGradient)
	for i := range p.Derived {
		p.Derived[i] = math.NaN()
	}
}

// Derive fills the derived values of the current point, for a model that defers them.
func (w *Walker) Derive() error {
	if w.current.WantDerived && !w.plan.spec.RandomDerived || math.IsInf(w.current.LogLike, -1) {
		return nil
	}
	p := w.trial
	copy(p.X, w.current.X)
	p.WantGradient, p.WantDerived, p.OnlyDerived = false, true, true
	w.evaluations++
	state, _ := w.rng.Words() // read, not advanced, so that the chain is the same without derived values
	p.Seed = uint32(state>>32) + uint32(w.evaluations)
	err := w.worker.Evaluate(p)
	p.OnlyDerived = false
	w.current.Derived, p.Derived, w.current.WantDerived = p.Derived, w.current.Derived, true
	return err
}

// MoveTo exchanges the current point with one that has been evaluated and sanitised.
func (w *Walker) MoveTo(p **framework.Point) {
	w.current, *p = *p, w.current
	w.version++
	w.placed = true
}

// Swap exchanges points with another walker.
func (w *Walker) Swap(other *Walker) {
	w.MoveTo(&other.current)
	other.version++
}

var errAcceptedNothing = errors.New("it accepted a point that it had not tried, or one of zero density")

func (w *Walker) accept(p **framework.Point, valid *bool) {
	if !*valid {
		w.misuse = errAcceptedNothing
		return
	}
	*valid = false
	w.MoveTo(p)
}

// Iterate makes the steps that fall in an iteration. Calls must count up from 0 without a gap.
func (w *Walker) Iterate(iteration int) error {
	if w.soleJump != nil {
		return w.soleJump.makeStep()
	}
	return w.iterateMoves(iteration)
}

func (w *Walker) iterateMoves(iteration int) error {
	w.latest.leapfrogs, w.latest.diverged, w.latest.saturated = 0, false, false
	frozen := w.avoidsAtoms && w.plan.atBoundary(w.current)
	steps, probability := 0, 0.0
	for _, m := range w.moves {
		for end := m.move.stepsBefore(iteration + 1); m.step.Index < end; {
			if frozen && !m.step.Adapting() {
				m.step.Index++
				continue
			}
			if err := m.makeStep(); err != nil {
				return err
			}
			steps++
			probability += m.step.Outcome.Probability
		}
	}
	if steps > 1 {
		w.latest.acceptance = probability / float64(steps)
	}
	return nil
}

// makeStep takes one step, and adds it to the tally and to the walker's latest statistics.
func (m *moveState) makeStep() error {
	w, o, before := m.walker, &m.step.Outcome, m.walker.evaluations
	*o, w.trialValid, w.heldValid = framework.Outcome{}, false, false
	var err error
	if m.learner == nil {
		err = m.proposal.Step(&m.step)
	} else {
		err = m.learner.Step(&m.step)
	}
	if err != nil || w.misuse != nil {
		return m.fault(err)
	}
	counts := &m.sampling
	if m.step.Adapting() {
		counts = &m.warmup
		m.traceStepSize()
	}
	m.step.Index++
	counts.Steps++
	counts.Evaluations += w.evaluations - before
	w.latest.acceptance = o.Probability
	if m.move.gradient {
		w.latest.addTrajectory(o, counts)
		return nil
	}
	w.latest.accepted = o.Accepted
	counts.Acceptance += number(o.Accepted)
	return nil
}

// fault is the error of a step that failed, or that misused its target.
func (m *moveState) fault(err error) error {
	if err != nil {
		return err
	}
	return fmt.Errorf("proposal %q is at fault: %w", m.move.Name, m.walker.misuse)
}

// State saves or loads the walker.
func (w *Walker) State(a *framework.Archive) {
	w.rng.State(a)
	p, l := w.current, &w.latest
	a.Floats(p.X)
	a.Float(&p.LogPrior, &p.LogLike, &l.acceptance, &l.energy, &l.potential, &l.stepSize)
	a.Bool(&w.placed, &p.WantGradient, &p.WantDerived, &l.accepted)
	if p.WantGradient {
		a.Floats(p.PriorGradient, p.LikeGradient)
	}
	if p.WantDerived || math.IsInf(p.LogLike, -1) {
		a.Floats(p.Derived)
	}
	a.Int(&w.evaluations, &w.nans, &l.depth)
	a.Growing(&w.nanPoint)
	for _, m := range w.moves {
		a.Int(&m.step.Index)
		for _, c := range []*framework.StepCounts{&m.warmup, &m.sampling} {
			a.Int(&c.Steps, &c.Evaluations, &c.Divergences, &c.Saturated)
			a.Float(&c.Acceptance)
		}
		a.Growing(&m.stepSizes)
		if m.learner == nil {
			a.Part(m.proposal)
		} else {
			a.Part(recentred{m})
		}
	}
	if a.Loading() {
		w.version++
		w.misuse = nil
	}
}
