package formulalang

import (
	"slices"

	"temper.example/temper/framework"
)

// cells are entries of an array of the data: those in at, counted from 0, or all if that is nil.
type cells struct {
	data  *framework.Data
	array *framework.Array
	at    []int
}

func (c cells) position(i int) int {
	if c.at == nil {
		return i
	}
	return c.at[i]
}

func (c cells) place(i int) string { return c.data.Place(c.array, c.position(i)) }

// of picks the cells from values that are laid out as the array is.
func (c cells) of(values []float64) []float64 {
	if c.at == nil {
		return values
	}
	picked := make([]float64, len(c.at))
	for i, at := range c.at {
		picked[i] = values[at]
	}
	return picked
}

// pick returns some of the cells.
func (c cells) pick(entries []int) cells {
	if c.at != nil {
		entries = slices.Clone(entries)
		for i, entry := range entries {
			entries[i] = c.at[entry]
		}
	}
	return cells{c.data, c.array, entries}
}

// per names the column for whose categories the cells stand, if they are all of a joined file's column.
func (c cells) per() string {
	if c.array == nil || c.at != nil {
		return ""
	}
	return c.array.Per
}

// inTable reports whether the cells are from the rows of a table.
func (c cells) inTable() bool {
	return c.array != nil && c.array.Per == "" && len(c.array.Shape) == 1 && len(c.data.Lines) > 0
}

// array builds one of the data's arrays, for the name e.
func (s *Scope) array(e *Expr, a *framework.Array) (operand, error) {
	s.read[a] = true
	return s.column(e, cells{data: s.data, array: a}, a.Shape)
}

func (s *Scope) column(e *Expr, c cells, shape []int) (operand, error) {
	a := c.array
	values := a.Values
	switch {
	case a.Levels != nil:
	case a.Days != nil:
		values = a.Days.Values
	case a.NotNumbers != "":
		return operand{}, e.Errorf("%v", a.NumbersError())
	}
	return operand{Value: s.Graph.Array(c.of(values), shape...), raw: c, origin: c}, nil
}

// text returns an array as categories, if it is text or identifiers, and else nil.
func (s *Scope) text(a *framework.Array) *framework.Array {
	switch {
	case a == nil || a.Levels != nil:
		return a
	case s.firstEdition():
		return nil
	}
	if _, known := s.texts[a]; !known {
		s.texts[a] = a.Categories()
	}
	return s.texts[a]
}

// align builds expressions that are to meet entry by entry, with any others. If one goes by the table's
// rows, it replaces each that goes by the categories of a join, as u does, with u[county].
func (s *Scope) align(exprs []*Expr, others ...*Expr) error {
	byRow := false
	for _, e := range slices.Concat(others, exprs) {
		if e == nil || e.kind == exprText || e.kind == exprRange {
			continue
		}
		o, err := s.eval(e)
		if err != nil {
			return err
		}
		byRow = byRow || o.origin.inTable() && o.origin.at == nil
	}
	for i, e := range exprs {
		per := s.built[e].origin.per()
		if !byRow || per == "" {
			continue
		}
		array, _ := s.data.Find(per) // a join names its column exactly
		key, err := s.array(e, array)
		if err != nil {
			return err
		}
		exprs[i] = e.at(s.known(key, e))
	}
	return nil
}
