package autodiff

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework/vec"
)

// A residual that is linear in its coefficients c is A c, for a constant A with a row for each
// observation. With A = QR, ‖A c‖² = ‖R c‖², which has a row for each coefficient. Unlike AᵀA, R is
// as well conditioned as A, and Householder's method needs no pivots or full rank to find it
// (Higham 2002, Accuracy and Stability of Numerical Algorithms, chapter 19).
//
// Coefficients that are picked by group touch only that group's rows. With those columns first, R
// has a few rows for each group, above one triangle for the columns that all rows share.

// design is A, column by column, without its being stored.
type design struct {
	rows    int
	groups  *index   // each row's group; nil if no column is local to groups
	local   [][]term // columns with a coefficient for each group; the terms of one have the same weights
	shared  []column // the last is the constant part
	factors []Value  // the coefficients of the shared columns
	scale   Value    // if set, a gather that multiplies each group's residuals, so that groups share no rows of R
}

// kept is the number of rows of R that each group has.
func (d *design) kept() int {
	if d.scale.Valid() {
		return len(d.local) + len(d.shared)
	}
	return len(d.local)
}

// reducedSquares returns Σ (weight ∘ r)² by way of R, or the zero Value if that would not be cheaper.
// The weight may be unset.
func reducedSquares(r, weight Value) Value {
	terms, ok := linearTerms(r)
	var scale Value
	var indices, always []*index
	for i := 0; !ok && r.isOp(fnMul) && i < 2; i++ {
		if op, picks := r.args[i].op.(gather); picks {
			terms, ok = linearTerms(r.args[1-i])
			scale, always = r.args[i], []*index{op.index}
		}
	}
	if !ok || !r.graph.uses(rewriteQR) {
		return Value{}
	}
	direct := 0
	for i, t := range terms {
		if weight.Valid() {
			terms[i].weights = append(slices.Clone(t.weights), weight)
		}
		direct += passCost + t.width()
		if pick, ok := t.picks(); ok {
			direct += gatherCost - t.width()
			if !slices.Contains(indices, pick) {
				indices = append(indices, pick)
			}
		}
	}
	// Either every index goes into the groups, or only the one with most levels does.
	slices.SortStableFunc(indices, func(a, b *index) int { return b.levels - a.levels })
	var best *design
	least := float64(r.rows*(direct+gatherCost*len(always))+len(terms)*callCost) * worthReducing
	for _, grouped := range [][]*index{indices, indices[:min(1, len(indices))]} {
		if len(always) > 0 && !slices.Contains(grouped, always[0]) {
			grouped = slices.Concat(grouped, always)
		}
		width := 0
		for _, t := range terms {
			if pick, ok := t.picks(); !ok || !slices.Contains(grouped, pick) {
				width += t.width()
			}
		}
		if width > r.rows || width*width > gradientsRepaid*direct {
			continue
		}
		d := newDesign(r, terms, grouped)
		d.scale = scale
		if d.cost() < least {
			best, least = d, d.cost()
		}
		if len(indices) < 2 {
			break
		}
	}
	if best == nil {
		return Value{}
	}
	return best.squares(r.graph)
}

func newDesign(r Value, terms []term, grouped []*index) *design {
	d := &design{rows: r.rows, groups: combinations(grouped)}
	var constant []column
	for _, t := range terms {
		pick, picked := t.picks()
		switch {
		case picked && slices.Contains(grouped, pick):
			i := slices.IndexFunc(d.local, func(c []term) bool { return slices.Equal(c[0].weights, t.weights) })
			if i < 0 {
				i, d.local = len(d.local), append(d.local, nil)
			}
			d.local[i] = append(d.local[i], t)
		case t.isConstant():
			constant = append(constant, t.column(0))
		default:
			for j := range t.width() {
				d.shared = append(d.shared, t.column(j))
			}
			if t.source.Valid() {
				t.coefficient = t.coefficient.Mul(t.vector())
			}
			d.factors = append(d.factors, t.coefficient)
		}
	}
	d.factors = append(d.factors, r.graph.Const(1))
	d.shared = append(d.shared, func(out, scratch []float64, rows []int32) {
		for _, add := range constant {
			add(out, scratch, rows)
		}
	})
	return d
}

