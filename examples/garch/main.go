// A GARCH(1, 1) model of a series whose variance follows its own past:
//
//	y[t] ~ normal(mu, √v[t]),  v[1] = sigma1²,  v[t] = alpha0 + alpha1 (y[t-1] - mu)² + beta1 v[t-1]
//
// The plugin serves it twice: as "garch" on automatic differentiation, and as "garch-by-hand" with a
// gradient written out. It is a module of its own, and needs no cgo.
package main

import (
	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/plugins"
)

func main() {
	plugins.Serve(
		framework.DefineModel("garch", "GARCH(1, 1), with an automatic gradient.", struct{}{}, newAutomatic),
		framework.DefineModel("garch-by-hand", "GARCH(1, 1), with a hand-written gradient.", struct{}{}, newByHand),
	)
}

// params are what the likelihood needs. Their priors, and any further bounds, come from [params].
var params = framework.Params{
	framework.Real("mu"),
	framework.Real("alpha0").Above(0),
	framework.Real("alpha1").Above(0),
	framework.Real("beta1").Above(0),
}

type series struct {
	y             []float64
	firstVariance float64
}

func readSeries(data *framework.Data) (series, error) {
	y, err := data.Numbers("y")
	if err != nil {
		return series{}, err
	}
	sigma1, err := data.Numbers("sigma1")
	if err != nil {
		return series{}, err
	}
	if len(y.Shape) != 1 || y.Size() < 2 || sigma1.Size() != 1 || sigma1.Values[0] <= 0 {
		return series{}, framework.Invalid("data", "%s must hold a series y of two or more numbers, and one positive number sigma1", data.Source)
	}
	return series{y.Values, sigma1.Values[0] * sigma1.Values[0]}, nil
}

func newAutomatic(_ struct{}, setup framework.ModelSetup) (framework.Model, error) {
	s, err := readSeries(setup.Data)
	if err != nil {
		return nil, err
	}
	m := ad.NewModel()
	mu, alpha0, alpha1, beta1 := m.Param(params[0]), m.Param(params[1]), m.Param(params[2]), m.Param(params[3])
	y, first := m.Vector(s.y), m.Const(s.firstVariance)
	shocks := alpha0.Add(alpha1.Mul(ad.Square(y.Sub(mu)).Slice(0, len(s.y)-1)))
	variance := ad.Concat(first, ad.Recurrence(first, beta1, shocks))
	m.AddLogLike(dist.Normal.LogDensity(y, mu, ad.Sqrt(variance)))
	return m.Build()
}
