package datafile

import (
	"bytes"
	"math"
	"slices"

	"temper.example/temper/framework"
)

// column gathers the cells of one column: as numbers, or as labels if the first is not a number.
type column struct {
	values []float64
	isText bool
	stated bool // to be categories, even if it holds numbers
	// mayStartWithGap has the column read as numbers until it proves to be text.
	mayStartWithGap bool
	categories      categories
	dates           dates
	gaps            []int32 // the lines that have no value
	// counts and firsts are by spelling. In a column of text they cover only the first cell that is
	// not a number.
	counts [spellings]int
	firsts [spellings]cell
}

type cell struct {
	index int
	text  []byte
}

func (c *column) add(text []byte, index, mostRows int) {
	var x float64
	if !c.isText || c.counts[notNumber] == 0 && !c.stated {
		var spelt spelling
		x, spelt = parseCell(text)
		if spelt == notNumber {
			x = math.NaN()
		}
		c.counts[spelt]++
		if c.counts[spelt] == 1 {
			c.firsts[spelt] = cell{index, append([]byte(nil), text...)}
			c.isText = c.isText || index == 0 && spelt == notNumber && (!c.mayStartWithGap || !isGapAmongNumbers(text))
		}
	}
	if c.isText {
		c.dates.add(text, index)
		x = c.categories.code(text, index)
		if c.categories.fault != nil {
			c.values = nil
			return
		}
	}
	if c.values == nil {
		c.values = make([]float64, 0, mostRows)
	}
	c.values = append(c.values, x)
}

// isGap reports whether the cell just added stands for no value. Among numbers, more spellings do.
func (c *column) isGap(cell []byte) bool {
	if c.isText {
		return isMissing(cell) && !slices.Contains(c.categories.listed, string(cell)) || len(cell) > 1 && isDashes(cell)
	}
	return math.IsNaN(c.values[len(c.values)-1]) && isGapAmongNumbers(cell)
}

func isGapAmongNumbers(cell []byte) bool {
	return isMissing(cell) || isDashes(cell) || string(cell) == "None"
}

func (c *column) isNumbersAndGaps() bool {
	return !c.isText && len(c.gaps) > 0 && len(c.gaps) < len(c.values) && len(c.gaps) == c.counts[notNumber]
}

func isDashes(cell []byte) bool { return len(bytes.Trim(cell, "-.\u2013\u2014\u2026")) == 0 }

// misjudged reports whether a column that was read as numbers is mostly text.
func (c *column) misjudged() bool {
	return !c.isText && 2*c.counts[notNumber] > len(c.values) && !isMissing(c.firsts[notNumber].text) &&
		len(c.gaps) < c.counts[notNumber]
}

func (c *column) finish(d *framework.Data, a *framework.Array, marks decimalMarks) {
	a.Values = c.values
	if c.counts[notNumber] == 0 && !c.stated {
		if f := marks.check(c); f != nil {
			refuse(a, f.explain(d, a))
		}
		return
	}
	first := c.firsts[notNumber]
	a.NotNumbers = notNumberAt(first.index, first.text).explain(d, a)
	numbers := 0
	for i := range c.categories.labels {
		l := &c.categories.labels[i]
		l.text = unquote(l.text)
		if isNumber([]byte(l.text)) {
			numbers += l.count
		}
	}
	// Numbers with a slip among them must not pass for labels, which would be numbered afresh.
	if !c.isText || !c.stated && numbers > 0 && 2*numbers >= len(c.values) {
		refuse(a, a.NotNumbers)
		return
	}
	c.categories.finish(d, a)
	c.dates.finish(d, a)
}

// decimalMarks is what a whole table shows of its decimal mark.
type decimalMarks struct {
	point, comma bool
	commaLikely  bool // as between semicolons
}

func (m *decimalMarks) note(c *column) {
	if c.counts[notNumber] == 0 {
		m.point = m.point || c.counts[point] > 0
		m.comma = m.comma || c.counts[comma] > 0
	}
}

// check returns a fault unless every lone point or comma in a column is surely a decimal mark.
func (m decimalMarks) check(c *column) *fault {
	has := func(s spelling) bool { return c.counts[s] > 0 }
	unsure := func(s spelling, mark string) *fault {
		return faultAt(c.firsts[s].index, "holds %s, where the %s may be a decimal mark or may group thousands; "+
			"save the file with decimal points, commas between cells, and no thousands separators", quote(c.firsts[s].text), mark)
	}
	switch {
	case has(point) && has(comma):
		earlier, later := c.firsts[point], c.firsts[comma]
		if later.index < earlier.index {
			earlier, later = later, earlier
		}
		return faultAt(later.index, "holds %s, and row %d holds %s; use one decimal mark throughout",
			quote(later.text), earlier.index+1, quote(earlier.text))
	case has(maybeComma) && !has(comma) && (has(point) || has(maybePoint) || m.point || !m.comma):
		return unsure(maybeComma, "comma")
	case has(maybePoint) && !has(point) && (m.comma || m.commaLikely && !m.point):
		return unsure(maybePoint, "point")
	}
	return nil
}
