package trace

import (
	"testing"

	ad "temper.example/temper/framework/autodiff"
)

func TestAnArrayWorkedOutAgainIsUsedOnce(t *testing.T) {
	g := ad.NewGraph()
	tracer := New(g)
	x, total := tracer.Input(g.Input(3)), Block(1, func(a []ad.Value) ad.Value { return ad.Sum(a[0]) })
	result := func(scale float64, second int) float64 {
		tracer.Site = 0
		scaled := []float64{tracer.Apply(Mul, x[0], scale), tracer.Apply(Mul, x[second], scale)}
		tracer.Site = 1
		dot := tracer.Dot(scaled, x[:2])
		tracer.Site = 2
		return tracer.Call(total, Vector([]float64{dot, scaled[0]}))
	}
	first := result(2, 1)
	if Same(first, result(3, 1)) || Same(first, result(2, 2)) {
		t.Error("different arrays were taken for one")
	}
	if !Same(first, result(2, 1)) {
		t.Error("the same array was used anew")
	}
}
