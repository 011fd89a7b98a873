package formulalang

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"temper.example/temper/framework"
)

// parser descends by precedence. After its first error it sees only the end of the text.
type parser struct {
	source string
	tokens []token
	depth  int
	err    error
}

// parse reads the statements of a likelihood.
func parse(source string) ([]*statement, error) {
	tokens, err := scan(source)
	if err != nil {
		return nil, err
	}
	p := &parser{source: source, tokens: tokens}
	var statements []*statement
	for p.skipBreaks(); p.peek().kind != tokenEnd; p.skipBreaks() {
		statements = append(statements, p.statement())
		p.expectEnd()
	}
	return statements, p.err
}

// ParseValue reads a value of a config: a number, a formula in a string, or a list of such. An expression stands for itself.
func ParseValue(value any) (e *Expr, err error) {
	if e, parsed := value.(*Expr); parsed || value == nil {
		return e, nil
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return number(float64(v.Int())), nil
	case v.CanFloat():
		return number(v.Float()), nil
	case v.Kind() == reflect.String:
		return parseExpr(v.String())
	case v.Kind() == reflect.Slice:
		e = list(make([]*Expr, v.Len())...)
		for i := 0; i < v.Len() && err == nil; i++ {
			e.args[i], err = ParseValue(v.Index(i).Interface())
		}
		return e, err
	}
	return nil, framework.Invalid("", "expected a number, a list, or a formula in quotes, not %v", value)
}

