package main

import (
	"math"
	"testing"

	"temper.example/temper/framework"
	"temper.example/temper/framework/frameworktest"
)

type constructor func(struct{}, framework.ModelSetup) (framework.Model, error)

func evaluate(t testing.TB, build constructor, scale float64) (framework.Model, *framework.Point) {
	rng, y := framework.NewStream(1), make([]float64, 200)
	for i := range y {
		y[i] = scale * rng.NormFloat64()
	}
	model, err := build(struct{}{}, framework.ModelSetup{Data: &framework.Data{Arrays: []*framework.Array{
		{Variable: framework.Variable{Name: "y", Shape: []int{len(y)}}, Values: y},
		{Variable: framework.Variable{Name: "sigma1"}, Values: []float64{scale}},
	}}})
	if err != nil {
		t.Fatal(err)
	}
	p := framework.NewPoint(model.Spec())
	p.X, p.WantGradient = []float64{0.1 * scale, 0.5 * scale * scale, 0.3, 0.4}, true
	if err := model.Evaluate(p); err != nil {
		t.Fatal(err)
	}
	return model, p
}

func TestTheTwoGradientsAgree(t *testing.T) {
	for _, scale := range []float64{1e-4, 1, 1e6} {
		model, want := evaluate(t, newAutomatic, scale)
		_, got := evaluate(t, newByHand, scale)
		for i, want := range append(want.LikeGradient, want.LogLike) {
			if got := append(got.LikeGradient, got.LogLike)[i]; !(math.Abs(got/want-1) < 1e-10) {
				t.Errorf("at the scale %v, result %d is %v by hand and %v automatically", scale, i, got, want)
			}
		}
		if err := frameworktest.CheckGradient(model, want.X); scale == 1 && err != nil {
			t.Error(err)
		}
	}
}

func BenchmarkGradient(b *testing.B) {
	for name, build := range map[string]constructor{"automatic": newAutomatic, "by hand": newByHand} {
		b.Run(name, func(b *testing.B) {
			for model, p := evaluate(b, build, 1); b.Loop(); {
				_ = model.Evaluate(p)
			}
		})
	}
}
