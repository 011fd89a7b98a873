package formulalang

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"temper.example/temper/framework"
)

// Limits on a formula.
const (
	maxLength  = 1 << 20 // bytes
	maxNesting = 200     // brackets, signs and powers inside each other
)

type tokenKind int

const (
	tokenEnd tokenKind = iota
	tokenBreak
	tokenNumber
	tokenName
	tokenText
	tokenSymbol
)

type token struct {
	kind   tokenKind
	text   string
	offset int
}

func (t token) String() string {
	switch t.kind {
	case tokenEnd:
		return "the end of the formula"
	case tokenBreak:
		return "the end of the statement"
	}
	return fmt.Sprintf("%.40q", t.text)
}

// errorAt returns an error that points at a byte of the formula, counted from 0.
func errorAt(offset int, format string, args ...any) error {
	fault, _ := errors.AsType[*framework.InputError](framework.Invalid("", format, args...))
	fault.Offset = offset + 1
	return fault
}

// Canonical returns the spelling under which a name is looked up: one accented letter can be typed
// as one character or as two.
func Canonical(name string) string { return norm.NFC.String(name) }

var symbols = strings.Fields("** <= >= == != += + - * / ^ @ < > = ~ ( ) [ ] , :")

// habits are the symbols that people bring from Stan, R and Python.
var habits = []struct{ text, remedy string }{
	{".*", "* works entry by entry, and @ is the matrix product"},
	{"./", "/ works entry by entry"},
	{"%*%", "@ is the matrix product"},
	{"//", "a comment starts with #, and floor(a / b) divides to a whole number"},
	{"&", `for "and", multiply the comparisons`},
	{"|", `for a group effect such as (1|g), write u[g], where u has size = "levels(g)" under [params]; ` +
		`for (1 + x|g), write u[g, 1] + u[g, 2] * x, where u has the prior multi_normal_cholesky and size = ["levels(g)", 2]; ` +
		`put a comma between arguments, as in normal_lpdf(y, mu, sigma); for "or", take the max of the comparisons`},
	{"{", programAdvice},
}

func scan(source string) ([]token, error) {
	if len(source) > maxLength {
		return nil, errorAt(0, "the formula has %d bytes; the limit is %d, so move its numbers to a data file",
			len(source), maxLength)
	}
	var tokens []token
	depth := 0
	for at := 0; at < len(source); {
		rest := source[at:]
		r, length := utf8.DecodeRuneInString(rest)
		add := func(kind tokenKind, text string) { tokens = append(tokens, token{kind, text, at}) }
		switch {
		case r == ';' || r == '\n' && depth <= 0:
			add(tokenBreak, "")
		case unicode.IsSpace(r):
		case r == '#':
			length = span(rest, func(r rune) bool { return r != '\n' })
		case isDigit(r) || r == '.' && len(rest) > 1 && isDigit(rune(rest[1])):
			length = numberLength(rest)
			add(tokenNumber, rest[:length])
		case unicode.IsLetter(r) || r == '_':
			length = span(rest, func(r rune) bool { return unicode.In(r, unicode.L, unicode.M, unicode.N) || r == '_' || r == '.' })
			if advice := foreignWord(tokens, rest[:length], rest[length:]); advice != "" {
				return nil, errorAt(at, "%s", advice)
			}
			add(tokenName, Canonical(rest[:length]))
		case r == '`' || r == '"' || r == '\'':
			length += span(rest[1:], func(c rune) bool { return c != r && c != '\n' }) + 1
			if length > len(rest) || rest[length-1] == '\n' {
				return nil, errorAt(at, "this %c is never closed", r)
			}
			if text := Canonical(rest[1 : length-1]); r == '`' {
				add(tokenName, text)
			} else {
				add(tokenText, text)
			}
		default:
			for _, habit := range habits {
				if strings.HasPrefix(rest, habit.text) {
					return nil, errorAt(at, "%s has no meaning in a formula; %s", habit.text, cmp.Or(afterBar(rest), habit.remedy))
				}
			}
			symbol := symbolAt(rest)
			if symbol == "" {
				return nil, errorAt(at, "%q has no meaning in a formula; a name that holds it goes between backquotes", r)
			}
			length = len(symbol)
			depth += strings.Count("([", symbol) - strings.Count(")]", symbol)
			add(tokenSymbol, symbol)
		}
		at += length
	}
	return append(tokens, token{tokenEnd, "", len(strings.TrimRightFunc(source, unicode.IsSpace))}), nil
}

func symbolAt(text string) string {
	for _, symbol := range symbols {
		if strings.HasPrefix(text, symbol) {
			return symbol
		}
	}
	return ""
}

// span is the length of the start of text whose characters all belong.
func span(text string, belongs func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, belongs))
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func numberLength(text string) int {
	n := span(text, func(r rune) bool { return isDigit(r) || r == '.' || r == '_' })
	if n < len(text) && text[n]|' ' == 'e' {
		digits := n + 1
		if digits < len(text) && (text[digits] == '+' || text[digits] == '-') {
			digits++
		}
		if count := span(text[digits:], isDigit); count > 0 {
			return digits + count
		}
	}
	return n
}
