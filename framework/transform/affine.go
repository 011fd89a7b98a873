package transform

import (
	"math"

	"temper.example/temper/framework"
)

// affine is the support of unbounded entries whose free coordinates are scaled: x = offset + multiplier × u.
type affine struct {
	scaling                framework.Scaling
	offset, multiplier     []float64
	byOffset, byMultiplier []float64 // what pullback leaves for pull
}

func newAffine(p framework.Param) *affine {
	n := p.Size()
	return &affine{p.Scaling, make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)}
}

func (a *affine) move(x []float64)        { a.scaling.At(x, a.offset, a.multiplier) }
func (a *affine) pull(x, gradX []float64) { a.scaling.Pull(x, a.byOffset, a.byMultiplier, gradX) }

func (a *affine) size() int { return len(a.offset) }

func (a *affine) describe(int, *framework.Coordinate) {}

// logJacobian takes one logarithm for each run of equal multipliers, since a hierarchy has just one.
func (a *affine) logJacobian() (sum float64) {
	last, log := 1.0, 0.0
	for _, s := range a.multiplier {
		if s != last {
			last, log = s, math.Log(s)
		}
		sum += log
	}
	return sum
}

func (a *affine) forward(u, v []float64) float64 {
	for k := range u {
		v[k] = a.offset[k] + float64(a.multiplier[k]*u[k])
	}
	if sum := a.logJacobian(); !math.IsNaN(sum) && a.contains(v) {
		return sum
	}
	return math.Inf(-1)
}

func (a *affine) inverse(v, u []float64, sum float64) float64 {
	for k := range u {
		u[k] = (v[k] - a.offset[k]) / a.multiplier[k]
	}
	return sum + a.logJacobian()
}

func (a *affine) pullback(v, gradV, gradU []float64) {
	for k, g := range gradV {
		gradU[k], a.byOffset[k] = g*a.multiplier[k], g
		a.byMultiplier[k] = (float64(g*(v[k]-a.offset[k])) + 1) / a.multiplier[k]
	}
}

func (a *affine) contains(v []float64) bool {
	for k, x := range v {
		if !(math.Abs(x) <= math.MaxFloat64 && a.multiplier[k] > 0) {
			return false
		}
	}
	return true
}
