package diagnostics

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"temper.example/temper/internal/vec"
)

// directLags is the number of lags past which one Fourier transform is cheaper than more dot products.
const directLags = 1024

// correlogram holds centred series of equal length, and finds their autocovariances as they are needed.
type correlogram struct {
	x         []float64
	count, n  int
	between   float64   // the variance of the series' means
	lags      []float64 // autocovariances from lag 0, averaged over the series
	transform *fourier.FFT
	padded    []float64
	spectrum  []complex128
	power     []complex128
}

// centre subtracts the mean from x, and returns it.
func centre(x []float64) float64 {
	mean := vec.Sum(x) / float64(len(x))
	vec.Affine(x, 1, x, -mean)
	return mean
}

// load takes count series laid end to end, and centres each in place.
func (c *correlogram) load(x []float64, count int) {
	c.x, c.count, c.n, c.lags = x, count, len(x)/count, c.lags[:0]
	var mean, squares float64
	for i := range count {
		d := centre(x[i*c.n:][:c.n]) - mean
		mean += d / float64(i+1)
		squares += d * d * float64(i) / float64(i+1)
	}
	c.between = squares / float64(max(count-1, 1))
}

// at returns the autocovariance at a lag, with the divisor n.
func (c *correlogram) at(lag int) float64 {
	for len(c.lags) <= lag {
		k := len(c.lags)
		if k == directLags && c.n > 4*directLags {
			c.transformAll()
			break
		}
		sum := 0.0
		for x := c.x; len(x) > 0; x = x[c.n:] {
			sum += vec.Dot(x[:c.n-k], x[k:c.n])
		}
		c.lags = append(c.lags, sum/float64(len(c.x)))
	}
	return c.lags[lag]
}

// transformAll finds the remaining lags from the mean power spectrum. A long series is first summed
// in bins far narrower than the correlation that has lasted this long, which bounds the memory.
func (c *correlogram) transformAll() {
	const mostBins = 1 << 16
	width := (c.n + mostBins - 1) / mostBins
	bins := (c.n + width - 1) / width
	size := 2 << bits.Len(uint(bins-1))
	if c.transform == nil || c.transform.Len() != size {
		c.transform = fourier.NewFFT(size)
		c.padded, c.spectrum, c.power = make([]float64, size), make([]complex128, size/2+1), make([]complex128, size/2+1)
	}
	clear(c.power)
	for x := c.x; len(x) > 0; x = x[c.n:] {
		clear(c.padded)
		for i, value := range x[:c.n] {
			c.padded[i/width] += value
		}
		for i, z := range c.transform.Coefficients(c.spectrum, c.padded) {
			c.power[i] += complex(real(z)*real(z)+imag(z)*imag(z), 0)
		}
	}
	sums := c.transform.Sequence(c.padded, c.power)
	for k := len(c.lags); k < c.n; k++ {
		i, part := k/width, float64(k%width)/float64(width)
		c.lags = append(c.lags, (sums[i]+part*(sums[i+1]-sums[i]))/(float64(size*width)*float64(len(c.x))))
	}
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
// it takes lags in pairs while they are positive, and lets no pair exceed the one before.
func (c *correlogram) ess() float64 {
	draws, within, variance := float64(len(c.x)), c.within(), c.variance()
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
	// Half of the pair that ended the sum steadies the estimate for antithetic chains.
	if even > 0 || even+odd >= 0 {
		tau += even
	}
	return draws / max(tau, 1/math.Log10(draws))
}

// autocorrelationLength is Madras and Sokal's: τ(k) = 2 Σ_{j≤k} ρ_j − 1 at the first k with
// 5 τ(k) ≤ k, rounded up. It is NaN if k passes half the length, where centring drags any sum to 0.
func (c *correlogram) autocorrelationLength() float64 {
	tau, variance := 1.0, c.at(0)
	for k := 1; k <= c.n/2 && variance > 0; k++ {
		tau += 2 * c.at(k) / variance
		if 5*tau <= float64(k) {
			return max(1, math.Ceil(tau))
		}
	}
	return math.NaN()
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
