package stan

import (
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/stanlang"
	"temper.example/temper/framework/transform"
)

// mostSliced is the longest parameter that gets moves without gradients because the density jumps with it.
// Such moves take an evaluation or more for each entry, so a longer one is left to NUTS, as in Stan.
const mostSliced = 4

// posterior is a program with its data, compiled to a graph. All workers share it.
type posterior struct {
	*program
	options    options
	given      *framework.Data
	spec       framework.Spec
	parameters []parameter
	compiled   *ad.Compiled
	generated  *ad.Program // nil if only the machine can run the generated quantities
	// stored are the derived values: first the transformed ones, and then the generated quantities.
	stored      []stored
	transformed int
	pointwiseAt int // in the derived values
	// traced says that the graph computes the transformed parameters. If not, the path through the
	// program depends on the point, and the machine runs all of it each time.
	traced        bool
	deferredLoops int // that the graph has as one operation each
	// doubtful is the place of the first term of the likelihood that is not plainly a density of data, or "".
	doubtful string

	densityPrinter, generatedPrinter *printer // nil for a part that prints nothing
}

// stored is a variable that is kept with each draw.
type stored struct {
	*variable
	dims []int
	size int
}

// collect appends the numbers of some variables.
func (m *machine) collect(numbers []float64, variables []stored) []float64 {
	for _, v := range variables {
		found := v.get(m).Data
		m.sameSize(v.size, len(found))
		numbers = append(numbers, found...)
	}
	return numbers
}

// recordDensity goes through the program, and again with each loop deferred whose path proves to depend on a parameter.
func (p *posterior) recordDensity() (*machine, *ad.Model, error) {
	for loops := map[*closedLoop]bool{}; ; {
		model := ad.NewModel()
		m := p.newRecorder(model.Graph)
		p.parameters, p.stored, p.spec, p.pointwiseAt = nil, nil, framework.Spec{}, 0
		failure := m.try(func() {
			p.declare(m, model)
			p.describeStored(m)
		})
		switch {
		case failure != nil:
			return nil, nil, failure.Error
		case len(p.spec.Params) == 0:
			return nil, nil, p.Errorf("the program has no parameters to sample")
		}
		m.deferredLoops = loops
		failure = m.try(func() { p.runDensity(m) })
		switch p.traced = failure == nil; {
		case p.traced:
			p.deferredLoops = len(loops)
			return m, model, nil
		case failure.kind != untraceable:
			return nil, nil, failure.Error
		case m.loop == nil || len(loops) == mostRecordings:
			model = ad.NewModel()
			return p.deferDensity(model), model, nil
		}
		loops[m.loop] = true
	}
}

func (p *posterior) build() error {
	m, model, err := p.recordDensity()
	if err != nil {
		return err
	}
	p.addTerms(m, model)
	if transformed := p.stored[:p.transformed]; p.traced && sizeOf(transformed) > 0 {
		model.Keep("transformed", m.Values(m.collect(nil, transformed))[0])
	}
	if p.compiled, err = model.Compile(); err != nil {
		return p.Errorf("%v", err)
	}
	graph := p.compiled.New().Spec()
	p.spec.Gradient, p.spec.Prior = true, graph.Prior
	for _, param := range p.spec.Params {
		if param.Size() <= mostSliced && slices.Contains(graph.Discontinuous, param.Name) {
			p.spec.Discontinuous = append(p.spec.Discontinuous, param.Name)
		}
	}
	if err := p.rehearse(); err != nil {
		return err
	}
	if len(p.Blocks[stanlang.GeneratedQuantities]) > 0 {
		p.generated = p.recordGenerated()
	}
	return nil
}

func (p *posterior) runDensity(m *machine) {
	p.blocks[stanlang.TransformedParameters](m)
	p.blocks[stanlang.Model](m)
	m.checkUnused()
}

// deferDensity makes the whole density one operation.
func (p *posterior) deferDensity(model *ad.Model) *machine {
	m := p.newRecorder(model.Graph)
	p.parameters, p.spec.Params = nil, nil
	p.declare(m, model)
	var x []float64
	for _, own := range p.parameters {
		if own.at >= 0 {
			x = append(x, own.get(m).Data...)
		}
	}
	density := p.deferred(slices.Repeat([]bool{true}, len(x)), 1, func(m *machine, x []float64) []float64 {
		p.bind(m, x)
		p.runDensity(m)
		return []float64{m.add(m.target.Plain(), m.jacobian.Plain())}
	})
	m.Site = 0
	results := m.alloc(2)
	m.CallInto(results, density, trace.Vector(x))
	m.increment(&m.target, results[0])
	return m
}

