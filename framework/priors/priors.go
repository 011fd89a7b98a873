// Package priors compiles the [params] table of a config, and joins it to a likelihood.
package priors

import (
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/framework/formulalang"
)

// Priors are compiled declarations. They never change, so all workers share them.
type Priors struct {
	all   []*param // in the config's order
	free  []*param // in the order of a point: each after those that it depends on
	size  int
	named map[string]*param

	declarations []Declaration
	data         *framework.Data // may be nil

	axes  *formulalang.Axes
	jumps []bool // by free parameter: whether a prior jumps as it moves

	kind framework.PriorKind
	note string

	// joint is nil without a [Joint] declaration. logMassError is the standard error of the constant that normalises it.
	joint        *joint
	logMassError float64

	// density gives the log prior and then its gradient. If it is nil, the log prior is constant.
	density  *ad.Program
	constant float64
	// terms gives each free parameter's own log prior.
	terms *ad.Program
}

// param is a compiled declaration.
type param struct {
	framework.Param
	fixed          []float64    // nil for a free parameter
	at             int          // its offset in a point
	place          int          // in Priors.free
	parents        []int        // in Priors.all
	reads          []span       // from a point to the inputs of its programs: the free parents, end to end
	bounds         *ad.Program  // see [support.compile]
	draw           *dist.Source // nil if the prior cannot be drawn from
	mayBeUndefined bool         // some values of its parents may leave its prior undefined
	hasGap         bool         // its table has a density of zero between two parts, which no trajectory can cross
	start          []float64
	drawStart      *dist.Source
	stated         *framework.StatedPrior // nil unless its prior describes one more entry as well as it does the rest
}

// Compile checks and compiles the declarations. The data may be nil. An error's key starts with
// "params" and the parameter's name, or with "prior".
func Compile(declarations []Declaration, data *framework.Data) (*Priors, error) {
	isJoint := func(d Declaration) bool { return d.Name == Joint }
	b, err := compile(slices.DeleteFunc(slices.Clone(declarations), isJoint), data)
	if err != nil {
		return nil, framework.Within(err, "params")
	}
	if i := slices.IndexFunc(declarations, isJoint); i >= 0 {
		if err := b.addJoint(declarations[i].Value); err != nil {
			return nil, framework.Within(err, "prior")
		}
	}
	if err := b.finish(); err != nil {
		return nil, framework.Invalid("params", "%v", err)
	}
	b.priors.declarations = declarations
	return b.priors, nil
}

// compile adds the parameters.
func compile(declarations []Declaration, data *framework.Data) (b *builder, err error) {
	all := make([]declared, len(declarations))
	p := &Priors{all: make([]*param, len(all)), named: map[string]*param{}, kind: framework.NormalisedPrior, data: data}
	b = &builder{Scope: formulalang.NewScope(ad.NewGraph(), data), priors: p, places: map[string]int{}}
	b.tracer = b.NewTracer()
	p.axes = b.tracer.Axes
	for i, d := range declarations {
		if all[i], err = parse(d); err != nil {
			return nil, framework.Within(err, d.Name)
		}
		if _, twice := b.places[formulalang.Canonical(d.Name)]; twice {
			return nil, framework.Invalid(d.Name, "%s is declared twice", d.Name)
		}
		b.places[formulalang.Canonical(d.Name)] = i
		b.AddParam(framework.Real(d.Name), ad.Value{}) // until it is built
	}
	mentions := make([][]mention, len(all))
	for i, d := range all {
		mentions[i] = b.mentions(d)
	}
	order, err := dependencyOrder(all, mentions)
	for _, i := range order {
		if p.all[i], err = b.add(all[i], mentions[i]); err != nil {
			return nil, framework.Within(err, all[i].name)
		}
		p.named[all[i].name] = p.all[i]
	}
	return b, err
}

// weaken notes a reason why the prior is no better than of the given kind.
func (p *Priors) weaken(kind framework.PriorKind, note string) {
	if kind < p.kind {
		p.kind, p.note = kind, note
	}
}

// Declarations returns what the priors were compiled from.
func (p *Priors) Declarations() []Declaration { return p.declarations }

// Params lists every parameter, fixed ones too, in the config's order and with its fixed bounds.
func (p *Priors) Params() framework.Params {
	var params framework.Params
	for _, param := range p.all {
		params = append(params, param.Param)
	}
	return params
}

// Fixed returns the read-only values of a fixed parameter, or nil if there is none of that name.
func (p *Priors) Fixed(name string) []float64 {
	if param := p.named[name]; param != nil {
		return param.fixed
	}
	return nil
}

// Stated gives, by name, the priors that one more entry of their parameter can be drawn from.
func (p *Priors) Stated() map[string]framework.StatedPrior {
	stated := map[string]framework.StatedPrior{}
	for _, param := range p.free {
		if param.stated != nil && !p.joint.ties(param.place) {
			stated[formulalang.Canonical(param.Name)] = *param.stated
		}
	}
	return stated
}

// Unused names the parameters that neither the likelihood of the spec nor another prior uses.
func (p *Priors) Unused(likelihood framework.Spec) []string {
	used := map[string]bool{}
	for _, param := range likelihood.Params {
		used[param.Name] = true
	}
	users := p.all
	if p.joint != nil {
		users = append(slices.Clip(users), &p.joint.param)
	}
	for _, param := range users {
		for _, parent := range param.parents {
			used[p.all[parent].Name] = true
		}
	}
	return slices.DeleteFunc(p.Params().Names(), func(name string) bool { return used[name] })
}
