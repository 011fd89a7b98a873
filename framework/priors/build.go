package priors

import (
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/framework/formulalang"
)

// builder adds parameters to one graph, each after those that it depends on.
type builder struct {
	*formulalang.Scope
	tracer        *formulalang.Tracer
	priors        *Priors
	places        map[string]int // in Priors.all, by name
	inputs, terms []ad.Value     // of the free parameters so far
	insides       []ad.Value     // their log densities within their bounds, which transforms keep to
	parents       []ad.Value     // those of the inputs that the parameter in hand mentions
	joint         ad.Value       // the normalised log factor of a [Joint] declaration, if there is one
}

func (b *builder) add(d declared, mentions []mention) (*param, error) {
	p := &param{Param: framework.Real(d.name), at: b.priors.size, place: len(b.inputs)}
	b.link(p, mentions)
	var err error
	if p.Shape, err = b.shape(d.size); err != nil {
		return nil, err
	}
	if d.value.Expr != nil {
		if p.fixed, p.Shape, err = b.constant(d.value, p.Variable, d.size.Expr == nil); err != nil {
			return nil, err
		}
		b.AddParam(p.Param, b.Graph.Array(p.fixed, p.Shape...))
		b.tracer.Declare(d.name, nil, d.value.Expr)
		return p, nil
	}
	law, err := b.law(d, p)
	if err != nil {
		return nil, err
	}
	s, err := b.support(d, p, &law)
	if err != nil {
		return nil, err
	}
	b.priors.size += p.Size()
	if b.priors.size > framework.MaxValues {
		return nil, d.size.fail("the parameters hold more than the limit of %d values", framework.MaxValues)
	}
	if err := b.starts(d, p, s); err != nil {
		return nil, err
	}
	x := b.Graph.ParamInput(p.Param)
	inside := law.LogDensityInside(x)
	b.insides = append(b.insides, inside)
	term := ad.Sum(inside).Add(s.guard(x, p.Kind))
	if drawn, ok := b.classify(p, law, s); ok {
		if p.draw, err = b.source(drawn, b.parents); err != nil {
			return nil, d.prior.fail("%v", err)
		}
	}
	if p.Kind == framework.Ordered && law.Family != dist.Flat && exchangeable(law) {
		logOrderings, _ := math.Lgamma(float64(p.Size() + 1))
		term = term.Shift(logOrderings)
	}
	if p.bounds, err = s.compile(b.parents, p.Shape); err != nil {
		return nil, d.prior.blame(d.prior.Errorf("%v", err))
	}
	if err := b.checkDefined(p, law); err != nil {
		return nil, d.prior.blame(d.prior.Errorf("%v", err))
	}
	p.mayBeUndefined = mayBeUndefined(law, s)
	b.AddParam(p.Param, x)
	if d.grid.Expr != nil {
		d.prior.Expr = nil // a table ties no categories together
	}
	b.tracer.Declare(d.name, d.prior.Expr, d.lower.Expr, d.upper.Expr)
	if p.draw != nil && p.Kind != framework.Ordered && d.grid.Expr == nil && law.CanDraw() {
		p.stated = &d.stated
	}
	b.inputs, b.terms, b.priors.free = append(b.inputs, x), append(b.terms, term), append(b.priors.free, p)
	return p, nil
}

// link finds the parents of p. Its programs take only those, so that they do not grow with the model.
func (b *builder) link(p *param, mentions []mention) {
	for _, m := range mentions {
		p.parents = append(p.parents, m.param)
	}
	slices.Sort(p.parents)
	p.parents, b.parents = slices.Compact(p.parents), nil
	at := 0
	for _, i := range p.parents {
		if parent := b.priors.all[i]; parent.fixed == nil {
			b.parents, p.reads = append(b.parents, b.inputs[parent.place]), append(p.reads, span{parent.at, at, parent.Size()})
			at += parent.Size()
		}
	}
}

