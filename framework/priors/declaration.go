package priors

import (
	"reflect"
	"slices"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/framework/formulalang"
)

// Declaration is one key of [params].
type Declaration struct {
	Name string
	// Value is as TOML gives it: the text of a prior, a table, or a number or list that fixes the parameter.
	Value any
}

type table struct {
	Prior    any  `option:"prior" help:"A distribution, whose arguments may use data and other parameters."`
	Size     any  `option:"size" help:"The length of a vector, or a list of rows and columns. Absent: that of the arguments."`
	Lower    any  `option:"lower" help:"A lower bound, which may use data and other parameters."`
	Upper    any  `option:"upper" help:"An upper bound, likewise."`
	Ordered  bool `option:"ordered" help:"The entries of the vector increase."`
	Periodic bool `option:"periodic" help:"The parameter is an angle, whose two bounds are the same point."`
	Init     any  `option:"init" help:"A starting value, or a distribution to draw one from."`
	Value    any  `option:"value" help:"Fixes the parameter, in place of a prior."`
	Grid     any  `option:"grid" help:"The points of a tabulated prior."`
	Density  any  `option:"density" help:"Its density at each of them."`
	File     any  `option:"file" help:"A table that holds those two columns."`
}

// Keys documents the keys of a parameter's table.
func Keys() []framework.Option { return framework.DescribeOptions(table{}) }

// field is a parsed value of a declaration.
type field struct {
	*formulalang.Expr          // nil if absent
	key               []string // below the parameter's name
	listed            bool     // written as a TOML list, so that offsets point nowhere
}

// blame places an error at the field.
func (f field) blame(err error) error {
	if err != nil && f.listed {
		err = framework.Invalid("", "%v", err)
	}
	return framework.Within(err, f.key...)
}

func (f field) fail(format string, args ...any) error {
	return framework.Within(framework.Invalid("", format, args...), f.key...)
}

// declared is a parsed declaration.
type declared struct {
	name                                   string
	prior, size, lower, upper, init, value field
	grid, density                          field
	ordered, periodic                      bool
	stated                                 framework.StatedPrior
}

func parse(d Declaration) (declared, error) {
	var t table
	var err error
	options, isTable := d.Value.(map[string]any)
	if named, ok := d.Value.(framework.Options); ok {
		options, isTable = named, true
	}
	if _, isText := d.Value.(string); isText {
		t.Prior = d.Value
	} else if !isTable {
		t.Value = d.Value
	} else if err = framework.Options(options).Decode(&t); err != nil {
		return declared{}, err
	}
	read := func(key string, value any) field {
		f := field{listed: reflect.ValueOf(value).Kind() == reflect.Slice}
		if isTable {
			f.key = []string{key}
		}
		if err == nil {
			f.Expr, err = formulalang.ParseValue(value)
			err = f.blame(err)
		}
		return f
	}
	p := declared{
		name: d.Name, ordered: t.Ordered, periodic: t.Periodic, stated: framework.StatedPrior{Law: t.Prior, Lower: t.Lower, Upper: t.Upper},
		prior: read("prior", t.Prior), size: read("size", t.Size), lower: read("lower", t.Lower),
		upper: read("upper", t.Upper), init: read("init", t.Init), value: read("value", t.Value),
		grid: read("grid", t.Grid), density: read("density", t.Density),
	}
	text, _ := t.Prior.(string)
	tabulated := strings.HasPrefix(strings.TrimSpace(text), Tabulated)
	switch {
	case err != nil:
	case tabulated != (t.Grid != nil) || tabulated != (t.Density != nil) || t.File != nil || tabulated && p.prior.Name() != Tabulated:
		// A file has been read into the other two keys by now.
		err = framework.Invalid("", `a tabulated prior is written { prior = "tabulated", grid = [...], density = [...] }, `+
			`or { prior = "tabulated", file = "FILE" }`)
	case t.Prior == nil && t.Value == nil:
		err = framework.Invalid("", `%s needs a prior, such as prior = "normal(0, 1)" or prior = "flat"`, d.Name)
	case t.Value != nil && (t.Prior != nil || t.Lower != nil || t.Upper != nil || t.Init != nil || t.Ordered || t.Periodic):
		err = p.value.fail("%s is fixed by value, so it can have a size but nothing else", d.Name)
	}
	return p, err
}

// mention is the use of one parameter in the declaration of another.
type mention struct {
	param int
	name  *formulalang.Expr
	in    field
}

// mentions lists the parameters that d names.
func (b *builder) mentions(d declared) []mention {
	var found []mention
	for _, f := range []field{d.prior, d.size, d.lower, d.upper, d.init, d.value, d.grid, d.density} {
		if f.Expr == nil || f.Name() != "" && (f.Expr == d.prior.Expr || f.Expr == d.init.Expr && f.Family() != nil) {
			continue // a bare name there is a distribution
		}
		found = append(found, b.mentionsIn(f)...)
	}
	return found
}

func (b *builder) mentionsIn(f field) (found []mention) {
	for _, name := range b.Names(f.Expr) {
		if i, ok := b.places[name.Name()]; ok {
			found = append(found, mention{i, name, f})
		}
	}
	return found
}

// dependencyOrder lists the declarations as given, but for moving each ahead of the first that mentions it.
func dependencyOrder(all []declared, mentions [][]mention) ([]int, error) {
	var order, path []int
	done := make([]bool, len(all))
	var visit func(i int) error
	visit = func(i int) error {
		if done[i] {
			return nil
		}
		path = append(path, i)
		for _, m := range mentions[i] {
			if start := slices.Index(path, m.param); start >= 0 {
				cycle := ""
				for _, k := range path[start:] {
					cycle += all[k].name + " -> "
				}
				err := m.name.Errorf("the priors depend on each other in a cycle: %s%s; one of them must come first",
					cycle, all[m.param].name)
				return framework.Within(m.in.blame(err), all[i].name)
			}
			if err := visit(m.param); err != nil {
				return err
			}
		}
		path, order, done[i] = path[:len(path)-1], append(order, i), true
		return nil
	}
	for i := range all {
		if err := visit(i); err != nil {
			return nil, err
		}
	}
	return order, nil
}
