package hmc

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/internal/history"
	"temper.example/temper/proposals/linalg"
)

// lowRankAdapter adds directions of correlation to the diagonal metric. With X and G the draws and
// gradients, centred and whitened by the diagonal, the Fisher divergence is least at the Σ that solves
//
//	Σ (GᵀG + γI) Σ = XᵀX + γI
//
// (Seyboldt, Carlson and Carpenter, arXiv 2603.18845). It is fitted to three draws in four, and an
// eigenvector joins the metric only if the fourth confirms it. So the metric stays
// diagonal where correlations are weak or the fit is noise.
type lowRankAdapter struct {
	coordinates []framework.Coordinate
	history     history.Warmup // each point is a position, its gradient and, as in stored runs, its log density
	draws       int
	nextFit     int
	// leapfrogs and steps since the last fit, which say how much work a better metric could save.
	leapfrogs, steps int
}

func newLowRankAdapter(coordinates []framework.Coordinate) *lowRankAdapter {
	n := len(coordinates)
	return &lowRankAdapter{coordinates: coordinates, history: history.New(2*n+1, historyPoints)}
}

func (l *lowRankAdapter) reset() {
	l.draws, l.nextFit, l.leapfrogs, l.steps = 0, firstFit, 0, 0
	l.history.Restart(0)
}

// observe refits the metric after half as many draws again, and at the last chance.
// It returns the moments of a fit's points, or nil.
func (l *lowRankAdapter) observe(m *metric, s *framework.Step, x, gradient []float64, useful, last bool) (fitted *moments) {
	if len(x) > mostForLowRank {
		l.history.Release() // a stored run may have both
		m.dropEigenpairs()
		return nil
	}
	l.leapfrogs += s.Outcome.Leapfrogs
	l.steps++
	if useful {
		l.history.Add(l.draws, x, gradient, []float64{-s.Outcome.Potential})
		l.draws++
	}
	if (l.draws >= l.nextFit || last) && l.history.Len() >= fewestForFit {
		fitted = l.fitDiagonal(m)
		if last || len(m.eigenvalues) > 0 || len(x) <= fewCoordinates || l.leapfrogs > shortTrajectory*l.steps {
			l.fit(m, fitted, s.Rand, l.affordableRank(m, last))
		}
		l.nextFit, l.leapfrogs, l.steps = grow(l.draws), 0, 0
	}
	if last {
		l.history.Release()
	}
	return fitted
}

// affordableRank is the size of subspace whose fit costs a small share of the leapfrog steps that it
// could save. The costs are nominal nanoseconds, since no choice may depend on a clock.
func (l *lowRankAdapter) affordableRank(m *metric, last bool) int {
	n, leapfrogs := len(l.coordinates), float64(l.leapfrogs)
	if last {
		leapfrogs *= drawsAhead / float64(l.steps)
	}
	rank := int(math.Cbrt(fitShare * leapfrogs * float64(leapfrogCost+leapfrogCostEach*n) / costPerCubedRank))
	return min(max(rank, leastRank, len(m.eigenvalues)+rankMargin), n, 2*l.history.Len())
}

func (l *lowRankAdapter) fit(m *metric, about *moments, rng *framework.Stream, rank int) {
	m.dropEigenpairs()
	n, w := len(l.coordinates), l.whitenedDraws(m, about)
	var basis *mat.Dense
	if rank < n {
		basis = leadingSubspace(w.fitX, w.fitG, rank, rng)
	}
	f := w.fit(basis)
	if draws := l.history.Len(); len(f.pairs) > leastRank && basis != nil && draws >= fewestForRivals && n >= coordinatesEachDraw*draws {
		f = w.improve(f, rng)
	}
	vec.Scale(m.variance, f.bulk, m.variance)
	for _, p := range f.pairs {
		direction := mat.NewDense(1, len(p.direction), p.direction)
		if f.basis != nil {
			direction = linalg.Mul(direction, f.basis)
		}
		m.addEigenpair(direction.RawRowView(0), p.value)
	}
}

// whitened holds draws and gradients, as rows, in the space that the diagonal whitens.
type whitened struct{ fitX, fitG, heldX, heldG *mat.Dense }

// spectrum is a metric in that space: a variance for the bulk of the directions, and eigenpairs that are relative to it.
type spectrum struct {
	bulk  float64
	basis *mat.Dense // of the directions, as rows; nil for the whole space
	pairs []eigenpair
}

// eigenpair is a confirmed direction, with the held-out draws and gradients along it.
type eigenpair struct {
	value           float64
	direction, x, g []float64
}

// fit returns the confirmed eigenpairs within a subspace.
func (w whitened) fit(basis *mat.Dense) spectrum {
	threshold, f := math.Log(eigenvalueCutoff), spectrum{bulk: 1, basis: basis}
	if _, n := w.fitX.Dims(); n <= fewCoordinates {
		threshold = math.Log(denseEigenvalueCutoff)
	}
	if basis != nil {
		w = whitened{linalg.MulT(w.fitX, basis), linalg.MulT(w.fitG, basis), linalg.MulT(w.heldX, basis), linalg.MulT(w.heldG, basis)}
	}
	eigenvalues, directions, ok := solveFisher(w.fitX, w.fitG)
	if !ok {
		return f
	}
	alongX, alongG := linalg.MulT(directions, w.heldX), linalg.MulT(directions, w.heldG)
	for k, eigenvalue := range eigenvalues {
		hx, hg := alongX.RawRowView(k), alongG.RawRowView(k)
		fitted, held := math.Log(eigenvalue), math.Log(vec.Dot(hx, hx)/vec.Dot(hg, hg))/2
		if agreed := min(math.Abs(fitted), math.Abs(held)); fitted*held > 0 && agreed > threshold {
			value := math.Exp(math.Copysign(min(agreed, math.Log(widestEigenvalue)), fitted))
			f.pairs = append(f.pairs, eigenpair{value, directions.RawRowView(k), hx, hg})
		}
	}
	return f
}

