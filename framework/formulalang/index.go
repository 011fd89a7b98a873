package formulalang

import (
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// selection is what one subscript picks along an axis.
type selection struct {
	from, to int      // a run, if at is nil and moving is unset
	at       []int    // from 0
	moving   ad.Value // positions, from 0, that depend on parameters
	single   bool     // the axis is dropped
	mask     bool     // at holds the places where a comparison is true
	// column is the column of text whose categories at holds, if it does.
	column *framework.Array
	origin cells // of the subscript
}

// gathers reports whether the result goes by the entries of the subscript, and not those of the value.
func (p selection) gathers() bool { return !p.mask && (p.at != nil || p.moving.Valid()) }

func (s *Scope) index(e *Expr) (operand, error) {
	o, picks, err := s.selections(e)
	if err != nil {
		return o, err
	}
	result := operand{mask: o.mask}
	switch {
	case len(picks) == 1:
		result.Value = picks[0].of(o.Value)
	case picks[0].gathers() && picks[1].gathers():
		result.Value, err = s.pairs(e, o, picks[0], picks[1])
	default:
		result.Value = picks[1].of(picks[0].of(o.Value).T()).T()
	}
	moves := slices.ContainsFunc(picks, func(p selection) bool { return p.moving.Valid() })
	switch {
	case err != nil:
		return o, err
	case moves && o.levels() != nil:
		return o, e.Errorf("a column of text cannot be indexed by a parameter")
	case !moves && o.origin.array != nil && result.Valid():
		entries := entriesOf(picks, o.Shape())
		result.origin = o.origin.pick(entries)
		if o.raw.array != nil {
			result.raw = o.raw.pick(entries)
		}
		if a := result.raw.array; a != nil && result.Constant() == nil && !slices.ContainsFunc(result.raw.of(a.Values), math.IsNaN) {
			result.Value = s.Graph.Array(result.raw.of(a.Values), result.Shape()...) // none of these is imputed
		}
	}
	if pick := picks[0]; pick.gathers() && len(result.Shape()) == 1 && (result.origin.array == nil || o.origin.per() != "") {
		result.origin = pick.origin
	}
	return result, nil
}

// selections builds the value that e indexes, and what each subscript picks of it.
func (s *Scope) selections(e *Expr) (operand, []selection, error) {
	o, err := s.eval(e.args[0])
	if err != nil {
		return o, nil, err
	}
	o = o.whole()
	shape, subscripts := o.Shape(), e.args[1:]
	switch {
	case shape == nil:
		return o, nil, e.Errorf("a number has no entries to index; to make a parameter a vector, give it a size")
	case len(subscripts) == 0 || len(subscripts) > len(shape):
		return o, nil, e.Errorf("%v cannot take %d indices", o.Value, len(subscripts))
	}
	if err := s.align(subscripts); err != nil {
		return o, nil, err
	}
	picks := make([]selection, len(subscripts))
	for axis, subscript := range subscripts {
		if picks[axis], err = s.selection(subscript, shape[axis]); err != nil {
			return o, nil, err
		}
	}
	return o, picks, nil
}

// pairs takes the entries of a matrix at two vectors of indices.
func (s *Scope) pairs(e *Expr, o operand, rows, columns selection) (ad.Value, error) {
	i, j := rows.positions(s.Graph), columns.positions(s.Graph)
	if i.Shape() != nil && j.Shape() != nil && i.Size() != j.Size() {
		return i, e.Errorf("two vectors of indices pick entries in pairs, so they need one length, not %d and %d",
			i.Size(), j.Size())
	}
	width := float64(o.Shape()[1])
	inRow := s.Graph.Const(0).AtMost(j).Mul(j.Less(s.Graph.Const(width)))
	return o.Reshape(o.Size()).Lookup(ad.Where(inRow, i.Scale(width).Add(j), s.Graph.Const(-1))), nil
}

// entriesOf lists the entries that fixed selections take from an array.
func entriesOf(picks []selection, shape []int) (entries []int) {
	if len(shape) == 1 {
		return picks[0].list()
	}
	columns := append(picks, selection{to: shape[1]})[1]
	paired, all := picks[0].gathers() && columns.gathers(), columns.list()
	for i, row := range picks[0].list() {
		taken := all
		if paired {
			taken = all[i : i+1]
		}
		for _, column := range taken {
			entries = append(entries, row*shape[1]+column)
		}
	}
	return entries
}

func (p selection) list() []int {
	at := p.at
	for i := p.from; i < p.to; i++ {
		at = append(at, i)
	}
	return at
}

func (p selection) positions(g *ad.Graph) ad.Value {
	if p.moving.Valid() {
		return p.moving
	}
	at := make([]float64, len(p.at))
	for i, position := range p.at {
		at[i] = float64(position)
	}
	return g.Vector(at)
}

// of picks entries of a vector, or rows of a matrix.
func (p selection) of(v ad.Value) ad.Value {
	switch {
	case p.moving.Valid():
		return v.Lookup(p.moving)
	case p.at != nil:
		return v.Gather(p.at)
	case p.single:
		return v.At(p.from)
	}
	return v.Slice(p.from, p.to)
}

func (s *Scope) slice(e *Expr, length int) (selection, error) {
	ends := [2]int{1, length}
	for i, end := range e.args {
		if end == nil {
			continue
		}
		pick, err := s.selection(end, length)
		if err != nil {
			return pick, err
		}
		if !pick.single {
			return pick, end.Errorf("the end of a slice must be one number that depends on no parameter")
		}
		ends[i] = pick.to
	}
	if ends[0] > ends[1] {
		return selection{}, e.Errorf("the slice %d:%d is empty", ends[0], ends[1])
	}
	return selection{from: ends[0] - 1, to: ends[1]}, nil
}

func (s *Scope) selection(e *Expr, length int) (selection, error) {
	if e.kind == exprRange {
		return s.slice(e, length)
	}
	o, err := s.categories(e)
	switch {
	case err != nil:
		return selection{}, err
	case len(o.Shape()) > 1:
		return selection{}, e.Errorf("an index is a number or a vector, not %v", o.Value)
	case o.mask && !s.firstEdition():
		return masked(e, o, length)
	case o.mask:
		s.warnings = append(s.warnings, "a comparison is used as the index 1, and not to select rows; a new run would select them")
	}
	if o.Constant() == nil {
		if !o.IsWhole() {
			return selection{}, e.Errorf("an index must be data or a whole-number parameter, and this depends on a continuous one")
		}
		return selection{moving: o.Shift(-1), origin: o.origin}, nil
	}
	pick := selection{origin: o.origin}
	// Identifiers are numbers to a vector that has an entry for every number.
	if text := s.text(o.raw.array); o.levels() != nil || text != nil && len(text.Levels) == length {
		switch {
		case text.NotCategories != "":
			return pick, e.Errorf("%v", text.CategoriesError())
		case len(text.Levels) > length:
			return pick, e.Errorf(`%[1]q has %[2]d categories, but there are only %[3]d entries to pick from; use size = "levels(%[1]s)"`,
				text.Name, len(text.Levels), length)
		}
		pick.column, o.Value = text, s.Graph.Array(o.raw.of(text.Values), o.Shape()...)
	}
	valid := func(x float64) bool { return 1 <= x && x <= float64(length) && x == math.Floor(x) }
	complaint := fmt.Sprintf("the index %%v is not a whole number from 1 to %d; indices count from 1. "+
		"To select rows, index by a comparison; for identifiers, list the column under [data] categories", length)
	if err := o.demand(e, valid, complaint); err != nil {
		return pick, err
	}
	for _, x := range o.Constant() {
		pick.at = append(pick.at, int(x)-1)
	}
	isColumn := o.raw.array != nil && o.raw.data == s.data && pick.column == nil && len(pick.at) == length
	switch {
	case o.Shape() == nil:
		return selection{from: pick.at[0], to: pick.at[0] + 1, single: true}, nil
	case isColumn && length > 1 && slices.Max(pick.at) == 0 && !s.firstEdition():
		return pick, e.Errorf("%[1]q is 1 in every row, so this takes the first entry each time; to select rows, write [%[1]s == 1]",
			o.raw.array.Name)
	}
	return pick, nil
}

// masked picks the entries at which a comparison is true.
func masked(e *Expr, o operand, length int) (selection, error) {
	pick := selection{mask: true}
	switch {
	case o.Constant() == nil:
		return pick, e.Errorf("a comparison that selects entries cannot depend on a parameter; use where(comparison, a, b)")
	case o.Shape() == nil || o.Size() != length:
		return pick, e.Errorf("a comparison selects entries, so it needs one for each of the %d, and this is %v; "+
			"to choose between two entries, write [1 + (comparison)]", length, o.Value)
	}
	for i, x := range o.Constant() {
		if x != 0 {
			pick.at = append(pick.at, i)
		}
	}
	if pick.at == nil {
		return pick, e.Errorf("this comparison is true nowhere, so it selects nothing")
	}
	return pick, nil
}
