package datafile

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
)

const (
	// noSeparator splits nothing, for a table of one column.
	noSeparator = '\n'
	// spaces stands for any run of spaces and tabs.
	spaces = ' '
)

// layout is how a table is written.
type layout struct {
	separator byte
	// names has an entry for each column up to the last that is named, and width counts all columns.
	names []string
	width int
	// headerLine is 0 if the names are the user's. No row of data comes before firstLine.
	headerLine, firstLine int
	// rowNames means that the header has no cell for the first column, and commented that it is a comment.
	rowNames, commented bool
	// fit is the share of the cells below the header that read as numbers in rows of the usual width.
	fit float64
	// regular means that the header and all rows with numbers have that width.
	regular bool
	// emptyIsGap means that there is one column, in which an empty line is a missing value and not double spacing.
	emptyIsGap bool
}

type row struct {
	cells [][]byte
	line  int
	// Of its first cell: that it is in quotes, and that it starts as comments do.
	quoted, marked bool
	numbers        int
	words          int // cells that are neither numbers nor missing
}

func (r row) hasNumbers() bool { return r.numbers > 0 }

// findLayout tries each separator on the top of the file. A wrong choice cannot pass unseen: it
// gives other column names than the ones that the model asks for. columns names them if the file does not.
func findLayout(s source, columns []string) (layout, error) {
	l, err := chooseSeparator(s, nil)
	unknown := func(name string) bool { return name != "" && !slices.Contains(columns, name) }
	if columns == nil || err == nil && !slices.ContainsFunc(l.names, unknown) {
		return l, err
	}
	return chooseSeparator(s, columns)
}

func chooseSeparator(s source, columns []string) (best layout, err error) {
	var unreadable error
	widest := 1
	for _, separator := range []byte{'\t', ';', ',', '|', spaces, noSeparator} {
		if separator == noSeparator && best.separator != 0 {
			break
		}
		rows, err := sampleRows(s, separator)
		if unreadable == nil && len(rows) == 0 {
			unreadable = err
		}
		l := layout{separator: separator, width: usualWidth(rows)}
		if l.width == 0 || l.width == 1 && separator != noSeparator {
			continue
		}
		if last := rows[len(rows)-1]; last.numbers > 1 {
			widest = max(widest, l.width)
		}
		if separator == noSeparator && widest > 1 && columns == nil && !slices.ContainsFunc(rows, row.hasNumbers) {
			continue // lines of several numbers are not one column
		}
		if l.place(rows, columns) && l.beats(best) {
			best = l
		}
	}
	switch {
	case best.separator != 0:
		return best, nil
	case errors.Is(unreadable, io.EOF):
		return best, s.invalid(0, "the file is empty; give it a header row and rows of data")
	case unreadable != nil:
		return best, unreadable
	case columns != nil:
		return best, inSettings(s.invalid(0, "its rows have %d cells, and columns has %d names; give one for each",
			widest, len(columns)), "columns")
	}
	return best, s.invalid(0,
		`no header names its columns (it has %d); add a first row that does, or name them under [data], as in columns = ["t", "y"]`, widest)
}

// beats reports whether l reads the file better than an earlier separator. Spaces also stand inside
// cells, so they need stronger evidence.
func (l layout) beats(other layout) bool {
	switch {
	case l.separator != spaces:
		return other.separator == 0 || l.fit > other.fit || l.fit == other.fit && l.firstLine < other.firstLine
	case other.separator == 0:
		return l.fit > 0 && l.width > 1 || l.headerLine == 0
	}
	const all = 1 - 1e-9
	clearer := other.fit == 0 || other.rowNames || l.fit > all && other.fit < all
	return l.regular && l.fit > 0 && (!other.regular || clearer && !l.rowNames)
}