func (b *builder) shape(size field) ([]int, error) {
	if size.Expr == nil {
		return nil, nil
	}
	v, err := b.Eval(size.Expr)
	switch {
	case err != nil:
		return nil, size.blame(err)
	case v.Constant() == nil:
		return nil, size.fail("a size cannot depend on a parameter that is sampled")
	case v.Size() > 2:
		return nil, size.fail("a size is one number, or two for a matrix, not %v; "+
			"for the length of a column write len(column), and for its categories levels(column)", v)
	}
	var shape []int
	total := 1.0
	for _, n := range v.Constant() {
		total *= n
		if n < 1 || n != math.Floor(n) || total > framework.MaxValues {
			return nil, size.fail("a size must be a whole number, for 1 to %d values in all, not %v", framework.MaxValues, n)
		}
		shape = append(shape, int(n))
	}
	return shape, nil
}

// constant reads a field as finite numbers for each entry of v, or in the field's own shape if that is free.
func (b *builder) constant(f field, v framework.Variable, freeShape bool) ([]float64, []int, error) {
	value, err := b.Eval(f.Expr)
	if err != nil {
		return nil, nil, f.blame(err)
	}
	if !freeShape {
		value = value.Broadcast(v.Shape...)
	}
	switch {
	case b.Graph.Err() != nil:
		return nil, nil, f.fail("the value has the wrong size for %s: %v", v.Name, b.Graph.Err())
	case value.Constant() == nil:
		return nil, nil, f.fail("this value of %s cannot depend on a parameter that is sampled", v.Name)
	case slices.ContainsFunc(value.Constant(), func(x float64) bool { return !dist.Real.Holds(x) }):
		return nil, nil, f.fail("this value of %s must be finite", v.Name)
	}
	return value.Constant(), value.Shape(), nil
}

func (b *builder) starts(d declared, p *param, s support) error {
	if d.init.Expr == nil {
		return nil
	}
	if d.init.Family() == nil {
		var err error
		if p.start, _, err = b.constant(d.init, p.Variable, false); err != nil {
			return err
		}
		if problem := outside(p.Param, p.start, false); problem != "" {
			return d.init.fail("init is outside the prior: %s", problem)
		}
		return nil
	}
	law, err := b.Law(d.init.Expr)
	switch {
	case err != nil:
		return d.init.blame(err)
	case slices.ContainsFunc(law.Values, varies):
		return d.init.fail("init cannot depend on a parameter that is sampled")
	case !fits(law.Shape(law.Values...), p.Shape):
		return d.init.fail("the arguments of init do not fit the size of %s", p.Name)
	case (law.Kind == framework.Simplex) != (p.Kind == framework.Simplex), p.Kind == framework.Integer && law.Kind != p.Kind:
		return d.init.fail("%s does not give values that %s can take", law.Name, p.Name)
	case law.CanTruncate() && p.Kind != framework.Periodic:
		law.Lower, law.Upper = s.fixedLower, s.fixedUpper
		if slices.Contains(law.LogMass(law.Lower, law.Upper, law.Values...).Constant(), math.Inf(-1)) {
			return d.init.fail("init gives no values within the bounds of %s", p.Name)
		}
	}
	if p.drawStart, err = b.source(law, nil); err != nil {
		return d.init.fail("%v", err)
	}
	return nil
}

// source compiles a law for drawing.
func (b *builder) source(law dist.Law, inputs []ad.Value) (*dist.Source, error) {
	if err := b.Graph.Err(); err != nil {
		return nil, err
	}
	g, inputs, values := ad.Subgraph(inputs, operands(law))
	law.Lower, law.Upper, law.Values = values[0], values[1], values[2:]
	return law.Compile(g, inputs)
}

// operands lists the bounds of a law, which may be unset, and then its arguments.
func operands(law dist.Law) []ad.Value {
	return append([]ad.Value{law.Lower, law.Upper}, law.Values...)
}

