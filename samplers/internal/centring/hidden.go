package centring

import (
	"math"
	"slices"

	"temper.example/temper/framework/vec"
)

// hiddenPrior is one that a model counts in its likelihood, as a Stan program does with its own functions and with
// target +=. It is the part of the gradient that follows a power of one scale.
type hiddenPrior struct {
	scale int
	power float64
}

// uncovered moves such priors from the likelihood's gradient to the prior's.
func uncovered(gradients Gradients, hidden []hiddenPrior, n int) Gradients {
	if hidden == nil {
		return gradients
	}
	moved, g, sum := make([]float64, n), newGradient(n), make([]float64, n)
	return func(x, prior, like []float64) bool {
		ok := gradients(x, prior, like)
		clear(sum)
		for _, h := range hidden {
			copy(moved, x)
			moved[h.scale]++
			ok = ok && gradients(moved, g.prior, g.like)
			vec.Sub(g.like, g.like, like)
			vec.Axpy(sum, 1/math.Expm1(h.power), g.like)
		}
		vec.Add(prior, prior, sum)
		vec.Sub(like, like, sum)
		return ok
	}
}

// findHidden looks at the parts that seem to have no prior. Unlike the noise of the data, the scale of
// their prior changes the curvature at the origin and not the gradient.
func (s *survey) findHidden(origin []float64, parts []Part) (hidden []hiddenPrior) {
	curvature := func(i, k int, shift float64) float64 {
		s.origin = slices.Clone(origin)
		s.origin[k] += shift
		if !s.straddle(i, probeStep) {
			return math.NaN()
		}
		_, like := s.differences(i)
		return like.slope(i)
	}
	for _, p := range parts {
		i := p.First + p.Size/2
		if s.origin = origin; p.Bounded || p.Size <= 2 || !s.probe(0, 0, s.sides[level]) || !s.straddle(i, probeStep) {
			continue
		}
		prior, like := s.differences(i)
		var scales []int
		for k := 0; k < len(origin) && prior.slope(i) == 0; k++ {
			if !s.unbounded[k] && math.Abs(like.exactPower(k)) > faintestPower && math.Abs(like.slope(k)) < faintest*math.Abs(like.slope(i)) {
				scales = append(scales, k)
			}
		}
		for _, k := range scales {
			middle := curvature(i, k, 0)
			power := math.Log((curvature(i, k, 1) - middle) / (middle - curvature(i, k, -1)))
			if h := (hiddenPrior{k, math.Round(power)}); h.power != 0 && math.Abs(power-h.power) < exactFit {
				if !slices.Contains(hidden, h) {
					hidden = append(hidden, h)
				}
				break
			}
		}
	}
	return hidden
}
