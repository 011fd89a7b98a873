package priors_test

import (
	"testing"

	"temper.example/temper/framework"
	"temper.example/temper/framework/priors"
)

func TestInPriorFollowsTheConfigsOrder(t *testing.T) {
	p, err := priors.Compile([]priors.Declaration{
		{Name: "above", Value: map[string]any{"prior": "flat", "lower": "base"}},
		{Name: "fixed", Value: 7.0},
		{Name: "base", Value: "uniform(100, 101)"},
		{Name: "set", Value: map[string]any{"prior": "normal(0, 1)", "init": 3.0}},
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	x := make([]float64, 4)
	if err := p.InPrior(framework.NewStream(1), x); err != nil || !(x[0] > x[2] && x[1] == 7 && x[2] > 100 && x[3] == 3) {
		t.Errorf("got %v, %v", x, err)
	}
}
