package autodiff

import (
	"cmp"
	"slices"
)

// Packing copies data, so it is for tables that are small. Large ones are limited by memory's speed anyway.
const (
	mostPackedRows = 1 << 16
	mostPacked     = 1 << 22
	fewLevels      = 6 // a column for each is quicker than an index
)

// packer rewrites each linear predictor, such as weight ∘ (a + X b + c x), as one product of a constant
// matrix and a vector. That takes one pass over the rows each way, however it was written.
type packer struct {
	users  map[Value]int
	packed map[Value]Value
}

// Optimise returns a value equal to y that is quicker to compute and to differentiate. It makes the
// changes that depend on the whole expression, so call it last. A [Model] does.
func Optimise(y Value) Value {
	if !y.Valid() {
		return y
	}
	if y.rank == 0 {
		y = rolled(y)
	}
	p := packer{map[Value]int{}, map[Value]Value{}}
	for _, v := range y.graph.reachable([]Value{y}) {
		for i, a := range v.args {
			if i == 0 || a != v.args[0] {
				p.users[a]++
			}
		}
	}
	return p.rewrite(y)
}

func (p packer) rewrite(v Value) Value {
	result, ok := p.packed[v]
	if ok || v.op == nil {
		return cmp.Or(result, v)
	}
	op, args := v.op, v.args
	if found := asParabola(v); found != nil {
		op, args = parabola{}, found
	} else if v.rank == 1 && v.rows <= mostPackedRows && (v.made(fnAdd) || v.made(fnMul) && !v.args[0].varies()) {
		result = p.predictor(v)
	}
	if !result.Valid() {
		args = slices.Clone(args)
		for i, a := range args {
			args[i] = p.rewrite(a)
		}
		if result = v; !slices.Equal(args, v.args) {
			result = remake(op, v.shape, args)
		}
	}
	p.packed[v] = result
	return result
}

// predictor packs v, or returns the zero Value if that would save no pass.
func (p packer) predictor(v Value) Value {
	// A part that others use is computed anyway.
	terms, passes, ok := termsOf(v, func(part Value) bool { return part != v && p.users[part] > 1 })
	var dense, others []term
	width, constant := 0, false
	for _, t := range terms {
		pick, picks := t.picks()
		if picks && pick.levels <= fewLevels {
			passes += 2
		}
		if t.source.Valid() && (p.users[t.source] > 1 || !isDesign(t.source) && (!picks || pick.levels > fewLevels)) {
			others, passes = append(others, t), passes-1-len(t.weights)
			continue
		}
		if dense, width, constant = append(dense, t), width+t.width(), constant || t.isConstant(); t.source.Valid() {
			passes++
		}
	}
	if !ok || passes < 2 || width < 2 || width*v.rows > mostPacked {
		return Value{}
	}
	d := newDesign(v, dense, nil)
	if !constant {
		d.shared, d.factors = d.shared[:len(d.shared)-1], d.factors[:len(d.factors)-1]
	}
	rows, _ := d.groups.sorted(v.rows)
	columns, scratch := make([]float64, len(d.shared)*v.rows), make([]float64, v.rows)
	for j, add := range d.shared {
		add(columns[j*v.rows:][:v.rows], scratch, rows)
	}
	if !allFinite(columns) { // the rows that Where leaves out would reach the gradient
		return Value{}
	}
	result := MatMul(p.rewrite(Concat(d.factors...)), v.graph.Array(columns, len(d.shared), v.rows))
	for _, t := range others {
		part := p.rewrite(t.source)
		for _, w := range t.weights {
			part = part.Mul(w)
		}
		result = result.Add(p.rewrite(t.coefficient).Scale(t.scale).Mul(part))
	}
	return result
}
