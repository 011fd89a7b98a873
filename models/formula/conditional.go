package formula

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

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
// but the noise, so their covariance is the v of the expected value. A Student t is a normal whose covariance
// is multiplied by (ν + (y - M)ᵀ K⁻¹ (y - M)) / χ², with ν + n degrees of freedom (Shah, Wilson and Ghahramani 2014).
func predictConditional(l *formulalang.Likelihood, f formulalang.Forecast, m int) (framework.Predict, error) {
	g, n := l.Graph, len(f.Given)
	args := f.Law.Values
	mean, covariance := args[len(args)-2], args[len(args)-1]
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
		args[0], ad.Sum(ad.Square(residuals)),
	)
	if err != nil {
		return nil, err
	}
	return onDataScale(f, func(rng *framework.Stream, x, means, outcomes []float64) []float64 {
		results := moments(x)
		latent, noise := slices.Clone(results[1]), slices.Clone(results[2])
		if len(args) > 2 {
			nu := results[3][0]
			scale := math.Sqrt((nu + results[4][0]) / distuv.ChiSquared{K: nu + float64(n), Src: rng}.Rand())
			floats.Scale(scale, latent)
			floats.Scale(scale, noise)
		}
		for i, centre := range results[0] {
			means[i] = math.FMA(latent[i], rng.NormFloat64(), centre)
			outcomes[i] = math.FMA(noise[i], rng.NormFloat64(), means[i])
		}
		return noise
	})
}
