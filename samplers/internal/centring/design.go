package centring

import (
	"slices"
)

// tying says how the prior ties effects to each other. With A a triangle of unit diagonal, and p the precisions:
type tying struct {
	// undirected effects have the precision matrix Q with p on its diagonal and the ties off it. Otherwise the ties are
	// entries of A, and Q = Aᵀ p A, so that each effect has a normal prior given those before it.
	undirected bool
	// inverted ties are those of -A⁻¹, as a Cholesky factor of a covariance gives them.
	inverted bool
	// innovations says that the coordinates are x = A v, where v is what the data see. Otherwise they are v itself.
	innovations bool
}

// effects is some coordinates whose spread other coordinates set. It does not change.
type effects struct {
	members []int
	tying
	pairs       pattern
	ties        *product
	precision   *product // p
	mean, drift form     // the prior's A v has the mean A × mean + drift
	// The data see factor × v. With noise and reach, which may be nil, it gives h and r.
	factor, noise, reach *product
	widths               []float64 // of the likelihood in factor × v, roughly
	predictors           []int     // the coordinates that b may read, the likeliest first
}

// scales lists the coordinates that the spread depends on, some more than once.
func (e *effects) scales() []int {
	return slices.Concat(e.precision.inputs(), e.ties.inputs(), e.factor.inputs(), e.noise.inputs())
}

// inputs lists all that the map reads but the predictors, which are never effects.
func (e *effects) inputs() []int {
	return slices.Concat(e.scales(), e.reach.inputs(), e.mean.inputs(), e.drift.inputs())
}

// setNoise takes the logarithms of h² and r, less the factor's share.
func (e *effects) setNoise(data, reach form) {
	optional := func(f form) *product {
		if f.constant() {
			return nil
		}
		return newProduct(f)
	}
	e.noise, e.reach = optional(combined([]float64{0.5}, []form{data})), optional(reach)
}

// isSeries reports whether the coordinates are the innovations of one.
func (e *effects) isSeries() bool { return e.innovations && !e.inverted }

// priorPattern is that of Q.
func (e *effects) priorPattern() (p pattern) {
	p = slices.Clone(e.pairs)
	for i, tied := range e.pairs.neighbours(len(e.members)) {
		for k, j := range tied {
			for _, other := range tied[:k] {
				if j < i && !e.undirected {
					p = append(p, pair{j, other})
				}
			}
		}
	}
	return p
}

// feed is a row of a program's inputs, with a product or a form to fill it.
type feed struct {
	row
	when    phase
	product *product
	form    *form
}

// design is the map of some effects, but for the numbers that the warm-up learns. It does not change.
type design struct {
	effects            []*effects
	members            []int
	scales, predictors []int
	pairs              pattern // of D
	columns            []column

	*program
	feeds              []feed
	weights, estimate  row   // inputs: D and b
	pivots, solved     row   // with P = U pivots Uᵀ for a triangle U of unit diagonal, the solution of U solved = t
	z, x               row   // v = U⁻ᵀ z
	given, back        row   // the same for the inverse, which goes from x to z
	seen, reach, plain []int // the slots of h, r and v
	outward            pattern
	outwardSlots       []int // of the entries of A, where x = A v
}

// newDesign returns nil if its factorisation takes over so many products.
func newDesign(all []*effects, pairs pattern, products int) *design {
	d, whole := &design{effects: all, pairs: pairs}, slices.Clone(pairs)
	for _, e := range all {
		for _, t := range e.priorPattern() {
			whole = append(whole, pair{t.i + len(d.members), t.j + len(d.members)})
		}
		d.members, d.scales = append(d.members, e.members...), append(d.scales, e.scales()...)
		for _, k := range e.predictors {
			if !slices.Contains(d.predictors, k) && len(d.predictors) < mostPredictors {
				d.predictors = append(d.predictors, k)
			}
		}
	}
	d.predictors = slices.DeleteFunc(d.predictors, func(k int) bool { return slices.Contains(d.members, k) })
	d.scales = slices.Compact(slices.Sorted(slices.Values(d.scales)))
	if d.columns = whole.eliminate(len(d.members), products); d.columns == nil {
		return nil
	}
	d.write()
	return d
}

// system is P v = t while it is being written.
type system struct {
	*writer
	*design
	matrix      map[pair]number
	target      []number
	seen, reach []number
	outward     [][]term // the rows of A, where x = A v
}

// term is an entry in a row of A.
type term struct {
	j     int
	value number
}

func (s *system) addProduct(i, j int, a, b number) {
	s.matrix[pairOf(i, j)] = s.mulAdd(s.matrix[pairOf(i, j)], a, b)
}

func (s *system) feedProduct(p *product, n int) []number {
	if p == nil {
		return slices.Repeat([]number{one}, n)
	}
	return s.input(feed{product: p}, p.size(), p.runs, p.inputs())
}

func (s *system) feedForm(whole *form) []number {
	if whole.constant() && !slices.ContainsFunc(whole.offsets, func(x float64) bool { return x != 0 }) {
		return make([]number, len(whole.offsets))
	}
	f, runs := whole.joined()
	return s.input(feed{form: &f}, len(f.offsets), runs, f.inputs())
}

func (s *system) input(f feed, n int, runs []row, inputs []int) (numbers []number) {
	if len(inputs) > 0 {
		f.when = whenLocated
	}
	numbers, f.row = s.inputs(n, f.when)
	s.feeds = append(s.feeds, f)
	if runs == nil {
		return numbers
	}
	var all []number
	for k, r := range runs {
		all = append(all, slices.Repeat(numbers[k:k+1], r.size)...)
	}
	return all
}

