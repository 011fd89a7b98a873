package formula

import (
	"math"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/formulalang"
)

// conditionalRows is how many rows of a multivariate normal are predicted at once. The covariance has
// them twice, and the fit's part is factored for each such group.
const conditionalRows = 64

// predictConditional predicts each new row of a multivariate normal given the fit's rows y:
//
//	mean = m + kᵀ K⁻¹ (y - M),  variance = v - kᵀ K⁻¹ k
//
// (Rasmussen and Williams 2006, equations 2.25 and 2.26). Two copies of a row share all their variance
// but the noise, so their covariance is the v of the expected value.
func predictConditional(l *formulalang.Likelihood, f formulalang.Forecast, m int) (framework.Predict, error) {
	g, n := l.Graph, len(f.Given)
	mean, covariance := f.Law.Values[0], f.Law.Values[1]
	block := func(top, rows, left, columns int) ad.Value {
		return covariance.Slice(top, top+rows).T().Slice(left, left+columns).T()
	}
	factor := ad.Cholesky(block(0, n, 0, n))
	weights := ad.SolveLower(factor, block(0, n, n, m))
	residuals := ad.SolveLower(factor, g.Vector(f.Given).Sub(mean.Slice(0, n)))
	shared, whole := ad.Diagonal(block(n, m, n+m, m)), ad.Diagonal(block(n, m, n, m))
	root := func(variance ad.Value) ad.Value { return ad.Sqrt(ad.Max(variance, g.Const(0))) }
	moments, err := compiled(l.Inputs,
		mean.Slice(n, n+m).Add(ad.MatMul(residuals, weights)),
		root(shared.Sub(ad.MatMul(g.Const(1).Broadcast(n), ad.Square(weights)))),
		root(whole.Sub(shared)),
	)
	if err != nil {
		return nil, err
	}
	return onDataScale(f, func(rng *framework.Stream, x, means, outcomes []float64) []float64 {
		results := moments(x)
		for i, centre := range results[0] {
			means[i] = math.FMA(results[1][i], rng.NormFloat64(), centre)
			outcomes[i] = math.FMA(results[2][i], rng.NormFloat64(), means[i])
		}
		return results[2]
	})
}
