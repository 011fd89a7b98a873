package diagnostics

import (
	"cmp"
	"math"
	"slices"
)

// circle gathers the circular moments of a periodic value about a centre near their mean.
type circle struct {
	lower, period, centre float64
	// These are sums over angles d from the centre: of 1, sin d, sin² d and 1 − cos d.
	count, sine, sineSquared, versine float64
}

// newCircle centres a circle on the mean direction of a sample.
func newCircle(bounds [2]float64, sample []float64) *circle {
	c := &circle{lower: bounds[0], period: bounds[1] - bounds[0]}
	var sines, cosines float64
	for _, x := range sample {
		sin, cos := math.Sincos((x - sample[0]) / c.radian())
		sines, cosines = sines+sin, cosines+cos
	}
	c.centre = sample[0] + math.Atan2(sines, cosines)*c.radian()
	return c
}

func (c *circle) radian() float64 { return c.period / (2 * math.Pi) }

// unwrap moves each angle to within half a period of the centre.
func (c *circle) unwrap(x []float64) {
	for i := range x {
		x[i] -= c.period * math.RoundToEven((x[i]-c.centre)/c.period)
	}
}

// add takes unwrapped angles into the sums.
func (c *circle) add(x []float64) {
	for i := range x {
		sin, cos := math.Sincos((x[i] - c.centre) / c.radian() / 2) // half angles keep narrow spreads exact
		c.sine += 2 * sin * cos
		c.sineSquared += 4 * sin * sin * cos * cos
		c.versine += 2 * sin * sin
	}
	c.count += float64(len(x))
}

func (c *circle) wrap(x float64) float64 {
	return x - c.period*math.Floor((x-c.lower)/c.period)
}

// revise makes the statistics of unwrapped angles circular. With R the mean resultant length, the
// standard deviation is sqrt(−2 log R), and the mean's error is sqrt(E sin² d / ESS)/R (Fisher,
// "Statistical Analysis of Circular Data", 1993).
func (c *circle) revise(stats *Stats) {
	if !(stats.SD > 0) {
		return
	}
	sine, versine := c.sine/c.count, c.versine/c.count
	deficit := min(max(versine*(2-versine)-sine*sine, 0), 1) // 1 − R²
	stats.MCSE *= math.Sqrt(c.sineSquared/c.count/(1-deficit)) * c.radian() / stats.SD
	stats.Mean = c.wrap(c.centre + math.Atan2(sine, 1-versine)*c.radian())
	stats.SD = math.Sqrt(-math.Log1p(-deficit)) * c.radian()
	for i, q := range stats.Quantiles {
		stats.Quantiles[i] = c.wrap(q)
	}
	for i, mode := range stats.Modes {
		stats.Modes[i].Median = c.wrap(mode.Median)
	}
	slices.SortFunc(stats.Modes, func(a, b Mode) int { return cmp.Compare(a.Median, b.Median) })
}
