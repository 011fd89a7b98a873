package formulalang

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// Scope gives names their meaning. A name is a definition, a parameter, data or a constant, in that order.
type Scope struct {
	Graph *ad.Graph
	// read holds the arrays of the data that names have stood for.
	read map[*framework.Array]bool

	data        *framework.Data
	params      map[string]param
	definitions map[string]*statement
	built       map[*Expr]operand
	texts       map[*framework.Array]*framework.Array // see [Scope.text]
	extents     map[*Expr]extent                      // of each call of a basis
	guarded     int                                   // how many calls of where enclose the expression in hand
	// doubt is about the first infinite data to meet a parameter, which may yet give a finite density.
	doubt    error
	warnings []string
}

type param struct {
	ad.Value
	ordered bool
}

// operand is a value, with what is needed to speak of it to the user.
type operand struct {
	ad.Value
	// raw is set if the entries are cells of the data, unchanged. origin is set if they were
	// computed from such cells one by one.
	raw, origin cells
	// mask says that the entries are true or false.
	mask bool
	// columns is set, in place of the value, for a matrix that may never need to be put together.
	columns []ad.Value
}

// NewScope returns a scope that knows only the data, which may be nil.
func NewScope(g *ad.Graph, data *framework.Data) *Scope {
	return &Scope{
		Graph: g, read: map[*framework.Array]bool{}, data: data, params: map[string]param{}, extents: map[*Expr]extent{},
		definitions: map[string]*statement{}, built: map[*Expr]operand{}, texts: map[*framework.Array]*framework.Array{},
	}
}

// AddParam names a parameter. A later call replaces its value.
func (s *Scope) AddParam(p framework.Param, value ad.Value) {
	s.params[Canonical(p.Name)] = param{value, p.Kind == framework.Ordered}
}

// define adds a definition, which only later statements see.
func (s *Scope) define(definition *statement) error {
	name := definition.left.text
	switch _, isParam := s.params[name]; {
	case isParam:
		return definition.left.Errorf("%s is a parameter, so it cannot be defined; choose another name, or take it out of [params]",
			name)
	case s.definitions[name] != nil:
		return definition.left.Errorf("%s is defined twice; choose another name", name)
	}
	s.definitions[name] = definition
	return nil
}

// resolve follows a name to its definition.
func (s *Scope) resolve(e *Expr) *Expr {
	for e.kind == exprName {
		d := s.definitions[e.text]
		if d == nil || d.end > e.offset {
			break
		}
		e = d.right
	}
	return e
}

// walk visits each part of e once, through definitions.
func (s *Scope) walk(e *Expr, visit func(*Expr)) {
	seen := map[*Expr]bool{nil: true}
	var from func(*Expr)
	from = func(e *Expr) {
		if e != nil {
			e = s.resolve(e)
		}
		if !seen[e] {
			seen[e] = true
			visit(e)
			for _, arg := range e.args {
				from(arg)
			}
		}
	}
	from(e)
}

// Names lists the names that e uses, through definitions. A column with gaps brings the parameter that fills them.
func (s *Scope) Names(e *Expr) (names []*Expr) {
	counted := map[*Expr]bool{} // columns whose values are not read
	s.walk(e, func(part *Expr) {
		if op := part.operation(); (op == "len" || op == "missing") && len(part.args) == 1 {
			counted[part.args[0]] = true
		}
		if part.kind == exprName {
			names = append(names, part)
		}
		if a := s.gapped(part); a != nil && !counted[part] {
			names = append(names, &Expr{kind: exprName, text: imputedName(a), offset: part.offset})
		}
	})
	return names
}

// arraysIn returns the vectors and matrices of the data that e, which has been built, is computed from.
func (s *Scope) arraysIn(e *Expr) map[*framework.Array]bool {
	arrays := map[*framework.Array]bool{}
	s.walk(e, func(part *Expr) {
		if a := s.built[part].raw.array; a != nil && a.Shape != nil {
			arrays[a] = true
		}
	})
	return arrays
}

// known returns an expression that stands for o, at the place of e.
func (s *Scope) known(o operand, e *Expr) *Expr {
	known := &Expr{kind: exprKnown, offset: e.offset}
	s.built[known] = o
	return known
}

// firstEdition reports whether formulas keep the meaning that they had in a stored run.
func (s *Scope) firstEdition() bool { return s.data != nil && s.data.FirstEdition }

// Eval builds an expression whose value is numbers.
func (s *Scope) Eval(e *Expr) (ad.Value, error) {
	o, err := s.numbers(e)
	return o.Value, cmp.Or(err, s.doubt)
}

// IsCondition reports whether an expression is valid, and true or false in each entry.
func (s *Scope) IsCondition(e *Expr) bool {
	o, err := s.numbers(e)
	return err == nil && o.mask
}

// categories builds an expression that may also be a column of text.
func (s *Scope) categories(e *Expr) (operand, error) {
	o, err := s.eval(e)
	if a := o.raw.array; err == nil && a != nil && a.NotCategories != "" {
		err = e.Errorf("%v", a.CategoriesError())
	}
	return o.whole(), err
}

