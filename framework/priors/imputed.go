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
		declarations = append(declarations, Declaration{Name: imputed.Name, Value: imputed.Keys})
	}
	p, err := Compile(declarations, data)
	fault, _ := errors.AsType[*framework.InputError](err)
	if fault != nil && slices.ContainsFunc(imputations, func(i formulalang.Imputation) bool { return slices.Contains(fault.Key, i.Name) }) {
		fault.Key = []string{"model", "likelihood"} // where its prior was written
	}
	return p, err
}
