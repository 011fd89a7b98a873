package datafile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"temper.example/temper/framework"
)

// ample is more bytes than a number, a bare word or an excerpt needs.
const ample = 1 << 11

// jsonReader reads Stan-style JSON straight into arrays. encoding/json would take ten times as
// long, and knows neither NaN nor Infinity.
type jsonReader struct {
	source source
	window
	values  []float64 // of all entries, end to end
	objects int       // that are open
	// failure is why the window could not be filled. The text then seems to end there.
	failure error
}

// entry is one of the file's entries while it is read.
type entry struct {
	start        int // in values
	shape        []int
	rank         int // the depth of its values, or -1 until one is seen
	irregular    bool
	labels, nans int
	categories   categories
	dates        dates
	notNumber    *fault
	members      []*member // if it holds Stan's tuples
}

// member is the same member of all the tuples of an entry. A tuple is an object with the keys "1", "2" and so on.
type member struct {
	entry
	values []float64
}

func readJSON(s source) (*framework.Data, error) {
	commas, err := s.count(func(piece []byte) int { return bytes.Count(piece, []byte(",")) })
	if err != nil {
		return nil, err
	}
	count := commas + 1
	if count > maxValues {
		return nil, s.invalid(0, "the file passes the limit of %d values; remove the entries that the model does not use", maxValues)
	}
	r := &jsonReader{source: s, window: s.window(), values: make([]float64, 0, count)}
	if r.peek() != '{' {
		return nil, r.expected(`an object of named numbers and arrays, such as {"N": 2, "y": [1.5, 3]}`)
	}
	d := &framework.Data{Source: s.name}
	err = r.object(func(name string) error {
		if len(d.Arrays) == maxArrays {
			return s.invalid(0, "the file passes the limit of %d entries; gather them into arrays", maxArrays)
		}
		e := &entry{start: len(r.values), rank: -1}
		if err := r.value(e, 0); err != nil {
			return err
		}
		d.Arrays = append(d.Arrays, e.array(d, tidy(name), r.values[e.start:len(r.values):len(r.values)]))
		e.addMembers(d, tidy(name))
		return nil
	})
	if err != nil {
		return nil, err
	}
	if r.peek(); len(r.unread) > 0 || r.failure != nil {
		return nil, r.expected("the end of the file")
	}
	refuseRepeats(d)
	return d, nil
}

// has reports whether the i-th unread byte exists, and brings it into the window.
func (r *jsonReader) has(i int) bool { return i < len(r.unread) || r.fetch(i) }

func (r *jsonReader) fetch(i int) bool {
	for i >= len(r.unread) && !r.exhausted && r.failure == nil {
		r.failure = r.refill()
	}
	return i < len(r.unread)
}

func (r *jsonReader) skip(n int) { r.unread = r.unread[n:] }

// peek skips white space and returns the next byte, or 0 at the end.
func (r *jsonReader) peek() byte {
	for r.has(0) {
		if c := r.unread[0]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
		r.skip(1)
	}
	return 0
}

func (r *jsonReader) take(c byte) bool {
	if r.peek() != c {
		return false
	}
	r.skip(1)
	return true
}

func (r *jsonReader) expected(what string) error {
	if errors.Is(r.failure, errTooLong) {
		what = fmt.Sprintf("a value within the limit of %d MB", maxRowBytes>>20)
	} else if r.failure != nil {
		return r.failure
	}
	found := "the file ends"
	if r.has(ample); len(r.unread) > 0 {
		line, _, _ := bytes.Cut(r.unread, []byte("\n"))
		found = "it has " + quote(bytes.TrimSpace(line))
	}
	line, column := r.place()
	return r.source.invalid(line, "at character %d the JSON needs %s, but %s", column, what, found)
}

// place reads the file again, as far as the reader has got, to find the line and column.
func (r *jsonReader) place() (line, column int) {
	before := bufio.NewReader(io.LimitReader(r.source.text(), r.taken-int64(len(r.unread))))
	line, column = 1, 1
	for previous := rune(0); ; {
		c, _, err := before.ReadRune()
		switch {
		case err != nil:
			return line, column
		case c == '\r', c == '\n' && previous != '\r':
			line, column = line+1, 1
		case c != '\n':
			column++
		}
		previous = c
	}
}

