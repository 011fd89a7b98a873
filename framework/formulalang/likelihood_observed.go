package formulalang

import (
	"cmp"
	"math"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
)

// addJacobians makes each observation a density of the data on its own scale, and notes what is observed.
func (l *Likelihood) addJacobians() {
	r := &register{seen: map[*framework.Array][]bool{}, entries: map[*framework.Array]*framework.Observed{}}
	var byHand []float64
	all := list()
	for _, t := range l.increments {
		all.args = append(all.args, t.right.summand())
		byHand = append(byHand, l.constantAddends(t.right.summand(), 1)...)
	}
	for _, t := range l.observations {
		family, left := t.family(), l.built[t.left].whole()
		t.response = l.response(t.left, t.right)
		if t.weight.Valid() { // so that runs with other weights are not compared
			r.addQuantity("weights of "+t.name(), operand{Value: t.weight}, dist.Poisson, response{})
		}
		if family.Kind == framework.Simplex && t.response.changed {
			t.response = response{cells: t.response.cells} // its entries are not free
		}
		t.logJacobian = t.response.logJacobian(left.Shape(), family.Joint)
		if !t.logJacobian.Valid() {
			r.addQuantity(t.leftText, left, family, t.response)
			continue
		}
		entry := r.add(t.response.cells, family, true)
		if t.censored != nil {
			r.censored = append(r.censored, t.response.cells...)
			t.logJacobian = ad.Where(l.Graph.Array(t.censored.any, left.Shape()...), l.Graph.Const(0), t.logJacobian)
		}
		if family.Kind == framework.Integer || !t.response.changed {
			continue // a probability is the same on any scale
		}
		if family.Atom { // and so is that of a zero
			t.logJacobian = ad.Where(left.Value, t.logJacobian, l.Graph.Const(0))
		}
		t.logJacobian = t.weigh(t.logJacobian)
		total := sumOver(t.logJacobian, t.value.Shape())
		i := slices.IndexFunc(byHand, func(written float64) bool { return near(written, total) })
		t.needsJacobian = i < 0
		switch {
		case i >= 0:
			byHand = slices.Delete(byHand, i, i+1)
		case l.firstEdition():
			entry.OmittedLogJacobian += total
		default:
			t.value.Value = t.value.Add(t.logJacobian)
		}
	}
	gates := l.gates(all)
	l.walk(all, func(e *Expr) { l.registerDensity(r, e, gates[e], byHand) })
	l.Spec.Observed = r.list()
}

// constantAddends gives the value of each part of a sum that depends on no parameter, as a Jacobian written by hand does.
func (l *Likelihood) constantAddends(e *Expr, sign float64) (values []float64) {
	o := l.built[e].whole()
	if o.Constant() != nil {
		return []float64{sign * ad.Sum(o.Value).Constant()[0]}
	}
	for i, arg := range e.args {
		switch name := e.operation(); {
		case name == "sum", name == "+", name == "-" && i < len(e.args)-1:
			values = append(values, l.constantAddends(arg, sign)...)
		case name == "-":
			values = append(values, l.constantAddends(arg, -sign)...)
		}
	}
	return values
}

func sumOver(v ad.Value, shape []int) float64 { return ad.Sum(v.Broadcast(shape...)).Constant()[0] }

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*(1+math.Abs(b)) }

// gates gives the entries at which a density counts, if other data leaves it out at the rest, as in
// where(ok, normal_lpdf(y, ...), 0) or ok * normal_lpdf(y, ...).
func (l *Likelihood) gates(all *Expr) map[*Expr][]int {
	gates := map[*Expr][]int{}
	note := func(gate, gated *Expr, passesZero bool) {
		values := l.built[gate].Constant()
		if len(values) < 2 || !slices.Contains(values, 0) {
			return
		}
		arrays := l.arraysIn(gate)
		l.walk(gated, func(e *Expr) {
			family, _ := e.density()
			if family == nil || l.built[e.args[0]].origin.array == nil || arrays[l.built[e.args[0]].origin.array] {
				return
			}
			for i, x := range values {
				if (x == 0) == passesZero && l.built[e.args[0]].whole().Size() == len(values) {
					gates[e] = append(gates[e], i)
				}
			}
		})
	}
	l.walk(all, func(e *Expr) {
		switch e.operation() {
		case "where":
			note(e.args[0], e.args[1], false)
			note(e.args[0], e.args[2], true)
		case "*":
			note(e.args[0], e.args[1], false)
			note(e.args[1], e.args[0], false)
		}
	})
	return gates
}

