package dist

import (
	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// Multinomial counts the outcomes of some trials, each of which is categorical(p).
var Multinomial = func() *Family {
	f := tallies("multinomial", "How many of some trials fall in each class, given the probabilities p.", Arg{"p", Probability},
		func(x ad.Value, a []ad.Value) ad.Value {
			if logits, ok := ad.Logits(a[1]); ok {
				return multinomialLogit(x, []ad.Value{a[0], logits})
			}
			return logArrangements(x).Add(rowSums(timesLog(x, a[1]))).Add(sumsToOne(a[1]))
		})
	f.Constraint, f.vectors.valid = "the probabilities must sum to 1", sumsToOne
	f.carefulDensity = func(x ad.Value, a []ad.Value) ad.Value { return carefulMultinomial(x, a[1]).Add(sumsToOne(a[1])) }
	return f
}()

// MultinomialLogit is multinomial(trials, softmax(logits)).
var MultinomialLogit = func() *Family {
	f := tallies("multinomial_logit", "multinomial(trials, softmax(logits)).", Arg{"logits", Real}, multinomialLogit)
	f.natural = func(a []ad.Value) []ad.Value { return []ad.Value{a[0], ad.Softmax(a[1])} }
	f.carefulDensity = func(x ad.Value, a []ad.Value) ad.Value { return carefulMultinomial(x, ad.Softmax(a[1])) }
	return f
}()

// DirichletMultinomial is multinomial(trials, p), where p is dirichlet(alpha).
var DirichletMultinomial = func() *Family {
	f := tallies("dirichlet_multinomial", "An overdispersed multinomial, whose probabilities are dirichlet(alpha).",
		Arg{"alpha", Positive},
		func(x ad.Value, a []ad.Value) ad.Value {
			return logArrangements(x).Add(rowSums(ad.LogRising(a[1], x))).Sub(ad.LogRising(rowSums(a[1]), rowSums(x)))
		})
	f.carefulDensity = func(x ad.Value, a []ad.Value) ad.Value { // as in carefulBetaBinomial
		after := a[1].Add(x)
		p := after.Div(alongRows(rowSums(after), after))
		return carefulMultinomial(x, p).Add(carefulDirichlet(p, a[1:])).Sub(carefulDirichlet(p, []ad.Value{after}))
	}
	f.vectors.draw = func(rng *framework.Stream, out []float64, a [][]float64) {
		Dirichlet.vectors.draw(rng, out, a[1:])
		drawMultinomial(rng, out, [][]float64{a[0], out})
	}
	return f
}()

func logArrangements(x ad.Value) ad.Value {
	return logFactorial(rowSums(x)).Sub(rowSums(logFactorial(x)))
}

func multinomialLogit(x ad.Value, a []ad.Value) ad.Value {
	return logArrangements(x).Add(rowSums(x.Mul(a[1]))).Sub(rowSums(x).Mul(ad.LogSumExp(a[1])))
}

// carefulMultinomial is that of Poisson counts, given their sum.
func carefulMultinomial(x, p ad.Value) ad.Value {
	n := rowSums(x)
	return rowSums(logPoisson.Of(x, alongRows(n, x), p)).Sub(logPoisson.Of(n, n, x.Graph().Const(1)))
}

// tallies makes a family of counts by class, whose arguments are the trials and a vector.
func tallies(name, help string, arg Arg, logDensity formula) *Family {
	return &Family{
		Name: name, Help: help, Args: []Arg{{"trials", Count}, arg},
		Kind: framework.Integer, Joint: true, DataOnly: true, lower: zero,
		logDensity: logDensity, size: firstArgument,
		inside: func(x ad.Value, a []ad.Value) ad.Value {
			return require(rowSums(x).Equal(a[0])).Add(rowSums(require(ad.Abs(ad.Floor(x)).Equal(x))))
		},
		vectors: &vectorRules{
			ranks: []int{0, 1},
			accepts: func(g *ad.Graph, f *Family, a []ad.Value) bool {
				trials, rows := a[0].Shape(), a[1].Shape()
				if len(trials) > 1 || len(trials) == 1 && len(rows) == 2 && trials[0] != rows[0] {
					g.Fail("%s takes one number of trials, or one for each row, not %v for %v", f.Signature(), a[0], a[1])
					return false
				}
				return acceptsRows(g, f, a[1:])
			},
			shape: func(a []ad.Value) []int {
				if trials := a[0].Shape(); trials != nil {
					return []int{trials[0], columns(a[1])}
				}
				return a[1].Shape()
			},
			mean: func(out []float64, a [][]float64) { floats.ScaleTo(out, a[0][0]/floats.Sum(a[1]), a[1]) },
			draw: drawMultinomial,
		},
	}
}

// drawMultinomial draws each count as a binomial, given those before. out may be the probabilities themselves.
func drawMultinomial(rng *framework.Stream, out []float64, a [][]float64) {
	copy(out, a[1])
	rest := 0.0
	for k := len(out) - 1; k >= 0; k-- {
		if rest += out[k]; rest > 0 {
			out[k] /= rest
		}
	}
	left := a[0][0]
	for k, share := range out {
		out[k] = Binomial.draw(rng, []float64{left, share})
		left -= out[k]
	}
}
