package data

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"golang.org/x/text/transform"

	"temper.example/temper/framework"
)

// jsonReader reads Stan-style JSON straight into arrays. encoding/json would take ten times as
// long, and knows neither NaN nor Infinity.
type jsonReader struct {
	source
	input  []byte
	at     int
	values []float64 // of all entries, end to end
}

// entry is one of the file's entries while it is read.
type entry struct {
	start      int // in values
	shape      []int
	rank       int // the depth of its values, or -1 until one is seen
	irregular  bool
	labels     int
	categories categories
	notNumber  *fault
}

func readJSON(s source) (*framework.Data, error) {
	input := make([]byte, s.size)
	if _, err := io.ReadFull(s.bytes(), input); err != nil {
		return nil, s.invalid(0, "%v", err)
	}
	if len(input) > 0 && input[0] != '{' { // only then can there be a byte-order mark
		var err error
		if input, _, err = transform.Bytes(decoder(), input); err != nil {
			return nil, s.invalid(0, "%v", err)
		}
	}
	count := bytes.Count(input, []byte(",")) + 1
	if count > maxValues {
		return nil, s.invalid(0, "the file passes the limit of %d values; remove the entries that the model does not use", maxValues)
	}
	r := &jsonReader{source: s, input: input, values: make([]float64, 0, count)}
	if r.peek() != '{' {
		return nil, r.expected(`an object of named numbers and arrays, such as {"N": 2, "y": [1.5, 3]}`)
	}
	d := &framework.Data{Source: s.name}
	err := r.object(func(name string) error {
		if len(d.Arrays) == maxArrays {
			return s.invalid(0, "the file passes the limit of %d entries; gather them into arrays", maxArrays)
		}
		e := &entry{start: len(r.values), rank: -1}
		if err := r.value(e, 0); err != nil {
			return err
		}
		d.Arrays = append(d.Arrays, e.array(d, tidy(name), r.values[e.start:len(r.values):len(r.values)]))
		return nil
	})
	if err != nil {
		return nil, err
	}
	if r.peek(); r.at < len(input) {
		return nil, r.expected("the end of the file")
	}
	refuseRepeats(d)
	return d, nil
}

// peek skips white space and returns the next byte, or 0 at the end.
func (r *jsonReader) peek() byte {
	for ; r.at < len(r.input); r.at++ {
		if c := r.input[r.at]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

func (r *jsonReader) take(c byte) bool {
	if r.peek() != c {
		return false
	}
	r.at++
	return true
}

func (r *jsonReader) expected(what string) error {
	before, found := r.input[:r.at], "the file ends"
	if rest := r.input[r.at:]; len(rest) > 0 {
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		found = "it has " + quote(bytes.TrimSpace(line))
	}
	column := len(bytes.Runes(before[bytes.LastIndexAny(before, "\r\n")+1:])) + 1
	return r.invalid(countLines(before)+1, "at character %d the JSON needs %s, but %s", column, what, found)
}

// object reads an object, leaving each value to member.
func (r *jsonReader) object(member func(name string) error) error {
	if r.at++; r.take('}') {
		return nil
	}
	for {
		if r.peek() != '"' {
			return r.expected("a name in double quotes (it allows no comments, and no comma after the last entry)")
		}
		name, err := r.string()
		if err != nil {
			return err
		}
		if !r.take(':') {
			return r.expected("a colon")
		}
		if err := member(string(name)); err != nil {
			return err
		}
		if r.take('}') {
			return nil
		}
		if !r.take(',') {
			return r.expected("a comma or }")
		}
	}
}

func (r *jsonReader) string() ([]byte, error) {
	for i, escaped := r.at+1, false; i < len(r.input) && r.input[i] != '\n'; i++ {
		switch r.input[i] {
		case '\\':
			i, escaped = i+1, true
		case '"':
			text := r.input[r.at+1 : i]
			if escaped {
				var decoded string
				if json.Unmarshal(r.input[r.at:i+1], &decoded) != nil {
					return nil, r.expected(`a string with valid escapes (write a backslash as \\)`)
				}
				text = []byte(decoded)
			}
			r.at = i + 1
			return text, nil
		}
	}
	return nil, r.expected("a string that closes on its line")
}

func (r *jsonReader) value(e *entry, depth int) error {
	if depth > maxNesting {
		return r.expected(fmt.Sprintf("a value within the limit of %d levels of nesting", maxNesting))
	}
	switch r.peek() {
	case '[':
		return r.array(e, depth)
	case '{':
		e.irregular = true
		return r.object(func(string) error { return r.value(e, depth+1) })
	}
	if e.rank != depth {
		e.irregular = e.irregular || e.rank >= 0
		e.rank = depth
	}
	x, length, _ := scanNumber(r.input[r.at:], '.')
	if r.at += length; length == 0 {
		text, err := r.word()
		if err != nil {
			return err
		}
		x = e.interpret(trim(text), len(r.values)-e.start)
	}
	r.values = append(r.values, x)
	return nil
}

// word reads a string, or a bare word such as true, null or NaN.
func (r *jsonReader) word() ([]byte, error) {
	if r.peek() == '"' {
		return r.string()
	}
	word := r.input[r.at:]
	if end := bytes.IndexAny(word, ",]} \t\r\n"); end >= 0 {
		word = word[:end]
	}
	if _, infinite := infinity(word); !infinite && (len(word) == 0 || !isMissing(word) && !isNumber(word)) {
		return nil, r.expected("a value (it allows no comments, and no comma after the last item)")
	}
	r.at += len(word)
	return word, nil
}

func (r *jsonReader) array(e *entry, depth int) error {
	r.at++
	n := 0
	for ; !r.take(']'); n++ {
		if n > 0 && !r.take(',') {
			return r.expected("a comma or ]")
		}
		if err := r.value(e, depth+1); err != nil {
			return err
		}
	}
	for len(e.shape) <= depth {
		e.shape = append(e.shape, -1)
	}
	e.irregular = e.irregular || e.shape[depth] >= 0 && e.shape[depth] != n
	e.shape[depth] = n
	return nil
}

// interpret gives the number, or the provisional category, that some text stands for.
func (e *entry) interpret(text []byte, index int) float64 {
	if x, infinite := infinity(text); infinite {
		return x
	}
	if x, spelt := parseCell(text); spelt == unmarked || spelt == point || spelt == maybePoint {
		return x
	}
	if e.labels++; e.notNumber == nil {
		e.notNumber = &fault{index, whyNotNumber(text)}
	}
	return e.categories.code(text, index)
}

func (e *entry) array(d *framework.Data, name string, values []float64) *framework.Array {
	a := &framework.Array{Variable: framework.Variable{Name: name, Shape: e.shape}, Values: values}
	if e.irregular || e.rank >= 0 && e.rank != len(e.shape) {
		a.Shape = nil
		refuse(a, fmt.Sprintf("%s: %s is not a number or a rectangular array; give its rows equal lengths, and no objects", d.Source, name))
		return a
	}
	if e.notNumber == nil {
		return a
	}
	explain := func(f *fault) string { return d.Place(a, f.index) + " " + f.why }
	a.NotNumbers = explain(e.notNumber)
	if e.labels < len(values) {
		refuse(a, a.NotNumbers)
		return a
	}
	var f *fault
	if a.Levels, f = e.categories.finish(values); f != nil {
		a.Values, a.NotCategories = nil, explain(f)
	}
	return a
}
