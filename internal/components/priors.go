package components

import (
	"cmp"
	"maps"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/datafile"
	"temper.example/temper/framework/priors"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/humanize"
)

// declarePriors lists [params] and [prior], with the files of tabulated priors read in, so that a plugin needs no file.
func (p *Set) declarePriors() error {
	p.priorTables = map[string]string{}
	for _, param := range p.Config.Params {
		if param.Name == priors.Joint {
			return framework.Within(framework.Invalid(param.Name, "a parameter cannot have this name"), "params")
		}
		if file := param.File(); file != "" {
			columns, err := readTabulated(p.Config.Path(file), param.Value.(map[string]any))
			if err != nil {
				return framework.Within(err, "params", param.Name, "file")
			}
			p.priorTables["params."+param.Name+".file"] = hashValues(columns)
			param.Value = withColumns(param, columns)
		}
		p.declarations = append(p.declarations, priors.Declaration{Name: param.Name, Value: param.Value})
	}
	if len(p.Config.Prior) > 0 {
		p.declarations = append(p.declarations, priors.Declaration{Name: priors.Joint, Value: p.Config.Prior})
	}
	return nil
}

var tabulatedKeys = []string{"grid", "density"}

// readTabulated returns the columns that the keys name, or else the only two of the file, which may have no header.
func readTabulated(path string, keys map[string]any) (*framework.Data, error) {
	named := keys["grid"] != nil || keys["density"] != nil
	data, err := datafile.Read(path)
	if err != nil && !named {
		headless, again := datafile.Settings{Columns: tabulatedKeys}.Read(path, func(*framework.Data) error { return nil })
		if again == nil {
			data, err = headless, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if !named && len(data.Arrays) != 2 {
		return nil, framework.Invalid("", "%s has the columns %s; name two of them with the keys grid and density", path, humanize.List(data.Names(), 12))
	}
	columns := &framework.Data{}
	for i, key := range tabulatedKeys {
		if named {
			i = slices.IndexFunc(data.Arrays, func(a *framework.Array) bool { return a.Name == keys[key] })
		}
		if i < 0 {
			return nil, framework.Invalid("", "%s must name a column of %s: one of %s", key, path, humanize.List(data.Names(), 12))
		}
		a := data.Arrays[i]
		if a.NotNumbers != "" || a.Levels != nil {
			return nil, framework.Invalid("", "%s", cmp.Or(a.NotNumbers, "the column "+a.Name+" holds text"))
		}
		columns.Arrays = append(columns.Arrays, &framework.Array{Variable: framework.Variable{Name: key}, Values: a.Values})
	}
	return columns, nil
}

func withColumns(param config.Param, columns *framework.Data) map[string]any {
	table := maps.Clone(param.Value.(map[string]any))
	delete(table, "file")
	for _, a := range columns.Arrays {
		table[a.Name] = a.Values
	}
	return table
}
