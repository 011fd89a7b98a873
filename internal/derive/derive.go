// Package derive works out new quantities from each draw of a run.
package derive

import (
	"context"
	"errors"
	"slices"

	"temper.example/temper/internal/config"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/formulalang"
	"temper.example/temper/framework/priors"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/export"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/run"
	"temper.example/temper/internal/store"
)

// mostValues bounds the new quantities' entries times the draws, which are all held in memory.
const mostValues = 100_000_000

// Quantities are new values, with a draw for each of the run's.
type Quantities struct {
	Columns framework.Columns
	Draws   diagnostics.Held
}

// Of takes definitions in the language of formulas, one a line. They may use the run's parameters, derived values and data.
func Of(ctx context.Context, registry *framework.Registry, stored *store.Run, source string) (*Quantities, error) {
	d := deriver{run: stored}
	var err error
	if d.Derivation, err = formulalang.ParseDerivation(source); err != nil {
		return nil, pointAt(source, err)
	}
	// Only the model knows its data and its fixed parameters, and it need not be at hand for anything else.
	isKnown := func(name string) bool { return d.find(name) != nil || formulalang.IsConstant(name) }
	needs := slices.DeleteFunc(d.Needs(nil), isKnown)
	if len(needs) > 0 {
		err := run.Reopen(ctx, run.Job{Registry: registry}, stored, run.Reopening{Plugins: true}, func(o run.Reopened) error {
			d.data, d.priors = o.Data, o.Priors
			return nil
		})
		if err != nil {
			return nil, errors.Join(framework.Invalid("", "the run has stored no %q, and its data cannot be looked in:", needs[0]), err)
		}
	}
	if err := d.compile(); err != nil {
		return nil, pointAt(source, err)
	}
	return &d.Quantities, d.evaluate(ctx)
}

type deriver struct {
	*formulalang.Derivation
	Quantities
	run     *store.Run
	data    *framework.Data
	priors  *priors.Priors
	inputs  framework.Columns
	program *ad.Program
}

func (d *deriver) find(name string) *framework.Column {
	for _, c := range d.run.Columns() {
		if c.Group == framework.GroupPosterior && formulalang.Canonical(c.Name) == name {
			return &c
		}
	}
	return nil
}

func (d *deriver) categories(name string, axis int) []string {
	if c := d.find(name); c != nil && axis < len(c.Shape) {
		return d.run.AxesOf(*c)[axis].Names
	}
	return nil
}

func (d *deriver) compile() error {
	g, needs := ad.NewGraph(), d.Needs(d.data)
	scope := formulalang.NewScope(g, d.data)
	if d.priors != nil {
		for _, p := range d.priors.Params() {
			if values := d.priors.Fixed(p.Name); values != nil {
				scope.AddParam(p, g.Array(values, p.Shape...))
			}
		}
	}
	inputs := []ad.Value{g.Input()} // a program needs one
	for _, c := range d.run.Columns() {
		if c.Group != framework.GroupPosterior {
			continue
		}
		input := g.Input(c.Shape...)
		scope.AddParam(framework.Param{Variable: c.Variable}, input)
		if slices.Contains(needs, formulalang.Canonical(c.Name)) {
			inputs, d.inputs = append(inputs, input), append(d.inputs, c)
		}
	}
	names, values, err := d.Build(scope, d.categories)
	if err != nil {
		return err
	}
	for i, v := range values {
		variable := framework.Variable{Name: names[i], Shape: v.Shape()}
		d.Columns.Add(framework.GroupPosterior, framework.Column{Variable: variable, Type: framework.FloatValues, Derived: true})
	}
	if d.program, err = g.Compile(inputs, values); err != nil {
		return framework.Invalid("", "%v", err)
	}
	return nil
}

func (d *deriver) evaluate(ctx context.Context) error {
	count, length := d.run.Series(), d.run.Rows(store.Kept)
	if width := d.Columns.Width(); width > mostValues/(count*length) {
		return framework.Invalid("", "%s at %s pass the limit of %d numbers; derive fewer at once",
			humanize.Count(width, "value"), humanize.Count(count*length, "draw"), mostValues)
	}
	d.Draws = diagnostics.Held{Count: count, Length: length}
	for range d.Columns.Width() {
		d.Draws.Values = append(d.Draws.Values, make([]float64, count*length))
	}
	machine, draws := d.program.NewMachine(), export.Job{Run: d.run, Step: 1}
	for series := range count {
		err := draws.EachDraw(ctx, series, d.inputs, func(draw int, row []float64) error {
			copy(machine.Input[1:], row)
			for i, values := range machine.Run(0) {
				for j, value := range values {
					d.Draws.Values[d.Columns[i].Offset+j][series*length+draw] = value
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// pointAt shows the line that an error is in.
func pointAt(source string, err error) error {
	fault, ok := errors.AsType[*framework.InputError](err)
	if !ok || fault.Offset < 1 || fault.Offset > len(source)+1 {
		return err
	}
	return framework.Invalid("", "%s%s", fault.Message, config.Caret(source, fault.Offset-1))
}
