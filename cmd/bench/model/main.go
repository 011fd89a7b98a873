// Model is the growth benchmark's likelihood in Go. With arguments it is temper's command line with
// the model in process, and without any it is a plugin.
package main

import (
	"errors"
	"os"

	"temper.example/temper/cmd/cli"
	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/plugins"
)

func main() {
	entry := framework.DefineModel("groups", "y ~ bernoulli_logit(level[group] + slope * x).", struct{}{}, newModel)
	if len(os.Args) == 1 {
		plugins.Serve(entry)
		return
	}
	registry := cli.Builtins()
	registry.Models.Add(entry)
	cli.Main(registry)
}

func newModel(_ struct{}, setup framework.ModelSetup) (framework.Model, error) {
	group, errGroup := setup.Data.Numbers("group")
	x, errX := setup.Data.Numbers("x")
	y, errY := setup.Data.Numbers("y")
	if err := errors.Join(errGroup, errX, errY); err != nil {
		return nil, err
	}
	m := ad.NewModel()
	slope, level := m.Param(setup.Params[0]), m.Param(setup.Params[1])
	odds := level.Lookup(m.Vector(group.Values).Shift(-1)).Add(slope.Mul(m.Vector(x.Values)))
	m.AddLogLike(dist.BernoulliLogit.LogDensity(m.Vector(y.Values), odds))
	return m.Build()
}
