package framework

import "math"

// QuickExp is exp(x) to 14 digits. A cheap step of a sampler is a tenth slower with [math.Exp].
// With x = n log(2)/256 + r, it takes 2^(n/256) from a table and the exponent's bits, and exp(r) from its series.
func QuickExp(x float64) float64 {
	if !(math.Abs(x) < 40) {
		return math.Exp(x)
	}
	const step, rounder = math.Ln2 / 256, 0x1.8p52
	rounded := float64(x*(1/step)) + rounder
	n, r := math.Float64bits(rounded), x-float64((rounded-rounder)*step)
	square := r * r
	series := 1 + r + float64(square*(0.5+float64(r*(1.0/6))+float64(square*(1.0/24))))
	return series * math.Float64frombits(rootsOfTwo[n%256]+n>>8<<52)
}

// rootsOfTwo holds the bits of 2^(i/256).
var rootsOfTwo = func() (bits [256]uint64) {
	for i := range bits {
		bits[i] = math.Float64bits(math.Exp2(float64(i) / 256))
	}
	return bits
}()
