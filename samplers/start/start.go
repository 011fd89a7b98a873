// Package start draws candidates for starting points, and exact draws from a model's prior.
package start

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
)

// Starter draws points for one instance of a model.
type Starter struct {
	model      framework.Abilities
	params     framework.Params
	offsets    []int
	transforms []*transform.Transform // one for each parameter
	all        []int
	scratch    []float64
	chosen     []bool
	improper   []bool // by parameter; nil until it is needed

	tested, ownGenerator bool // see Scatter
}

// New makes a starter.
func New(model framework.Model) *Starter {
	params := model.Spec().Params
	s := &Starter{
		model: framework.AbilitiesOf(model), params: params, offsets: params.Offsets(), transforms: transform.Singles(params),
		scratch: make([]float64, params.Size()), chosen: make([]bool, len(params)),
	}
	for i := range params {
		s.all = append(s.all, i)
	}
	return s
}

// InSupport reports whether every value of x lies in its support. It wraps angles into their period.
func (s *Starter) InSupport(x []float64) bool {
	return !slices.ContainsFunc(s.transforms, func(t *transform.Transform) bool { return !t.Contains(x) })
}

// Candidate fills x. The model's own starting values come first. The rest come from the prior, if
// fromPrior is set and it can be drawn from, and else from (-2, 2) in free coordinates.
func (s *Starter) Candidate(rng *framework.Stream, x []float64, fromPrior bool) error {
	for i := range x {
		x[i] = math.NaN()
	}
	if own := s.model.Starter; own != nil {
		if err := own.Start(rng, x); err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return fmt.Errorf("choosing a starting point: %w", err)
		}
	}
	var open []int
	for i := range s.params {
		if slices.ContainsFunc(x[s.offsets[i]:s.offsets[i+1]], math.IsNaN) {
			open = append(open, i)
			s.nearOrigin(rng, x, i)
		}
	}
	if !fromPrior || open == nil {
		return nil
	}
	if whole := s.model.PriorSampler; whole != nil {
		err := whole.DrawPrior(rng, s.scratch)
		if err == nil {
			for _, i := range open {
				copy(x[s.offsets[i]:s.offsets[i+1]], s.scratch[s.offsets[i]:])
			}
		}
		if !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	return s.DrawEach(rng, x, open)
}

// HasInit reports whether the model chooses any starting value itself.
func (s *Starter) HasInit() bool {
	x := slices.Repeat([]float64{math.NaN()}, len(s.scratch))
	return s.model.Starter != nil && s.model.Starter.Start(framework.NewStream(0), x) == nil &&
		slices.ContainsFunc(x, func(value float64) bool { return !math.IsNaN(value) })
}

// Scatter takes a model that draws from a generator of its own, and not from the stream, to a place in
// its sequence that the stream chooses. Each process would otherwise repeat the same starting points.
func (s *Starter) Scatter(rng *framework.Stream) error {
	x := make([]float64, len(s.scratch))
	if !s.tested {
		again := slices.Clone(x)
		if err := cmp.Or(s.Candidate(framework.NewStream(0), x, true), s.Candidate(framework.NewStream(0), again, true)); err != nil {
			return err
		}
		s.tested, s.ownGenerator = true, slices.Compare(x, again) != 0
	}
	if !s.ownGenerator {
		return nil
	}
	const places = 1024 // two of four chains then meet in under one run of a hundred
	for range rng.IntN(places) {
		if err := s.Candidate(rng, x, true); err != nil {
			return err
		}
	}
	return nil
}

// Explain gives the model's own account of a point of zero density, or "".
func (s *Starter) Explain(x []float64) string {
	if s.model.Explainer == nil || !s.InSupport(x) {
		return ""
	}
	return s.model.Explainer.Explain(x)
}

// DrawEach draws those of the open parameters that have a proper prior. A call to the model costs as
// much for one parameter as for all, so it asks for as many at once as it can.
func (s *Starter) DrawEach(rng *framework.Stream, x []float64, open []int) error {
	if s.model.BlockPriorSampler == nil {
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
func (s *Starter) redraw(rng *framework.Stream, x []float64, params []int) error {
	if len(params) == 0 {
		return nil
	}
	for _, i := range params {
		s.chosen[i] = true
	}
	logHastings, err := s.model.BlockPriorSampler.RedrawPrior(rng, x, s.chosen)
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

func (s *Starter) nearOrigin(rng *framework.Stream, x []float64, param int) {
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
	s.transforms[param].Forward(s.scratch[:len(coordinates)], x)
}

// Stray scatters a block of a point in free coordinates, for a prior that cannot be drawn from. Between two bounds it is drawn afresh.
// Elsewhere it moves by up to twice a factor, which is drawn up to widestPlain for a value with no bound, and else to widestLog.
func (s *Starter) Stray(rng *framework.Stream, block []int, u []float64, widestPlain, widestLog float64) {
	power := rng.Float64()
	for _, i := range block {
		t := s.transforms[i]
		for k, c := range t.Coordinates() {
			lower, upper := s.params[i].Bounds(k)
			plain := s.params[i].Kind == framework.Continuous || s.params[i].Kind == framework.Ordered && k == 0
			switch place := rng.Float64(); {
			case c.Periodic:
				u[k] = c.Lower + place*(c.Upper-c.Lower)
			case c.Integer && !math.IsInf(c.Upper-c.Lower, 1):
				u[k] = c.Lower + math.Floor(place*(c.Upper-c.Lower+1))
			case c.Integer:
				u[k] = max(c.Lower, min(u[k]+math.Round((4*place-2)*math.Pow(widestPlain, power)), c.Upper))
			case c.Logit:
				u[k] = math.Log(place / (1 - place))
			case plain && math.IsInf(lower, -1) && math.IsInf(upper, 1):
				u[k] += (4*place - 2) * math.Pow(widestPlain, power)
			default:
				u[k] += (4*place - 2) * (math.Pow(widestLog, power) - 1)
			}
		}
		u = u[t.Size():]
	}
}
