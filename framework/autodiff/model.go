package autodiff

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
)

// Model builds a [framework.Model] from log densities. Declare parameters, add terms, and Build.
type Model struct {
	*Graph
	spec               framework.Spec
	inputs             []Value
	prior, likelihood  Value
	derived, pointwise []Value
	terms              []Value                  // of the likelihood and the prior
	places             []func(entry int) string // by term
	likelihoodTerms    int
}

// NewModel returns a model with no parameters and a log likelihood of 0. Unless it is given a prior,
// it takes one from the config's [params].
func NewModel() *Model {
	g := NewGraph()
	return &Model{Graph: g, prior: g.Const(0), likelihood: g.Const(0)}
}

// ParamInput returns an input with the shape and fixed bounds of p.
func (g *Graph) ParamInput(p framework.Param) Value {
	if err := p.Validate(); err != nil {
		return g.Fail("%v", err)
	}
	b := interval{math.Inf(1), math.Inf(-1)}
	for i := range max(1, len(p.Lower), len(p.Upper)) {
		lower, upper := p.Bounds(i)
		b = interval{min(b.lower, lower), max(b.upper, upper)}
	}
	if p.Kind != framework.Integer && p.Kind != framework.Periodic { // the others exclude their bounds
		b = interval{math.Nextafter(b.lower, b.upper), math.Nextafter(b.upper, b.lower)}
	}
	v := g.BoundedInput(b.lower, b.upper, p.Shape...)
	if v.Valid() {
		v.kind = p.Kind
	}
	return v
}

// Param declares the next parameter and returns its value.
func (m *Model) Param(p framework.Param) Value {
	v := m.ParamInput(p)
	m.spec.Params, m.inputs = append(m.spec.Params, p), append(m.inputs, v)
	return v
}

// AddLogLike adds the entries of v to the log likelihood.
func (m *Model) AddLogLike(v Value) {
	m.AddLogLikeAt(v, numbered("likelihood", m.likelihoodTerms, v.Size()))
}

// AddLogLikeAt is AddLogLike with a function that names an entry of v, counted from 0, for the message of
// a failed start. The compiled model keeps the function, and so whatever it refers to.
func (m *Model) AddLogLikeAt(v Value, place func(entry int) string) {
	m.likelihood = m.likelihood.Add(Sum(v))
	m.likelihoodTerms++
	m.terms, m.places = append(m.terms, v), append(m.places, place)
}

func numbered(density string, term, size int) func(entry int) string {
	return func(entry int) string {
		if size == 1 {
			return fmt.Sprintf("term %d of the %s", term+1, density)
		}
		return fmt.Sprintf("entry %d of term %d of the %s", entry+1, term+1, density)
	}
}

// AddLogPrior adds the entries of v to the log prior, and says what kind of prior that term leaves.
// The model has the weakest kind given.
func (m *Model) AddLogPrior(kind framework.PriorKind, v Value) {
	m.prior = m.prior.Add(Sum(v))
	m.places = append(m.places, numbered("prior", len(m.terms)-m.likelihoodTerms, v.Size()))
	m.terms = append(m.terms, v)
	if kind == framework.NoPrior {
		m.Fail("a term of the prior must be improper, unnormalised or normalised")
	}
	if m.spec.Prior == framework.NoPrior || kind < m.spec.Prior {
		m.spec.Prior = kind
	}
}

// Keep stores v with each draw. It is computed only then.
func (m *Model) Keep(name string, v Value) {
	m.spec.Derived, m.derived = append(m.spec.Derived, framework.Variable{Name: name, Shape: v.Shape()}), append(m.derived, v)
}

// KeepPointwise stores v, the log likelihoods of single observations, with each draw.
func (m *Model) KeepPointwise(name string, v Value) {
	m.spec.Pointwise = append(m.spec.Pointwise, framework.Variable{Name: name, Shape: v.Shape()})
	m.pointwise = append(m.pointwise, v)
}

// IndexBy says which column of text indexes each axis of a stored value, as in [framework.Spec].
func (m *Model) IndexBy(name string, columns ...string) {
	if m.spec.IndexedBy == nil {
		m.spec.IndexedBy = map[string][]string{}
	}
	m.spec.IndexedBy[name] = columns
}

