package main

import (
	"math"

	"temper.example/temper/framework"
)

// byHand implements framework.Model directly.
type byHand struct{ series }

func newByHand(_ struct{}, setup framework.ModelSetup) (framework.Model, error) {
	s, err := readSeries(setup.Data)
	return byHand{s}, err
}

func (byHand) Spec() framework.Spec { return framework.Spec{Params: params, Gradient: true} }

// Evaluate carries the derivatives of v forward beside v itself. With r = y - mu,
// log L = -½ Σ (log 2πv + r²/v), and its derivative in each v is (r²/v - 1) / 2v.
func (m byHand) Evaluate(p *framework.Point) error {
	mu, alpha0, alpha1, beta1 := p.X[0], p.X[1], p.X[2], p.X[3]
	var vMu, vAlpha0, vAlpha1, vBeta1 float64 // derivatives of v; vMu lacks its factor -2 alpha1
	var gMu, gAlpha0, gAlpha1, gBeta1, direct float64
	v, squares, logs, product := m.firstVariance, 0.0, 0.0, 1.0
	for _, y := range m.y {
		r, precision := y-mu, 1/v
		square := r * r * precision
		squares += square
		direct += r * precision
		// One logarithm of a product does for many terms, as long as the product stays in range.
		if next := product * v; 1e-300 < next && next < 1e300 {
			product = next
		} else {
			logs, product = logs+math.Log(product), v
		}
		weight := (square - 1) * precision
		gMu += weight * vMu
		gAlpha0 += weight * vAlpha0
		gAlpha1 += weight * vAlpha1
		gBeta1 += weight * vBeta1
		vMu, vAlpha0, vAlpha1, vBeta1 = r+beta1*vMu, 1+beta1*vAlpha0, r*r+beta1*vAlpha1, v+beta1*vBeta1
		v = alpha0 + alpha1*(r*r) + beta1*v
	}
	p.LogLike = -(float64(len(m.y))*math.Log(2*math.Pi) + logs + math.Log(product) + squares) / 2
	if p.WantGradient {
		copy(p.LikeGradient, []float64{direct - alpha1*gMu, gAlpha0 / 2, gAlpha1 / 2, gBeta1 / 2})
	}
	return nil
}
