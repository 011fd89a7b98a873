package diagnostics

import (
	"math"
	"math/bits"
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/fourier"
)

// A spectrum takes 64 bytes for each value in its block, and a transformer 80.
const usualBlock, longestBlock = 1 << 15, 1 << 19

// transformer takes Fourier transforms of blocks padded to twice their length.
type transformer struct {
	*fourier.FFT
	padded       []float64
	coefficients []complex128
}

// fit prepares for blocks that hold a series of the given length, or as much of one as may be.
func (t *transformer) fit(length, most int) (block int) {
	block = min(1<<bits.Len(uint(length-1)), most)
	if len(t.padded) != 2*block {
		*t = transformer{fourier.NewFFT(2 * block), make([]float64, 2*block), make([]complex128, block+1)}
	}
	return block
}

// forward's result holds until the next call.
func (t *transformer) forward(x []float64) []complex128 {
	clear(t.padded[copy(t.padded, x):])
	return t.Coefficients(t.coefficients, t.padded)
}

// products turns a power spectrum into sums of products, which it writes to dst from lag 0.
func (t *transformer) products(dst []float64, power []complex128) {
	for lag, sum := range t.Sequence(t.padded, power)[:len(dst)] {
		dst[lag] = sum / float64(len(t.padded))
	}
}

// spectrum gathers the autocovariances, at every lag, of centred series that come a piece at a time.
// Lags within a block's length are exact: each block is correlated with itself and the one before.
// Farther lags come from the sums of the values in bins, which are far narrower than those lags.
type spectrum struct {
	*transformer
	length, width int // of a series, and of a bin
	done          int // values of the series in hand

	block, bins             []float64
	before, power, binPower []complex128
	// doubt adds up the size of the noise in the inexact sums that have been asked for.
	doubt float64
}

func newSpectrum(t *transformer, length, block int) *spectrum {
	n := t.fit(length, block)
	s := &spectrum{
		transformer: t, length: length, width: (length + n - 1) / n,
		block: make([]float64, 0, n), before: make([]complex128, n+1), power: make([]complex128, n+1),
	}
	if length > n {
		s.bins, s.binPower = make([]float64, n), make([]complex128, n+1)
	}
	return s
}

// add takes the next values of a series, which must not pass its end.
func (s *spectrum) add(x []float64) {
	for i := 0; i < len(x) && s.bins != nil; {
		bin := (s.done + i) / s.width
		for end := min((bin+1)*s.width-s.done, len(x)); i < end; i++ {
			s.bins[bin] += x[i]
		}
	}
	for len(x) > 0 {
		n := min(len(x), cap(s.block)-len(s.block))
		s.block, x, s.done = append(s.block, x[:n]...), x[n:], s.done+n
		if len(s.block) == cap(s.block) || s.done == s.length {
			s.endBlock()
		}
	}
	if s.done == s.length {
		s.endSeries()
	}
}

func (s *spectrum) endBlock() {
	// A shift by half the period changes the sign of every other coefficient.
	sign := complex(1, 0)
	for i, z := range s.forward(s.block) {
		s.power[i] += z * cmplx.Conj(z+sign*s.before[i])
		s.before[i], sign = z, -sign
	}
	s.block = s.block[:0]
}

func (s *spectrum) endSeries() {
	if s.bins != nil {
		for i, z := range s.forward(s.bins) {
			s.binPower[i] += z * cmplx.Conj(z)
		}
	}
	s.done = 0
	clear(s.before)
	clear(s.bins)
}

// sums ends the last series, and returns the sum of products at any lag.
func (s *spectrum) sums() func(lag int) float64 {
	exact := s.block[:cap(s.block)]
	s.products(exact, s.power)
	if s.bins != nil {
		s.products(s.bins, s.binPower)
		s.bins = append(s.bins, 0)
	}
	smooth := func(lag int) float64 {
		i, part := lag/s.width, float64(lag%s.width)/float64(s.width)
		return (s.bins[i] + part*(s.bins[i+1]-s.bins[i])) / float64(s.width)
	}
	return func(lag int) float64 {
		if lag < len(exact) {
			return exact[lag]
		}
		// Bins smooth away the noise from lag to lag, whose dips lower Geyer's monotone sum. That of
		// the last exact lags stands in for it, scaled for the fewer products.
		like := len(exact)/2 + lag%(len(exact)/2)
		noise := (exact[like] - smooth(like)) * math.Sqrt(float64(s.length-lag)/float64(s.length-like))
		s.doubt += math.Abs(noise)
		return smooth(lag) + noise
	}
}