func parseExpr(source string) (*Expr, error) {
	tokens, err := scan(source)
	if err != nil {
		return nil, err
	}
	p := &parser{tokens: tokens}
	p.skipBreaks()
	e := p.expr(0)
	p.expectEnd()
	p.skipBreaks()
	if p.peek().kind != tokenEnd {
		p.fail(p.peek().offset, "only one expression belongs here")
	}
	return e, p.err
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != tokenEnd {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) fail(offset int, format string, args ...any) {
	if p.err == nil {
		p.err, p.tokens = errorAt(offset, format, args...), p.tokens[len(p.tokens)-1:]
	}
}

func (p *parser) sees(symbols ...string) bool {
	return p.peek().kind == tokenSymbol && slices.Contains(symbols, p.peek().text)
}

func (p *parser) accept(symbol string) bool {
	seen := p.sees(symbol)
	if seen {
		p.next()
	}
	return seen
}

func (p *parser) skipBreaks() {
	for p.peek().kind == tokenBreak {
		p.next()
	}
}

func (p *parser) expectEnd() {
	switch t := p.peek(); {
	case p.sees(")", "]"):
		p.fail(t.offset, "this %s closes nothing", t.text)
	case t.kind == tokenName:
		p.fail(t.offset, "an operator, such as *, is missing before %v; a name with spaces goes between backquotes", t)
	case t.kind != tokenEnd && t.kind != tokenBreak:
		p.fail(t.offset, "expected an operator or the end of the statement, not %v", t)
	}
}

// since returns the text from an offset up to the next token, on one line.
func (p *parser) since(offset int) string {
	return strings.Join(strings.Fields(p.source[min(offset, p.peek().offset):p.peek().offset]), " ")
}

func (p *parser) statement() *statement {
	start := p.peek().offset
	if p.sees("+", "*", "/", "@") {
		p.fail(p.peek().offset, "a statement cannot start with %v; to continue a line, end the one before with the operator",
			p.peek())
	}
	s := &statement{left: p.expr(0)}
	s.leftText = p.since(start)
	switch t := p.peek(); {
	case p.accept("~"):
		s.kind = observation
	case p.accept("+="):
		s.kind = increment
		if s.left.Name() != "loglike" {
			p.fail(s.left.offset, "only loglike can be added to: write loglike += ...")
		}
	case p.accept("="):
		if s.left.Name() == "" {
			p.fail(s.left.offset, "only a name can be defined; to observe data, write ~ in place of =")
		} else if s.left.Name() == "loglike" {
			p.fail(t.offset, "loglike can only be added to: write loglike += ...")
		}
	case t.kind == tokenName:
		p.expectEnd()
	default:
		p.fail(t.offset, "expected ~, = or +=, not %v; a statement is like y ~ normal(mu, sigma), name = ..., or loglike += ...", t)
	}
	p.skipBreaks()
	s.right = p.expr(0)
	for more := s.kind == observation; more; {
		more = p.clause(s)
	}
	s.text, s.end = p.since(start), p.peek().offset
	return s
}

// clause reads a truncation, a censoring or weights after a distribution, if one comes next.
func (p *parser) clause(s *statement) bool {
	t := p.peek()
	way := slices.Index(censoringWords, t.text)
	switch {
	case t.kind != tokenName:
		return false
	case t.text == "T" && s.bounds == [2]*Expr{}:
		s.bounds = p.truncation()
	case way >= 0 && s.censoring[way] == nil:
		s.censoring[way] = p.clauseArgument(censoringAdvice)
	case t.text == weightsWord && s.weights[0] == nil:
		s.weights[0] = p.clauseArgument(weightsAdvice)
	case way >= 0, t.text == weightsWord:
		p.fail(t.offset, "%s is given twice", t.text)
	case strings.Contains(strings.ToLower(t.text), "cens"):
		p.fail(t.offset, "%s", censoringAdvice)
	case strings.HasPrefix(strings.ToLower(t.text), "weight"):
		p.fail(t.offset, "%s", weightsAdvice)
	default:
		return false
	}
	return true
}

func (p *parser) clauseArgument(advice string) *Expr {
	start := p.peek().offset
	if e := p.operand(); e.kind == exprCall && len(e.args) == 1 {
		return e.args[0]
	}
	p.fail(start, "%s", advice)
	return nil
}

func (p *parser) truncation() (bounds [2]*Expr) {
	t := p.next()
	if open := p.peek(); p.accept("[") {
		bounds[0] = p.optional()
		if p.accept(",") {
			bounds[1] = p.optional()
			p.close(open, "]")
			return bounds
		}
	}
	p.fail(t.offset, "a truncation is written T[lower, upper], with either bound left out")
	return bounds
}

const (
	comparisons = iota + 1
	sums
	products
	powers
)

func precedence(t token) int {
	if t.kind != tokenSymbol {
		return 0
	}
	switch t.text {
	case "<", "<=", ">", ">=", "==", "!=":
		return comparisons
	case "+", "-":
		return sums
	case "*", "/", "@":
		return products
	case "^", "**":
		return powers
	}
	return 0
}

// expr reads an expression whose operators all bind more tightly than the given level.
func (p *parser) expr(level int) *Expr {
	p.depth++
	if p.depth > maxNesting {
		p.fail(p.peek().offset, "the formula is nested more than %d deep; give some parts names of their own", maxNesting)
	}
	left := p.operand()
	for previous := 0; precedence(p.peek()) > level; {
		operator := p.next()
		binds := precedence(operator)
		if binds == comparisons && previous == comparisons {
			p.fail(operator.offset, "comparisons cannot be chained; write (a < b) * (b < c)")
		}
		previous = binds
		if binds == powers { // a ^ b ^ c is a ^ (b ^ c)
			operator.text, binds = "^", products
		}
		p.skipBreaks()
		left = &Expr{kind: exprOperator, text: operator.text, args: []*Expr{left, p.expr(binds)}, offset: operator.offset}
	}
	p.depth--
	return left
}

func (p *parser) operand() *Expr {
	t := p.next()
	e := &Expr{text: t.text, offset: t.offset}
	switch {
	case t.kind == tokenNumber:
		var err error
		if e.number, err = strconv.ParseFloat(t.text, 64); err != nil {
			p.fail(t.offset, "%v is not a number that can be held", t)
		}
	case t.kind == tokenText:
		e.kind = exprText
	case t.kind == tokenName && p.sees("("):
		e.kind, e.args = exprCall, p.items(p.next(), ")", func() *Expr { return p.expr(0) })
	case t.kind == tokenName:
		e.kind = exprName
	case t.text == "-":
		e.kind, e.args = exprOperator, []*Expr{p.expr(products)}
		return e
	case t.text == "+":
		return p.expr(products)
	case t.text == "(":
		e = p.expr(0)
		p.close(t, ")")
	case t.text == "[":
		e.kind, e.args = exprList, p.items(t, "]", func() *Expr { return p.expr(0) })
	default:
		p.fail(t.offset, "expected a number, a name or a bracket, not %v", t)
	}
	for p.sees("[") {
		open := p.next()
		e = &Expr{kind: exprIndex, args: append([]*Expr{e}, p.items(open, "]", p.subscript)...), offset: open.offset}
	}
	return e
}

// items reads a list with commas up to its closing bracket.
func (p *parser) items(open token, closing string, item func() *Expr) []*Expr {
	var items []*Expr
	for !p.sees(closing) && p.peek().kind != tokenEnd {
		items = append(items, item())
		if !p.accept(",") {
			break
		}
	}
	p.close(open, closing)
	return items
}

func (p *parser) close(open token, closing string) {
	switch t := p.peek(); {
	case p.accept(closing):
	case t.kind == tokenEnd:
		p.fail(open.offset, "this %s is never closed", open.text)
	case p.sees("="):
		p.fail(t.offset, "arguments have no names, so give them in order; to compare, write ==")
	default:
		p.fail(t.offset, "expected an operator, a comma or %s, not %v", closing, t)
	}
}

func (p *parser) optional() *Expr {
	if p.sees(",", ":", "]") {
		return nil
	}
	return p.expr(0)
}

func (p *parser) subscript() *Expr {
	e := &Expr{kind: exprRange, offset: p.peek().offset, args: []*Expr{p.optional(), nil}}
	if p.accept(":") {
		e.args[1] = p.optional()
	} else if e.args[0] != nil {
		return e.args[0]
	}
	return e
}
