package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
	"github.com/pelletier/go-toml/v2/unstable"
)

// Two libraries read a config. The decoder of BurntSushi's gives the values, but has no places for repeated tables and
// no limit on nesting. The parser of go-toml has both, but its decoder takes quadratic time in the number of keys.

// document is a text of TOML.
type document struct {
	text string
	tree map[string]any
	// order lists the keys as they come.
	order []toml.Key
	// places is indexed by placeName. Items of a list count from 0.
	places map[string]place
	latest int // the place of the last key that was read, since a list has none
}

// place holds the byte offsets of a key and of its value.
type place struct{ key, value int }

func placeName(key []string) string { return strings.Join(key, "\x00") }

// syntaxError is a fault at a byte of a document.
type syntaxError struct {
	at      int
	message string
}

func parseTOML(text string) (*document, *syntaxError) {
	d := &document{text: text, tree: map[string]any{}, places: map[string]place{}}
	if fault := d.findPlaces(); fault != nil {
		return d, fault
	}
	meta, err := toml.Decode(text, &d.tree)
	if err != nil {
		fault, _ := errors.AsType[toml.ParseError](err)
		return d, d.invalid(fault.Position.Start, fault.Message)
	}
	d.order = meta.Keys()
	plainLists(d.tree)
	return d, nil
}

func (d *document) findPlaces() *syntaxError {
	var parser unstable.Parser
	parser.Reset([]byte(d.text))
	var table []string
	repeats := map[string]int{}
	for parser.NextExpression() {
		e, within := parser.Expression(), table
		if e.Kind != unstable.KeyValue {
			within = nil
		}
		key, fault := d.note(within, e, repeats)
		if fault != nil {
			return fault
		}
		if e.Kind != unstable.KeyValue {
			table = key
		}
	}
	if fault, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		return d.invalid(cap(parser.Data())-cap(fault.Highlight), fault.Message)
	}
	return nil
}

// note records the places in a header, a pair or a value that stands within a key, and returns its own key.
// repeats counts the headers of each repeated table.
func (d *document) note(key []string, n *unstable.Node, repeats map[string]int) (own []string, fault *syntaxError) {
	add := func(name string) {
		key = append(slices.Clip(key), name)
		if _, known := d.places[placeName(key)]; !known {
			d.places[placeName(key)] = place{d.latest, d.latest}
		}
	}
	switch n.Kind {
	case unstable.Table, unstable.ArrayTable, unstable.KeyValue:
		for names := n.Key(); names.Next() && len(key) <= maxNesting; {
			d.latest = int(names.Node().Raw.Offset)
			add(string(names.Node().Data))
			if n.Kind == unstable.ArrayTable && names.IsLast() {
				repeats[placeName(key)]++
			}
			if count := repeats[placeName(key)]; count > 0 {
				add(strconv.Itoa(count - 1))
			}
		}
	}
	if len(key) > maxNesting {
		return nil, &syntaxError{d.latest, fmt.Sprintf("keys and lists may nest at most %d deep", maxNesting)}
	}
	switch items := n.Children(); n.Kind {
	case unstable.KeyValue:
		d.places[placeName(key)] = place{d.latest, int(n.Value().Raw.Offset)}
		_, fault = d.note(key, n.Value(), repeats)
	case unstable.InlineTable:
		for items.Next() && fault == nil {
			_, fault = d.note(key, items.Node(), repeats)
		}
	case unstable.Array:
		for i := 0; items.Next() && fault == nil; i++ {
			item := append(key, strconv.Itoa(i)) //nolint:gocritic // nothing keeps the slice
			if start := int(items.Node().Raw.Offset); items.Node().Kind == unstable.InlineTable {
				d.places[placeName(item)] = place{start, start}
			}
			_, fault = d.note(item, items.Node(), repeats)
		}
	}
	return key, fault
}

// invalid adds to a parser's message the remedy for a slip that shows in the line.
func (d *document) invalid(at int, message string) *syntaxError {
	at = min(max(at, 0), len(d.text))
	start := strings.LastIndex(d.text[:at], "\n") + 1
	line, _, _ := strings.Cut(d.text[start:], "\n")
	message = strings.TrimSuffix(message, ".")
	switch {
	case strings.HasPrefix(line, "```"):
		message += "; remove the Markdown fence around the config"
	case strings.ContainsAny(line, "“”‘’"):
		message += `; use straight quotes (")`
	case strings.Contains(line, "\u00a0"):
		message += "; the line has a no-break space, so type its spaces again"
	case regexp.MustCompile(`[=[,] *$`).MatchString(d.text[start:at]) && regexp.MustCompile(`^(\pL|\.*/)`).MatchString(d.text[at:]):
		message = "text needs quotes around it, and true and false are in lower case"
	case strings.Contains(line, `\`):
		message += "; put text that has backslashes in single quotes"
	case regexp.MustCompile(`^[\w. ]*[^\x00-\x7f]`).MatchString(line):
		message = "a key needs quotes around it unless its letters are a to z"
	}
	return &syntaxError{at, "this is not valid TOML: " + message}
}

// plainLists gives repeated tables the type of every other list.
func plainLists(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			v[key] = plainLists(item)
		}
	case []map[string]any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = plainLists(item)
		}
		return list
	}
	return value
}

// inString finds a byte, counted from 0, of the string whose opening quote is at start.
func (d *document) inString(start, offset int) int {
	opening := regexp.MustCompile(`^(?:"""\n?|\x27{3}\n?|.)`).FindString(d.text[start:])
	escape := regexp.MustCompile(`^\\(?:(\s+)|x(..)|u(.{4})|U(.{8})|.)`)
	at := start + len(opening)
	for at < len(d.text) {
		length, decoded := 1, 1
		if match := escape.FindStringSubmatch(d.text[at:]); match != nil && opening[0] == '"' {
			code, _ := strconv.ParseUint(strings.Join(match[2:], ""), 16, 32)
			length, decoded = len(match[0]), utf8.RuneLen(rune(code))
			if match[1] != "" { // a backslash that joins two lines
				decoded = 0
			}
		}
		if offset < decoded {
			break
		}
		at, offset = at+length, offset-decoded
	}
	return at
}