func (d *design) cost() float64 {
	m, p, kept := len(d.local), len(d.shared), d.kept()
	cost := p*p + 2*callCost
	if d.groups != nil {
		perGroup := kept*p + (m*m+kept)*passCost
		for _, terms := range d.local {
			for _, t := range terms {
				if pick, _ := t.picks(); pick != d.groups {
					perGroup += gatherCost
				}
			}
		}
		cost += d.groups.levels*perGroup + (m*m+2*kept)*callCost
	}
	return float64(cost)
}

// factor returns R: the triangle of the shared columns, and, for each kept row k, a matrix with
// one column for each group, which holds row k of that group.
func (d *design) factor() (triangle []float64, local [][]float64) {
	m, p := len(d.local), len(d.shared)
	width := m + p
	var columns []column
	for _, terms := range d.local {
		columns = append(columns, term{scale: 1, weights: terms[0].weights}.column(0))
	}
	columns = append(columns, d.shared...)
	order, starts := d.groups.sorted(d.rows)
	groups := len(starts) - 1
	local = make([][]float64, d.kept())
	for k := range local {
		local[k] = make([]float64, width*groups)
	}
	r, storage, block := make([]float64, width*width), make([]float64, (width+1)*factoredRows), make([][]float64, width)
	for group := range groups {
		clear(r[:len(local)*width])
		for rows := range slices.Chunk(order[starts[group]:starts[group+1]], factoredRows) {
			for j, add := range columns {
				block[j] = storage[j*factoredRows:][:len(rows)]
				clear(block[j])
				add(block[j], storage[width*factoredRows:][:len(rows)], rows)
			}
			absorb(r, block)
		}
		for k := range local {
			for j := range width {
				local[k][j*groups+group] = r[k*width+j]
			}
		}
	}
	for j := m; j < width; j++ {
		triangle = append(triangle, r[j*width+m:(j+1)*width]...)
	}
	return triangle, local
}

// absorb makes the upper triangle r the factor of r stacked on a block of columns, which it spoils.
func absorb(r []float64, block [][]float64) {
	for j, v := range block {
		row, norm := r[j*len(block):][:len(block)], floats.Norm(v, 2)
		if norm < 1e-300 {
			continue
		}
		// The reflection I - τ (1, v)(1, v)ᵀ takes the column to (β, 0).
		beta := -math.Copysign(math.Hypot(row[j], norm), row[j])
		tau := (beta - row[j]) / beta
		floats.Scale(1/(row[j]-beta), v)
		row[j] = beta
		for k := j + 1; k < len(block); k++ {
			w := tau * (row[k] + vec.Dot(v, block[k]))
			row[k] -= w
			vec.Axpy(block[k], -w, v)
		}
	}
}

// squares builds ‖R c‖².
func (d *design) squares(g *Graph) Value {
	triangle, local := d.factor()
	m, p := len(d.local), len(d.shared)
	if !allFinite(append(slices.Clone(local), triangle)...) {
		return Value{}
	}
	factors := Concat(d.factors...)
	result, scale := g.Const(0), g.Const(1)
	if d.scale.Valid() {
		scale = d.scale.args[0].pick(d.scale.op.(gather).byGroup(g, d.groups))
	} else {
		r := MatMul(g.Array(triangle, p, p), factors)
		result = dot(r, r)
	}
	effects := make([]Value, m)
	for l, terms := range d.local {
		effects[l] = g.Const(0)
		for _, t := range terms {
			pick, _ := t.picks()
			effects[l] = effects[l].Add(t.coefficient.Scale(t.scale).Mul(t.vector().pick(pick.byGroup(g, d.groups))))
		}
	}
	for k, rows := range local {
		n := d.groups.levels
		r := MatMul(factors, g.Array(rows[m*n:], p, n))
		for l := k; l < m; l++ {
			r = r.Add(g.Vector(rows[l*n : (l+1)*n]).Mul(effects[l]))
		}
		r = r.Mul(scale)
		result = result.Add(dot(r, r))
	}
	return result
}
