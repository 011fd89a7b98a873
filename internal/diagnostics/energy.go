package diagnostics

import (
	"math"

	"temper.example/temper/framework"
)

// BFMI returns each series' estimated Bayesian fraction of missing information: the mean square of
// the energy's changes over its variance (Betancourt, arXiv 1604.00695). Draws with no energy, as
// when the gradient move did not run, are passed over.
func BFMI(draws Draws, energy framework.Column) ([]float64, error) {
	series, length := shape(draws)
	fractions := make([]float64, series)
	block := make([]float64, min(length, 1<<15))
	for s := range series {
		var n, first, previous, sum, squares, jumps float64
		for from := 0; from < length; from += len(block) {
			part := block[:min(len(block), length-from)]
			if err := gather(draws, Spans{{energy, 0, 1}}, s, from, len(part), part, len(part)); err != nil {
				return nil, err
			}
			for _, e := range part {
				if math.IsNaN(e - e) {
					continue
				}
				if n == 0 {
					first = e
				}
				e -= first
				n, sum, squares, jumps, previous = n+1, sum+e, squares+e*e, jumps+(e-previous)*(e-previous), e
			}
		}
		fractions[s] = math.NaN()
		if n >= FewestDraws {
			fractions[s] = jumps / (squares - sum*sum/n)
		}
	}
	return fractions, nil
}
