package gradcheck

import (
	"math"
	"slices"
)

// A term that has lost most of its digits, as log(1 - Phi(8)) has, is a staircase. Differences on one tread agree with
// each other and miss that term's slope. What tells this from a wrong gradient is a step nearby that makes up the loss.

// sample is one part of the log density, and its claimed slope, at a distance along a coordinate.
type sample struct{ offset, height, slope float64 }

// surplus is how much more the density rises from a to b than the claimed slopes say.
func surplus(a, b sample) float64 {
	return b.height - a.height - (b.offset-a.offset)*(a.slope+b.slope)/2
}

func (s *probe) sample(k, part int, offset float64) (sample, error) {
	u := slices.Clone(s.u)
	u[k] += offset
	slopes, err := s.claimed(u)
	if err != nil {
		return sample{}, err
	}
	return sample{offset, [2]float64{s.point.LogPrior, s.point.LogLike}[part], slopes[part][k]}, nil
}

// findStep looks uphill of a missing slope for a step that is as high as that slope would have climbed.
// It begins past the width of the differences, within which noise would pass for steps.
func (s *probe) findStep(k, part int, missing, width float64) (bool, error) {
	const farthest, growth, halvings = 4, 1.5, 12
	from, err := s.sample(k, part, 0)
	for distance := 3 * width; distance < farthest && err == nil && !math.IsNaN(missing); distance *= growth {
		a, least := from, math.Abs(missing)*distance/5
		from, err = s.sample(k, part, math.Copysign(distance, missing))
		// Halving shrinks the surplus of a smooth density, and not that of a step.
		for b, i := from, 0; err == nil && surplus(a, b) > least; i++ {
			if i == halvings {
				return true, nil
			}
			var middle sample
			if middle, err = s.sample(k, part, (a.offset+b.offset)/2); surplus(a, middle) > surplus(middle, b) {
				b = middle
			} else {
				a = middle
			}
		}
	}
	return false, err
}
