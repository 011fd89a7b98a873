package samplers

import (
	"fmt"
	"math"

	"temper.example/temper/framework"
)

// walker is one place in a chain: a temperature and an index. Points travel between walkers in
// swaps; tuning and the random stream stay.
type walker struct {
	chain  *chain
	worker *worker
	beta   *float64 // into the ladder, of which there is one copy
	peers  []*walker
	movers []*mover
	rng    *framework.Stream
	leap   leap

	current, trial, held  *framework.Point
	trialValid, heldValid bool
	version               int // counts changes of current
	placed                bool
	drawsPrior            bool // it stands at beta = 0 and takes exact draws
	misuse                error

	evaluations, nans int
	nanPoint          []float64
	latest            iterationStats
}

// mover is a walker's instance of a move.
type mover struct {
	target
	proposal          framework.Proposal
	step              framework.Step
	warmup, sampling  framework.StepCounts
	stepSizes         []float64
	evaluationsBefore int // the walker's, when the step began
}

// iterationStats is what the history shows of a walker's moves. A value stands until a move
// renews it, except for leapfrogs and diverged, which cover one iteration.
type iterationStats struct {
	acceptance, energy, potential, stepSize float64
	leapfrogs, depth                        int
	accepted, diverged                      bool
}

// tempered is log prior + beta × log likelihood, where 0 × -Inf is 0.
func (w *walker) tempered(p *framework.Point) float64 {
	if *w.beta == 0 {
		return p.LogPrior
	}
	return p.LogPrior + *w.beta*p.LogLike
}

// evaluate calls the model, and vets its answer.
func (w *walker) evaluate(p *framework.Point, gradient bool) error {
	w.ask(p, gradient)
	err := w.worker.evaluate(p)
	if err == nil {
		w.vet(p)
	}
	return err
}

func (w *walker) ask(p *framework.Point, gradient bool) {
	p.WantGradient, p.WantDerived = gradient, w.worker.eagerDerived
}

// vet counts the model's answer and makes it safe: NaN and +Inf become zero density, and are counted.
func (w *walker) vet(p *framework.Point) {
	if sum := p.LogPrior + p.LogLike; sum-sum == 0 { //nolint:staticcheck // the cheapest test that both are finite
		w.evaluations++
	} else {
		w.ruleOut(p)
	}
}

func (w *walker) ruleOut(p *framework.Point) {
	if !math.IsInf(p.LogPrior, -1) {
		w.evaluations++
		if !(p.LogPrior < math.Inf(1) && p.LogLike < math.Inf(1)) { //nolint:staticcheck // NaN fails too
			if w.nans++; w.nans == 1 {
				w.nanPoint = append(w.nanPoint[:0], p.X...)
			}
		}
	}
	if !(p.LogPrior < math.Inf(1)) {
		p.LogPrior = math.Inf(-1)
	}
	// Such a point can still be held at beta = 0, so it must carry no leftovers.
	p.LogLike = math.Inf(-1)
	clear(p.LikeGradient)
	for i := range p.Derived {
		p.Derived[i] = math.NaN()
	}
}

// derive fills the derived values of the current point, and changes nothing else about it.
func (w *walker) derive() error {
	if w.current.WantDerived || math.IsInf(w.current.LogLike, -1) {
		return nil
	}
	p := w.trial
	copy(p.X, w.current.X)
	p.WantGradient, p.WantDerived = false, true
	w.evaluations++
	err := w.worker.evaluate(p)
	w.current.Derived, p.Derived, w.current.WantDerived = p.Derived, w.current.Derived, true
	return err
}

// moveTo exchanges the current point with another.
func (w *walker) moveTo(p **framework.Point) {
	w.current, *p = *p, w.current
	w.version++
}

func (w *walker) accept(p **framework.Point, valid *bool) {
	if !*valid {
		w.misuse = errAcceptedNothing
		return
	}
	*valid = false
	w.moveTo(p)
}

// iterate makes the steps of one iteration.
func (w *walker) iterate() error {
	w.latest.leapfrogs, w.latest.diverged = 0, false
	frozen := !w.drawsPrior && w.chain.onEdge(w.current)
	steps, probability := 0, 0.0
	for _, m := range w.movers {
		s := &m.step
		for end := m.move.stepsBefore(w.chain.iteration + 1); s.Index < end; s.Index++ {
			if frozen && !s.Adapting() {
				continue
			}
			w.beginStep(m)
			if err := m.proposal.Step(s); err != nil || w.misuse != nil {
				return m.fault(err)
			}
			m.count()
			steps++
			probability += s.Outcome.Probability
		}
	}
	if steps == 1 {
		w.latest.acceptance = probability
	} else if steps > 1 {
		w.latest.acceptance = probability / float64(steps)
	}
	return nil
}

func (w *walker) beginStep(m *mover) {
	m.step.Outcome, m.evaluationsBefore, w.trialValid, w.heldValid = framework.Outcome{}, w.evaluations, false, false
}

// fault is the error of a step that failed, or that misused its target.
func (m *mover) fault(err error) error {
	if err != nil {
		return err
	}
	return fmt.Errorf("proposal %q is at fault: %w", m.move.Name, m.walker.misuse)
}

// count adds the step just made to the tally and to the walker's latest statistics.
func (m *mover) count() {
	const tracePoints = 100
	o, latest, counts := &m.step.Outcome, &m.walker.latest, &m.sampling
	if m.step.Adapting() {
		counts = &m.warmup
		if o.StepSize > 0 && m.step.Index*tracePoints >= len(m.stepSizes)*m.step.Warmup {
			m.stepSizes = append(m.stepSizes, o.StepSize)
		}
	}
	counts.Steps++
	counts.Evaluations += m.walker.evaluations - m.evaluationsBefore
	if !m.move.gradient {
		if latest.accepted = o.Accepted; o.Accepted {
			counts.Acceptance++
		}
		return
	}
	counts.Acceptance += o.Probability
	latest.energy, latest.potential, latest.stepSize, latest.depth = o.Energy, o.Potential, o.StepSize, o.Depth
	latest.leapfrogs += o.Leapfrogs
	if o.Diverged {
		counts.Divergences++
		latest.diverged = true
	}
	if o.Saturated {
		counts.Saturated++
	}
}

// place moves the walker to a point chosen from outside.
func (w *walker) place(x []float64) error {
	if len(x) != len(w.trial.X) {
		return fmt.Errorf("a position has %d values, not %d", len(w.trial.X), len(x))
	}
	copy(w.trial.X, x)
	fault, err := w.examine(w.trial)
	if err != nil {
		return err
	}
	if fault != "" {
		return fmt.Errorf("a chain cannot stand where %s: %s", fault, w.chain.spec.Params.Format(x))
	}
	w.moveTo(&w.trial)
	w.placed = true
	return nil
}

func (w *walker) State(a *framework.Archive) {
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
	for _, m := range w.movers {
		a.Int(&m.step.Index)
		for _, c := range []*framework.StepCounts{&m.warmup, &m.sampling} {
			a.Int(&c.Steps, &c.Evaluations, &c.Divergences, &c.Saturated)
			a.Float(&c.Acceptance)
		}
		a.Growing(&m.stepSizes)
		a.Part(m.proposal)
	}
	if a.Loading() {
		w.version++
		w.misuse = nil
	}
}
