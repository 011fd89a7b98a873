package trace

import (
	"testing"

	ad "temper.example/temper/framework/autodiff"
)

func TestFindsMarkovChainsWhoseMovesAreConstant(t *testing.T) {
	const steps = 30
	for _, varies := range []bool{false, true} {
		g := ad.NewGraph()
		tracer := New(g)
		x := tracer.Input(g.Input(6))
		at := func(site int, op *Op, a, b float64) float64 {
			tracer.Site = site
			return tracer.Apply(op, a, b)
		}
		alpha := []float64{0, -1}
		for step := range steps {
			next := make([]float64, 2)
			for to := range next {
				edges := make([]float64, 2)
				for from := range edges {
					move := at(0, Mul, x[2*from+to], 1+truth(varies)*float64(step))
					edges[from] = at(1, Add, at(2, Add, alpha[from], move), at(3, Mul, x[4+to], float64(step)))
				}
				tracer.Site = 4
				next[to] = tracer.LogSumExp(edges)
			}
			alpha = next
		}
		tracer.Site = 5
		total := tracer.LogSumExp(alpha)
		m := tracer.newLowering().findMarkov(total, map[uint64]bool{})
		if (m == nil) != varies || m != nil && len(m.emissions) != steps+1 {
			t.Errorf("with moves that vary %v, found %v", varies, m)
		}
	}
}