func varies(v ad.Value) bool { return v.Valid() && v.Constant() == nil }

// fits reports whether an array of one shape broadcasts to another.
func fits(shape, wide []int) bool {
	return len(shape) <= len(wide) && slices.Equal(shape, wide[len(wide)-len(shape):])
}

// exchangeable reports whether all entries have the same law.
func exchangeable(law dist.Law) bool {
	return !slices.ContainsFunc(operands(law), func(v ad.Value) bool {
		lower, upper := v.Range()
		return v.Size() > 1 && (varies(v) || lower != upper)
	})
}

// classify notes what p does to the kind of the whole prior, and returns the law to draw p from, if there is one.
func (b *builder) classify(p *param, law dist.Law, s support) (drawn dist.Law, ok bool) {
	weaken := func(kind framework.PriorKind, note string) { b.priors.weaken(kind, fmt.Sprintf(note, p.Name)) }
	if law.Family == dist.Flat {
		least, _ := s.fixedLower.Range()
		if _, most := s.fixedUpper.Range(); math.IsInf(most-least, 0) {
			weaken(framework.ImproperPrior, "%s has a flat prior")
			return law, false
		}
		weaken(framework.UnnormalisedPrior, "%s has a flat prior, which is not normalised even between bounds, as uniform is")
		law = dist.Law{Family: dist.Uniform, Values: []ad.Value{s.lower, s.upper}}
		if s.moves() { // the constant density favours parents that leave more room, so they do not follow their own priors
			return law, false
		}
	}
	if p.Kind == framework.Ordered && !exchangeable(law) {
		weaken(framework.UnnormalisedPrior, "%s is ordered, and its entries have different priors")
		return law, false
	}
	return law, true
}

// checkDefined finds constant arguments that are each valid, but together give no distribution.
func (b *builder) checkDefined(p *param, law dist.Law) error {
	if law.Lower.Valid() && slices.Contains(law.LogMass(law.Lower, law.Upper, law.Values...).Constant(), math.Inf(-1)) {
		return fmt.Errorf("the prior of %s has no mass between its bounds", p.Name)
	}
	if p.draw == nil || slices.ContainsFunc(operands(law), varies) || law.Constraint == "" {
		return b.Graph.Err()
	}
	x := make([]float64, p.Size())
	p.draw.NewSampler().Draw(framework.NewStream(0), nil, x)
	if density := ad.Sum(law.LogDensity(b.Graph.Array(x, p.Shape...))).Constant(); density == nil || !dist.Real.Holds(density[0]) {
		return fmt.Errorf("these arguments of %s give no distribution: %s", law.Name, law.Constraint)
	}
	return nil
}

// mayBeUndefined reports whether the ranges of other parameters leave room for invalid arguments or crossed bounds.
func mayBeUndefined(law dist.Law, s support) bool {
	for i, v := range law.Values {
		least, most := v.Range()
		domain := law.Args[i].Domain
		if varies(v) && (least < 0 && !domain.Holds(-1) || most > 1 && !domain.Holds(2) || law.Constraint != "") {
			return true
		}
	}
	return possible(s.upper.Less(s.lower))
}

func (b *builder) finish() (err error) {
	p, g := b.priors, b.Graph
	if len(b.inputs) == 0 {
		return nil
	}
	total := g.Const(0)
	for _, term := range b.terms {
		total = total.Add(term)
	}
	if b.joint.Valid() {
		total = total.Add(b.joint)
	}
	if p.terms, err = g.Compile(b.inputs, b.terms); err != nil {
		return err
	}
	p.checkProper()
	p.jumps = ad.Jumps(b.insides, b.inputs)
	if constant := total.Constant(); constant != nil {
		p.constant = constant[0]
		return nil
	}
	total = ad.Optimise(total)
	p.density, err = g.Compile(b.inputs, []ad.Value{total}, []ad.Value{ad.Concat(ad.Gradient(total, b.inputs...)...)})
	return err
}
