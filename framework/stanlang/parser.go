package stanlang

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

type parser struct {
	tokens  []token // the last is an endToken
	depth   int
	deepest int // since the last function began
}

// Parse reads a program. Its error is an [*Error]. include may be nil.
func Parse(f *File, include Includer) (program *Program, err error) {
	defer catch(&err)
	l := lexer{include: include}
	l.read(f)
	p := parser{tokens: append(l.tokens, token{Pos: Pos{f, len(strings.TrimRight(f.Text, " \t\r\n"))}})}
	program, sum := p.program(Pos{f, 0}), sha256.New()
	for i, t := range l.tokens {
		sum.Write([]byte(t.text + "\n"))
		if t.text == "(" {
			program.Calls = append(program.Calls, l.tokens[i-1].text)
		}
	}
	program.Digest = fmt.Sprintf("%.8x", sum.Sum(nil))
	return program, nil
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != endToken {
		p.tokens = p.tokens[1:]
	}
	return t
}

// sees reports whether the next tokens are these.
func (p *parser) sees(texts ...string) bool {
	return len(texts) < len(p.tokens) &&
		slices.EqualFunc(texts, p.tokens[:len(texts)], func(text string, t token) bool { return t.text == text })
}

// accept takes the next tokens if they are these.
func (p *parser) accept(texts ...string) bool {
	seen := p.sees(texts...)
	if seen {
		p.tokens = p.tokens[len(texts):]
	}
	return seen
}

func (p *parser) expect(text, where string) {
	if !p.accept(text) {
		p.unexpected(`"` + text + `" ` + where)
	}
}

func (p *parser) unexpected(wanted string) {
	fail(p.peek().Pos, "expected %s, not %v", wanted, p.peek())
}

// deepen goes down a level. The caller restores the depth.
func (p *parser) deepen() {
	p.depth++
	p.deepest = max(p.deepest, p.depth)
	if p.depth > MaxNesting {
		fail(p.peek().Pos, "this is nested deeper than the limit of %d levels", MaxNesting)
	}
}

func (p *parser) restore(depth int) { p.depth = depth }

var keywords = strings.Fields(`functions data parameters transformed model generated quantities for in while if else break continue
	return target jacobian print reject fatal_error profile void array tuple lower upper offset multiplier complex complex_vector
	complex_row_vector complex_matrix repeat until then true false var struct typedef export auto extern static`)

func isKeyword(word string) bool {
	_, isType := declarable[word]
	return isType || slices.Contains(keywords, word)
}

// name takes the name of something new.
func (p *parser) name() token {
	switch t := p.peek(); {
	case t.kind != wordToken:
		p.unexpected("a name")
	case isKeyword(t.text) && !slices.Contains(onceFree, t.text):
		fail(t.Pos, "%s is a reserved word, so it cannot be a name", t.text)
	case strings.HasSuffix(t.text, "__"):
		fail(t.Pos, "a name cannot end in two underscores")
	}
	return p.next()
}

// onceFree are words that programs with the older arrays could use as names.
var onceFree = []string{"lower", "upper", "offset", "multiplier"}

func (p *parser) program(start Pos) *Program {
	program := &Program{Pos: start}
	for b := Functions; b <= GeneratedQuantities; b++ {
		if !p.accept(strings.Fields(b.String())...) {
			continue
		}
		p.expect("{", "to open the "+b.String()+" block")
		for !p.accept("}") {
			switch {
			case b == Functions:
				program.Functions = append(program.Functions, p.function())
			case (b == Data || b == Parameters) && !p.seesType() && !p.sees(";"):
				p.unexpected(`a declaration or "}" in the ` + b.String() + " block")
			default:
				program.Blocks[b] = append(program.Blocks[b], p.item()...)
			}
		}
	}
	if p.peek().kind != endToken {
		p.unexpected("a block, in the order " + strings.Join(blockNames[:], ", "))
	}
	return program
}

func (p *parser) function() *Function {
	f := &Function{}
	if !p.accept("void") {
		f.Result = p.unsized()
	}
	name := p.name()
	f.Pos, f.Name = name.Pos, name.text
	p.expect("(", "after the function's name")
	for !p.accept(")") {
		if len(f.Params) > 0 {
			p.expect(",", `or ")" after an argument`)
		}
		v := &Variable{fixed: true, dataOnly: p.accept("data"), Type: p.unsized()}
		name := p.name()
		v.Pos, v.Name = name.Pos, name.text
		f.Params = append(f.Params, v)
	}
	if !p.accept(";") {
		if !p.sees("{") {
			p.unexpected(`"{" to open the function's body`)
		}
		p.deepest = 0
		f.Body = p.statement()
		f.Nesting = p.deepest
	}
	return f
}

