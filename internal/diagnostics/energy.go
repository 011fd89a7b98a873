package diagnostics

import (
	"math"

	"temper.example/temper/framework"
)

// BFMI returns each series' estimated Bayesian fraction of missing information: the mean square of
// the energy's changes over its variance (Betancourt, arXiv 1604.00695). Draws with no energy, as
// when the gradient move did not run, are passed over.
func BFMI(draws Draws, energy framework.Column) ([]float64, error) {
	fractions := make([]float64, draws.Series())
	var n, first, previous, sum, squares, jumps float64
	err := Blocks(draws, energy.Offset, func(series, from int, x []float64) {
		if from == 0 {
			n, previous, sum, squares, jumps = 0, 0, 0, 0, 0
		}
		for _, e := range x {
			if math.IsNaN(e - e) {
				continue
			}
			if n == 0 {
				first = e
			}
			e -= first
			n, sum, squares, jumps, previous = n+1, sum+e, squares+e*e, jumps+(e-previous)*(e-previous), e
		}
		fractions[series] = nan
		if n >= FewestDraws {
			fractions[series] = jumps / (squares - sum*sum/n)
		}
	})
	return fractions, err
}
