package priors

import (
	"errors"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/formulalang"
)

// CompileImputing is [Compile], with a parameter more for the missing values of each column that a formula's likelihood observes.
func CompileImputing(declarations []Declaration, data *framework.Data, likelihood string) (*Priors, error) {
	var names []string
	for _, d := range declarations {
		names = append(names, d.Name)
	}
	imputations, err := formulalang.Imputations(likelihood, data, names)
	if err != nil {
		return nil, framework.Within(err, "model", "likelihood")
	}
	declarations = slices.Clone(declarations)
	for _, imputed := range imputations {
		table := map[string]any{"prior": imputed.Law, "size": int64(imputed.Size)}
		for key, bound := range map[string]string{"lower": imputed.Lower, "upper": imputed.Upper} {
			if bound != "" {
				table[key] = bound
			}
		}
		declarations = append(declarations, Declaration{Name: imputed.Name, Value: table})
	}
	p, err := Compile(declarations, data)
	if fault, ok := errors.AsType[*framework.InputError](err); ok {
		for _, imputed := range imputations {
			if slices.Contains(fault.Key, imputed.Name) { // the config has no such key
				return nil, framework.Within(framework.Invalid("likelihood", "to impute %q: %v", imputed.Column, fault), "model")
			}
		}
	}
	return p, err
}
