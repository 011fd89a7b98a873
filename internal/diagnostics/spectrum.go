package diagnostics

import (
	"math/bits"
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/fourier"
)

// transformer takes Fourier transforms of series that are padded to at least twice their length, so that no lag wraps round.
type transformer struct {
	*fourier.FFT
	padded       []float64
	coefficients []complex128
}

// addPower adds the power spectrum of a centred series to that of others, which is nil at first.
func (t *transformer) addPower(power []complex128, x []float64) []complex128 {
	if size := 2 << bits.Len(uint(len(x)-1)); len(t.padded) != size {
		*t = transformer{fourier.NewFFT(size), make([]float64, size), make([]complex128, size/2+1)}
	}
	if power == nil {
		power = make([]complex128, len(t.coefficients))
	}
	clear(t.padded[copy(t.padded, x):])
	for i, z := range t.Coefficients(t.coefficients, t.padded) {
		power[i] += z * cmplx.Conj(z)
	}
	return power
}

// sums gives the sums of products at each lag (Wiener and Khinchin). They hold until the next transform.
func (t *transformer) sums(power []complex128) func(lag int) float64 {
	products := t.Sequence(t.padded, power)
	return func(lag int) float64 { return products[lag] / float64(len(products)) }
}

// spectrum gathers the autocovariances, at every lag, of series that come a block at a time.
type spectrum struct {
	*transformer
	series, means []float64
	power         []complex128
}

func (s *spectrum) add(x, _ []float64) { s.series = append(s.series, x...) }

func (s *spectrum) end() {
	s.means = append(s.means, centre(s.series))
	s.power, s.series = s.addPower(s.power, s.series), s.series[:0]
}

func (s *spectrum) correlogram(n int) *correlogram {
	return newCorrelogram(n, s.means, s.sums(s.power))
}
