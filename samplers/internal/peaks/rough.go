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
	gradient := slices.Clone(from.gradient)
	for limit := c.calls + calls; ; {
		climb := optimize.NewClimb(c.evaluate, c.coordinates, k.u, gradient, k.height)
		err = c.follow(climb, limit)
		u, _, before := climb.Point()
		if k.u, k.height = slices.Clone(u), before; k.widths == nil {
			k.widths = climb.Widths()
		}
		for _, i := range c.rough {
			if err == nil {
				_, err = c.scan(k, i, true)
			}
		}
		if settled := k.height < before+copyHeight; err != nil || settled || c.calls >= limit {
			k.foot = k.u
			return k, settled && climb.Level, err
		}
		gradient = make([]float64, len(k.u))
		if _, err = c.evaluate(k.u, gradient); err != nil {
			return k, false, err
		}
	}
}

// scan goes out to either side along a rough coordinate, in strides that double, until the density has dipped deeply.
// It sets the peak's width there, moves the peak to the highest point if it may rise, and returns the middle of the stretch.
func (c *climber) scan(k *peak, i int, rises bool) (middle float64, _ error) {
	u, from, level := slices.Clone(k.u), k.u[i], k.height
	first, reach := float64(firstScanStride), [2]float64{}
	if c.coordinates[i].Integer {
		first = 1
	}
	for side, way := range []float64{-1, 1} {
		reach[side] = first / 2
		for stride := first; stride <= first*longestScan; stride *= 2 {
			u[i] = from + way*stride
			logDensity, err := c.evaluate(u, nil)
			if err != nil {
				return 0, err
			}
			if logDensity < max(level, k.height)-deepDip {
				break
			}
			if reach[side] = 1.5 * stride; rises && logDensity > k.height {
				k.u[i], k.height = u[i], logDensity
			}
		}
	}
	k.widths[i] = (reach[0] + reach[1]) / scanWidths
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