// registerDensity notes the data that a call such as normal_lpdf(y, ...) describes, at some entries or, if
// that is nil, at all. It gets no Jacobian unless one is written.
func (l *Likelihood) registerDensity(r *register, e *Expr, entries []int, byHand []float64) {
	family, suffix := e.density()
	if family == nil {
		return
	}
	outcome := l.built[e.args[0]].whole()
	if outcome.Constant() == nil {
		return
	}
	response := l.response(e.args[0], nil)
	if entries != nil && len(response.cells) == 1 {
		response.cells[0] = response.cells[0].pick(entries)
	}
	logJacobian := response.logJacobian(outcome.Shape(), false)
	isWritten := func(written float64) bool { return near(written, sumOver(logJacobian, outcome.Shape())) }
	switch {
	case response.cells == nil:
	case suffix == "lcdf" || suffix == "lccdf":
		r.censored = append(r.censored, response.cells...)
	case logJacobian.Valid() && (family.Kind == framework.Integer || isWritten(0) || slices.ContainsFunc(byHand, isWritten)):
		r.add(response.cells, family, false)
	default:
		r.addQuantity("a function of "+response.cells[0].array.Name, outcome, family, response)
	}
}

// register gathers what a likelihood observes.
type register struct {
	order      []*framework.Array
	entries    map[*framework.Array]*framework.Observed
	seen       map[*framework.Array][]bool
	censored   []cells
	quantities []quantity
}

// quantity is observed in place of the cells that it is computed from.
type quantity struct {
	framework.Observed
	cells []cells
}

func measureOf(family *dist.Family) framework.Measure {
	switch {
	case family.Kind == framework.Integer:
		return framework.DiscreteValues
	case family.Atom:
		return framework.ZeroOrContinuous
	}
	return framework.ContinuousValues
}

// add takes in cells, and returns the entry of the last. Unless again is set, each counts once, as the
// data of a mixture does, however many densities describe it.
func (r *register) add(all []cells, family *dist.Family, again bool) (entry *framework.Observed) {
	for _, c := range all {
		a := c.array
		if r.entries[a] == nil {
			r.order, r.seen[a] = append(r.order, a), make([]bool, a.Size())
			r.entries[a] = &framework.Observed{Name: a.Name, Measure: measureOf(family)}
		}
		entry = r.entries[a]
		for i := range cmp.Or(len(c.at), a.Size()) {
			if at := c.position(i); again || !r.seen[a][at] {
				entry.AddCell(a, at)
				r.seen[a][at] = true
			}
		}
	}
	return entry
}

func (r *register) addQuantity(name string, o operand, family *dist.Family, from response) {
	q := quantity{framework.Observed{Name: name, Measure: measureOf(family)}, from.cells}
	for i, x := range o.Constant() {
		q.Add(i, x)
	}
	if !slices.ContainsFunc(r.quantities, func(other quantity) bool { return other.Observed == q.Observed }) {
		r.quantities = append(r.quantities, q)
	}
}

// list leaves out a quantity whose cells are observed too, as y > 0 is in a hurdle model of y.
func (r *register) list() (all []framework.Observed) {
	for _, c := range r.censored {
		if entry := r.entries[c.array]; entry != nil {
			entry.Measure = framework.CensoredValues
			r.add([]cells{c}, nil, false)
		}
	}
	for _, a := range r.order {
		all = append(all, *r.entries[a])
	}
	isUnseen := func(c cells) bool { return r.entries[c.array] == nil || slices.Contains(r.seen[c.array], false) }
	for _, q := range r.quantities {
		if q.cells == nil || slices.ContainsFunc(q.cells, isUnseen) {
			all = append(all, q.Observed)
		}
	}
	return all
}
