package hmc

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"temper.example/temper/framework"
	"temper.example/temper/proposals/linalg"
)

func TestManyDirectionsAreKeptOnlyIfTheyHelp(t *testing.T) {
	const held, n, claimed, variance = 16, 400, 40, 25.0
	for stretched, want := range map[int]int{claimed: claimed, leastRank: leastRank} {
		x, g := mat.NewDense(held, n, nil), mat.NewDense(held, n, nil)
		linalg.FillNormal(framework.NewStream(1), x.RawMatrix().Data)
		g.Scale(-1, x)
		var pairs []eigenpair
		for k := range claimed {
			for i := 0; i < held && k < stretched; i++ {
				x.Set(i, k, 5*x.At(i, k))
				g.Set(i, k, g.At(i, k)/5)
			}
			pairs = append(pairs, eigenpair{value: variance, x: mat.Col(nil, k, x), g: mat.Col(nil, k, g)})
		}
		if got := len(helpful(pairs, x, g)); got != want {
			t.Errorf("with %d directions truly stretched, %d are kept", stretched, got)
		}
	}
}
