package models

import "temper.example/temper/framework"

type rosenbrockOptions struct {
	sizeOption
	A float64 `option:"a" help:"Where the valley is deepest."`
	B float64 `option:"b" above:"0" help:"How narrow the valley is."`
}

// Rosenbrock is a density along a narrow curved valley.
var Rosenbrock = framework.DefineModel("rosenbrock",
	"A narrow curved ridge: log L = -sum((a - x[i])^2 + b (x[i+1] - x[i]^2)^2).\n\n"+
		"Without [params] it has 2 dimensions and a uniform prior on (-5, 5), and log Z = -5.804.",
	rosenbrockOptions{A: 1, B: 100}, newRosenbrock)

func newRosenbrock(o rosenbrockOptions, setup framework.ModelSetup) (framework.Model, error) {
	n, err := o.size(setup, 2, 2)
	if err != nil {
		return nil, err
	}
	return onBox(setup, n, -5, 5, func(x, gradient []float64) (logLike float64) {
		gradient[0] = 0
		for i := range n - 1 {
			along, across := o.A-x[i], x[i+1]-x[i]*x[i]
			logLike -= along*along + o.B*across*across
			gradient[i] += 2*along + 4*o.B*across*x[i]
			gradient[i+1] = -2 * o.B * across
		}
		return logLike
	}), nil
}
