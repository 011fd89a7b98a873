package diagnostics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework/vec"
)

// correlogram gives the autocovariances of series of equal length, and what follows from them.
type correlogram struct {
	count, n int
	means    []float64
	between  float64 // their variance
	// sums gives the sum of the products of centred values at a lag, or NaN if that is not known.
	sums func(lag int) float64

	// Series in memory have their lags found as they are needed.
	x, direct []float64
	transformer
}

func newCorrelogram(n int, means []float64, sums func(lag int) float64) *correlogram {
	c := &correlogram{n: n, sums: sums}
	c.setMeans(means)
	return c
}

// centre subtracts the mean from x, and returns it.
func centre(x []float64) float64 {
	mean := vec.Sum(x) / float64(len(x))
	vec.Affine(x, 1, x, -mean)
	return mean
}

// load takes count series laid end to end, and centres each in place.
func (c *correlogram) load(x []float64, count int) {
	c.x, c.n, c.sums, c.means, c.direct = x, len(x)/count, nil, c.means[:0], c.direct[:0]
	for series := range slices.Chunk(x, c.n) {
		c.means = append(c.means, centre(series))
	}
	c.setMeans(c.means)
}

func (c *correlogram) setMeans(means []float64) {
	c.means, c.count, c.between = means, len(means), 0
	if c.count > 1 {
		c.between = stat.Variance(means, nil)
	}
}

// at returns the autocovariance at a lag, averaged over the series, with the divisor n.
func (c *correlogram) at(lag int) float64 {
	for c.sums == nil && len(c.direct) <= lag {
		c.extend()
	}
	if c.sums != nil {
		return c.sums(lag) / float64(c.count*c.n)
	}
	return c.direct[lag] / float64(c.count*c.n)
}

// extend finds the next lag of the series in memory, or all the rest.
func (c *correlogram) extend() {
	k := len(c.direct)
	if k == directLags && c.n > 4*directLags {
		var power []complex128
		for series := range slices.Chunk(c.x, c.n) {
			power = c.addPower(power, series)
		}
		c.sums = c.transformer.sums(power)
		return
	}
	sum := 0.0
	for series := range slices.Chunk(c.x, c.n) {
		sum += vec.Dot(series[:c.n-k], series[k:])
	}
	c.direct = append(c.direct, sum)
}

// variance is the estimate var⁺ of the variance of a draw, which counts that between series too.
func (c *correlogram) variance() float64 { return c.at(0) + c.between }

// within is W, the mean of the series' sample variances.
func (c *correlogram) within() float64 { return c.at(0) * float64(c.n) / float64(c.n-1) }

// rhat is sqrt(var⁺/W), or 0 if all the values are equal.
func (c *correlogram) rhat() float64 {
	const rounding = 1e-20 // what centring leaves of a constant series of normal scores
	switch {
	case c.variance() < rounding:
		return 0
	case c.within() < rounding:
		return math.Inf(1)
	}
	return math.Sqrt(c.variance() / c.within())
}

// ess is N/τ, with τ = −1 + 2 Σ ρ_t and ρ_t = 1 − (W − autocovariance_t)/var⁺. The sum is Geyer's:
// it takes lags in pairs while they are positive, and lets no pair exceed the one before. It is NaN
// if it needs a lag that is not known.
func (c *correlogram) ess() float64 {
	draws, within, variance := float64(c.count*c.n), c.within(), c.variance()
	if variance == 0 {
		return draws
	}
	rho := func(lag int) float64 { return 1 - (within-c.at(lag))/variance }
	even, odd := 1.0, rho(1)
	tau, ceiling := -1.0, math.Inf(1)
	for lag := 2; lag < c.n-2 && even+odd > 0; lag += 2 {
		ceiling = min(ceiling, even+odd)
		tau += 2 * ceiling
		even, odd = rho(lag), rho(lag+1)
	}
	if math.IsNaN(even + odd) {
		return nan
	}
	// Half of the pair that ended the sum steadies the estimate for antithetic chains.
	if even > 0 || even+odd >= 0 {
		tau += even
	}
	return draws / max(tau, 1/math.Log10(draws))
}

// withinESS leaves out the variance between the series. Judged by the usual ESS, which it lowers, a
// real difference between them would pass for chance.
func (c *correlogram) withinESS() float64 {
	agreeing := *c
	agreeing.between = 0
	return agreeing.ess()
}

// stray reports whether some series of normal scores lies in a tail, and far beyond the scatter of the others' means.
func (c *correlogram) stray() bool {
	const tail, scatters = 1.5, 6
	return max(vec.Greatest(c.means), -vec.Least(c.means)) > max(tail, scatters*math.Sqrt(c.between))
}

// autocorrelationTime is Madras and Sokal's: τ(k) = 2 Σ_{j≤k} ρ_j − 1 at the first k with
// 5 τ(k) ≤ k. It is NaN if k passes half the length, where centring drags any sum to 0. The variance is that of
// a draw. If the series are of batch means, the result counts batches.
func (c *correlogram) autocorrelationTime(variance float64) float64 {
	tau := c.at(0) / variance
	for k := 1; k <= c.n/2 && variance > 0 && !math.IsNaN(tau); k++ {
		tau += 2 * c.at(k) / variance
		if 5*tau <= float64(k) {
			return tau
		}
	}
	return nan
}

// Autocorrelation returns a series' autocorrelations from lag 0 to a lag below its length. They are
// NaN if it is constant.
func Autocorrelation(x []float64, lags int) []float64 {
	var c correlogram
	c.load(slices.Clone(x), 1)
	rho := make([]float64, lags+1)
	for lag := range rho {
		rho[lag] = c.at(lag) / c.at(0)
	}
	return rho
}
