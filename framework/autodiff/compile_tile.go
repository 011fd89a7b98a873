package autodiff

import "slices"

// A computation over many rows runs a tile of rows at a time. Its temporaries then stay in cache, the
// gradient finds the data where the density left it, and a worker's memory does not grow with the rows.

// rowwise is an operation whose work can be split by rows.
type rowwise interface {
	// byRows says how. For a value that cannot be split, it gives no rows.
	byRows(v Value) rowPlan
	// onRows returns the operation for a run of the rows.
	onRows(from, to int) operation
}

type rowPlan struct {
	rows   int
	whole  int  // the number of leading arguments that every tile needs whole; scalars always are
	summed bool // the result is the sum of those of the tiles, not the tiles end to end
}

func planOf(v Value) rowPlan {
	var plan rowPlan
	switch op := v.op.(type) {
	case rowwise:
		plan = op.byRows(v)
	case elementwise, fill:
		plan.rows = v.size()
	case sum, inner, sumLog:
		plan = rowPlan{rows: v.args[0].size(), summed: true}
	}
	// Matrices are left whole, since the products that use them need them so.
	if plan.rows < manyRows || v.rank == 2 || slices.ContainsFunc(v.args[plan.whole:], func(a Value) bool { return a.rank == 2 }) {
		return rowPlan{}
	}
	return plan
}

// tiler copies values to a new graph, splitting them as it goes. A program takes steps in the order
// that they were made, so it makes all the steps of one tile before any of the next.
type tiler struct {
	graph  *Graph
	copies map[Value]Value
	tiles  map[tile]Value
}

type tile struct {
	Value
	from int
}

// tiled returns the inputs and stages on a graph that works by tiles, or as they are if none has many rows.
func (g *Graph) tiled(inputs []Value, stages [][]Value) (*Graph, []Value, [][]Value) {
	needed := g.reachable(slices.Concat(stages...))
	if !g.uses(rewriteTile) || !slices.ContainsFunc(needed, func(v Value) bool { return planOf(v).summed }) {
		return g, inputs, stages
	}
	t := &tiler{NewGraph(), map[Value]Value{}, map[tile]Value{}}
	t.graph.disabled = g.disabled
	newInputs := make([]Value, len(inputs))
	for i, input := range inputs {
		newInputs[i] = t.graph.Input(input.Shape()...)
		t.copies[input] = newInputs[i]
	}
	// Sums share a pass over the rows unless one needs another.
	var passes [][]Value
	depth := map[Value]int{}
	for _, v := range needed {
		for _, a := range v.args {
			depth[v] = max(depth[v], depth[a])
			if planOf(a).summed && !isSavedRows(v) {
				depth[v] = max(depth[v], depth[a]+1)
			}
		}
		if planOf(v).summed {
			passes = append(passes, make([][]Value, max(0, depth[v]+1-len(passes)))...)
			passes[depth[v]] = append(passes[depth[v]], v)
		}
	}
	for _, sums := range passes {
		t.pass(sums)
	}
	newStages := make([][]Value, len(stages))
	for i, outputs := range stages {
		for _, v := range outputs {
			newStages[i] = append(newStages[i], t.whole(v))
		}
	}
	return t.graph, newInputs, newStages
}

// isSavedRows reports whether v is what a split operation saved, a number for each row.
func isSavedRows(v Value) bool {
	op, ok := v.op.(view)
	return ok && op.offset == v.args[0].size() && planOf(v.args[0]).rows == v.size()
}

func (t *tiler) pass(sums []Value) {
	for from, more := 0, true; more; from += tileRows {
		more = false
		for _, v := range sums {
			if from < planOf(v).rows {
				part := t.step(v, from)
				if _, scatters := v.op.(scatter); scatters && from > 0 { // so that a tile does not pay for every level
					part = apply(part.op, v.shape, part.args[0], t.copies[v])
				} else if from > 0 {
					part = apply(fnAdd, v.shape, t.copies[v], part)
				}
				t.copies[v], more = part, true
			}
		}
	}
}

// whole returns the copy of v.
func (t *tiler) whole(v Value) Value {
	c, ok := t.copies[v]
	switch {
	case ok:
		return c
	case !v.varies():
		c = t.graph.constant(v.data, v.shape)
	case v.op == nil: // an input that is missing, as the compiler will say
		c = t.graph.Input(v.Shape()...)
	case planOf(v).rows > 0 || isSavedRows(v):
		var parts []Value
		for from := 0; from < v.size(); from += tileRows {
			parts = append(parts, t.rows(v, from))
		}
		c = Concat(parts...)
	default:
		c = remake(v.op, v.shape, mapped(v.args, t.whole))
	}
	t.copies[v] = c
	return c
}

// rows returns one tile of an array, as a vector.
func (t *tiler) rows(v Value, from int) Value {
	s := vector(min(tileRows, v.size()-from))
	switch plan := planOf(v); {
	case isSavedRows(v):
		return t.step(v.args[0], from).saved(0, s)
	case plan.rows > 0 && !plan.summed:
		return t.step(v, from)
	}
	return t.whole(v).view(from, s)
}

// step applies the operation of v to one tile.
func (t *tiler) step(v Value, from int) Value {
	if c, ok := t.tiles[tile{v, from}]; ok {
		return c
	}
	plan, op, s := planOf(v), v.op, v.shape
	to := min(from+tileRows, plan.rows)
	args := make([]Value, len(v.args))
	for i, a := range v.args {
		if i < plan.whole || a.rank == 0 {
			args[i] = t.whole(a)
		} else {
			args[i] = t.rows(a, from)
		}
	}
	if split, ok := op.(rowwise); ok {
		op = split.onRows(from, to)
	}
	if !plan.summed {
		s = vector(to - from)
	}
	t.tiles[tile{v, from}] = remake(op, s, args)
	return t.tiles[tile{v, from}]
}