// triangle returns the rows of A, without their diagonal.
func (s *system) triangle(e *effects) [][]term {
	rows := make([][]term, len(e.members))
	for k, value := range s.feedProduct(e.ties, len(e.pairs)) {
		t := e.pairs[k]
		rows[t.i] = append(rows[t.i], term{t.j, value})
	}
	for i := 0; e.inverted && i < len(rows); i++ { // the pattern is whole blocks, so the inverse has the same
		given := slices.Clone(rows[i])
		for k, t := range rows[i] {
			for _, via := range given {
				if at := slices.IndexFunc(rows[via.j], func(u term) bool { return u.j == t.j }); at >= 0 {
					rows[i][k].value = s.mulAdd(rows[i][k].value, via.value, rows[via.j][at].value)
				}
			}
		}
	}
	return rows
}

// addPrior adds Q and Q μ for some effects that start at an entry.
func (s *system) addPrior(e *effects, first int) {
	n := len(e.members)
	precision, mean, drift, target := s.feedProduct(e.precision, n), s.feedForm(&e.mean), s.feedForm(&e.drift), s.target[first:]
	for i, terms := range s.triangle(e) {
		if e.undirected {
			for _, t := range terms {
				s.addProduct(first+i, first+t.j, t.value, one)
				target[i], target[t.j] = s.mulAdd(target[i], t.value, mean[t.j]), s.mulAdd(target[t.j], t.value, mean[i])
			}
			terms = nil
		}
		expected := s.mulAdd(drift[i], mean[i], one)
		for _, t := range terms {
			if e.innovations {
				s.outward[first+i] = append(s.outward[first+i], term{first + t.j, t.value})
			} else {
				expected = s.mulAdd(expected, t.value, mean[t.j])
			}
		}
		terms = append([]term{{i, one}}, terms...)
		for k, t := range terms {
			weighted := s.mul(precision[i], t.value)
			target[t.j] = s.mulAdd(target[t.j], weighted, expected)
			for _, u := range terms[:k+1] {
				s.addProduct(first+t.j, first+u.j, weighted, u.value)
			}
		}
	}
}

// addData adds h D h and r b.
func (s *system) addData() {
	for _, e := range s.effects {
		n := len(e.members)
		factor, noise, reach := s.feedProduct(e.factor, n), s.feedProduct(e.noise, n), s.feedProduct(e.reach, n)
		for i := range n {
			s.seen, s.reach = append(s.seen, s.mul(factor[i], noise[i])), append(s.reach, s.mul(factor[i], reach[i]))
		}
	}
	n := len(s.members)
	var weights, estimate []number
	weights, s.weights = s.inputs(n+len(s.pairs), whenFitted)
	estimate, s.estimate = s.inputs(n, whenLocated)
	for i := range n {
		s.addProduct(i, i, weights[i], s.mul(s.seen[i], s.seen[i]))
		s.target[i] = s.mulAdd(s.target[i], s.reach[i], estimate[i])
	}
	for k, t := range s.pairs {
		s.addProduct(t.i, t.j, weights[n+k], s.mul(s.seen[t.i], s.seen[t.j]))
	}
}

// factorise lines up the pivots and the solution, and returns the columns of -U.
func (s *system) factorise() (lower [][]term) {
	n := len(s.members)
	lower, pivots := make([][]term, n), make([]number, n)
	for _, c := range s.columns {
		j := c.pivot
		pivots[j] = s.matrix[pair{j, j}]
		for k, i := range c.later {
			ratio := s.mul(s.matrix[pairOf(i, j)], s.reciprocal(pivots[j]))
			lower[j], s.target[i] = append(lower[j], term{i, ratio}), s.mulAdd(s.target[i], ratio, s.target[j])
			for _, other := range c.later[:k+1] {
				s.addProduct(i, other, ratio, s.matrix[pairOf(other, j)])
			}
		}
	}
	s.pivots, s.solved = s.line(pivots), s.line(s.target)
	return lower
}

func (s *system) sum(c number, terms []term, v []number) number {
	for _, t := range terms {
		c = s.mulAdd(c, t.value, v[t.j])
	}
	return c
}

// write compiles the factorisation and the solves.
func (d *design) write() {
	n, first := len(d.members), 0
	s := &system{writer: newWriter(), design: d, matrix: map[pair]number{}, target: make([]number, n), outward: make([][]term, n)}
	for _, e := range d.effects {
		s.addPrior(e, first)
		first += len(e.members)
	}
	s.addData()
	lower := s.factorise()

	var v, entries []number
	v, d.z = s.inputs(n, whenMapped)
	for _, c := range slices.Backward(d.columns) {
		v[c.pivot] = s.sum(v[c.pivot], lower[c.pivot], v)
	}
	if slices.ContainsFunc(d.effects, (*effects).isSeries) {
		s.line(v) // its recurrence is then undone by vector operations
	}
	x := make([]number, n)
	for i, terms := range s.outward {
		x[i] = s.sum(v[i], terms, v)
		for _, t := range terms {
			d.outward, entries = append(d.outward, pair{i, t.j}), append(entries, t.value)
		}
	}
	d.x = s.line(x)

	v, d.given = s.inputs(n, whenInverted)
	for i, terms := range s.outward {
		v[i] = s.mulAdd(v[i], s.sum(zero, terms, v), minusOne)
	}
	for j := range n {
		x[j] = s.mulAdd(v[j], s.sum(zero, lower[j], v), minusOne)
	}
	d.back = s.line(x)
	d.program = s.compile()
	d.seen, d.reach, d.plain, d.outwardSlots = s.slotsOf(s.seen), s.slotsOf(s.reach), s.slotsOf(v), s.slotsOf(entries)
}
