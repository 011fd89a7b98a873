package autodiff

import (
	"slices"
	"sync"

	"temper.example/temper/framework/vec"
)

// index picks, for each row, one of some levels. Equal indices are one object.
type index struct {
	at     []int32
	levels int
	covers bool // every level is picked

	once sync.Once // workers bind at the same time
	plan *vec.Index
}

type indexKey struct {
	levels int
	hash   uint64
}

func (g *Graph) index(at []int32, levels int) *index {
	key, picked := indexKey{levels: levels}, make([]bool, levels)
	for _, level := range at {
		key.hash, picked[level] = (key.hash+uint64(level)+1)*0x9e3779b97f4a7c15, true
	}
	if known := g.indices[key]; known != nil && slices.Equal(known.at, at) {
		return known
	}
	g.indices[key] = &index{at: at, levels: levels, covers: !slices.Contains(picked, false)}
	return g.indices[key]
}

// repeatsAll reports whether a function of the levels does all the work of one of the rows, and no more.
func (ix *index) repeatsAll() bool { return ix.covers && ix.levels < len(ix.at) }

// planned returns the index as the kernels take it.
func (ix *index) planned() *vec.Index {
	ix.once.Do(func() { ix.plan = vec.NewIndex(ix.at, ix.levels) })
	return ix.plan
}

// Gather returns the entries of a vector, or the rows of a matrix, at the given positions.
func (v Value) Gather(positions []int) Value {
	switch {
	case !usable(v):
		return v
	case v.rank == 0 || len(positions) == 0 || len(positions) > MaxSize/v.cols:
		return v.graph.Fail("%d entries cannot be picked from %v", len(positions), v)
	}
	if s := (shape{v.rank, len(positions), v.cols}); v.graph.tall(s) && v.varies() {
		return fromColumns(s, func(j int) Value { return v.T().At(j).Gather(positions) })
	}
	at := make([]int32, 0, len(positions)*v.cols)
	for _, position := range positions {
		if position < 0 || position >= v.rows {
			return v.graph.Fail("%v has no entry [%d]", v, position)
		}
		for j := range v.cols {
			at = append(at, int32(position*v.cols+j))
		}
	}
	return v.view(0, vector(v.size())).pick(v.graph.index(at, v.size())).view(0, shape{v.rank, len(positions), v.cols})
}

type gather struct{ *index }

// pick gathers from a vector.
func (v Value) pick(ix *index) Value {
	isRun := true
	for row, level := range ix.at {
		isRun = isRun && level == ix.at[0]+int32(row)
	}
	switch factor, rest := v.split(); {
	case isRun:
		return v.view(int(ix.at[0]), vector(len(ix.at)))
	case rest != v:
		return factor.Mul(rest.pick(ix))
	}
	return apply(gather{ix}, vector(len(ix.at)), v)
}

func (op gather) bind(out []float64, in [][]float64) func() {
	return op.planned().Gather(out, in[0])
}

func (op gather) vjp(v, adjoint Value, _ int) Value {
	factor, rest := adjoint.split()
	if rest.isOp(fill{}) {
		factor, rest = rest.args[0], v.graph.Const(1).widen(v.shape)
	}
	if len(op.at) < op.levels { // the rows are the cheaper to scale, and the sum of such adjoints is then made in place
		factor, rest = v.graph.Const(1), factor.Mul(rest)
	}
	return factor.Mul(apply(scatter{index: op.index}, v.args[0].shape, rest))
}

func (gather) byRows(v Value) rowPlan { return rowPlan{rows: v.rows, whole: 1} }

func (op gather) onRows(from, to int) operation { return gather{op.part(from, to)} }

func (ix *index) part(from, to int) *index { return &index{at: ix.at[from:to], levels: ix.levels} }

// scatter is the transpose of gather. With a second argument it adds to that, in place if it can.
type scatter struct {
	noSecondDerivative
	*index
}

func (op scatter) bind(out []float64, in [][]float64) func() {
	add := op.planned().ScatterAdd(out, in[0])
	return func() {
		if len(in) == 1 {
			clear(out)
		} else if &out[0] != &in[1][0] {
			copy(out, in[1])
		}
		add()
	}
}

func (op scatter) byRows(Value) rowPlan { return rowPlan{rows: len(op.at), summed: true} }

func (op scatter) onRows(from, to int) operation { return scatter{index: op.part(from, to)} }