// Compiled is a compiled [Model]. It never changes, so all workers can share it and its data.
type Compiled struct {
	spec framework.Spec
	// Each program gives the likelihood and any prior; the second, their gradients too.
	density, gradient, derived *Program
	// These explain a point with no density.
	inputs, terms []Value
	places        []func(entry int) string
}

// Compile differentiates and compiles the model.
func (m *Model) Compile() (*Compiled, error) {
	if len(m.inputs) == 0 {
		return nil, errors.Join(m.err, errors.New("the model has no parameters"))
	}
	densities := []Value{Optimise(m.likelihood)}
	if m.spec.Prior != framework.NoPrior {
		densities = append(densities, Optimise(m.prior))
	}
	var gradients []Value
	for _, density := range densities {
		gradients = append(gradients, Concat(Gradient(density, m.inputs...)...))
	}
	c := &Compiled{spec: m.spec}
	c.spec.Gradient = true
	var err error
	if c.density, err = m.Graph.Compile(m.inputs, densities); err != nil {
		return nil, fmt.Errorf("building the model: %w", err)
	}
	if c.gradient, err = m.Graph.Compile(m.inputs, slices.Concat(densities, gradients)); err != nil {
		return nil, fmt.Errorf("building the gradient: %w", err)
	}
	if stored := slices.Concat(m.derived, m.pointwise); len(stored) > 0 {
		c.spec.DeferDerived = true
		if c.derived, err = m.Graph.Compile(m.inputs, stored); err != nil {
			return nil, fmt.Errorf("building the derived values: %w", err)
		}
	}
	for i, jumps := range Jumps(m.terms, m.inputs) {
		if jumps {
			c.spec.Discontinuous = append(c.spec.Discontinuous, m.spec.Params[i].Name)
		}
	}
	kept := detach(slices.Concat(m.inputs, m.terms))
	c.inputs, c.terms, c.places = kept[:len(m.inputs)], kept[len(m.inputs):], m.places
	return c, nil
}

// Build compiles the model and returns one instance of it. With large data, call [Model.Compile]
// once instead, and [Compiled.New] for each worker.
func (m *Model) Build() (framework.Model, error) {
	c, err := m.Compile()
	if err != nil {
		return nil, err
	}
	return c.New(), nil
}

// New returns an instance for one worker. A log prior of NaN becomes -Inf; a log likelihood of NaN
// is left for the sampler to reject and report.
func (c *Compiled) New() framework.Model {
	return &instance{compiled: c, density: c.density.NewMachine(), gradient: c.gradient.NewMachine()}
}

type instance struct {
	compiled                   *Compiled
	density, gradient, derived *Machine
}

func (m *instance) Spec() framework.Spec { return m.compiled.spec }

func (m *instance) Evaluate(p *framework.Point) error {
	if !p.OnlyDerived {
		m.densities(p)
	}
	if p.WantDerived && m.compiled.derived != nil {
		if m.derived == nil {
			m.derived = m.compiled.derived.NewMachine()
		}
		copy(m.derived.Input, p.X)
		at := 0
		for _, values := range m.derived.Run(0) {
			at += copy(p.Derived[at:], values)
		}
	}
	return nil
}

func (m *instance) densities(p *framework.Point) {
	machine := m.density
	if p.WantGradient {
		machine = m.gradient
	}
	copy(machine.Input, p.X)
	results := machine.Run(0)
	p.LogLike = results[0][0]
	if m.compiled.spec.Prior != framework.NoPrior {
		p.LogPrior = zeroIfNaN(results[1][0])
		if p.WantGradient {
			copy(p.PriorGradient, results[3])
			copy(p.LikeGradient, results[2])
		}
	} else if p.WantGradient {
		copy(p.LikeGradient, results[1])
	}
}

func (m *instance) Explain(x []float64) string {
	c := m.compiled
	fault := FindFault(c.terms, c.inputs, x)
	if fault == nil {
		return ""
	}
	return fault.Describe(c.places[fault.Term](fault.Entry))
}

// zeroIfNaN gives the logarithm of zero density for a log density that is undefined.
func zeroIfNaN(logDensity float64) float64 {
	if math.IsNaN(logDensity) {
		return math.Inf(-1)
	}
	return logDensity
}
