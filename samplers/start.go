package samplers

import (
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
)

// start finds a point of finite density. For gradient moves it takes the best of a few, since a
// draw from a vague prior can be so far out that no step size is stable, and a point near the
// origin can be as bad under a narrow one.
func (w *walker) start() error {
	const mostTries, priorFirst, gradientChoices = 1000, 20, 4
	gradient := w.chain.gradient
	choices, best := 1, math.Inf(-1)
	if gradient {
		choices = gradientChoices
	}
	var shown string
	previous := make([]float64, len(w.trial.X))
	for try := 0; try < mostTries && choices > 0; try++ {
		p := w.trial
		if err := w.worker.starter.candidate(w.rng, p.X, try%2 == 0 || !gradient && try < priorFirst); err != nil {
			return err
		}
		if try > priorFirst && slices.Equal(p.X, previous) {
			break // a fixed starting point
		}
		copy(previous, p.X)
		fault, err := w.examine(p)
		if err != nil {
			return err
		}
		if fault != "" {
			shown = fmt.Sprintf("in %d tries: %s at %s", try+1, fault, w.chain.spec.Params.Format(previous))
			if w.placed && try >= priorFirst {
				break
			}
			continue
		}
		if choices--; p.LogPrior+p.LogLike > best {
			best = p.LogPrior + p.LogLike
			w.moveTo(&w.trial)
			w.placed = true
		}
	}
	if !w.placed {
		return fmt.Errorf("no starting point of finite density was found %s; check the model there, or set init under [params]", shown)
	}
	return nil
}

// examine evaluates a point from outside the chain, and says what unfits it for the walker.
func (w *walker) examine(p *framework.Point) (fault string, err error) {
	if !w.worker.starter.natural.Admit(p.X) || !w.placed && w.chain.spec.Params.OnEdge(p.X) {
		return "a value is on or outside its bounds", nil
	}
	nans := w.nans
	if err := w.evaluate(p, w.chain.gradient); err != nil {
		return "", err
	}
	notFinite := func(g float64) bool { return math.IsNaN(g - g) }
	switch {
	case w.nans > nans:
		return "the density is NaN", nil
	case math.IsInf(p.LogPrior, -1):
		return "the log prior is -Inf", nil
	case math.IsInf(w.tempered(p), -1), !w.placed && math.IsInf(p.LogLike, -1):
		return "the log likelihood is -Inf", nil
	}
	for _, m := range w.movers {
		if m.move.gradient {
			grad := make([]float64, len(m.position))
			if m.pull(p, grad); slices.ContainsFunc(grad, notFinite) {
				return "the gradient is not finite", nil
			}
		}
	}
	return "", nil
}
