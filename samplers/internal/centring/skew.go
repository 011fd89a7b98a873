package centring

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// skew evens out the logarithm of a scale, which has a long tail towards 0 and a wall on its other side, by a hyperbola:
//
//	x = centre + y + lean × √(y² + width²)
type skew struct {
	at                  int
	centre, lean, width float64
	slope, bend         float64 // the first two derivatives at the point that was mapped last
}

func (s *skew) value(y float64) float64 {
	root := math.Sqrt(y*y + s.width*s.width)
	s.slope, s.bend = 1+s.lean*y/root, s.lean*s.width*s.width/(root*root*root)
	return s.centre + y + s.lean*root
}

func (s *skew) solve(x float64) (y float64) {
	x, rest := x-s.centre, 1-s.lean*s.lean
	y = (x - s.lean*math.Sqrt(x*x+rest*s.width*s.width)) / rest
	s.value(y)
	return y
}

func (s *skew) forward(x []float64) (logJacobian float64) {
	x[s.at] = s.value(x[s.at])
	return math.Log(s.slope)
}

func (s *skew) inverse(x []float64) (logJacobian float64) {
	x[s.at] = s.solve(x[s.at])
	return math.Log(s.slope)
}

func (s *skew) pull(grad []float64) { grad[s.at] = grad[s.at]*s.slope + s.bend/s.slope }

// unevenness is Var y × Var gradient, which is least for a normal.
func (s *skew) unevenness(xs, gradients []float64) float64 {
	var sumY, sumG, squaresY, squaresG float64
	for t, x := range xs {
		y := s.solve(x)
		g := gradients[t]*s.slope + s.bend/s.slope
		sumY, sumG, squaresY, squaresG = sumY+y, sumG+g, squaresY+y*y, squaresG+g*g
	}
	n := float64(len(xs))
	return (squaresY - sumY*sumY/n) * (squaresG - sumG*sumG/n)
}

// fitSkew returns the best of some maps of a coordinate, or nil if it gains little.
func fitSkew(draws []draw, at int) (best *skew) {
	xs, gradients := make([]float64, len(draws)), make([]float64, len(draws))
	for t, d := range draws {
		xs[t], gradients[t] = d.x[at], d.total[at]
	}
	mean, sd := stat.MeanStdDev(xs, nil)
	plain := skew{centre: mean, width: sd}
	least := plain.unevenness(xs, gradients) * skewGain
	for _, lean := range leans {
		for _, side := range skewPlaces {
			// The bend lies so many sds from the mean, towards the long tail.
			s := &skew{at: at, centre: mean + math.Copysign(1, lean)*side*sd - lean*sd, lean: lean, width: sd}
			if own := s.unevenness(xs, gradients); own < least {
				best, least = s, own
			}
		}
	}
	return best
}
