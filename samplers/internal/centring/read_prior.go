package centring

import (
	"math"
	"slices"

	"temper.example/temper/framework/vec"
)

// precisions is a sparse matrix of them, or its factors p and A, or p and -A⁻¹.
type precisions struct {
	diagonal []float64
	ties     map[pair]float64
}

// priorReader measures Q.
type priorReader struct {
	*rereading
	pattern    pattern
	neighbours [][]int
	colours    [][]int
}

// readPrior sets the precisions and their ties, in the form that fits best, and returns its misfit.
func (r *rereading) readPrior(parents []int) (misfit float64) {
	n := len(r.members)
	ties, whole := r.net.prior.among(r.members)
	if !whole || ties.eliminate(n, priorBudget.fixed+priorBudget.each*n) == nil {
		return 1
	}
	q := &priorReader{r, ties, ties.neighbours(n), ties.colours(n)}
	ways, base := []tying{{}}, slices.Clone(r.base)
	if _, largest := ties.blocks(n); ties == nil { // a prior that is not normal is read at its peak
		mean := make([]float64, n)
		r.mean.at(mean, base)
		for i, k := range r.members {
			base[k] = mean[i]
		}
	} else if ways = append(ways, tying{undirected: true}); largest <= largestBlock {
		ways = slices.Insert(ways, 1, tying{inverted: true})
	}
	misfit = math.Inf(1)
	for _, way := range ways {
		at := q.read(base, way)
		if at == nil || misfit <= exactFit {
			continue
		}
		pairs := at.significant(way)
		part := func(of func(*precisions) []float64) reader {
			return func(x []float64) []float64 {
				if at := q.read(x, way); at != nil {
					return of(at)
				}
				return nil
			}
		}
		precision, own := separate(part(func(at *precisions) []float64 { return at.diagonal }), base, parents, false)
		var ties *product
		if pairs != nil {
			var more float64
			ties, more = separate(part(func(at *precisions) []float64 { return at.values(pairs) }), base, parents, true)
			own += more
		}
		if own < misfit {
			r.tying, r.pairs, r.precision, r.ties, misfit = way, pairs, precision, ties, own
		}
	}
	if r.pairs != nil {
		q.readMean(r.base)
	} else if r.precision.curves != nil {
		q.readMean(r.tightened())
	}
	return min(misfit, 1)
}

// tightened is a site at which the scales are small, so that the effects' own prior outweighs any other term that reads them.
func (r *rereading) tightened() []float64 {
	x := slices.Clone(r.base)
	for _, p := range r.group {
		for _, l := range p.prior.allLinks() {
			x[l.parent] = r.base[l.parent] + math.Copysign(kneeReach/2, l.slope)
		}
	}
	return x
}

func (at *precisions) values(pairs pattern) (values []float64) {
	for _, t := range pairs {
		values = append(values, at.ties[t])
	}
	return values
}

// significant lists the ties that are more than rounding.
func (at *precisions) significant(way tying) (pairs pattern) {
	for t, tie := range at.ties {
		unit := math.Sqrt(at.diagonal[t.j] / at.diagonal[t.i])
		if way.undirected {
			unit *= at.diagonal[t.i]
		}
		if math.Abs(tie) > faintest*unit || way.inverted {
			pairs = append(pairs, t)
		}
	}
	return pairs.sorted()
}

// read measures Q at x, in some form. It gives nil if Q has no such form.
func (q *priorReader) read(x []float64, way tying) *precisions {
	if !q.probe(x, nil, 0) {
		return nil
	}
	at, before := &precisions{make([]float64, len(q.members)), map[pair]float64{}}, q.own(q.at.prior)
	for _, colour := range q.colours {
		if !q.probe(x, colour, fineStep) {
			return nil
		}
		fall := func(i int) float64 { return (before[i] - q.at.prior[q.members[i]]) / fineStep }
		for _, i := range colour {
			at.diagonal[i] = fall(i)
			for _, j := range q.neighbours[i] {
				at.ties[pairOf(i, j)] += fall(j) / 2
			}
		}
	}
	if !(vec.Least(at.diagonal) > 0) || !way.undirected && !q.factorise(at) {
		return nil
	}
	if way.inverted {
		q.invert(at)
	}
	return at
}

// earlier lists the neighbours before an entry.
func (q *priorReader) earlier(i int) []int {
	count, _ := slices.BinarySearch(q.neighbours[i], i)
	return q.neighbours[i][:count]
}