func (p *posterior) bind(m *machine, x []float64) {
	for _, own := range p.parameters {
		own.bind(m, x)
	}
}

// addTerms gives the model its densities. The prior, which is never tempered, is the Jacobian, the
// constants, and the distributions of the parameters themselves.
func (p *posterior) addTerms(m *machine, model *ad.Model) {
	var prior []ad.Value
	var own []trace.Term
	terms := m.Terms(&m.jacobian, &m.target)
	for _, term := range terms[0] {
		prior = append(prior, term.Value)
	}
	for _, term := range terms[1] {
		if term.OfInputs && densities[term.Op] != nil {
			prior, own = append(prior, term.Value), append(own, term)
			continue
		}
		model.AddLogLike(term.Value)
		observes := term.OfKnown && densities[term.Op] != nil
		if !observes && term.Op != opRequire && p.doubtful == "" {
			p.doubtful = p.sites[term.Site].String()
		}
	}
	kind := framework.NormalisedPrior
	constant, why := p.priorConstant(m, own)
	if p.spec.PriorNote = why; why != "" {
		kind, constant = framework.ImproperPrior, m.jacobian.Plain()+m.target.Plain()
	}
	for _, v := range append(prior, model.Const(constant)) {
		model.AddLogPrior(kind, v)
	}
}

// describeStored lists the derived values. Variables with no entries are left out.
func (p *posterior) describeStored(m *machine) {
	add := func(v *variable, dims []int) {
		p.stored = append(p.stored, stored{v, dims, m.count(dims...)})
		if m.count(dims...) > framework.MaxValues {
			refuse(v.Pos, "%s would hold more than the limit of %d stored numbers", v.Name, framework.MaxValues)
		}
		if m.count(dims...) > 0 {
			p.spec.Derived = append(p.spec.Derived, framework.Variable{Name: v.Name, Shape: dims})
		}
	}
	for _, own := range p.parameters {
		if own.at < 0 {
			add(own.variable, own.dims)
		}
	}
	for _, v := range p.variables[stanlang.TransformedParameters] {
		add(v, v.sizes(m))
	}
	p.transformed = len(p.stored)
	for _, v := range p.variables[stanlang.GeneratedQuantities] {
		add(v, v.sizes(m))
	}
	p.spec.DeferDerived = len(p.spec.Derived) > 0
	p.spec.RandomDerived = p.mayDraw && sizeOf(p.stored[p.transformed:]) > 0
	for _, v := range p.spec.Derived {
		if v.Name == pointwiseName {
			p.spec.Pointwise = []framework.Variable{v}
			return
		}
		p.pointwiseAt += v.Size()
	}
}

// rehearse runs the parts that are not in the graph, so that a mistake in them shows before sampling.
// One that depends on the point is left until it happens.
func (p *posterior) rehearse() error {
	const rehearsals = 4
	unseen := !p.traced || p.deferredLoops > 0
	if !unseen && len(p.Blocks[stanlang.GeneratedQuantities]) == 0 {
		return nil
	}
	t, rng, m := transform.Whole(p.spec.Params), framework.NewStream(0), p.newInstance().machine
	u, x := make([]float64, t.Size()), make([]float64, p.spec.Params.Size())
	var first *fault
	for range rehearsals {
		for i := range u {
			u[i] = rng.Float64() - 0.5
		}
		t.Forward(u, x)
		m.restart()
		failure := m.try(func() {
			p.bind(m, x)
			p.blocks[stanlang.TransformedParameters](m)
			if unseen {
				p.blocks[stanlang.Model](m)
			}
			p.blocks[stanlang.GeneratedQuantities](m)
		})
		if failure == nil || failure.kind != mistake || first != nil && first.Pos != failure.Pos {
			return nil
		}
		if first = failure; m.turns > maxTurns {
			break
		}
	}
	return first.Error
}
