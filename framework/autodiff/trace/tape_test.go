package trace_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/trace"
)

var cumSum = trace.Block(1, func(a []ad.Value) ad.Value { return ad.CumSum(a[0]) })

// halving multiplies x[0] by x[1] until it is below 1, or by 1/2 on every x[2]-th turn. It is undefined for x[1] ≥ 1.
func halving(t *trace.Tracer, x []float64) []float64 {
	known := func(x float64) float64 {
		x, _ = t.Value(x)
		return x
	}
	if known(t.Apply(trace.Less, x[1], 1)) == 0 {
		return nil
	}
	y := x[0]
	for turn := 1; known(t.Apply(trace.Less, y, 1)) == 0; turn++ {
		if y = t.Apply(trace.Mul, y, x[1]); turn%int(known(x[2])) == 0 {
			y = t.Apply(trace.Div, y, 2)
		}
	}
	sums := make([]float64, 2)
	t.CallInto(sums, cumSum, trace.Vector([]float64{t.Apply(tanh, y), x[1]}))
	return append(sums, 7)
}

func TestATapeGivesTheSameBitsWhateverItMetBefore(t *testing.T) {
	newTape := func(runs *int) *trace.Tape {
		tracer := trace.New(nil)
		return trace.NewTape(tracer, []bool{true, true, false}, func(x []float64) []float64 {
			*runs++
			return halving(tracer, x)
		})
	}
	const points = 3000
	runs, rng, adjoint := 0, rand.New(rand.NewPCG(1, 2)), []float64{0.5, 2, 3}
	used := newTape(&runs)
	for i := range points {
		x := []float64{20 * rng.Float64(), 1.1 * rng.Float64(), float64(1 + rng.IntN(3))}
		if i%500 == 499 { // a path so long that the tape starts afresh
			x = []float64{1e9, 1 - 2e-4, 1e6}
		}
		fresh, want := newTape(new(int)), halving(trace.New(nil), x)
		got := used.Run(x)
		if !slices.Equal(got, fresh.Run(x)) || !slices.Equal(used.Pullback(adjoint)[:2], fresh.Pullback(adjoint)[:2]) {
			t.Fatalf("at %v a used tape differs from a new one", x)
		}
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-14 }) {
			t.Fatalf("at %v the results are %v, want %v", x, got, want)
		}
		if want == nil {
			continue
		}
		// The first result is tanh(c x[0]), and the second that plus x[1].
		slope := 2.5 * (1 - want[0]*want[0]) * math.Atanh(want[0]) / x[0]
		if got := used.Pullback(adjoint)[0]; math.Abs(got-slope) > 1e-10 {
			t.Fatalf("at %v the first slope is %v, want %v", x, got, slope)
		}
	}
	if runs > points/10 {
		t.Errorf("the code ran %d times for %d points", runs, points)
	}
}
