package models

import (
	"math"

	"temper.example/temper/framework"
)

// EggBox is a lattice of sharp peaks.
var EggBox = framework.DefineModel("egg-box",
	"A lattice of sharp peaks, a test of tempering: log L = (2 + prod(cos(x / 2)))^5.\n\n"+
		"Without [params] it has 2 dimensions and a uniform prior on (0, 10 pi), and log Z = 235.856.",
	sizeOption{}, newEggBox)

// The density is that of Feroz, Hobson and Bridges (2009), MultiNest.
func newEggBox(o sizeOption, setup framework.ModelSetup) (framework.Model, error) {
	n, err := o.size(setup, 1, 2)
	if err != nil {
		return nil, err
	}
	cosines := make([]float64, n)
	return onBox(setup, n, 0, 10*math.Pi, func(x, gradient []float64) float64 {
		// Each partial derivative needs the product of the other cosines: those before, then those after.
		product := 1.0
		for i := range cosines {
			sin, cos := math.Sincos(x[i] / 2)
			gradient[i], cosines[i] = -sin/2*product, cos
			product *= cos
		}
		base := 2 + product
		fourth := base * base * base * base
		for i, after := n-1, 5*fourth; i >= 0; i-- {
			gradient[i] *= after
			after *= cosines[i]
		}
		return fourth * base
	}), nil
}
