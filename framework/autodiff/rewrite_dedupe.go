package autodiff

import "math"

// Where the predictors are categories, many rows of the data are the same. A sum then needs each
// distinct row once, weighted by how often it occurs.

// sumOfDistinct returns Σ weight ∘ v over the distinct rows of v, or the zero Value if there are too
// many. The weight is constant, or unset.
func sumOfDistinct(weight, v Value) Value {
	if !v.graph.uses(rewriteDedupe) || v.rank != 1 || v.rows < fewestRepeatedRows || !v.varies() {
		return Value{}
	}
	r := &repeats{most: min(v.rows/leastRepeats, mostDistinctRows), seen: map[Value]bool{}, copies: map[Value]Value{}}
	if !r.collect(v) || !r.group(v.rows) {
		return Value{}
	}
	weights := make([]float64, len(r.first))
	for row, group := range r.groups {
		if weight.Valid() {
			weights[group] += weight.data[row]
		} else {
			weights[group]++
		}
	}
	return dot(v.graph.Vector(weights), r.distinct(v))
}

// repeats finds the rows of a vector that are equal whatever the inputs are.
type repeats struct {
	most    int
	columns []func(row int) uint64 // all that tells one row from another
	groups  []int32                // by row
	first   []int                  // a row of each group
	seen    map[Value]bool
	copies  map[Value]Value
}

// collect finds the columns of v, and reports whether each row of v depends only on that row of them.
func (r *repeats) collect(v Value) bool {
	if v.rank == 0 || r.seen[v] {
		return true
	}
	r.seen[v] = true
	numbers := func(entries []float64, stride int) {
		r.columns = append(r.columns, func(row int) uint64 { return math.Float64bits(entries[row*stride]) })
	}
	switch op := v.op.(type) {
	case nil:
		numbers(v.data, 1)
		return !v.varies()
	case gather:
		r.columns = append(r.columns, func(row int) uint64 { return uint64(op.at[row]) })
		return true
	case product:
		for j := 0; isDesign(v) && j < v.args[1].rows; j++ {
			numbers(op.designColumn(v, j))
		}
		return isDesign(v)
	case elementwise, logAddExp, fill:
		for _, a := range v.args {
			if !r.collect(a) {
				return false
			}
		}
		return true
	}
	return false
}

// group sorts the rows into groups, and reports whether there are few enough.
func (r *repeats) group(rows int) bool {
	byHash := map[uint64]int32{}
	for row := range rows {
		var hash uint64
		for _, column := range r.columns {
			hash = (hash ^ column(row)) * 0x9e3779b97f4a7c15
			hash ^= hash >> 29
		}
		group, known := byHash[hash]
		if !known || !r.equal(row, r.first[group]) {
			if len(r.first) == r.most {
				return false
			}
			group, r.first = int32(len(r.first)), append(r.first, row)
			byHash[hash] = group
		}
		r.groups = append(r.groups, group)
	}
	return true
}

func (r *repeats) equal(a, b int) bool {
	for _, column := range r.columns {
		if column(a) != column(b) {
			return false
		}
	}
	return true
}

// distinct returns v with one row for each group.
func (r *repeats) distinct(v Value) Value {
	c, known := r.copies[v]
	if known {
		return c
	} else if v.rank == 0 {
		return v
	}
	s := vector(len(r.first))
	switch op := v.op.(type) {
	case nil:
		c = v.Gather(r.first)
	case gather:
		at := make([]int32, s.rows)
		for i, row := range r.first {
			at[i] = op.at[row]
		}
		c = v.args[0].pick(v.graph.index(at, op.levels))
	case product:
		var columns []float64
		for j := range v.args[1].rows {
			entries, stride := op.designColumn(v, j)
			for _, row := range r.first {
				columns = append(columns, entries[row*stride])
			}
		}
		c = MatMul(v.args[1], v.graph.Array(columns, v.args[1].rows, s.rows))
	case logAddExp:
		c = remake(logAddExp{size: s.rows}, s, mapped(v.args, r.distinct))
	default:
		c = remake(op, s, mapped(v.args, r.distinct))
	}
	r.copies[v] = c
	return c
}
