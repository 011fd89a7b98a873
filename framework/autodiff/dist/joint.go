package dist

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// vectorRules describe a family that takes a vector or a matrix for one outcome.
type vectorRules struct {
	ranks   []int // see [Family.Rank]
	accepts func(g *ad.Graph, f *Family, args []ad.Value) bool
	shape   func(args []ad.Value) []int
	classes func(args []ad.Value) int // of a family that is not joint
	// valid, if set, is -Inf where the entries of the last argument do not suit each other, and else 0.
	valid func(last ad.Value) ad.Value
	// mean and draw give one outcome, from its own part of each argument.
	mean func(out []float64, a [][]float64)
	draw func(rng *framework.Stream, out []float64, a [][]float64)
}

func acceptsRows(g *ad.Graph, f *Family, args []ad.Value) bool {
	if columns(args[0]) < 2 {
		g.Fail("%s takes a vector of 2 or more, or a matrix of such rows, not %v", f.Signature(), args[0])
		return false
	}
	return true
}

// rowSums sums a vector, or each row of a matrix.
func rowSums(v ad.Value) ad.Value {
	if len(v.Shape()) < 2 {
		return ad.Sum(v)
	}
	return ad.MatMul(v, v.Graph().Const(1).Broadcast(columns(v)))
}

// alongRows repeats a number for each row of a matrix along that row. For a vector it leaves the one number.
func alongRows(each, rows ad.Value) ad.Value {
	if shape := rows.Shape(); len(shape) == 2 {
		return each.Broadcast(shape[1], shape[0]).T()
	}
	return each
}

// SimplexTolerance is how far from 1 the sum of shares or probabilities may be.
const SimplexTolerance = 1e-6

// sumsToOne is 0 for each row of v that does, and -Inf for the others.
func sumsToOne(v ad.Value) ad.Value {
	return require(ad.Abs(rowSums(v).Shift(-1)).AtMost(v.Graph().Const(SimplexTolerance)))
}

// Dirichlet has a density proportional to Π x_k^(alpha_k - 1) on the simplex.
var Dirichlet = &Family{
	Name: "dirichlet", Help: "Positive shares that sum to 1, with means in proportion to the vector alpha.",
	Args: []Arg{{"alpha", Positive}}, Kind: framework.Simplex, Joint: true, lower: zero, upper: one, open: true,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		constant := ad.Lgamma(rowSums(a[0])).Sub(rowSums(ad.Lgamma(a[0])))
		return constant.Add(rowSums(timesLog(a[0].Shift(-1), x))).Add(sumsToOne(x))
	},
	size:           firstArgument,
	carefulDensity: carefulDirichlet,
	vectors: &vectorRules{
		ranks:   []int{1},
		accepts: acceptsRows,
		shape:   func(a []ad.Value) []int { return a[0].Shape() },
		mean:    func(out []float64, a [][]float64) { floats.ScaleTo(out, 1/floats.Sum(a[0]), a[0]) },
		draw: func(rng *framework.Stream, out []float64, a [][]float64) {
			for k := range out {
				out[k] = drawLogGamma(rng, a[0][k])
			}
			total := floats.LogSumExp(out)
			for k := range out {
				out[k] = math.Exp(out[k] - total)
			}
		},
	},
}

// carefulDirichlet is the density of independent gammas, given their sum.
func carefulDirichlet(x ad.Value, a []ad.Value) ad.Value {
	total := rowSums(a[0])
	parts := rowSums(logGammaFactor(a[0], alongRows(total, a[0]), x).Sub(ad.Log(x)))
	return parts.Sub(logGammaFactor(total, total, x.Graph().Const(1))).Add(sumsToOne(x))
}

// Categorical gives k, from 1 to K, with probability p_k.
var Categorical = categorical("categorical", "k, from 1, with probability p[k]. A matrix gives each observation its own row of p.",
	Arg{"p", Probability}, func(p ad.Value) ad.Value { return p },
	func(x ad.Value, a []ad.Value) ad.Value {
		if logits, ok := ad.Logits(a[0]); ok {
			return categoricalLogit(x, []ad.Value{logits})
		}
		return ad.Log(chosen(a[0], x)).Add(sumsToOne(a[0]))
	})

// CategoricalLogit is categorical(softmax(logits)).
var CategoricalLogit = categorical("categorical_logit", "categorical(softmax(logits)).",
	Arg{"logits", LogOdds}, ad.Softmax, categoricalLogit)

func categoricalLogit(x ad.Value, a []ad.Value) ad.Value {
	return chosen(a[0], x).Sub(ad.LogSumExp(a[0]))
}

func categorical(name, help string, arg Arg, probabilities func(ad.Value) ad.Value, logDensity formula) *Family {
	f := &Family{
		Name: name, Help: help, Args: []Arg{arg}, Kind: framework.Integer, logDensity: logDensity,
		natural: func(a []ad.Value) []ad.Value { return []ad.Value{probabilities(a[0])} },
		vectors: &vectorRules{
			ranks:   []int{1},
			classes: func(a []ad.Value) int { return columns(a[0]) },
			accepts: acceptsRows,
			shape:   func(a []ad.Value) []int { return a[0].Shape()[:len(a[0].Shape())-1] },
			mean: func(out []float64, a [][]float64) {
				out[0] = 0
				for k, p := range a[0] {
					out[0] += float64(k+1) * p
				}
			},
			draw: func(rng *framework.Stream, out []float64, a [][]float64) {
				k, p := 0, a[0]
				for left := open(rng)*floats.Sum(p) - p[0]; left > 0 && k+1 < len(p); left -= p[k] {
					k++
				}
				out[0] = float64(k + 1)
			},
		},
	}
	if arg.Domain == Probability {
		f.Constraint, f.vectors.valid = "the probabilities must sum to 1", sumsToOne
	}
	return f
}

// chosen returns entry x, from 1, of the vector v, or of each row of the matrix v.
func chosen(v, x ad.Value) ad.Value {
	g, k := v.Graph(), columns(v)
	at := ad.Floor(ad.Min(ad.Max(x, g.Const(1)), g.Const(float64(k)))).Shift(-1) // the support is checked apart
	if len(v.Shape()) == 2 {
		rows := make([]float64, v.Shape()[0])
		for i := range rows {
			rows[i] = float64(i)
		}
		if x.Shape() != nil && !slices.Equal(x.Shape(), v.Shape()[:1]) {
			return g.Fail("%v has a row for each of %d outcomes, but they are %v", v, len(rows), x)
		}
		v, at = v.T(), at.Scale(float64(len(rows))).Add(g.Vector(rows)) // the layout that LogSumExp works in
	}
	return v.Reshape(v.Size()).Lookup(at)
}
