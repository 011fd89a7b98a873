package formulalang

import (
	"slices"

	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
)

// The last two arguments of an elliptical family are a mean and a matrix. A Student t has its degrees of freedom before them.
var elliptical = []*dist.Family{
	dist.MultiNormal, dist.MultiNormalCholesky, dist.MultiNormalPrec, dist.MultiStudentT, dist.MultiStudentTCholesky,
}

func takesFactor(family *dist.Family) bool {
	return family == dist.MultiNormalCholesky || family == dist.MultiStudentTCholesky
}

// isConditional reports whether an observation is one elliptical law over all its rows, as a Gaussian process is.
func (l *Likelihood) isConditional(t *term) bool {
	return slices.Contains(elliptical, t.right.Family()) && len(l.built[t.left].shape()) == 1
}

// givenTheOthers is the law of each row of such an observation given the rest. With the precision P, r = y - mean and
// g = P r, a normal's has the mean y - g / diag(P) and the variance 1 / diag(P). A Student t's has n - 1 more degrees of
// freedom, and that variance times (ν + rᵀ P r - g² / diag(P)) / (ν + n - 1) (Bürkner, Gabry and Vehtari 2021).
func (l *Likelihood) givenTheOthers(t *term) dist.Law {
	law, _ := l.observedLaw(t.statement) // it has been built
	y, last := l.built[t.left].whole().Value, len(law.Values)-1
	root := law.Values[last] // becomes R, where P = Rᵀ R
	if !takesFactor(law.Family) {
		root = ad.Cholesky(root)
	}
	if law.Family == dist.MultiNormalPrec {
		root = root.T()
	} else {
		root = ad.SolveLower(root, l.Graph.Eye(y.Size()))
	}
	one, whitened := l.Graph.Const(1), ad.MatMul(root, y.Sub(law.Values[last-1]))
	variance, g := one.Div(ad.MatMul(one.Broadcast(y.Size()), ad.Square(root))), ad.MatMul(whitened, root)
	mean := y.Sub(g.Mul(variance))
	if last == 1 {
		return dist.Law{Family: dist.Normal, Values: []ad.Value{mean, ad.Sqrt(variance)}}
	}
	nu, others := law.Values[0].Shift(float64(y.Size()-1)), ad.Sum(ad.Square(whitened)).Sub(ad.Square(g).Mul(variance))
	return dist.Law{Family: dist.StudentT, Values: []ad.Value{nu, mean, ad.Sqrt(variance.Mul(law.Values[0].Add(others)).Div(nu))}}
}

// leftOut is the log density of each row given the rest, on the scale of the whole one's.
func (l *Likelihood) leftOut(t *term) piece {
	left := l.built[t.left].whole()
	density := l.givenTheOthers(t).LogDensity(left.Value)
	if t.needsJacobian {
		density = density.Add(t.response.logJacobian(left.Shape(), false))
	}
	return piece{density, left.origin.at, true}
}

// stack gives the law a mean and a covariance over the rows of the fit and the new ones.
func (n *newRows) stack(law *dist.Law, t *term) {
	last := len(t.right.args) - 1
	covariance := n.resolve(t.right.args[last])
	if takesFactor(law.Family) && covariance.operation() == "cholesky" {
		covariance = covariance.args[0]
	} else if takesFactor(law.Family) || law.Family == dist.MultiNormalPrec {
		n.fail(covariance, "a prediction is conditional on the data, and so needs the covariance; write multi_normal(mean, covariance)")
	}
	n.stacked, n.fitted = true, n.built[t.left].Size()
	law.Values[last-1], law.Values[last] = n.build(t.right.args[last-1], lastAxis).Broadcast(n.count()), n.build(covariance, bothAxes)
	n.stacked = false
	clear(n.done)
}
