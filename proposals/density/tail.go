package density

import (
	"math"
	"slices"
)

// shortenTail serves heavy tails. A Student t in several coordinates is thin along each axis, however heavy its tails, so it cannot cover independent
// Cauchy values. Under y ← s asinh(y/s) such a value is nearly normal.
func shortenTail(y, scale float64) (shortened, logSlope float64) {
	return scale * math.Asinh(y/scale), -math.Log(math.Hypot(1, y/scale))
}

// shortenTails applies that to a centred point, and returns its log slope.
func (c *TransportMap) shortenTails(y []float64) (logSlope float64) {
	for i, scale := range c.Tails {
		if scale > 0 {
			value, slope := shortenTail(y[i], scale)
			y[i], logSlope = value, logSlope+slope
		}
	}
	return logSlope
}

// restoreTails inverts shortenTails, and returns the same log slope.
func (c *TransportMap) restoreTails(y []float64) (logSlope float64) {
	for i, scale := range c.Tails {
		if scale > 0 {
			y[i] = scale * math.Sinh(y[i]/scale)
			logSlope -= math.Log(math.Hypot(1, y[i]/scale))
		}
	}
	return logSlope
}

// addTails shortens the heavy tails of a plain map, if that makes the held-out points likelier.
func (c *modelSelection) addTails(plain TransportMap) TransportMap {
	n, training := len(plain.Centre), newSample(plain, c.fitted)
	shortened := TransportMap{Coordinates: plain.Coordinates, Links: make([]Link, n), Centre: slices.Clone(plain.Centre), Tails: make([]float64, n)}
	copy(shortened.Links, plain.Links)
	for i, column := range training.columns {
		sorted := slices.Sorted(slices.Values(column))
		at := func(percent int) float64 { return sorted[len(sorted)*percent/100] }
		if quartiles := at(75) - at(25); !plain.Coordinates[i].Periodic && quartiles > 0 && at(99)-at(1) > heavyRange*quartiles {
			shortened.Centre[i], shortened.Tails[i] = plain.Centre[i]+at(50), quartiles/2
		}
	}
	if slices.Max(shortened.Tails) == 0 {
		return plain
	}
	before := c.scoreMap(plain, training, newSample(plain, c.held))
	if c.scoreMap(shortened, newSample(shortened, c.fitted), newSample(shortened, c.held)) < before+worthwhile {
		return plain
	}
	return shortened
}
