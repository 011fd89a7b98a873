package datafile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"temper.example/temper/framework"
)

// table is a file of rows and columns on its way to being data. What one reading learns of a column
// or a row may call for another, which keeps the usual single reading quick and small.
type table struct {
	source
	layout
	stated           map[int][]string // see [Settings.stated]
	keepGaps, impute bool
	mostRows         int
	leftOut          map[int32]bool // by line
	notes            []string
	// footer is the line at which the notes below the table begin, or 0. None begins before lastData.
	footer, lastData int

	columns      []column
	lines        []int32
	suspects     []suspect
	lastHasBlank bool
}

func readTable(s source, settings Settings) (*table, error) {
	l, err := findLayout(s, settings.Columns)
	if err != nil {
		return nil, err
	}
	t := &table{source: s, layout: l, stated: settings.stated(l.names), leftOut: map[int32]bool{},
		columns: make([]column, len(l.names))}
	t.keepGaps, t.impute = settings.DropMissing || settings.ImputeMissing || settings.Joins != nil, settings.ImputeMissing
	if settings.FirstEdition {
		t.lastData, t.emptyIsGap = math.MaxInt, false
	}
	if t.mostRows, err = t.boundRows(); err != nil {
		return nil, err
	}
	if err := t.leaveOut(nil); err != nil {
		return nil, err
	}
	summaries, err := t.findSummaries()
	switch {
	case settings.FirstEdition && summaries != nil:
		t.notes = append(t.notes, fmt.Sprintf("%s: the totals or other summaries on %s are fitted as data", s.name, describeLines(summaries)))
	case settings.FirstEdition:
		err = nil
	case summaries != nil:
		t.notes = append(t.notes, fmt.Sprintf("%s: left out the totals or other summaries on %s", s.name, describeLines(summaries)))
		err = t.leaveOut(summaries)
	}
	if t.footer > 0 {
		t.notes = append(t.notes, fmt.Sprintf("%s: left out the notes below the table, from line %d on", s.name, t.footer))
	}
	return t, err
}

// leaveOut reads the rows afresh, without those on the given lines.
func (t *table) leaveOut(lines []int32) error {
	for _, line := range lines {
		t.leftOut[line] = true
	}
	clear(t.columns)
	lastData := t.lastData
	if err := t.readRows(); err != nil {
		return err
	}
	// Labels whose first looked like a number have lost their text, and rows that looked like a footer are absent.
	if t.lastData == lastData && !slices.ContainsFunc(t.columns, func(c column) bool { return c.misjudged() }) {
		return nil
	}
	for i, c := range t.columns {
		t.columns[i] = column{isText: c.isText || c.misjudged(), values: c.values[:0]}
	}
	return t.readRows()
}

// boundRows bounds the number of rows, so that each column is allocated once.
func (t *table) boundRows() (int, error) {
	lines, err := t.count(countLines)
	if err != nil {
		return 0, err
	}
	lines++
	width := max(1, len(t.columns))
	rows := min(lines, int(t.size/int64(width))+1)
	if rows > maxValues/width || lines > math.MaxInt32 {
		return 0, t.invalid(0, "%d lines of %d columns pass the limit of %d values; remove the columns that the model does not use",
			lines, width, maxValues)
	}
	return rows, nil
}

