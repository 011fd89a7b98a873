package models

import (
	"math"

	"temper.example/temper/framework"
)

type shellsOptions struct {
	sizeOption
	Radius float64 `option:"radius" min:"0" help:"The radius of each shell."`
	Width  float64 `option:"width" above:"0" help:"The standard deviation across a shell."`
	Centre float64 `option:"centre" help:"The shells are centred at plus and minus this, on the first axis."`
}

// Shells is a pair of thin spherical shells.
var Shells = framework.DefineModel("shells",
	"Two thin Gaussian shells, a test of tempering and evidence.\n\n"+
		"Without [params] it has 2 dimensions and a uniform prior on (-6, 6), and log Z = -1.746; in 5 dimensions, -5.674.",
	shellsOptions{Radius: 2, Width: 0.1, Centre: 3.5}, newShells)

// L = Σ normal(‖x - centre‖ | radius, width) over the two centres (Feroz and Hobson 2008).
func newShells(o shellsOptions, setup framework.ModelSetup) (framework.Model, error) {
	n, err := o.size(setup, 1, 2)
	if err != nil {
		return nil, err
	}
	logNorm := -math.Log(o.Width * math.Sqrt(2*math.Pi))
	// shell gives one shell's exponent, whose gradient is pull × (x - centre).
	shell := func(along, across float64) (exponent, pull float64) {
		distance := math.Sqrt(along*along + across)
		z := (distance - o.Radius) / o.Width
		if distance > 0 {
			pull = -z / (o.Width * distance)
		}
		return -z * z / 2, pull
	}
	return onBox(setup, n, -6, 6, func(x, gradient []float64) float64 {
		across := 0.0
		for _, value := range x[1:] {
			across += value * value
		}
		right, pullRight := shell(x[0]-o.Centre, across)
		left, pullLeft := shell(x[0]+o.Centre, across)
		peak := max(left, right)
		if math.IsInf(peak, -1) {
			return peak
		}
		left, right = math.Exp(left-peak), math.Exp(right-peak)
		pullLeft, pullRight = pullLeft*left/(left+right), pullRight*right/(left+right)
		for i, value := range x {
			gradient[i] = (pullLeft + pullRight) * value
		}
		gradient[0] += (pullLeft - pullRight) * o.Centre
		return logNorm + peak + math.Log(left+right)
	}), nil
}