// place finds the names and the first row, and reports whether it could.
func (l *layout) place(all []row, columns []string) bool {
	rows := slices.DeleteFunc(slices.Clone(all), func(r row) bool { return l.isComment(r.cells) || isRuler(r.cells) })
	var header row
	if columns == nil {
		header = l.findNames(all, rows)
	} else if len(columns) == l.width || len(rows) > 0 && filled(rows[len(rows)-1].cells) == len(columns) {
		l.firstLine = firstData(rows)
		for _, name := range columns {
			header.cells = append(header.cells, []byte(name))
		}
	}
	if header.cells == nil {
		return false
	}
	if l.rowNames {
		header.cells = slices.Insert(header.cells, 0, nil)
	}
	for _, cell := range header.cells[:filled(header.cells)] {
		l.names = append(l.names, heading(cell))
	}
	if len(l.names) > 0 {
		l.names[0] = strings.TrimPrefix(l.names[0], "# ")
	}
	at := slices.IndexFunc(all, func(r row) bool { return r.line >= l.firstLine })
	if at >= 0 && at+1 < len(all) && isUnits(all[at], all[at+1]) {
		l.firstLine = all[at+1].line
	}
	rows = slices.DeleteFunc(rows, func(r row) bool { return r.line < l.firstLine })
	l.regular = len(header.cells) == l.width
	full := 0
	for _, r := range rows {
		if len(r.cells) == l.width {
			full++
			l.fit += float64(r.numbers) / float64(max(1, r.numbers+r.words)*len(rows))
		} else if r.numbers > 0 {
			l.regular = false
		}
	}
	l.regular = l.regular && 2*full > len(rows)
	l.width, l.headerLine = len(header.cells), header.line
	for i := 0; len(l.names) == 1 && i < len(rows); i++ {
		l.emptyIsGap = l.emptyIsGap || rows[i].line == header.line+1 || i > 0 && rows[i].line == rows[i-1].line+1
	}
	return true
}

// commentMarks begin comments between spaces. % is MATLAB's, and the last two head an IPAC table.
const commentMarks = `#%\|`

// isMarked reports whether a row's first cell starts as comments do.
func isMarked(first []byte, separator byte) bool {
	return len(first) > 0 && (first[0] == '#' || separator == spaces && strings.IndexByte(commentMarks, first[0]) >= 0) &&
		!isMissing(first)
}

// isComment reports whether a row is a comment. Between other separators than spaces, a full row may
// begin with # and be a header or data, as in "#,name".
func (l *layout) isComment(cells [][]byte) bool {
	first := cells[0]
	switch {
	case !isMarked(first, l.separator):
		return false
	case l.separator == noSeparator:
		return len(first) == 1 || first[1]-'0' > 9
	}
	return l.separator == spaces || l.commented || len(cells) < l.width || len(cells) > l.width &&
		bytes.HasPrefix(first, []byte("# "))
}

// isRuler reports whether a row is a line drawn with dashes or equals signs.
func isRuler(cells [][]byte) bool {
	long := false
	for _, cell := range cells {
		if len(cell) > 0 && (cell[len(cell)-1]-'0' <= 9 || len(bytes.Trim(cell, "-=+:` ")) > 0) {
			return false
		}
		long = long || len(cell) > 2
	}
	return long
}

// sampleRows returns the first rows, and the error that ended them early, if any.
func sampleRows(s source, separator byte) (rows []row, err error) {
	const mostRows, mostCells = 200, 4 * maxArrays
	reader := newRowReader(s, separator)
	for cells, counted := 0, 0; counted < mostRows && cells < mostCells; cells += len(reader.cells) {
		if err := reader.next(); err != nil {
			return rows, err
		}
		r := row{line: reader.line, cells: make([][]byte, len(reader.cells))}
		r.quoted, r.marked = reader.quoted, isMarked(reader.cells[0], separator)
		for i, cell := range reader.cells {
			r.cells[i] = bytes.Clone(cell)
			if isNumber(cell) {
				r.numbers++
			} else if !isMissing(cell) {
				r.words++
			}
		}
		rows = append(rows, r)
		if !r.marked {
			counted++
		}
	}
	return rows, nil
}

// usualWidth is the commonest number of cells, among the rows that hold numbers if there are any.
func usualWidth(rows []row) (width int) {
	allMarked := !slices.ContainsFunc(rows[min(1, len(rows)):], func(r row) bool { return !r.marked })
	anyNumbers := slices.ContainsFunc(rows, func(r row) bool { return r.numbers > 0 && (!r.marked || allMarked) })
	counts := map[int]int{}
	for _, r := range rows {
		if n := len(r.cells); (r.numbers > 0 || !anyNumbers) && (!r.marked || allMarked) {
			counts[n]++
			if counts[n] > counts[width] || counts[n] == counts[width] && n > width {
				width = n
			}
		}
	}
	return width
}