func (t *table) readRows() error {
	for i, labels := range t.stated {
		t.columns[i].isText, t.columns[i].stated, t.columns[i].categories.listed = true, true, labels
	}
	for i := range t.columns {
		t.columns[i].mayStartWithGap = t.impute
	}
	t.lines, t.suspects, t.footer = make([]int32, 0, t.mostRows), nil, 0
	reader, width := newRowReader(t.source, t.separator), 0
	for {
		if err := reader.next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		cells := reader.cells
		if reader.line < t.firstLine || t.isComment(cells) || isRuler(cells) {
			continue
		}
		for line := max(reader.line-reader.empties, t.firstLine); t.emptyIsGap && line < reader.line; line++ {
			if !t.leftOut[int32(line)] && (t.headerLine > 0 || width > 0) {
				t.addRow([][]byte{nil}, line)
			}
		}
		if len(t.leftOut) > 0 && t.leftOut[int32(reader.line)] {
			continue
		}
		if len(t.lines) > 0 && reader.line > t.lastData && t.isFootnote(cells, reader.empties > 0 || t.footer > 0) {
			if t.footer == 0 {
				t.footer = reader.line
			}
			continue
		}
		if t.footer > 0 {
			t.footer, t.lastData = 0, reader.line
		}
		// Rows may all end in spare separators, but one that differs from the rest has shifted.
		if width == 0 {
			width = len(cells)
		}
		if len(cells) < len(t.columns) || filled(cells) > t.width || len(cells) != width && len(cells) != t.width {
			return t.ragged(reader.line, len(cells))
		}
		t.addRow(cells, reader.line)
	}
	if len(t.lines) == 0 {
		return t.invalid(t.headerLine, "there are no rows below this header; add the data")
	}
	return nil
}

func (t *table) addRow(cells [][]byte, line int) {
	for i := range t.columns {
		c := &t.columns[i]
		c.add(cells[i], len(t.lines), t.mostRows)
		if t.keepGaps && c.isGap(cells[i]) {
			c.gaps = append(c.gaps, int32(line))
		}
	}
	t.noteSuspect(cells)
	t.lines, t.lastHasBlank = append(t.lines, int32(line)), len(cells[0]) == 0
}

func (t *table) ragged(line, cells int) error {
	wanted := fmt.Sprintf("the header on line %d has %d", t.headerLine, t.width)
	if t.headerLine == 0 {
		wanted = fmt.Sprintf("[data] columns names %d", t.width)
	} else if t.rowNames {
		wanted = fmt.Sprintf("the others have %d", t.width)
	}
	return t.invalid(line, "this row has %d cells, and %s; give it one cell for each column, and put quotes around any that holds %q",
		cells, wanted, string(t.separator))
}

// isFootnote reports whether a row of a table of numbers reads as a note: it starts with a word and is
// no full row with a number in it, and is set apart or else worded like one.
func (t *table) isFootnote(cells [][]byte, setApart bool) bool {
	first := cells[0]
	if len(t.columns) == 1 || t.fit == 0 || len(first) == 0 {
		return false
	}
	alone := filled(cells) == 1
	if !setApart && first[0] != '*' && first[len(first)-1] != ':' && (!alone || !bytes.Contains(first, []byte(": "))) {
		return false
	}
	isValue := func(cell []byte) bool { return len(cell) > 0 && (isNumber(cell) || isMissing(cell) || isTime(cell)) }
	prose := t.separator == spaces && len(cells) != t.width && first[len(first)-1] == ':'
	return prose || !slices.ContainsFunc(cells, isValue)
}

// contents gives the rows that were last read, once. dropped holds the lines that were left out for their gaps, in order.
func (t *table) contents(dropped []int32) contents {
	d := contents{&framework.Data{Source: t.name, Lines: t.lines, Notes: slices.Clone(t.notes)}, map[*framework.Array][]int32{}}
	d.DroppedLines = dropped
	marks := decimalMarks{commaLikely: t.separator == ';'}
	for _, c := range t.columns {
		marks.note(&c)
	}
	for i, name := range t.names {
		if name != "" {
			a := &framework.Array{Variable: framework.Variable{Name: name, Shape: []int{len(t.lines)}}}
			t.columns[i].finish(d.Data, a, marks)
			if c := &t.columns[i]; t.impute && c.isNumbersAndGaps() && marks.check(c) == nil {
				a.Gapped = &framework.Array{Variable: a.Variable, Values: c.values}
			}
			d.Arrays, d.gaps[a] = append(d.Arrays, a), t.columns[i].gaps
		}
	}
	refuseRepeats(d.Data)
	return d
}
