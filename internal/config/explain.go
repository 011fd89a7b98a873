package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"temper.example/temper/framework"
)

// Explain puts its place before the message of a [framework.InputError]: the file and line, or the
// --set that gave the value. An error with an offset gains the source line and a caret. Other
// errors, and nil, pass through.
func (c *Config) Explain(err error) error {
	fault, ok := errors.AsType[*framework.InputError](err)
	if !ok {
		return err
	}
	known, p := c.nearest(fault.Key)
	if o := c.overrideOf(fault.Key, known); o != nil {
		message := fmt.Sprintf("--set %s: %s", abridge(o.text), fault.Message)
		if text, ok := c.lookUp(fault.Key).(string); ok && fault.Offset > 0 {
			message += Caret(text, min(fault.Offset-1, len(text)))
		}
		return &framework.InputError{Message: message}
	}
	if isStanProgram(c.Name) { // the config is not the user's, and a fault in the program gives its own place
		return &framework.InputError{Message: fault.Message}
	}
	if known == 0 {
		return framework.Invalid("", "%s: %s", c.Name, fault.Message)
	}
	if fault.Offset > 0 && known == len(fault.Key) && strings.ContainsAny(c.text[p.value:][:1], `"'`) {
		return c.faultAt(c.inString(p.value, fault.Offset-1), fault.Message)
	}
	return framework.Invalid("", "%s:%d: %s", c.Name, c.line(p.key), fault.Message)
}

// nearest finds the longest start of a key that the file has.
func (c *Config) nearest(key []string) (length int, p place) {
	for n := len(key); n > 0; n-- {
		if p, ok := c.places[placeName(key[:n])]; ok {
			return n, p
		}
		// A lone [proposal] has no number.
		if n > 1 && key[0] == "proposal" && key[1] == "0" {
			if p, ok := c.places[placeName(slices.Concat(key[:1], key[2:n]))]; ok {
				return n, p
			}
		}
	}
	return 0, place{}
}

// overrideOf finds the last --set that gave a key's value, or else one that made its table.
// known is the length of the key's start that the file has.
func (c *Config) overrideOf(key []string, known int) *override {
	var maker *override
	for _, o := range slices.Backward(c.overrides) {
		shared := 0
		for shared < min(len(key), len(o.key)) && key[shared] == o.key[shared] {
			shared++
		}
		if shared == len(o.key) {
			return &o
		}
		if shared > known && (shared == len(key) || key[0] != "params" || known < 2) {
			maker = &o
		}
	}
	return maker
}

func (c *Config) lookUp(key []string) any {
	var value any = c.tree
	for _, name := range key {
		table, _ := value.(map[string]any)
		value = table[name]
	}
	return value
}

func (c *Config) line(at int) int { return 1 + strings.Count(c.text[:at], "\n") }

func (c *Config) faultAt(at int, message string) error {
	return framework.Invalid("", "%s:%d: %s%s", c.Name, c.line(at), message, Caret(c.text, at))
}

// Caret shows the line that holds a byte of the text, and a mark under that byte.
func Caret(text string, at int) string {
	const reach = 100
	before := []rune(text[strings.LastIndex(text[:at], "\n")+1 : at])
	if len(before) > reach {
		before = append([]rune("..."), before[len(before)-reach:]...)
	}
	after, _, _ := strings.Cut(text[at:], "\n")
	indent := strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, string(before))
	return "\n    " + string(before) + abridge(after) + "\n    " + indent + "^"
}

// abridge keeps the start of a text's first line.
func abridge(text string) string {
	const longest = 100
	first, _, _ := strings.Cut(text, "\n")
	if short := fmt.Sprintf("%.*s", longest, first); short != text {
		return short + "..."
	}
	return text
}
