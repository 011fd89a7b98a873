package cli_test

import (
	"math"

	"temper.example/temper/cmd/cli"
	"temper.example/temper/framework"
)

// coin is the likelihood of some tosses. The config's [params] gives p its prior.
type coin struct {
	Heads int `option:"heads" min:"0" help:"The number of heads."`
	Tails int `option:"tails" min:"0" help:"The number of tails."`
}

func (coin) Spec() framework.Spec {
	return framework.Spec{Params: framework.Params{framework.Real("p").Within(0, 1)}}
}

func (c coin) Evaluate(point *framework.Point) error {
	p := point.X[0]
	point.LogLike = float64(c.Heads)*math.Log(p) + float64(c.Tails)*math.Log1p(-p)
	return nil
}

// A program with this main has every command of temper, and its configs can name the model "coin",
// which runs in process.
func ExampleMain() {
	registry := cli.Builtins()
	registry.Models.Add(framework.DefineModel("coin", "Tosses of a biased coin.", coin{},
		func(options coin, _ framework.ModelSetup) (framework.Model, error) { return options, nil }))
	cli.Main(registry)
}
