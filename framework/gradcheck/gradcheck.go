// Package gradcheck tests a model's gradient against differences.
package gradcheck

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
)

// ErrInconclusive is wrapped by the error of a check that found no fault, but could not measure every slope.
var ErrInconclusive = errors.New("could not judge")

// The parts of a log density, whose gradients are checked apart.
var partNames = [2]string{"log prior", "log likelihood"}

type verdict int

const (
	unjudged verdict = iota
	wrong
	right
)

// Check compares the gradients of a model that has a prior with central differences at the given
// positions. It works in free coordinates, and so stays inside the support. Of a large model it
// tries a random choice of coordinates. Each must be judged at one position at least, or the
// error is [ErrInconclusive].
func Check(model framework.Model, positions ...[]float64) error {
	const mostCoordinates = 64
	params := model.Spec().Params
	var block []int
	for i, p := range params {
		if p.Kind != framework.Integer {
			block = append(block, i)
		}
	}
	transform := transform.Free(params, block)
	coordinates, rng := transform.Coordinates(), framework.NewStream(1)
	best := map[int][2]verdict{}
	for _, x := range positions {
		s := &probe{model: model, transform: transform, point: framework.NewPoint(model.Spec()), u: make([]float64, len(coordinates))}
		copy(s.point.X, x)
		transform.Inverse(x, s.u)
		claimed, err := s.claimed(s.u)
		if err != nil {
			return err
		}
		for _, k := range rng.Perm(len(coordinates))[:min(len(coordinates), mostCoordinates)] {
			measured, verdicts, err := s.measure(k, [2]float64{claimed[0][k], claimed[1][k]})
			if err != nil {
				return err
			}
			for part := range verdicts {
				if verdicts[part] != wrong {
					continue
				}
				switch stepped, err := s.findStep(k, part, claimed[part][k]-measured[part].slope, measured[part].width); {
				case err != nil:
					return err
				case !stepped:
					return fmt.Errorf("the gradient of the %s in %s is %.6g, but differences give %.6g (in free coordinates), at %s",
						partNames[part], coordinates[k].Name, claimed[part][k], measured[part].slope, params.Format(x))
				}
				verdicts[part] = unjudged
			}
			best[k] = [2]verdict{max(best[k][0], verdicts[0]), max(best[k][1], verdicts[1])}
		}
	}
	for _, k := range slices.Sorted(maps.Keys(best)) {
		verdicts := best[k]
		if part := slices.Index(verdicts[:], unjudged); part >= 0 {
			return fmt.Errorf("%w the slope in %s: noise, rounding or jumps in the %s spoil its differences",
				ErrInconclusive, coordinates[k].Name, partNames[part])
		}
	}
	return nil
}

// probe measures the log prior and the log likelihood around one position.
type probe struct {
	model     framework.Model
	transform *transform.Transform
	point     *framework.Point
	u         []float64
}

// claimed returns the model's two gradients in the coordinates, without the Jacobian's. Its point is made from them, as
// those of the differences are, since the last digit of another parameter may matter where a matrix is all but singular.
func (s *probe) claimed(u []float64) (gradients [2][]float64, err error) {
	p := s.point
	if math.IsInf(s.transform.Forward(u, p.X), -1) {
		nowhere := slices.Repeat([]float64{math.NaN()}, len(u))
		return [2][]float64{nowhere, nowhere}, nil
	}
	p.WantGradient = true
	if err := framework.EvaluateAll(s.model, []*framework.Point{p}); err != nil {
		return gradients, err
	}
	p.WantGradient = false
	jacobian := make([]float64, len(u))
	s.transform.Pullback(p.X, make([]float64, len(p.X)), jacobian)
	for part, natural := range [][]float64{p.PriorGradient, p.LikeGradient} {
		gradients[part] = make([]float64, len(s.u))
		s.transform.Pullback(p.X, slices.Clone(natural), gradients[part])
		for k := range jacobian {
			gradients[part][k] -= jacobian[k]
		}
	}
	return gradients, nil
}