func (s *Scope) numbers(e *Expr) (operand, error) {
	o, err := s.numbersOrColumns(e)
	return o.whole(), err
}

func (s *Scope) numbersOrColumns(e *Expr) (operand, error) {
	o, err := s.eval(e)
	a := o.raw.array
	if err != nil || a == nil {
		return o, err
	}
	if a.Days != nil {
		o.Value = s.Graph.Array(o.raw.of(a.Days.Values), o.Shape()...)
		return o, nil
	}
	if a.Levels == nil {
		return o, nil
	}
	return o, e.Errorf("%[1]q is a column of text, so it is not a number. For an effect of each category, write u[%[1]s], "+
		"where u has "+
		`size = "levels(%[1]s)"; for an indicator, write (%[1]s == %[2]q). If it should hold numbers: %[3]s`,
		a.Name, a.Levels[0], cmp.Or(a.NotNumbers, "take it out of [data] categories"))
}

func (o operand) whole() operand {
	if o.columns != nil {
		return operand{Value: ad.Columns(o.columns...)}
	}
	return o
}

// shape is that of the whole.
func (o operand) shape() []int {
	if o.columns != nil {
		return []int{o.columns[0].Size(), len(o.columns)}
	}
	return o.Shape()
}

// levels names the categories, if the entries are the numbers of some.
func (o operand) levels() []string {
	if o.raw.array == nil {
		return nil
	}
	return o.raw.array.Levels
}

// eval builds each expression once.
func (s *Scope) eval(e *Expr) (o operand, err error) {
	if o, done := s.built[e]; done {
		return o, nil
	}
	switch e.kind {
	case exprNumber:
		o.Value = s.Graph.Const(e.number)
	case exprName:
		o, err = s.lookUp(e)
	case exprOperator:
		o, err = s.operate(e)
	case exprCall:
		o, err = s.call(e)
	case exprList:
		o, err = s.list(e)
	case exprIndex:
		o, err = s.index(e)
	default:
		err = e.Errorf("a quoted text can only be compared with a column of text; a name with spaces goes between backquotes")
	}
	if err = cmp.Or(err, s.blame(e)); err == nil {
		s.built[e] = o
	}
	return o, err
}

// blame turns a mistake that the graph has recorded into an error at e.
func (s *Scope) blame(e *Expr) error {
	if err := s.Graph.Err(); err != nil {
		return e.Errorf("%v", err)
	}
	return nil
}

var constants = map[string]float64{"pi": math.Pi, "inf": math.Inf(1)}

func (s *Scope) lookUp(e *Expr) (operand, error) {
	if defined := s.resolve(e); defined != e {
		return s.eval(defined)
	}
	if param, ok := s.params[e.text]; ok {
		return operand{Value: param.Value}, nil
	}
	array, err := s.data.Find(e.text)
	if x, ok := constants[e.text]; ok && (array == nil || array.Name != e.text) {
		return operand{Value: s.Graph.Const(x)}, nil
	}
	switch {
	case err != nil:
		return operand{}, e.Errorf("%v", err)
	case array != nil && array.Gapped != nil:
		return s.filled(e, array.Gapped)
	case array != nil:
		return s.array(e, array)
	case s.definitions[e.text] != nil:
		return operand{}, e.Errorf("%s is used before it is defined; move its definition up", e.text)
	}
	known := slices.Concat(slices.Sorted(maps.Keys(s.params)), slices.Sorted(maps.Keys(s.definitions)), s.data.Names())
	hint := "a parameter needs a prior under [params]"
	if len(known) > 0 {
		hint += "; " + framework.Suggest(e.text, known)
	}
	if s.data != nil {
		hint += "\n" + s.data.Contents()
	}
	return operand{}, e.Errorf("%.60q is not data, a parameter or a definition: %s", e.text, hint)
}

// from returns v with the origin of the first of the operands that it was computed from entry by entry.
func from(v ad.Value, operands ...operand) operand {
	for _, o := range operands {
		if o.origin.array != nil && o.Size() == v.Size() {
			return operand{Value: v, origin: o.origin}
		}
	}
	return operand{Value: v}
}

// place starts a message about entry i of o by saying where it comes from.
func (o operand) place(i int) string {
	switch {
	case o.origin.array != nil:
		return o.origin.place(i) + ": "
	case o.Size() > 1:
		return fmt.Sprintf("entry %d: ", i+1)
	}
	return ""
}

// demand checks each number of o, if it is constant. complaint takes the first that fails.
func (o operand) demand(e *Expr, holds func(float64) bool, complaint string) error {
	for i, x := range o.Constant() {
		if !holds(x) {
			return e.Errorf("%s%s", o.place(i), fmt.Sprintf(complaint, x))
		}
	}
	return nil
}

func isFinite(x float64) bool { return x-x == 0 }

func isNumber(x float64) bool { return !math.IsNaN(x) }

func isUniform(x []float64) bool {
	return x != nil && !slices.ContainsFunc(x, func(y float64) bool { return y != x[0] })
}
