package peaks

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/proposals/optimize"
)

// ascend climbs where some coordinates are rough: by turns along the gradient in the others, and by a scan of each of those.
func (c *climber) ascend(from origin, calls int) (k *peak, peaked bool, err error) {
	k = &peak{u: from.u, height: from.logDensity}
	gradient, limit := slices.Clone(from.gradient), c.calls+calls
	if c.crowded() { // fitted to classes drawn at random, the rest would come to the same place from every start
		k.u, k.widths = slices.Clone(k.u), make([]float64, len(k.u))
		if err = c.scanAll(k); err == nil {
			_, err = c.evaluate(k.u, gradient)
		}
		if k.widths = nil; err != nil {
			return k, false, err
		}
	}
	for {
		climb := optimize.NewClimb(c.evaluate, c.coordinates, k.u, gradient, k.height)
		err = c.follow(climb, limit)
		u, _, before := climb.Point()
		if k.widths == nil || before > k.height+copyHeight { // a climb that hardly moved cannot tell a peak from a stall
			peaked = climb.Peaked()
		}
		if k.u, k.height = slices.Clone(u), before; k.widths == nil {
			k.widths = climb.Widths()
		}
		if err == nil && from.beside != nil {
			err, from.beside = c.followStep(k, from), nil
		}
		if err == nil {
			err = c.scanAll(k)
		}
		if settled := k.height < before+copyHeight; err != nil || settled || c.calls >= limit {
			k.foot = k.u
			if peaked = peaked && settled && climb.Level; peaked && err == nil {
				peaked, err = c.roomy(k)
			}
			return k, peaked, err
		}
		gradient = make([]float64, len(k.u))
		if _, err = c.evaluate(k.u, gradient); err != nil {
			return k, false, err
		}
	}
}

// roomy reports whether a top is wider than rounding, as the neck of a funnel is not once a climb has stalled in it.
func (c *climber) roomy(k *peak) (bool, error) {
	u := slices.Clone(k.u)
	for i := range u {
		if !slices.Contains(c.rough, i) {
			u[i] *= 1 + narrowestPeak*float64(i%3-1)
		}
	}
	logDensity, err := c.evaluate(u, nil)
	return logDensity > k.height-deepDip, err
}

func (c *climber) scanAll(k *peak) error {
	for _, i := range c.rough {
		if _, err := c.scan(k, i, true); err != nil {
			return err
		}
	}
	return nil
}

// scan goes out to either side along a rough coordinate, in strides that double, until the density has dipped deeply.
// It sets the peak's width there, moves the peak to the highest point if it may rise, and returns the middle of the stretch.
func (c *climber) scan(k *peak, i int, rises bool) (middle float64, _ error) {
	u, from, level := slices.Clone(k.u), k.u[i], k.height
	first, reach := float64(firstScanStride), [2]float64{}
	if c.coordinates[i].Integer {
		first = 1
	}
	mass := first
	for side, way := range []float64{-1, 1} {
		reach[side] = first / 2
		for stride := first; stride <= first*longestScan; stride *= 2 {
			u[i] = from + way*stride
			logDensity, err := c.evaluate(u, nil)
			if err != nil {
				return 0, err
			}
			mass += max(first, 0.75*stride) * math.Exp(min(logDensity-level, 0))
			if logDensity < max(level, k.height)-deepDip {
				break
			}
			if reach[side] = 1.5 * stride; rises && logDensity > k.height {
				k.u[i], k.height = u[i], logDensity
			}
		}
	}
	k.widths[i] = (reach[0] + reach[1]) / scanWidths
	if c.crowded() { // the errors of so many widths would add up, so each is that of the Gaussian with the same mass
		k.widths[i] = mass / math.Sqrt(2*math.Pi)
	}
	return from + (reach[1]-reach[0])/2, nil
}

// centreRough moves a peak's rough coordinates to the middle of their stretches, since its top may be at the foot of a cliff.
func (c *climber) centreRough(k *peak) error {
	for _, i := range c.rough {
		u := slices.Clone(k.u)
		var err error
		if u[i], err = c.scan(k, i, false); err != nil {
			return err
		}
		logDensity, err := c.evaluate(u, nil)
		if err != nil {
			return err
		}
		if logDensity > k.height-deepDip {
			k.u = u
		}
	}
	return nil
}

// roundIntegers gives each integer the density of a step one wide, so that the search may treat it as continuous.
func roundIntegers(coordinates []framework.Coordinate, u []float64) {
	for i := range coordinates {
		if coordinates[i].Integer {
			u[i] = math.Round(u[i])
		}
	}
}

// continuous returns the coordinates of those steps. Past an integer's bounds there is simply no density.
func continuous(coordinates []framework.Coordinate) []framework.Coordinate {
	coordinates = slices.Clone(coordinates)
	for i, c := range coordinates {
		if c.Integer {
			coordinates[i] = framework.Coordinate{Name: c.Name, Lower: math.Inf(-1), Upper: math.Inf(1)}
		}
	}
	return coordinates
}