// at returns both parts near u along coordinate k, and the coordinate that they belong to. That
// differs from u where the value is large beside its range, as a time near 1e9 s is, and is rounded.
func (s *probe) at(k int, u float64) (parts [2]float64, reached float64, err error) {
	shifted := slices.Clone(s.u)
	shifted[k] = u
	if math.IsInf(s.transform.Forward(shifted, s.point.X), -1) {
		return [2]float64{math.NaN(), math.NaN()}, u, nil
	}
	s.transform.Inverse(s.point.X, shifted)
	err = framework.EvaluateAll(s.model, []*framework.Point{s.point})
	return [2]float64{s.point.LogPrior, s.point.LogLike}, u + s.transform.Coordinates()[k].Difference(shifted[k], u), err
}

// difference returns the central differences of both parts over a width, and the size of what was differenced.
func (s *probe) difference(k int, width float64) (slope, size [2]float64, err error) {
	ahead, end, err := s.at(k, s.u[k]+width)
	if err != nil {
		return slope, size, err
	}
	behind, start, err := s.at(k, s.u[k]-width)
	for part := range slope {
		slope[part], size[part] = (ahead[part]-behind[part])/(end-start), 1+math.Abs(ahead[part])
	}
	return slope, size, err
}

// measurement is a slope that differences gave steadily.
type measurement struct{ slope, width float64 }

// measure tries several widths, since the posterior's scale is unknown. A width confirms a slope
// only if rounding, and curvature or noise, which show as a change when it is doubled, leave it
// sharp. A slope is wrong if no width confirms it and one refutes it.
func (s *probe) measure(k int, claimed [2]float64) (measured [2]measurement, verdicts [2]verdict, err error) {
	const tolerance, rounding, sharp, flat, widest = 1e-4, 1e-14, 0.002, 1e-6, 0.1
	widths, scale := []float64{1e-5, 1e-3, 1e-7, 1e-9, widest, 1e-11}, max(1, math.Abs(s.u[k]))
	if scale > 100 {
		widths = append(widths, 1e-3*scale)
	}
	for _, width := range widths {
		wide, _, err := s.difference(k, 2*width)
		if err != nil {
			return measured, verdicts, err
		}
		slope, differenced, err := s.difference(k, width)
		if err != nil {
			return measured, verdicts, err
		}
		for part, claim := range claimed {
			blur := rounding*differenced[part]/width + math.Abs(slope[part]-wide[part])
			size, gap := math.Abs(slope[part])+math.Abs(claim), math.Abs(slope[part]-claim)
			if math.IsNaN(claim) {
				gap = math.Inf(1)
			}
			switch {
			case size == 0 && wide[part] == 0, (size+blur)*scale <= flat:
				verdicts[part] = right
			case blur <= sharp*size && gap <= tolerance*size+blur && !math.IsInf(size, 0):
				verdicts[part] = right
			case slope[part] == 0 && width < widest: // single precision does not notice so short a step
			case verdicts[part] == unjudged && blur < gap/refutingMargin:
				steady, err := s.steady(k, part, width, slope[part], gap/refutingMargin)
				if err != nil {
					return measured, verdicts, err
				}
				if steady {
					measured[part], verdicts[part] = measurement{slope[part], width}, wrong
				}
			}
		}
		if verdicts == [2]verdict{right, right} {
			break
		}
	}
	return measured, verdicts, nil
}

// refutingMargin is how many times a disagreement must exceed the scatter of the differences. Pure
// noise holds that steady at five widths about once in a million tries.
const refutingMargin = 20

// steady reports whether three more widths give the same slope, within a limit. They are in no simple
// ratio, so that values rounded to a grid cannot agree by it.
func (s *probe) steady(k, part int, width, slope, limit float64) (bool, error) {
	for _, factor := range []float64{0.53, 0.79, 1.37} {
		other, _, err := s.difference(k, factor*width)
		if err != nil || !(math.Abs(other[part]-slope) < limit) {
			return false, err
		}
	}
	return true, nil
}
