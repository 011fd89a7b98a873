package samplers

import "temper.example/temper/framework"

// leap is an iteration that is just one step of a divisible proposal. Many walkers leap abreast:
// all propose, all are evaluated, and all decide. That needs no coroutines, and lets the processor
// overlap steps that would each spend most of their time waiting for their own last result.
type leap struct {
	*mover    // nil if the walker does not leap
	halves    framework.Divisible
	candidate []float64
}

func newLeap(w *walker) leap {
	m := w.movers[0]
	halves, ok := m.proposal.(framework.Divisible)
	if !ok || len(w.movers) > 1 || m.move.Every != 1 || m.move.Weight != 1 || m.move.gradient || w.chain.lumpy {
		return leap{}
	}
	return leap{mover: m, halves: halves}
}

// leapsAbreast reports whether leaps pay even with a model that takes one point at a time. With
// many parameters it is better to keep one chain in the cache.
func (c *chain) leapsAbreast() bool {
	const fewValues = 16
	return c.all[0].leap.mover != nil && len(c.all[0].current.X) <= fewValues
}

// takeOff begins the walkers' leaps, and appends the points that need the model.
func takeOff(walkers []*walker, points []*framework.Point) (_ []*framework.Point, err error) {
	for _, w := range walkers {
		l := &w.leap
		w.beginStep(l.mover)
		if l.candidate, err = l.halves.Begin(&l.step); err != nil {
			return nil, err
		}
	}
	for _, w := range walkers {
		if l := &w.leap; l.candidate != nil && l.prepare(l.candidate) {
			w.ask(w.trial, false)
			points = append(points, w.trial)
		}
	}
	return points, nil
}

// land ends the walkers' leaps, once their points have been evaluated.
func land(walkers []*walker) error {
	for _, w := range walkers {
		if w.trialValid {
			w.vet(w.trial)
		}
		m := w.leap.mover
		if err := w.leap.halves.End(&m.step, m.trialDensity()); err != nil || w.misuse != nil {
			return m.fault(err)
		}
		m.count()
		m.step.Index++
		w.latest.acceptance = m.step.Outcome.Probability
	}
	return nil
}