// fitDiagonal sets the diagonal from the history, and returns its moments.
func (l *lowRankAdapter) fitDiagonal(m *metric) *moments {
	n := len(l.coordinates)
	all := newMoments(n)
	for k := range l.history.Len() {
		all.add(l.coordinates, l.history.At(k)[:n], l.history.At(k)[n:2*n])
	}
	all.setDiagonal(l.coordinates, m)
	return &all
}

// whitenedDraws holds out every fourth of the history's points.
func (l *lowRankAdapter) whitenedDraws(m *metric, about *moments) whitened {
	n, count := len(l.coordinates), l.history.Len()
	fitX, fitG := mat.NewDense(count-count/4, n, nil), mat.NewDense(count-count/4, n, nil)
	heldX, heldG := mat.NewDense(count/4, n, nil), mat.NewDense(count/4, n, nil)
	scales := make([]float64, n)
	vec.Sqrt(scales, m.variance)
	for k := range count {
		x, g, row := fitX, fitG, k-k/4
		if k%4 == 3 {
			x, g, row = heldX, heldG, k/4
		}
		pair, rowX, rowG := l.history.At(k), x.RawRowView(row), g.RawRowView(row)
		for i, scale := range scales {
			rowX[i], rowG[i] = l.coordinates[i].Difference(pair[i], about.meanX[i])/scale, (pair[n+i]-about.meanG[i])*scale
		}
	}
	return whitened{fitX, fitG, heldX, heldG}
}

// leadingSubspace returns, as rows, an orthonormal basis near the eigenvectors of XᵀX - GᵀG that are
// largest in size. Both the long and the stiff directions are among them, while sampling noise, which
// X and G share, cancels. It is subspace iteration from a random start, so nothing is quadratic.
func leadingSubspace(x, g *mat.Dense, rank int, rng *framework.Stream) *mat.Dense {
	_, n := x.Dims()
	basis := mat.NewDense(rank, n, nil)
	linalg.FillNormal(rng, basis.RawMatrix().Data)
	for range subspacePasses {
		alongX, alongG := linalg.MulT(basis, x), linalg.MulT(basis, g)
		alongG.Scale(-1, alongG)
		vec.MatMul(linalg.View(basis), linalg.View(alongX), linalg.View(x))
		vec.MatMulAdd(linalg.View(basis), linalg.View(alongG), linalg.View(g))
		orthonormalise(basis)
	}
	return basis
}

// orthonormalise applies Gram-Schmidt to the rows, twice over for accuracy. A row that depends on
// those before it becomes zero.
func orthonormalise(rows *mat.Dense) {
	const dependent = 1e-24
	count, _ := rows.Dims()
	for k := range count {
		row := rows.RawRowView(k)
		before := vec.Dot(row, row)
		for j := range 2 * k {
			other := rows.RawRowView(j % k)
			vec.Axpy(row, -vec.Dot(row, other), other)
		}
		scale := 0.0
		if after := vec.Dot(row, row); after > dependent*before {
			scale = 1 / math.Sqrt(after)
		}
		vec.Scale(row, scale, row)
	}
}

// solveFisher returns the eigenvalues and eigenvectors (as rows) of the Σ that solves Σ C_g Σ = C_x.
// With C_g = LLᵀ, that is Σ = L⁻ᵀ (Lᵀ C_x L)^½ L⁻¹.
func solveFisher(x, g *mat.Dense) (values []float64, vectors *mat.Dense, ok bool) {
	rows, n := x.Dims()
	cx, cg := linalg.Gram(x), linalg.Gram(g)
	for i := range n {
		cx.SetSym(i, i, cx.At(i, i)+regularisation*float64(rows))
		cg.SetSym(i, i, cg.At(i, i)+regularisation*float64(rows))
	}
	factor := linalg.Factorise(cg)
	if factor == nil {
		return nil, nil, false
	}
	upper := mat.DenseCopyOf(factor.Dense(n).T())
	inner := linalg.MulT(linalg.Mul(upper, mat.NewDense(n, n, cx.RawSymmetric().Data)), upper)
	values, vectors, ok = linalg.Eigen(mat.NewSymDense(n, inner.RawMatrix().Data))
	if !ok {
		return nil, nil, false
	}
	// Σ = RᵀR, where row k of R is λ_k^¼ L⁻ᵀ v_k.
	for k, value := range values {
		row := vectors.RawRowView(k)
		factor.SolveLT(row)
		vec.Scale(row, math.Sqrt(math.Sqrt(max(value, 1e-16*values[n-1]))), row)
	}
	return linalg.Eigen(linalg.Gram(vectors))
}

func (l *lowRankAdapter) State(a *framework.Archive) {
	a.Int(&l.draws, &l.nextFit, &l.leapfrogs, &l.steps)
	l.history.State(a)
}
