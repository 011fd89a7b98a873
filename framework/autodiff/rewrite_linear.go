package autodiff

// pack rewrites a linear predictor, such as weight ∘ (a + X b + c x), as one product of a constant matrix
// and a vector. That takes one pass over the rows each way, however it was written. It returns the zero
// Value if that would save no pass.
func (o optimiser) pack(v Value) Value {
	isLinear := v.isOp(fnAdd) || v.isOp(fnMul) && !v.args[0].varies()
	if !v.graph.uses(rewriteLinear) || !isLinear || v.rank != 1 || v.rows > mostPackedRows || o.hopeless[v] {
		return Value{}
	}
	var parts []Value
	terms, passes, ok := termsOf(v, func(part Value) bool {
		if part != v && o.users[part] > 1 { // a part that others use is computed anyway
			return true
		}
		parts = append(parts, part)
		return false
	})
	var dense, others []term
	width, constant := 0, false
	for _, t := range terms {
		if t.source.Valid() && (o.users[t.source] > 1 || !isDesign(t.source)) {
			others, passes = append(others, t), passes-1-len(t.weights)
			continue
		}
		dense, width, constant = append(dense, t), width+t.width(), constant || t.isConstant()
		if t.source.Valid() {
			passes++
		}
	}
	if !ok || width < 2 { // to try each partial sum in turn would take the square of the time
		for _, part := range parts {
			o.hopeless[part] = true
		}
		return Value{}
	}
	if passes < 2 || width*v.rows > mostPacked {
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
	result := MatMul(o.rewrite(Concat(d.factors...)), v.graph.Array(columns, len(d.shared), v.rows))
	for _, t := range others {
		part := o.rewrite(t.source)
		for _, w := range t.weights {
			part = part.Mul(w)
		}
		result = result.Add(o.rewrite(t.coefficient).Scale(t.scale).Mul(part))
	}
	return result
}
