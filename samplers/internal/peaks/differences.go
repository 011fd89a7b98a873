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

// findSteps adds to the rough coordinates those in which the likelihood is a staircase, as it is in a real change point.
// A model with no gradient does not declare them.
func (c *climber) findSteps() error {
	u := make([]float64, len(c.coordinates))
	for range mostPassed {
		if _, err := c.drawStart(u, true); err != nil {
			return err
		}
		if logDensity, err := c.evaluate(u, nil); err != nil {
			return err
		} else if !math.IsInf(logDensity, -1) {
			return c.findStepsAt(u, c.point.LogLike)
		}
	}
	return nil
}

func (c *climber) findStepsAt(u []float64, logLike float64) (err error) {
	changes := func(i int, step float64) bool {
		shifted := slices.Clone(u)
		if shifted[i] += step; err == nil {
			_, err = c.evaluate(shifted, nil)
		}
		return c.point.LogLike != logLike
	}
	for i, at := range u {
		if !slices.Contains(c.rough, i) && !changes(i, differenceStep*(1+math.Abs(at))) && (changes(i, 1) || changes(i, -1)) {
			c.steps = append(c.steps, float64(i))
		}
	}
	return err
}

// takeSteps treats them as rough, and reports whether they are few enough to scan.
func (s *space) takeSteps() (few bool) {
	for _, step := range s.steps {
		if !slices.Contains(s.rough, int(step)) {
			s.rough = append(s.rough, int(step))
		}
	}
	return len(s.steps) == 0 || !s.crowded()
}
