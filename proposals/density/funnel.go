package density

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
)

// Funnel takes away the widths that one coordinate sets for others:
//
//	yᵢ ← (yᵢ - middleᵢ) exp(-rateᵢ t),  with t = y[Scale] - middle[Scale]
//
// A mixture alone follows a neck only as far as its points went. Few draws land further in, so the weights hide the loss.
type Funnel struct {
	Scale          int
	Middles, Rates []float64 // nil if there is no funnel
}

// apply opens the neck if sign is -1, and closes it again if sign is 1. Either way it returns the log slope of opening it.
func (f Funnel) apply(y []float64, sign float64) (logSlope float64) {
	for i, rate := range f.Rates {
		if rate == 0 {
			continue
		}
		logWidth := min(max(rate*(y[f.Scale]-f.Middles[f.Scale]), -mostLogWidth), mostLogWidth)
		if logSlope -= logWidth; sign < 0 {
			y[i] = (y[i] - f.Middles[i]) * math.Exp(-logWidth)
		} else {
			y[i] = f.Middles[i] + y[i]*math.Exp(logWidth)
		}
	}
	return logSlope
}

// addFunnel applies a funnel to every point of the sample.
func (s *sample) addFunnel(f Funnel) {
	y := make([]float64, len(s.columns))
	for j := 0; f.Rates != nil && j < len(s.work); j++ {
		for i, column := range s.columns {
			y[i] = column[j]
		}
		s.logSlope += f.apply(y, -1) / float64(len(s.work))
		for i, column := range s.columns {
			column[j] = y[i]
		}
	}
}

// findFunnel takes for the scale the coordinate that best predicts the others' log distances from their medians.
func (s *sample) findFunnel(on *TransportMap) (f Funnel, found bool) {
	n := len(s.columns)
	middles, logs := make([]float64, n), make([][]float64, n)
	for i, column := range s.columns {
		sorted := slices.Sorted(slices.Values(column))
		middles[i] = sorted[len(sorted)/2]
		blur := 1e-6 * (sorted[len(sorted)*3/4] - sorted[len(sorted)/4]) // the median is one of the points
		for _, y := range column {
			logs[i] = append(logs[i], math.Log(math.Abs(y-middles[i])+blur))
		}
	}
	most := 0.0
	for k, scale := range s.columns {
		explained, rates := 0.0, make([]float64, n)
		for i := range n {
			if i == k || on.Coordinates[i].Periodic || on.Coordinates[k].Periodic {
				continue
			}
			if r := stat.Correlation(scale, logs[i], nil); r*r > leastFunnel+funnelNoise/float64(s.distinct) {
				explained += r * r
				_, rates[i] = stat.LinearRegression(scale, logs[i], nil, false)
			}
		}
		if explained > most {
			most, f = explained, Funnel{k, middles, rates}
		}
	}
	for i, rate := range f.Rates {
		if rate != 0 {
			s.refineFunnel(f, i)
		}
	}
	return f, most > 0
}

// refineFunnel fits a middle and a rate by maximum likelihood, as of a normal. The middle must be known to within the
// neck's width, which a median is not.
func (s *sample) refineFunnel(f Funnel, i int) {
	y, weights, t := s.columns[i], s.work, slices.Clone(s.columns[f.Scale])
	vec.Affine(t, 1, t, -stat.Mean(t, nil))
	for range funnelSteps {
		vec.Scale(weights, -2*f.Rates[i], t)
		vec.Exp(weights, weights)
		f.Middles[i] = stat.Mean(y, weights)
		for j := range weights {
			weights[j] *= (y[j] - f.Middles[i]) * (y[j] - f.Middles[i])
		}
		f.Rates[i] += stat.Mean(t, weights) / (2 * stat.Variance(t, nil))
	}
}

// addFunnel gives a plain map a funnel, if that alone makes the held-out points likelier than a rival map does.
func (c *modelSelection) addFunnel(plain, rival TransportMap) (opened TransportMap, better bool) {
	n := len(plain.Centre)
	opened = TransportMap{Coordinates: plain.Coordinates, Links: make([]Link, n), Centre: plain.Centre, Tails: make([]float64, n)}
	copy(opened.Links, plain.Links)
	if opened.Funnel, better = newSample(plain, c.fitted).findFunnel(&plain); !better {
		return plain, false
	}
	trial := modelSelection{rng: framework.NewStream(0)} // a funnel that loses leaves the fit as it was
	score := func(on TransportMap) float64 {
		return trial.scoreMap(on, newSample(on, c.fitted), newSample(on, c.held))
	}
	return opened, score(opened) > score(rival)+worthwhile
}
