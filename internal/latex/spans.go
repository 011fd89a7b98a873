package latex

import (
	"cmp"
	"strings"
	"unicode"

	"temper.example/temper/internal/lazy"
)

// Span is text in one style.
type Span struct {
	Text   string
	Italic bool
	// Rise is 1 in a superscript, -1 in a subscript, and else 0.
	Rise int
}

var tokenPattern = lazy.Regexp(`\\[a-zA-Z]+|\\?(?s:.)`)

// table looks up what commands stand for, in a list of each one's name and text.
func table(pairs string) func(token string) string {
	return func(token string) string {
		name, isCommand := strings.CutPrefix(token, `\`)
		words := strings.Fields(pairs)
		for i := 0; isCommand && i < len(words); i += 2 {
			if name == words[i] {
				return words[i+1]
			}
		}
		return ""
	}
}

var (
	symbols = table(`alpha α beta β gamma γ delta δ epsilon ϵ varepsilon ε zeta ζ eta η theta θ vartheta ϑ iota ι kappa κ
		lambda λ mu μ nu ν xi ξ pi π varpi ϖ rho ρ varrho ϱ sigma σ varsigma ς tau τ upsilon υ phi ϕ varphi φ chi χ psi ψ omega ω
		Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Upsilon Υ Phi Φ Psi Ψ Omega Ω ell ℓ hbar ħ AA Å partial ∂ nabla ∇
		infty ∞ sum ∑ prod ∏ int ∫ pm ± times × cdot · div ÷ ast * star ⋆ circ ∘ degree ° bullet • odot ⊙ oplus ⊕ otimes ⊗
		le ≤ leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ approx ≈ sim ~ equiv ≡ propto ∝ to → rightarrow → leftarrow ← perp ⊥ parallel ∥
		langle ⟨ rangle ⟩ prime ′ dagger † ldots … dots … mid | vert | backslash \`)
	accents = table("hat \u0302 widehat \u0302 tilde \u0303 widetilde \u0303 bar \u0304 overline \u0304 " +
		"dot \u0307 ddot \u0308 vec \u20d7")
)

// Spans sets a label. A command that it does not know, such as \log, stands for its own name.
func Spans(label string) []Span {
	var s setter
	for _, p := range split(label) {
		if !p.math {
			s.add(p.text, style{})
			continue
		}
		for s.tokens = tokenPattern().FindAllString(p.text, -1); len(s.tokens) > 0; {
			s.group(style{italic: true})
		}
	}
	return s.spans
}

type style struct {
	italic, spaced bool
	rise           int
}

type setter struct {
	tokens []string
	spans  []Span
}

func (s *setter) add(text string, in style) {
	if last := len(s.spans) - 1; last >= 0 && s.spans[last].Italic == in.italic && s.spans[last].Rise == in.rise {
		s.spans[last].Text += text
	} else {
		s.spans = append(s.spans, Span{text, in.italic, in.rise})
	}
}

// group sets tokens up to a closing brace, which it takes.
func (s *setter) group(in style) {
	for len(s.tokens) > 0 && s.tokens[0] != "}" {
		switch s.tokens[0] {
		case `\rm`, `\bf`, `\sf`, `\it`, `\cal`:
			in.italic, s.tokens = s.tokens[0] == `\it` || s.tokens[0] == `\cal`, s.tokens[1:]
		case " ":
			if s.tokens = s.tokens[1:]; in.spaced {
				s.add(" ", in)
			}
		default:
			s.atom(in)
		}
	}
	s.tokens = s.tokens[min(1, len(s.tokens)):]
}

// atom sets one symbol, group, or command with its arguments.
func (s *setter) atom(in style) {
	if len(s.tokens) == 0 {
		return
	}
	token, upright := s.tokens[0], style{spaced: in.spaced, rise: in.rise}
	s.tokens = s.tokens[1:]
	switch token {
	case "{":
		s.group(in)
	case "^", "_":
		if in.rise == 0 {
			in.rise = map[string]int{"^": 1, "_": -1}[token]
		}
		s.atom(in)
	case `\mathrm`, `\mathsf`, `\mathtt`, `\mathbf`, `\mathbb`, `\operatorname`:
		s.atom(upright)
	case `\text`, `\textrm`, `\mbox`:
		s.atom(style{spaced: true, rise: in.rise})
	case " ", `\mathit`, `\mathcal`, `\mathscr`, `\boldsymbol`, `\bm`, `\left`, `\right`, `\!`:
		s.atom(in)
	case `\,`, `\;`, `\:`, `\ `, `\quad`, "~":
		s.add(" ", upright)
	case `\sqrt`:
		s.add("√", upright)
		s.operand(in)
	case `\frac`:
		s.operand(in)
		s.add("/", upright)
		s.operand(in)
	case "-":
		s.add("−", upright)
	case "'":
		s.add("′", upright)
	default:
		s.symbol(token, in)
	}
}

// operand sets an argument, in brackets if it has a sign in it that would bind less tightly.
func (s *setter) operand(in style) {
	inner := setter{tokens: s.tokens}
	inner.atom(in)
	s.tokens = inner.tokens
	loose := false
	for _, span := range inner.spans {
		loose = loose || span.Rise == in.rise && strings.ContainsAny(span.Text, "+−±/×· ")
	}
	if loose {
		s.add("(", style{rise: in.rise})
		defer s.add(")", style{rise: in.rise})
	}
	for _, span := range inner.spans {
		s.add(span.Text, style{italic: span.Italic, rise: span.Rise})
	}
}

func (s *setter) symbol(token string, in style) {
	if accent := accents(token); accent != "" {
		if s.atom(in); len(s.spans) > 0 {
			s.spans[len(s.spans)-1].Text += accent
		}
		return
	}
	text := cmp.Or(symbols(token), strings.TrimPrefix(token, `\`))
	letters := []rune(text)
	if len(letters) > 1 && len(s.tokens) > 0 && s.tokens[0] == " " {
		text += " " // as in "log x"
	}
	// As in TeX, Latin letters and small Greek ones slope.
	in.italic = in.italic && len(letters) == 1 && (unicode.IsLower(letters[0]) || 'A' <= letters[0] && letters[0] <= 'Z')
	s.add(text, in)
}
