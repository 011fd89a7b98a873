package formula

import (
	"math"

	"temper.example/temper/framework"
	"temper.example/temper/framework/formulalang"
)

// predictMixture predicts from each component. It averages their expected values, and picks one of their outcomes.
func predictMixture(l *formulalang.Likelihood, f formulalang.Forecast) (framework.Predict, error) {
	logShares, err := compiled(l.Inputs, f.Law.LogShares...)
	components := make([]framework.Predict, len(f.Law.Components))
	for k := 0; k < len(components) && err == nil; k++ {
		own := f
		own.Law = formulalang.Law{Law: f.Law.Components[k]}
		components[k], err = predictNumbers(l, own)
	}
	var ownMeans, ownOutcomes, sums []float64
	return func(rng *framework.Stream, x, means, outcomes []float64) {
		if n := len(outcomes); sums == nil {
			ownMeans, ownOutcomes, sums = make([]float64, n), make([]float64, n), make([]float64, n)
		}
		clear(means)
		clear(sums)
		for k, own := range logShares(x) {
			if means == nil {
				components[k](rng, x, nil, ownOutcomes)
			} else {
				components[k](rng, x, ownMeans, ownOutcomes)
			}
			for i := range outcomes {
				share := math.Exp(own[i%len(own)])
				// Replacing the outcome with this chance leaves each component's with the chance of its share.
				if sums[i] += share; rng.Float64()*sums[i] <= share {
					outcomes[i] = ownOutcomes[i]
				}
				if means != nil && share != 0 {
					means[i] += share * ownMeans[i]
				}
			}
		}
	}, err
}
