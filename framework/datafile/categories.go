package datafile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"temper.example/temper/framework"
)

// fault is what is wrong with the value at an index. why follows the value's place in a message.
type fault struct {
	index int
	why   string
	isGap bool
}

func faultAt(index int, format string, args ...any) *fault {
	return &fault{index: index, why: fmt.Sprintf(format, args...)}
}

const gapAdvice = `, or set missing = "drop" under [data] to leave such rows out, or "impute" to have a formula sample a missing number`

func (f fault) explain(d *framework.Data, a *framework.Array) string {
	text := d.Place(a, f.index) + " " + f.why
	if len(d.Lines) > 0 && f.isGap {
		text += gapAdvice
	}
	return text
}

// categories numbers the labels of a column of text as they come.
type categories struct {
	codes  map[string]int
	labels []label
	listed []string // by the user, and so labels however they look
	fault  *fault   // once set, nothing more is kept
}

type label struct {
	text, summaryWord string
	first, count      int
}

// code returns the provisional number of the label at an index.
func (c *categories) code(cell []byte, index int) float64 {
	if c.fault != nil {
		return 0
	}
	code, known := c.codes[string(cell)]
	if !known {
		if f := c.notLabelAt(index, cell); f != nil {
			*c = categories{fault: f, listed: c.listed}
			return 0
		}
		if c.codes == nil {
			c.codes = map[string]int{}
		}
		code = len(c.labels)
		c.labels = append(c.labels, label{text: string(cell), summaryWord: summaryWordIn(cell), first: index})
		c.codes[c.labels[code].text] = code
	}
	c.labels[code].count++
	return float64(code)
}

func (c *categories) notLabelAt(index int, cell []byte) *fault {
	switch {
	case slices.Contains(c.listed, string(cell)):
	case isMissing(cell):
		return notNumberAt(index, cell)
	case string(cell) == `"`:
		return faultAt(index, "holds a ditto mark; write the value out")
	case !utf8.Valid(cell):
		return faultAt(index, "holds %s, which is not UTF-8 text; save the file as UTF-8", quote(cell))
	case len(cell) > maxLabelBytes:
		return faultAt(index, "is longer than the %d bytes that a category's name may have; shorten it", maxLabelBytes)
	case len(c.labels) == maxCategories:
		return faultAt(index, "holds %s, which passes the limit of %d categories; "+
			"number them from 1, or if it is a number write it with no unit", quote(cell), maxCategories)
	}
	return nil
}

// finish sorts the labels, so that their numbers do not depend on the order of the rows, and rewrites the array's
// provisional numbers to count from 1. If it cannot, the fault says more than that the first label is not a number.
func (c *categories) finish(d *framework.Data, a *framework.Array) {
	if c.fault != nil {
		refuse(a, c.fault.explain(d, a))
		return
	}
	texts, alike := map[string]bool{}, map[string]string{}
	allNumbers := !slices.ContainsFunc(c.labels, func(l label) bool { return !isNumber([]byte(l.text)) })
	for i := range c.labels {
		l := &c.labels[i]
		l.text = tidy(l.text)
		key := looseLabel(l.text)
		if x, isNumber := exactNumber(l.text); isNumber && allNumbers {
			key = fmt.Sprint(x)
		}
		if other, seen := alike[key]; seen && other != l.text && c.listed == nil {
			refuse(a, faultAt(l.first, "holds %q, and an earlier row holds %q; "+
				"spell them alike if they are one category, and less alike if they are two", l.text, other).explain(d, a))
			return
		}
		alike[key], texts[l.text] = l.text, true
	}
	a.Levels = slices.Sorted(maps.Keys(texts))
	final := make([]float64, len(c.labels))
	for code, l := range c.labels {
		at, _ := slices.BinarySearch(a.Levels, l.text)
		final[code] = float64(at + 1)
	}
	for i, code := range a.Values {
		a.Values[i] = final[int(code)]
	}
}

// tidy removes the differences between names or labels that a reader cannot see.
func tidy(text string) string {
	blank := func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\ufeff' || r == '\u200b' }
	return strings.Join(strings.FieldsFunc(norm.NFC.String(text), blank), " ")
}

var punctuation = strings.NewReplacer("\u2018", "'", "\u2019", "'", "\u201c", `"`, "\u201d", `"`, "\u2013", "-", "\u2014", "-")

// looseLabel is equal for labels that are probably one label typed in two ways.
func looseLabel(text string) string {
	return strings.TrimSuffix(punctuation.Replace(strings.ToLower(norm.NFKC.String(text))), ".")
}
