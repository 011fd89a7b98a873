// Package latex reads labels, which are text with LaTeX mathematics between dollar signs. It sets
// the mathematics of an axis label, and no more: symbols, accents, fonts, and scripts.
package latex

import (
	"errors"
	"strings"
)

// piece is a stretch of a label that is all text or all mathematics.
type piece struct {
	text string
	math bool
}

// split parts a label at its dollar signs. One with none is mathematics if it has a command, and
// one whose signs do not pair is text.
func split(label string) []piece {
	const dollar = "\x00"
	parts := strings.Split(strings.ReplaceAll(label, `\$`, dollar), "$")
	if len(parts)%2 == 0 {
		parts = []string{strings.Join(parts, "$")}
	}
	var pieces []piece
	for i, part := range parts {
		if math := i%2 == 1 || len(parts) == 1 && strings.Contains(part, `\`); math {
			pieces = append(pieces, piece{strings.ReplaceAll(part, dollar, `\$`), true})
		} else if part != "" {
			pieces = append(pieces, piece{strings.ReplaceAll(part, dollar, "$"), false})
		}
	}
	return pieces
}

// Check returns an error if the braces of a label's mathematics do not pair.
func Check(label string) error {
	for _, p := range split(label) {
		depth := 0
		for _, token := range tokenPattern().FindAllString(p.text, -1) {
			if depth += map[string]int{"{": 1, "}": -1}[token]; depth < 0 {
				break
			}
		}
		if p.math && depth != 0 {
			return errors.New("its braces do not pair")
		}
	}
	return nil
}

var escapes = strings.NewReplacer(" ", `\ `, "_", `\_`, "%", `\%`, "$", `\$`, "{", `\{`, "}", `\}`, "#", `\#`, "&", `\&`,
	"^", `{\wedge}`, "~", `{\sim}`, `\`, `{\backslash}`, "-", "{-}")

// Upright writes plain text as mathematics.
func Upright(text string) string { return `\mathrm{` + escapes.Replace(text) + "}" }

// Math writes a whole label as mathematics, without dollar signs.
func Math(label string) string {
	var out strings.Builder
	for _, p := range split(label) {
		switch {
		case !p.math:
			out.WriteString(Upright(p.text))
		case strings.ContainsAny(p.text[:min(len(p.text), 1)], "^_"):
			out.WriteString("{}" + p.text)
		default:
			out.WriteString(p.text)
		}
	}
	return out.String()
}
