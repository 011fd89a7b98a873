package centring

import "math"

// differences is a gradient at three points along one coordinate.
type differences struct {
	below, level, above []float64
	along               int
}

// significant is a difference of the gradient's entry k, or 0 if rounding could have made it.
func (d *differences) significant(k int, difference float64) float64 {
	if math.Abs(difference) > rounding*(math.Abs(d.below[k])+math.Abs(d.above[k])) {
		return difference
	}
	return 0
}

// slope is an entry of the Hessian.
func (d *differences) slope(k int) float64 {
	return d.significant(k, d.above[k]-d.below[k]) / (2 * probeStep)
}

// exactPower is the slope of the curvature's logarithm in coordinate k.
func (d *differences) exactPower(k int) float64 {
	second := d.significant(k, d.above[k]+d.below[k]-2*d.level[k])
	if second == 0 {
		return 0
	}
	return second / (probeStep * probeStep) / d.slope(d.along)
}

// power is that, or 0 if it is too slight for a scale.
func (d *differences) power(k int) float64 {
	power := d.exactPower(k)
	switch size := math.Abs(power); {
	case !(leastPower < size && size < mostPower):
		return 0
	case math.Abs(power-math.Round(power)) < tolerance:
		return math.Round(power)
	}
	return power
}
