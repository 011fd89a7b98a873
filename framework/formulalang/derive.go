package formulalang

import (
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// Derivation is some definitions, to be built on values that are known already.
type Derivation struct{ statements []*statement }

// ParseDerivation reads definitions, one a line.
func ParseDerivation(source string) (*Derivation, error) {
	statements, err := parse(source)
	if err != nil {
		return nil, err
	}
	if statements == nil || slices.ContainsFunc(statements, func(s *statement) bool { return s.kind != definition }) {
		return nil, framework.Invalid("", `write each new quantity as NAME = EXPRESSION, such as "d = b[2] - b[1]"`)
	}
	return &Derivation{statements}, nil
}

// Needs lists the names that the definitions use, other than their own and the constants, as [Canonical] gives them.
// With data, those of its imputed values are among them.
func (d *Derivation) Needs(data *framework.Data) (names []string) {
	s := NewScope(nil, data)
	for _, statement := range d.statements {
		for _, e := range s.Names(statement.right) {
			if !slices.Contains(names, e.text) {
				names = append(names, e.text)
			}
		}
		s.definitions[statement.left.text] = statement
	}
	return names
}

// IsConstant reports whether a name has a meaning of its own, as pi does.
func IsConstant(name string) bool { return constants[name] != 0 }

// Build returns the value of each definition. A quoted text may stand for an index, if categories names the
// entries along that axis of the value.
func (d *Derivation) Build(s *Scope, categories func(name string, axis int) []string) (names []string, values []ad.Value, err error) {
	for _, statement := range d.statements {
		if _, taken := s.params[statement.left.text]; taken {
			return nil, nil, statement.left.Errorf("the run has a value called %s already; choose another name", statement.left.text)
		}
		if err := s.define(statement); err != nil {
			return nil, nil, err
		}
		if err := numberCategories(statement.right, categories); err != nil {
			return nil, nil, err
		}
		value, err := s.Eval(statement.right)
		if err != nil {
			return nil, nil, err
		}
		names, values = append(names, statement.left.text), append(values, value)
	}
	return names, values, nil
}

func numberCategories(e *Expr, categories func(name string, axis int) []string) error {
	for i, arg := range e.args {
		switch {
		case arg == nil:
		case e.kind == exprIndex && i > 0 && arg.kind == exprText:
			names := categories(e.args[0].Name(), i-1)
			at := slices.Index(names, arg.text)
			if at < 0 {
				return arg.Errorf("no entry is called %q; %s", arg.text, framework.Suggest(arg.text, names))
			}
			arg.kind, arg.number = exprNumber, float64(at+1)
		default:
			if err := numberCategories(arg, categories); err != nil {
				return err
			}
		}
	}
	return nil
}