// object reads an object, leaving each value to member.
func (r *jsonReader) object(member func(name string) error) error {
	if r.skip(1); r.take('}') {
		return nil
	}
	for {
		if r.peek() != '"' {
			return r.expected("a name in double quotes (it allows no comments, and no comma after the last entry)")
		}
		text, err := r.string()
		if err != nil {
			return err
		}
		name := string(text)
		if !r.take(':') {
			return r.expected("a colon")
		}
		if err := member(name); err != nil {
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

// string's result holds until more is read.
func (r *jsonReader) string() ([]byte, error) {
	for i, escaped := 1, false; r.has(i) && r.unread[i] != '\n'; i++ {
		switch r.unread[i] {
		case '\\':
			i, escaped = i+1, true
		case '"':
			text := r.unread[1:i]
			if escaped {
				var decoded string
				if json.Unmarshal(r.unread[:i+1], &decoded) != nil {
					return nil, r.expected(`a string with valid escapes (write a backslash as \\)`)
				}
				text = []byte(decoded)
			}
			r.skip(i + 1)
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
		err := r.object(func(key string) error { return r.member(e, key, depth) })
		e.irregular = e.irregular || e.members == nil
		return err
	}
	if e.rank != depth {
		e.irregular = e.irregular || e.rank >= 0
		e.rank = depth
	}
	r.has(ample)
	x, length, _ := scanNumber(r.unread[:min(ample, len(r.unread))], '.')
	if r.skip(length); length == 0 {
		text, err := r.word()
		if err != nil {
			return err
		}
		x = e.interpret(trim(text), len(r.values)-e.start)
	}
	r.values = append(r.values, x)
	return nil
}

// member reads a value of an object.
func (r *jsonReader) member(e *entry, key string, depth int) error {
	const mostMembers = 100
	r.objects++
	defer func() { r.objects-- }()
	k, _ := strconv.Atoi(key)
	if k < 1 || k > mostMembers || r.objects > maxNesting {
		e.irregular = true
		return r.value(e, depth+1)
	}
	for len(e.members) < k {
		e.members = append(e.members, nil)
	}
	if e.members[k-1] == nil {
		e.members[k-1] = &member{entry: entry{rank: -1}}
	}
	m, outer := e.members[k-1], r.values
	r.values = m.values
	err := r.value(&m.entry, depth)
	m.values, r.values = r.values, outer
	return err
}

// addMembers adds an array for each member of an entry's tuples, with a name such as pair.2.
func (e *entry) addMembers(d *framework.Data, name string) {
	for k, m := range e.members {
		if m == nil || e.irregular {
			continue
		}
		m.shape = append(slices.Clone(e.shape), m.shape[min(len(m.shape), len(e.shape)):]...)
		m.irregular = m.irregular || m.members == nil && len(m.values) != framework.Variable{Shape: m.shape}.Size()
		own := fmt.Sprintf("%s.%d", name, k+1)
		d.Arrays = append(d.Arrays, m.array(d, own, m.values))
		m.addMembers(d, own)
	}
}

// word reads a string, or a bare word such as true, null or NaN.
func (r *jsonReader) word() ([]byte, error) {
	if r.peek() == '"' {
		return r.string()
	}
	word := r.unread[:min(ample, len(r.unread))]
	if end := bytes.IndexAny(word, ",]} \t\r\n"); end >= 0 {
		word = word[:end]
	}
	if _, infinite := infinity(word); !infinite && (len(word) == 0 || !isMissing(word) && !isNumber(word)) {
		return nil, r.expected("a value (it allows no comments, and no comma after the last item)")
	}
	r.skip(len(word))
	return word, nil
}

func (r *jsonReader) array(e *entry, depth int) error {
	r.skip(1)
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
	e.labels++
	if e.notNumber == nil {
		e.notNumber = notNumberAt(index, text)
	}
	e.dates.add(text, index)
	code := e.categories.code(text, index)
	if bytes.EqualFold(text, []byte("NaN")) {
		e.nans++
		return math.NaN()
	}
	return code
}

func (e *entry) array(d *framework.Data, name string, values []float64) *framework.Array {
	a := &framework.Array{Variable: framework.Variable{Name: name, Shape: e.shape}, Values: values}
	if e.irregular || e.members != nil || e.rank >= 0 && e.rank != len(e.shape) {
		a.Shape = nil
		refuse(a, fmt.Sprintf("%s: %s is not a number or a rectangular array; give its rows equal lengths, and no objects",
			d.Source, name))
		return a
	}
	if e.notNumber == nil {
		return a
	}
	a.NotNumbers = e.notNumber.explain(d, a)
	if e.nans == e.labels {
		a.WithNaN = values
	}
	if e.labels < len(values) {
		refuse(a, a.NotNumbers)
		return a
	}
	e.categories.finish(d, a)
	e.dates.finish(d, a)
	return a
}
