package optimize

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
)

// Slope returns a log density, which is -Inf and never NaN where there is none, and writes its gradient.
type Slope func(x, gradient []float64) (logDensity float64, err error)

// Climb follows a gradient to the nearest peak, by L-BFGS.
type Climb struct {
	// Level says that it can rise no further, and Concave that the density has curved downwards all the way.
	Level, Concave bool
	// Memory is the moves that it keeps. More cost time in each step, and save steps where the density is badly conditioned.
	Memory int

	slope       Slope
	coordinates []framework.Coordinate
	history     scaledHistory
	here        iterate
	stride      float64 // the most that the next step may first try to change a coordinate
	levelSteps  int
}

// NewClimb begins at a point whose log density, which must be finite, and gradient are known. It keeps both slices.
func NewClimb(slope Slope, coordinates []framework.Coordinate, x, gradient []float64, logDensity float64) *Climb {
	return &Climb{
		Concave: true, Memory: UsualMemory, slope: slope, coordinates: coordinates, here: iterate{x, gradient, logDensity}, stride: 1,
	}
}

// Point is where the climb stands. No step changes the slices.
func (c *Climb) Point() (x, gradient []float64, logDensity float64) {
	return c.here.x, c.here.gradient, c.here.logDensity
}

// Widths are rough standard deviations, from the curvature along the latest steps.
func (c *Climb) Widths() []float64 {
	widths := slices.Repeat([]float64{1}, len(c.coordinates))
	if c.history.moves != nil {
		c.history.precondition(widths)
		vec.Sqrt(widths, widths)
	}
	return widths
}

// Peaked reports whether the climb is level for want of a slope, and has not merely stalled at a wall or in rounding.
func (c *Climb) Peaked() bool {
	slopes := c.Widths()
	vec.Mul(slopes, slopes, c.here.gradient)
	return c.Level && vec.Dot(slopes, slopes) < float64(len(slopes))
}

// Step makes one line search, which is usually one call.
func (c *Climb) Step() error {
	direction := c.history.direction(c.here.gradient, c.history.precondition)
	rise := vec.Dot(direction, c.here.gradient) // twice what a Newton step would gain
	to, err := c.searchLine(direction, rise)
	if err != nil {
		return err
	}
	if to.x == nil {
		// With a history, the plain gradient gets a try, unless there was next to nothing left to gain.
		c.Level = c.history.moves == nil || rise < 2*levelGain
		if !c.Level {
			c.history = scaledHistory{}
		}
		return nil
	}
	c.Concave = c.Concave && vec.Dot(direction, to.gradient) <= rise
	c.history.learn(c.coordinates, c.here, to, c.Memory)
	c.levelSteps++
	if to.logDensity-c.here.logDensity > levelGain {
		c.levelSteps = 0
	}
	c.here, c.Level = to, c.levelSteps >= levelIterations
	return nil
}

// searchLine returns a higher point, or one with no x. It cuts a length that goes down to the top of a parabola,
// and stretches one at whose end the slope has hardly eased (Nocedal and Wright 2006, section 3.5).
func (c *Climb) searchLine(direction []float64, rise float64) (best iterate, err error) {
	longest := max(slices.Max(direction), -slices.Min(direction))
	length, highest := min(1, c.stride/longest), c.here.logDensity
	for cuts, stretches := 0, 0; rise > 0 && cuts < mostCuts && stretches < mostCuts; {
		trial := iterate{x: make([]float64, len(direction)), gradient: make([]float64, len(direction))}
		vec.AddScaled(trial.x, c.here.x, length, direction)
		if trial.logDensity, err = c.slope(trial.x, trial.gradient); err != nil {
			return best, err
		}
		switch {
		case trial.logDensity > highest:
			best, highest, c.stride = trial, trial.logDensity, max(1, stretch*length*longest)
			if cuts > 0 || vec.Dot(direction, trial.gradient) < stillSteep*rise {
				return best, nil
			}
			length, stretches = stretch*length, stretches+1
		case best.x != nil, rise*length < levelGain/stretch:
			return best, nil
		default:
			parabola := rise * length / 2 / (rise*length + c.here.logDensity - trial.logDensity)
			length, cuts = length*math.Max(parabola, deepestCut), cuts+1
		}
	}
	return best, nil
}