// item is a statement, or the declarations of one line.
func (p *parser) item() []Statement {
	if p.seesType() {
		return p.declarations()
	}
	return []Statement{p.statement()}
}

func (p *parser) statement() Statement {
	defer p.restore(p.depth)
	p.deepen()
	at := p.peek().Pos
	switch {
	case p.accept(";"):
		return &Group{Pos: at}
	case p.accept("profile", "("):
		if p.next().kind != stringToken || !p.accept(")") || !p.sees("{") {
			fail(at, `write this as profile("name") { ... }`)
		}
		return p.statement()
	case !p.seesArray() && p.accept("{"):
		group := &Group{Pos: at}
		for !p.accept("}") {
			group.Body = append(group.Body, p.item()...)
		}
		return group
	case p.accept("for"):
		return p.loop()
	case p.accept("while"):
		return &While{at, p.condition(), p.statement()}
	case p.accept("if"):
		s := &If{Pos: at, Condition: p.condition(), Then: p.statement()}
		if p.accept("else") {
			s.Else = p.statement()
		}
		return s
	case p.seesType():
		return &Group{at, p.declarations()}
	}
	s := p.simple(at)
	p.expect(";", "to end the statement")
	return s
}

// seesArray reports whether a brace opens an array, as in {1, 2} ~ normal(mu, 1), and not a group of statements.
func (p *parser) seesArray() bool {
	for i := 1; p.sees("{") && i < len(p.tokens); i++ {
		if text := p.tokens[i].text; text == ";" || text == "{" || text == "}" {
			return text == "}" && i > 1
		}
	}
	return false
}

func (p *parser) condition() *Expr {
	p.expect("(", "before the condition")
	e := p.expr()
	p.expect(")", "after the condition")
	return e
}

func (p *parser) loop() Statement {
	p.expect("(", "after for")
	name := p.name()
	p.expect("in", "after the loop's variable")
	s := &For{Variable: &Variable{Pos: name.Pos, Name: name.text, fixed: true}, First: p.expr()}
	if p.accept(":") {
		s.Last = p.expr()
	}
	p.expect(")", "after the loop's range")
	s.Body = p.statement()
	return s
}

// simple is a statement that ends in a semicolon.
func (p *parser) simple(at Pos) Statement {
	switch word := p.peek().text; {
	case p.accept("target", "+="), p.accept("jacobian", "+="):
		return &Increment{at, p.expr(), word == "jacobian"}
	case p.accept("break"), p.accept("continue"):
		return &Jump{Pos: at, Word: word}
	case p.accept("return"):
		if p.sees(";") {
			return &Jump{Pos: at, Word: word}
		}
		return &Jump{at, word, p.expr()}
	case p.accept("print", "("), p.accept("reject", "("), p.accept("fatal_error", "("):
		if p.sees(")") {
			p.unexpected("something to show")
		}
		return &Message{at, word, p.list(")")}
	}
	left := p.expr()
	switch t := p.peek(); t.text {
	case "=", "+=", "-=", "*=", "/=", ".*=", "./=":
		p.next()
		return &Assignment{t.Pos, left, p.expr(), strings.TrimSuffix(t.text, "=")}
	case "~":
		p.next()
		return p.tilde(at, left)
	}
	if left.operator == "<" && left.Args[1].operator == "-" {
		fail(left.Pos, "Stan no longer assigns with <-; write =")
	}
	if left.Form != Call || left.operator != "" {
		p.unexpected(`"=" or "~" after this expression`)
	}
	return &Effect{left}
}

func (p *parser) tilde(at Pos, left *Expr) Statement {
	name := p.peek()
	if name.kind != wordToken {
		p.unexpected(`a distribution after "~"`)
	}
	p.next()
	p.expect("(", "after the distribution's name")
	s := &Tilde{Pos: at, Density: &Expr{Pos: name.Pos, Form: Call, Name: name.text, bar: true}}
	s.Density.Args = append([]*Expr{left}, p.list(")")...)
	if p.accept("T", "[") {
		if !p.sees(",") {
			s.Lower = p.expr()
		}
		p.expect(",", "between the bounds")
		if !p.sees("]") {
			s.Upper = p.expr()
		}
		p.expect("]", "after the bounds")
	}
	return s
}
