package centring

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"temper.example/temper/framework/vec"
)

// A model that is not centred turns its coordinates x into what the data see, u = M(θ) x. At x = 0 the gradient in u does not
// depend on the parents of M, so that in x shows how M does. The readers here take M for a diagonal factor times A⁻¹.

// mixing is a guess at M.
type mixing struct {
	tying
	pairs        pattern
	ties, factor reader
}

// readFactor sets the factor, with any ties, and returns its misfit.
func (r *rereading) readFactor(seen, parents []int) (misfit float64) {
	if r.pairs == nil {
		if misfit := r.try(r.blocks(parents), parents, parents); misfit <= roughFit {
			return misfit
		}
		// Whatever shapes a recurrence is a parent, even if its own prior is counted in the likelihood.
		if misfit := r.try(r.series(seen), seen, parents); misfit <= roughFit {
			return misfit
		}
	}
	factor := r.factorReader(nil, nil)
	if parents = r.diagonal(parents, factor); len(parents) > 0 {
		r.factor, misfit = separate(factor, r.base, parents, false)
	}
	return misfit
}

// try returns the misfit of a guess, and takes it if that is small enough.
func (r *rereading) try(m *mixing, tieParents, parents []int) (misfit float64) {
	if m == nil {
		return math.Inf(1)
	}
	ties, misfit := separate(m.ties, r.base, tieParents, true)
	factor, more := separate(m.factor, r.base, slices.Compact(slices.Sorted(slices.Values(slices.Concat(parents, ties.inputs())))), false)
	if misfit += more; misfit <= roughFit {
		r.tying, r.pairs, r.ties, r.factor = m.tying, m.pairs, ties, factor
	}
	return misfit
}

// slopes is the likelihood's gradient in the members, with a step in some of them, or nil.
func (r *rereading) slopes(x []float64, moved ...int) []float64 {
	if !r.probe(x, moved, probeStep) {
		return nil
	}
	return r.own(r.at.like)
}

// factorReader reads the gradient in v = A⁻¹ x, over that at the base. An entry that has none, for want of data, follows its neighbour.
func (r *rereading) factorReader(pairs pattern, ties reader) reader {
	read := func(x []float64) (inV, inX []float64) {
		var a []float64
		if ties != nil {
			a = ties(x)
		}
		if inX = r.slopes(x); inX == nil || len(a) != len(pairs) {
			return nil, nil
		}
		inV = slices.Clone(inX)
		for k, t := range pairs {
			inV[t.j] += a[k] * inX[t.i]
		}
		return inV, inX
	}
	level, whole := read(r.base)
	sources, last := make([]int, len(level)), -1
	for turn := range 2 * len(level) {
		i := turn % len(level)
		if math.Abs(level[i]) > silent*max(math.Abs(whole[i]), math.Sqrt(math.Abs(r.net.curvature[r.members[i]]))) {
			last = i
		}
		sources[i] = last
	}
	return func(x []float64) []float64 {
		g, _ := read(x)
		if g == nil || last < 0 {
			return nil
		}
		ratios := make([]float64, len(g))
		for i, source := range sources {
			ratios[i] = g[source] / level[source]
		}
		return ratios
	}
}

// diagonal keeps the parents that scale each member alone, unlike the length of a Gaussian process. With S the
// change in the gradient, such a parent turns the curvature H into S H S.
func (r *rereading) diagonal(parents []int, factor reader) []int {
	bend := func(x, factors []float64) []float64 {
		level, x := r.slopes(x), slices.Clone(x)
		for i, k := range r.members {
			x[k] += probeStep * r.widths[i] * scattered(i) / factors[i]
		}
		bent := r.slopes(x)
		if level == nil || bent == nil {
			return nil
		}
		vec.Sub(bent, bent, level)
		vec.Div(bent, bent, factors)
		return bent
	}
	want := bend(r.base, slices.Repeat([]float64{1}, len(r.members)))
	return slices.DeleteFunc(slices.Clone(parents), func(k int) bool {
		x := slices.Clone(r.base)
		x[k] -= 0.5
		factors := factor(x)
		if factors == nil || want == nil {
			return true
		}
		got := bend(x, factors)
		return got == nil || !(disagreement(got, want) < roughFit/10)
	})
}

// blocks takes M for one small triangle F in each of many blocks, as for correlated slopes. With a row for each block, the gradients
// are G F, so a regression on those at the origin, where F is diagonal, gives F but for the scales of its rows.
func (r *rereading) blocks(parents []int) *mixing {
	pattern, _ := r.net.like.among(r.members)
	blocks, size := pattern.blocks(len(r.members))
	whole := slices.DeleteFunc(slices.Clone(blocks), func(b []int) bool { return len(b) < size })
	if size < 2 || size > largestBlock || len(whole) < size {
		return nil
	}
	rows := func(x []float64) *mat.Dense {
		g, m := r.slopes(x), mat.NewDense(len(whole), size, nil)
		for b := 0; b < len(whole) && g != nil; b++ {
			for place, i := range whole[b] {
				m.Set(b, place, g[i])
			}
		}
		return m
	}
	origin := slices.Clone(r.base)
	for _, k := range parents {
		origin[k] = r.origin[k]
	}
	var inverse, gram mat.Dense
	g := rows(origin)
	gram.Mul(g.T(), g)
	if inverse.Solve(&gram, g.T()) != nil {
		return nil
	}
	triangle := func(x []float64) *mat.Dense {
		var f mat.Dense
		f.Mul(&inverse, rows(x))
		return &f
	}
	m, places, f := &mixing{tying: tying{inverted: true, innovations: true}}, make([]int, len(r.members)), triangle(r.base)
	for _, block := range blocks { // a block that lacks data for its last entries is short
		for place, i := range block {
			places[i] = place
			for before, j := range block[:place] {
				if math.Abs(f.At(place, before)) > faintest*math.Abs(f.At(place, place)) {
					m.pairs = append(m.pairs, pair{i, j})
				}
			}
		}
	}
	if m.pairs == nil {
		return nil
	}
	m.pairs = m.pairs.sorted()
	m.ties = func(x []float64) (ties []float64) {
		f := triangle(x)
		for _, t := range m.pairs {
			ties = append(ties, -f.At(places[t.i], places[t.j])/f.At(places[t.i], places[t.i]))
		}
		return ties
	}
	m.factor = func(x []float64) (factors []float64) {
		f := triangle(x)
		for _, place := range places {
			factors = append(factors, f.At(place, place))
		}
		return factors
	}
	return m
}