// factorise turns Q into p and A, from the last entry back. It fails if A would need more places than Q has.
func (q *priorReader) factorise(at *precisions) bool {
	whole := slices.Clone(at.diagonal)
	for i := len(whole) - 1; i >= 0; i-- {
		p, earlier := max(at.diagonal[i], flattest*whole[i]), q.earlier(i)
		if i+1 < len(whole) {
			p = steadied(p, at.diagonal[i+1])
		}
		at.diagonal[i] = p
		for k, j := range earlier {
			at.ties[pair{i, j}] = steadied(at.ties[pair{i, j}]/p, at.ties[pair{i + 1, j + 1}])
			tie := at.ties[pair{i, j}] * p
			at.diagonal[j] -= tie * tie / p
			for _, other := range earlier[:k] {
				t, change := pair{j, other}, tie*at.ties[pair{i, other}]
				if _, placed := at.ties[t]; placed {
					at.ties[t] -= change
				} else if math.Abs(change) > faintest*math.Sqrt(whole[j]*whole[other]) {
					return false
				}
			}
		}
	}
	return true
}

// steadied takes a number for the one after it, if they nearly agree. An explosive series would magnify their rounding at each step.
func steadied(x, after float64) float64 {
	if math.Abs(x-after) < faintest*math.Abs(x) {
		return after
	}
	return x
}

// invert turns A into -A⁻¹, within the pattern.
func (q *priorReader) invert(at *precisions) {
	for i := range at.diagonal {
		earlier := q.earlier(i)
		for k, j := range earlier {
			for _, via := range earlier[k+1:] {
				at.ties[pair{i, j}] -= at.ties[pair{i, via}] * at.ties[pair{via, j}]
			}
		}
	}
}

// readMean solves Q μ = g for the gradient at 0, and for its slope in each parent of the mean. An autoregression may be written with
// a mean or with an intercept, so each of those goes to the one of mean and drift in which it changes less with the scales.
func (q *priorReader) readMean(base []float64) {
	n, other := len(q.members), slices.Clone(base)
	for _, k := range q.scales() {
		other[k] += 1 - scattered(k)/2
	}
	offsets, links := [2][]float64{make([]float64, n), make([]float64, n)}, [2][]link{}
	var sites [2]*precisions
	for k, x := range [][]float64{base, other} {
		if sites[k] = q.read(x, tying{undirected: q.undirected}); sites[k] == nil {
			return
		}
	}
	const level = -1 // stands for the gradient itself
	for _, parent := range slices.Compact(slices.Sorted(slices.Values(append(q.mean.inputs(), level)))) {
		var solved [2][2][]float64 // by site: the mean and the drift
		for k, x := range [][]float64{base, other} {
			if !q.probe(x, nil, 0) {
				return
			}
			g := q.own(q.at.prior)
			if x = slices.Clone(x); parent != level {
				if x[parent] += fineStep; !q.probe(x, nil, 0) {
					return
				}
				vec.Sub(g, q.own(q.at.prior), g)
				vec.Scale(g, 1/fineStep, g)
			}
			solved[k][0], solved[k][1] = q.solve(sites[k], g)
		}
		way := 0
		if !q.undirected && disagreement(solved[0][1], solved[1][1]) < disagreement(solved[0][0], solved[1][0])-exactFit {
			way = 1
		}
		for i, slope := range solved[0][way] {
			if parent == level {
				offsets[way][i] = slope
			} else if math.Abs(slope) > faintest {
				links[way] = append(links[way], link{i, parent, slope})
			}
		}
	}
	q.mean, q.drift = newForm(offsets[0], base, links[0]), newForm(offsets[1], base, links[1])
}

func disagreement(a, b []float64) (mean float64) {
	for i := range a {
		mean += math.Abs(a[i]-b[i]) / (math.Abs(a[i]) + math.Abs(b[i]) + faintest) / float64(len(a))
	}
	return mean
}

// solve returns Q⁻¹ g and A Q⁻¹ g. For undirected effects it takes sweeps of Gauss-Seidel, and has only the first.
func (q *priorReader) solve(at *precisions, g []float64) (mean, drift []float64) {
	n := len(g)
	mean, drift = make([]float64, n), slices.Clone(g)
	for sweep := 0; q.undirected && sweep < meanSweeps*n; sweep++ {
		i, rest := sweep%n, 0.0
		for _, j := range q.neighbours[i] {
			rest += at.ties[pairOf(i, j)] * mean[j]
		}
		mean[i] = (g[i] - rest) / at.diagonal[i]
	}
	if q.undirected {
		return mean, nil
	}
	for i := n - 1; i >= 0; i-- {
		for _, j := range q.earlier(i) {
			drift[j] -= at.ties[pair{i, j}] * drift[i]
		}
	}
	vec.Div(drift, drift, at.diagonal)
	for i := range n {
		mean[i] = drift[i]
		for _, j := range q.earlier(i) {
			mean[i] -= at.ties[pair{i, j}] * mean[j]
		}
	}
	return mean, drift
}
