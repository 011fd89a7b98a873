package samplers

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
)

// starter draws candidates for a starting point.
type starter struct {
	model      framework.Model
	params     framework.Params
	transforms []*framework.Transform // one for each parameter
	natural    *framework.Transform
	all        []int
	scratch    []float64
	chosen     []bool
	improper   []bool // by parameter; nil until it is needed
}

func newStarter(model framework.Model) *starter {
	params := model.Spec().Params
	s := &starter{model: model, params: params, transforms: framework.SingleTransforms(params), scratch: make([]float64, params.Size()), chosen: make([]bool, len(params))}
	s.all = make([]int, len(params))
	for i := range params {
		s.all[i] = i
	}
	s.natural = framework.NewTransform(params, s.all, func(int) bool { return false })
	return s
}

// candidate fills x. The model's own starting values come first. The rest come from the prior, if
// fromPrior is set and it can be drawn from, and else from (-2, 2) in free coordinates.
func (s *starter) candidate(rng *framework.Stream, x []float64, fromPrior bool) error {
	for i := range x {
		x[i] = math.NaN()
	}
	if own, ok := s.model.(framework.Starter); ok {
		if err := own.Start(rng, x); err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return fmt.Errorf("choosing a starting point: %w", err)
		}
	}
	var open []int
	offsets := make([]int, len(s.params)+1)
	for i, p := range s.params {
		offsets[i+1] = offsets[i] + p.Size()
		if slices.ContainsFunc(x[offsets[i]:offsets[i+1]], math.IsNaN) {
			open = append(open, i)
			s.nearOrigin(rng, x, i)
		}
	}
	if !fromPrior || open == nil {
		return nil
	}
	if whole, ok := s.model.(framework.PriorSampler); ok {
		err := whole.DrawPrior(rng, s.scratch)
		if err == nil {
			for _, i := range open {
				copy(x[offsets[i]:offsets[i+1]], s.scratch[offsets[i]:])
			}
		}
		if !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	return s.drawEach(rng, x, open)
}

// drawEach draws those of the open parameters that have a proper prior. A call to the model costs as
// much for one parameter as for all, so it asks for as many at once as it can.
func (s *starter) drawEach(rng *framework.Stream, x []float64, open []int) error {
	if _, ok := s.model.(framework.BlockPriorSampler); !ok {
		return nil
	}
	if s.improper == nil {
		s.improper = make([]bool, len(s.params))
		if err := s.redraw(framework.NewStream(0), slices.Clone(x), s.all); err != nil {
			return err
		}
	}
	var together []int
	for _, i := range open {
		if !s.improper[i] {
			together = append(together, i)
		} else if s.params[i].Moving != nil { // again, since its bounds may move
			if err := s.redraw(rng, x, together); err != nil {
				return err
			}
			together = together[:0]
			s.nearOrigin(rng, x, i)
		}
	}
	return s.redraw(rng, x, together)
}

// redraw draws parameters from their priors, by halves if one of them fails, and notes the improper.
func (s *starter) redraw(rng *framework.Stream, x []float64, params []int) error {
	if len(params) == 0 {
		return nil
	}
	for _, i := range params {
		s.chosen[i] = true
	}
	logHastings, err := s.model.(framework.BlockPriorSampler).RedrawPrior(rng, x, s.chosen)
	clear(s.chosen)
	switch improper := errors.Is(err, errors.ErrUnsupported); {
	case !improper && (err != nil || !math.IsInf(logHastings, -1)):
		return err
	case len(params) == 1:
		s.improper[params[0]] = improper
		return nil
	}
	if err := s.redraw(rng, x, params[:len(params)/2]); err != nil {
		return err
	}
	return s.redraw(rng, x, params[len(params)/2:])
}

func (s *starter) nearOrigin(rng *framework.Stream, x []float64, param int) {
	coordinates := s.transforms[param].Coordinates()
	for k, c := range coordinates {
		u, width := rng.Float64(), c.Upper-c.Lower
		switch {
		case c.Periodic:
			u = c.Lower + u*width
		case c.Integer:
			lower := math.Ceil(max(c.Lower, min(-2, c.Upper-4)))
			u = min(lower+math.Floor(5*u), math.Floor(c.Upper))
		default:
			u = 4*u - 2
		}
		s.scratch[k] = u
	}
	s.transforms[param].ToValues(s.scratch[:len(coordinates)], x)
}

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

// measureSpreads sets each coordinate's Spread from the quartiles of some candidates.
func measureSpreads(model framework.Model, moves []*move, rng *framework.Stream) error {
	const candidates, quartilesPerSD = 32, 1.349
	params := model.Spec().Params
	s, points := newStarter(model), make([][]float64, candidates)
	for i := range points {
		points[i] = make([]float64, params.Size())
		if err := s.candidate(rng, points[i], true); err != nil {
			return err
		}
	}
	for _, m := range moves {
		transform := m.newTransform(params)
		u := make([]float64, len(transform.Coordinates()))
		seen := make([][candidates]float64, len(u))
		for i, x := range points {
			transform.ToCoordinates(x, u)
			for k := range u {
				seen[k][i] = u[k]
			}
		}
		for _, p := range m.parts {
			for k := range p.coordinates {
				c, values := &p.coordinates[k], seen[k][:]
				slices.Sort(values)
				if p.Proposal.Needs.Peers && !c.Integer && values[0] == values[candidates-1] {
					return p.invalid("name", "proposal %q cannot spread walkers that all start at one value of %s; make its init a distribution", p.Proposal.Name, c.Name)
				}
				if c.Spread = (values[3*candidates/4] - values[candidates/4]) / quartilesPerSD; !(c.Spread > 0 && c.Spread < 1e150) { //nolint:staticcheck // NaN fails too
					c.Spread = min(1, max(c.Upper-c.Lower, math.SmallestNonzeroFloat64)/4)
				}
			}
			seen = seen[len(p.coordinates):]
		}
	}
	return nil
}
