package stan

import (
	"cmp"

	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/stanlang"
)

// compileTarget is target(). In Stan that holds the Jacobian of the declared constraints, and no constant that ~ drops.
func compileTarget(p *program, e *stanlang.Expr) func(*machine, []value) value {
	p.namesTarget, p.readsTarget = true, p.readsTarget || !p.inMessage
	for _, v := range p.variables[stanlang.Parameters] {
		if v.Sized.Word == "unit_vector" && !p.inMessage {
			refuse(e.Pos, "with the unit vector %s, target() can only be printed", v.Name)
		}
	}
	return func(m *machine, _ []value) value {
		return m.scalar(m.add(m.declared, m.add(m.Current(&m.jacobian), m.Current(&m.target))))
	}
}

// jacobianOf runs some code, and returns what it would have added to the Jacobian.
func (m *machine) jacobianOf(run func()) float64 {
	outer := m.jacobian
	m.jacobian = trace.Total{}
	defer func() { m.jacobian = outer }()
	run()
	return m.Current(&m.jacobian)
}

// constraintNames has the types whose functions go by another name.
var constraintNames = map[string]string{
	"sum_to_zero_vector": "sum_to_zero", "sum_to_zero_matrix": "sum_to_zero",
	"row_stochastic_matrix": "stochastic_row", "column_stochastic_matrix": "stochastic_column",
}

// declaredJacobian compiles the adding of the Jacobian that Stan's own map onto a parameter has.
func (p *program) declaredJacobian(v *variable) func(*machine) {
	if structures[v.Sized.Word] == nil {
		return func(m *machine) {
			x := v.get(m)
			lower, upper := v.limits(m, x.Dims)
			_, multiplier := v.scaling(m, x.Dims)
			for i, entry := range x.Data {
				_, logSlope := m.between(m.unbounded(entry, lower.cycle(i), upper.cycle(i)), lower.cycle(i), upper.cycle(i))
				m.increment(&m.jacobian, m.add(logSlope, m.log(multiplier.cycle(i))))
			}
		}
	}
	name := cmp.Or(constraintNames[v.Sized.Word], v.Sized.Word)
	compile := func(suffix string, args ...stanlang.Type) (func(*machine, []value) value, stanlang.Type) {
		b, result := p.library.find(name+suffix, args)
		return b.compile(p, &stanlang.Expr{Pos: v.Pos, Name: name + suffix}), result
	}
	sizes := len(p.library[name+"_jacobian"][0].params) - 1
	unconstrain, free := compile("_unconstrain", v.Type)
	constrain, _ := compile("_jacobian", append([]stanlang.Type{free}, types("int", "int")[:sizes]...)...)
	return func(m *machine) {
		x := v.get(m)
		args := []value{unconstrain(m, []value{x})}
		for _, n := range x.Dims[len(x.Dims)-sizes:] {
			args = append(args, m.scalar(float64(n)))
		}
		constrain(m, args)
	}
}

// noteDeclaredJacobian makes the transformed parameters begin with that, for target().
func (p *program) noteDeclaredJacobian() {
	var parts []func(*machine)
	for _, v := range p.variables[stanlang.Parameters] {
		parts = append(parts, p.declaredJacobian(v))
	}
	rest := p.blocks[stanlang.TransformedParameters]
	p.blocks[stanlang.TransformedParameters] = func(m *machine) flow {
		if p.readsTarget || m.explaining || m.output != nil {
			m.declared = m.jacobianOf(func() {
				for _, add := range parts {
					add(m)
				}
			})
		}
		return rest(m)
	}
}
