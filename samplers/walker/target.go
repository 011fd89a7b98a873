package walker

import (
	"fmt"
	"math"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
	"temper.example/temper/framework/vec"
)

// target is a walker's framework.Target over one move's block.
type target struct {
	walker    *Walker
	move      *move
	transform *transform.Transform
	whole     bool // the block holds every parameter
	identity  bool // and its coordinates are their values

	// position and logJacobian are always computed from the current point, never carried over from
	// a candidate, so that a resumed run has the same bits.
	position    []float64
	logJacobian float64
	version     int // the walker's, when they were computed

	gradient []float64
}

var _ framework.Target = (*target)(nil)

func newTarget(w *Walker, m *move) target {
	params := w.plan.spec.Params
	t := target{walker: w, move: m, transform: w.transforms[m], whole: len(m.block) == len(params), version: -1}
	t.identity = t.whole && t.transform.Plain()
	t.position = make([]float64, t.transform.Size())
	if m.gradient {
		t.gradient = make([]float64, params.Size())
	}
	return t
}

func (t *target) Current() ([]float64, float64) {
	w := t.walker
	if t.identity {
		return w.current.X, w.tempered(w.current)
	}
	return t.currentCoordinates()
}

func (t *target) currentCoordinates() ([]float64, float64) {
	w := t.walker
	if t.version != w.version {
		t.logJacobian, t.version = t.transform.Inverse(w.current.X, t.position), w.version
	}
	return t.position, w.tempered(w.current) + t.logJacobian
}

func (t *target) checkShape(x, grad []float64) error {
	if grad != nil && !t.move.gradient {
		return fmt.Errorf("proposal %q asked for a gradient without declaring that it needs one", t.move.Name)
	}
	if len(x) != len(t.position) || grad != nil && len(grad) != len(t.position) {
		return fmt.Errorf("proposal %q must pass %d coordinates", t.move.Name, len(t.position))
	}
	return nil
}

func (t *target) Gradient(grad []float64) error {
	if err := t.checkShape(grad, grad); err != nil {
		return err
	}
	w := t.walker
	if !w.current.WantGradient {
		if err := w.evaluate(w.current, true); err != nil {
			return err
		}
	}
	t.pull(w.current, grad)
	return nil
}

// pull tempers a point's two gradients, which are kept apart so that they outlast swaps and a new ladder.
func (t *target) pull(p *framework.Point, grad []float64) {
	if beta := *t.walker.beta; beta == 0 {
		copy(t.gradient, p.PriorGradient)
	} else if len(t.gradient) > 16 { // for fewer, the call would cost more than it saves
		vec.AddScaled(t.gradient, p.PriorGradient, beta, p.LikeGradient)
	} else {
		prior, like := p.PriorGradient[:len(t.gradient)], p.LikeGradient[:len(t.gradient)]
		for i := range t.gradient {
			t.gradient[i] = prior[i] + beta*like[i]
		}
	}
	t.transform.Pullback(p.X, t.gradient, grad)
}

func (t *target) Try(x, grad []float64) (float64, error) {
	if grad != nil || len(x) != len(t.position) {
		if err := t.checkShape(x, grad); err != nil {
			return 0, err
		}
	}
	w := t.walker
	p := w.trial
	if !t.whole {
		copy(p.X, w.current.X)
	}
	w.trialValid = false
	logDensity := t.transform.Forward(x, p.X)
	if logDensity >= -math.MaxFloat64 && (!w.avoidsAtoms || !w.plan.atBoundary(p)) {
		// This is Walker.evaluate, less a call that a cheap step would feel.
		p.WantGradient, p.WantDerived = grad != nil, w.eagerDerived
		if err := w.worker.Evaluate(p); err != nil {
			return 0, err
		}
		w.Sanitise(p)
		logDensity += w.tempered(p)
		w.trialValid = logDensity >= -math.MaxFloat64
	}
	if !w.trialValid {
		clear(grad)
		return math.Inf(-1), nil
	}
	if grad != nil {
		t.pull(p, grad)
	}
	return logDensity, nil
}

func (t *target) TryPrior(rng *framework.Stream) (float64, error) {
	w := t.walker
	p := w.trial
	copy(p.X, w.current.X)
	logHastings, whole, err := w.starter.DrawPrior(rng, p.X, t.move.chosen)
	if err != nil {
		return 0, fmt.Errorf("drawing from the prior: %w", err)
	}
	w.trialValid = false
	if !w.starter.InSupport(p.X) || w.avoidsAtoms && w.plan.atBoundary(p) {
		return math.Inf(-1), nil
	}
	if err := w.evaluate(p, false); err != nil {
		return 0, err
	}
	w.trialValid = w.tempered(p) > math.Inf(-1)
	if !w.trialValid {
		return math.Inf(-1), nil
	}
	logRatio := 0.0
	if *w.beta > 0 {
		logRatio = *w.beta * (p.LogLike - w.current.LogLike)
	}
	if !whole {
		logRatio += logHastings + p.LogPrior - w.current.LogPrior
	}
	return logRatio, nil
}

func (t *target) Accept() { t.walker.accept(&t.walker.trial, &t.walker.trialValid) }

func (t *target) AcceptHeld() { t.walker.accept(&t.walker.held, &t.walker.heldValid) }

func (t *target) Hold() {
	w := t.walker
	if w.held == nil {
		w.held = framework.NewPoint(w.plan.spec)
	}
	w.held, w.trial, w.heldValid, w.trialValid = w.trial, w.held, w.trialValid, false
}

func (t *target) Peer(i int, x []float64) error {
	w := t.walker
	if i < 0 || i >= len(w.Peers) {
		return fmt.Errorf("proposal %q asked for peer %d of %d", t.move.Name, i, len(w.Peers))
	}
	if err := t.checkShape(x, nil); err != nil {
		return err
	}
	t.transform.Inverse(w.Peers[i].current.X, x)
	return nil
}
