package autodiff_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	ad "temper.example/temper/framework/autodiff"
)

// The derivative of exp at A in the direction E is the lower left corner of exp [A 0; E A].
func TestMatrixExpAndItsSlopeMatchGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 2, 3, 5, 20} {
		for _, scale := range []float64{0, 1e-9, 0.1, 1, 30, 1e4} {
			a, weights := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
			for i := range n {
				for j := range n { // rates between states, and a slow loss from them all
					rate := scale * rng.Float64()
					a.Set(i, j, a.At(i, j)+rate)
					a.Set(i, i, a.At(i, i)-rate*(1+1e-4))
					weights.Set(i, j, rng.NormFloat64())
				}
			}
			var upper, lower, both, want mat.Dense
			upper.Augment(a.T(), mat.NewDense(n, n, nil))
			lower.Augment(weights, a.T())
			both.Stack(&upper, &lower)
			want.Exp(&both)

			g := ad.NewGraph()
			x := g.Input(n, n)
			y := ad.MatrixExp(x)
			program, err := g.Compile([]ad.Value{x}, []ad.Value{y, ad.Gradient(ad.Sum(y.Mul(g.Array(weights.RawMatrix().Data, n, n))), x)[0]})
			if err != nil {
				t.Fatal(err)
			}
			m := program.NewMachine()
			copy(m.Input, a.RawMatrix().Data)
			got, tolerance := m.Run(0), 1e-13*max(1, scale)
			if !mat.EqualApprox(mat.NewDense(n, n, got[0]).T(), want.Slice(0, n, 0, n), tolerance) ||
				!mat.EqualApprox(mat.NewDense(n, n, got[1]), want.Slice(n, 2*n, 0, n), tolerance) {
				t.Errorf("%d rows of the size %v gave %v", n, scale, got)
			}
			if m.Input[0] = math.Inf(-1); !math.IsNaN(m.Run(0)[0][0]) {
				t.Error("an infinite matrix has an exponential")
			}
		}
	}
}
