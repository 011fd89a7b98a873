package peaks

import (
	"math"
	"slices"
)

// difference is [climber.evaluate] for a model with no gradient. The budgets count it as one call, so that they buy as many climbs.
func (c *climber) difference(u, gradient []float64) (float64, error) {
	calls, shifted := c.calls, slices.Clone(u)
	defer func() { c.calls, c.extra = min(c.calls, calls+1), c.extra+max(c.calls-calls-1, 0) }()
	logDensity, err := c.evaluate(u, nil)
	if err != nil || math.IsInf(logDensity, -1) {
		return logDensity, err
	}
	x := slices.Clone(c.point.X)
	clear(gradient)
	for i, at := range u {
		step := differenceStep * (1 + math.Abs(at))
		for _, step := range []float64{step, -step} { // the second is for a point beside a wall
			if slices.Contains(c.rough, i) {
				break
			}
			shifted[i] = at + step
			beside, err := c.evaluate(shifted, nil)
			if err != nil {
				return 0, err
			}
			if !math.IsInf(beside, -1) {
				gradient[i] = (beside - logDensity) / step
				break
			}
		}
		shifted[i] = at
	}
	copy(c.point.X, x)
	return logDensity, nil
}
