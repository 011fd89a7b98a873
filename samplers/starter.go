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
