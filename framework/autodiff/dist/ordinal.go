package dist

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// farCut stands for the cutpoints beyond the first and last classes. An infinity would not survive rearranging.
const farCut = 1e100

// OrderedLogistic gives the class k for which eta, plus logistic noise, lies between cutpoints k - 1 and k.
var OrderedLogistic = ordinal("ordered_logistic",
	"An ordered class, from 1: one more than the number of cutpoints below logistic(eta, 1).", &standardLogistic, logistic,
	// σ(u) - σ(l) = σ(u) σ(-l) (1 - exp(l - u)), whose last factor is one for each class.
	func(x, eta, lower, upper ad.Value) ad.Value {
		sides := ad.Softplus(chosen(lower, x).Sub(eta)).Add(ad.Softplus(eta.Sub(chosen(upper, x))))
		return chosen(Log1mExp(lower.Sub(upper)), x).Sub(sides)
	})

// OrderedProbit is the same with standard normal noise.
var OrderedProbit = ordinal("ordered_probit",
	"An ordered class, from 1: one more than the number of cutpoints below normal(eta, 1).", &standardNormal,
	func(z float64) float64 { return normalAbove(-z) },
	func(x, eta, lower, upper ad.Value) ad.Value {
		g := x.Graph()
		l, u := chosen(lower, x).Sub(eta), chosen(upper, x).Sub(eta)
		l, u = ad.Min(l, u.Neg()), ad.Min(u, l.Neg()) // mirrored into the lower tail, which keeps its digits
		if !u.Valid() {
			return u
		}
		careful := ad.LogNormalCDF(u).Add(Log1mExp(ad.LogNormalCDF(l).Sub(ad.LogNormalCDF(u))))
		quick := ad.Log(ad.NormalCDF(u).Sub(ad.NormalCDF(ad.Max(l, g.Const(-36)))))
		return ad.Fallback(ad.Least(u.Reshape(u.Size())).Less(g.Const(-30)), quick, careful)
	})

// ordinal takes the noise, its distribution function, and the log probability of class x given the two ends of every class.
func ordinal(name, help string, noise *standard, cdf func(float64) float64,
	logMass func(x, eta, lower, upper ad.Value) ad.Value,
) *Family {
	return &Family{
		Name: name, Help: help, Args: []Arg{{"eta", Real}, {"cutpoints", Real}}, Kind: framework.Integer,
		Constraint: "the cutpoints must increase",
		logDensity: func(x ad.Value, a []ad.Value) ad.Value {
			lower, upper := classEnds(a[1])
			return logMass(x, a[0], lower, upper).Add(increasing(a[1]))
		},
		vectors: &vectorRules{
			ranks: []int{0, 1}, valid: increasing,
			accepts: func(g *ad.Graph, f *Family, a []ad.Value) bool {
				cuts := a[1].Shape()
				fits := len(cuts) == 1 || len(cuts) == 2 && (a[0].Shape() == nil || slices.Equal(a[0].Shape(), cuts[:1]))
				if !fits {
					g.Fail("%s takes a vector of cutpoints, or a matrix with a row for each eta, not %v for %v",
						f.Signature(), a[1], a[0])
				}
				return fits
			},
			shape: func(a []ad.Value) []int {
				if cuts := a[1].Shape(); len(cuts) == 2 {
					return cuts[:1]
				}
				return a[0].Shape()
			},
			classes: func(a []ad.Value) int { return columns(a[1]) + 1 },
			mean: func(out []float64, a [][]float64) {
				out[0] = firstClass(a[1])
				for _, cut := range a[1] {
					out[0] += cdf(a[0][0] - cut)
				}
			},
			draw: func(rng *framework.Stream, out []float64, a [][]float64) {
				below, _ := slices.BinarySearch(a[1], a[0][0]+noise.draw(rng, nil))
				out[0] = firstClass(a[1]) + float64(below)
			},
		},
	}
}

func classEnds(cuts ad.Value) (lower, upper ad.Value) {
	rows := cuts.Size() / columns(cuts)
	far, shape := cuts.Graph().Const(farCut).Broadcast(rows), []int{columns(cuts) + 1, rows}[:len(cuts.Shape())]
	return ad.Concat(far.Neg(), cuts.T()).Reshape(shape...).T(), ad.Concat(cuts.T(), far).Reshape(shape...).T()
}

// increasing is 0 for each row of cutpoints that is, and -Inf for the others.
func increasing(cuts ad.Value) ad.Value {
	lower, upper := classEnds(cuts)
	return rowSums(require(lower.Less(upper)))
}

// firstClass is 1, or NaN if the cutpoints are out of order.
func firstClass(cuts []float64) float64 {
	if !slices.IsSorted(cuts) {
		return math.NaN()
	}
	return 1
}
