package formulalang

type exprKind int

const (
	exprNumber exprKind = iota
	exprName
	exprText
	exprOperator // with one argument or two
	exprCall
	exprList
	exprIndex // of the first argument, by the others
	exprRange // from the first argument to the second; either may be nil
	exprKnown // a value that was built apart
)

// Expr is a parsed expression.
type Expr struct {
	kind   exprKind
	text   string // a name, an operator or a quoted text
	number float64
	args   []*Expr
	offset int // of the part that an error should point at
}

func number(x float64) *Expr { return &Expr{kind: exprNumber, number: x, offset: -1} }

func list(items ...*Expr) *Expr { return &Expr{kind: exprList, args: items, offset: -1} }

// called returns a call of a function, at the place of another expression.
func called(name string, at *Expr, args ...*Expr) *Expr {
	return &Expr{kind: exprCall, text: name, args: args, offset: at.offset}
}

// at returns e[subscript].
func (e *Expr) at(subscript *Expr) *Expr {
	return &Expr{kind: exprIndex, args: []*Expr{e, subscript}, offset: e.offset}
}

// Errorf returns an error that points at e.
func (e *Expr) Errorf(format string, args ...any) error { return errorAt(e.offset, format, args...) }

// Name returns the name that e is, or "" if it is something else.
func (e *Expr) Name() string {
	if e.kind != exprName {
		return ""
	}
	return e.text
}

// summand returns x if e is sum(x), and otherwise e.
func (e *Expr) summand() *Expr {
	if e.operation() == "sum" && len(e.args) == 1 {
		return e.args[0]
	}
	return e
}

// operation returns the operator or the function that e applies, or "".
func (e *Expr) operation() string {
	if e.kind != exprOperator && e.kind != exprCall {
		return ""
	}
	return e.text
}

// with returns e with other arguments.
func (e *Expr) with(args ...*Expr) *Expr {
	other := *e
	other.args = args
	return &other
}

type statementKind int

const (
	definition  statementKind = iota // left = right
	observation                      // left ~ right
	increment                        // loglike += right
)

// statement is one line of a likelihood.
type statement struct {
	kind        statementKind
	left, right *Expr
	// bounds are those of T[lower, upper] after an observation. Either may be nil.
	bounds [2]*Expr
	// censoring holds the argument of each clause that is given, in the order of [censoringWords].
	censoring [3]*Expr
	// weights holds the argument of weighted(w), or nil.
	weights        [1]*Expr
	text, leftText string // as written
	end            int
}

// parts gathers the expressions that s evaluates.
func (s *statement) parts() *Expr {
	if s.kind != observation {
		return s.right
	}
	return list(s.right, s.left, list(s.bounds[:]...), list(s.censoring[:]...), s.weights[0])
}
