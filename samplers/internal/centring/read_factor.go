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
	ways := []*mixing{nil, nil, {factor: r.factorReader(nil, nil)}}
	if r.pairs == nil {
		ways[0], ways[1] = r.blocks(parents), r.series(seen)
	}
	for _, m := range ways {
		if m == nil {
			continue
		}
		var ties *product
		parents, misfit := parents, 0.0
		switch {
		case m.inverted:
			ties, misfit = separate(m.ties, r.base, parents, true)
		case m.pairs != nil: // whatever shapes a recurrence is a parent, even if its own prior is counted in the likelihood
			ties, misfit = separate(m.ties, r.base, seen, true)
			parents = slices.Compact(slices.Sorted(slices.Values(slices.Concat(parents, ties.inputs()))))
		default:
			if parents = r.diagonal(parents, m.factor); len(parents) == 0 {
				return 0
			}
		}
		factor, more := separate(m.factor, r.base, parents, false)
		misfit += more
		if factor == nil || m.pairs != nil && misfit > roughFit {
			continue
		}
		if r.factor = factor; m.pairs != nil {
			r.tying, r.pairs, r.ties = m.tying, m.pairs, ties
		}
		return misfit
	}
	return 1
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

// series takes M for a recurrence. The likelihood's curvature H = Mᵀ D M then makes Aᵀ H a lower triangle,
// which gives the column of A under an entry from the few columns of H after it.
func (r *rereading) series(parents []int) *mixing {
	pattern, _ := r.net.like.among(r.members)
	later, middle := pattern.neighbours(len(r.members)), 0
	for j, all := range later {
		count, _ := slices.BinarySearch(all, j)
		if later[j] = all[count:]; j <= len(later)/2 && len(later[j]) > longestLag+1 {
			middle = j
		}
	}
	level := r.slopes(r.base)
	for lags := 1; lags <= longestLag && lags+1 < len(later[middle]) && level != nil; lags++ {
		if a := r.recurrence(r.base, level, middle, later[middle][:lags+2], lags); a == nil {
			continue
		}
		for j := range later {
			later[j] = later[j][:min(lags, len(later[j]))]
		}
		return r.recurrences(parents, later)
	}
	return nil
}

// recurrence returns the entries of A under entry j, in the first few of some later rows. It gives nil unless the other rows agree.
func (r *rereading) recurrence(x, level []float64, j int, later []int, lags int) []float64 {
	h, want := mat.NewDense(len(later), lags, nil), mat.NewVecDense(len(later), nil)
	for k, moved := range later {
		column := r.slopes(x, moved)
		if column == nil {
			return nil
		}
		size := math.Abs(column[later[0]]-level[later[0]]) + math.Abs(column[j]-level[j])
		want.SetVec(k, (level[j]-column[j])/size)
		for lag, i := range later[:lags] {
			h.Set(k, lag, (column[i]-level[i])/size)
		}
	}
	var a, got mat.VecDense
	if !finite(mat.Sum(h)) || a.SolveVec(h, want) != nil {
		return nil
	}
	got.MulVec(h, &a)
	if !mat.EqualApprox(&got, want, exactRecurrence) {
		return nil
	}
	return a.RawVector().Data
}

// recurrences reads all of A at two sites. Entries that change alike between those are then read through one of them.
func (r *rereading) recurrences(parents []int, later [][]int) *mixing {
	m := &mixing{tying: tying{innovations: true}}
	for j := range later {
		for _, i := range later[j] {
			m.pairs = append(m.pairs, pair{i, j})
		}
	}
	read := func(x []float64, pairs pattern) []float64 {
		level, values := r.slopes(x), make([]float64, len(pairs))
		for k := 0; k < len(pairs) && level != nil; k++ {
			t := pairs[k]
			if a := r.recurrence(x, level, t.j, later[t.j], len(later[t.j])); a != nil {
				values[k] = a[slices.Index(later[t.j], t.i)]
			}
		}
		return values
	}
	other := slices.Clone(r.base)
	for _, k := range parents {
		other[k] -= (1 + scattered(k)) / 4
	}
	all := m.pairs.sorted()
	first, second := read(r.base, all), read(other, all)
	var changes, sizes []float64
	var leaders pattern
	var kinds []int
	m.pairs = nil
	for k, t := range all {
		change := second[k] / first[k]
		if !finite(change) || math.Abs(first[k]) < faintest {
			continue
		}
		kind := slices.IndexFunc(changes, func(c float64) bool { return math.Abs(change/c-1) < exactFit })
		if kind < 0 {
			kind, changes, leaders = len(changes), append(changes, change), append(leaders, t)
		}
		m.pairs, kinds, sizes = append(m.pairs, t), append(kinds, kind), append(sizes, first[k])
		if len(leaders) > mostKinds {
			return nil
		}
	}
	level := read(r.base, leaders)
	m.ties = func(x []float64) []float64 {
		changes, ties := read(x, leaders), slices.Clone(sizes)
		vec.Div(changes, changes, level)
		for k, kind := range kinds {
			ties[k] *= changes[kind]
		}
		return ties
	}
	m.factor = r.factorReader(m.pairs, m.ties)
	return m
}
