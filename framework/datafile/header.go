package datafile

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// findNames returns the header, or a row with no cells. rows is all without comments and rules.
func (l *layout) findNames(all, rows []row) (header row) {
	if len(rows) == 0 {
		return header
	}
	first := slices.IndexFunc(rows, func(r row) bool { return r.numbers > 0 && len(r.cells) == l.width })
	if first > 0 && len(rows[first-1].cells) == l.width-1 && rows[first-1].numbers == 0 &&
		hasRowNames(rows[first-1], rows[first:], l.separator) {
		l.rowNames, l.firstLine = true, rows[first-1].line+1
		return rows[first-1]
	}
	at := findHeader(rows, l.width)
	if l.separator == spaces && at >= 0 {
		// Any title has as many cells as words, so the header is the last line of the right width above the numbers.
		for i := at + 1; i < first; i++ {
			if len(rows[i].cells) == l.width && (len(rows[at].cells) != l.width || rows[i].line > rows[i-1].line+1) {
				at = i
			}
		}
		if at == first && at > 0 && len(rows[at-1].cells) == l.width-1 && rows[at-1].line == rows[at].line-1 {
			at-- // a header that is a name short, which the rows will show
		}
	}
	if first == 0 && (at < 0 || !isHeaderOfNumbers(rows[at], rows[at+1:])) {
		comments := all[:slices.IndexFunc(all, func(r row) bool { return r.line == rows[0].line })]
		header = commentedHeader(comments, l.width, l.separator)
		if header.cells != nil {
			l.commented, l.firstLine = true, rows[0].line
			return header
		}
	}
	if at >= 0 {
		header = rows[at]
		l.firstLine = header.line + 1
		l.commented = bytes.HasPrefix(header.cells[0], []byte("# "))
	}
	return header
}

// isHeaderOfNumbers reports whether a row has a word where the next has a number.
func isHeaderOfNumbers(r row, below []row) bool {
	for i := 0; len(below) > 0 && i < min(len(r.cells), len(below[0].cells)); i++ {
		if cell := r.cells[i]; isNumber(below[0].cells[i]) && !isNumber(cell) && !isMissing(cell) && !isDashes(cell) {
			return true
		}
	}
	return false
}

// firstData is the line of the first row of a table whose names are the user's. Above it may stand
// titles, and a header that they replace.
func firstData(rows []row) int {
	first := slices.IndexFunc(rows, row.hasNumbers)
	for i := first - 1; i >= 0; i-- {
		if r := rows[i]; r.words > 0 && (len(r.cells) != len(rows[first].cells) || isHeaderOfNumbers(r, rows[first:])) {
			return r.line + 1
		}
	}
	return 1
}

// findHeader returns the index of the header, or -1. That is the first row that names every column
// in use, but for the first column, which R and pandas leave unnamed. What stands above it is a title.
func findHeader(rows []row, width int) int {
	if width == 1 {
		return findLoneHeader(rows)
	}
	uses, full := make([]int, width), 0
	for _, r := range rows {
		if len(r.cells) == width && (filled(r.cells) > 1 || r.numbers > 0) {
			full++
			for i, cell := range r.cells {
				uses[i] += min(1, len(cell))
			}
		}
	}
	namesAll := func(r row) bool {
		for i := 1; i < width; i++ {
			if 2*uses[i] > full && (i >= len(r.cells) || len(r.cells[i]) == 0) {
				return false
			}
		}
		return len(r.cells) > 1
	}
	for i, r := range rows {
		switch {
		case isNumberedHeader(r, rows[i+1:], width):
			return i
		case r.words == 0 && r.numbers > 0 && len(r.cells) > 1: // data, which must not pass for a title
			if i > 0 && len(rows[i-1].cells) > 1 {
				return i - 1
			}
			return -1
		case !namesAll(r) || r.words == 0:
		case isTitle(rows, i, width):
		case r.numbers > 0 && i > 0 && len(rows[i-1].cells) == width && rows[i-1].numbers == 0 && rows[i-1].words > 1:
			return i - 1 // a header with a gap in it
		default:
			return i
		}
	}
	return -1
}

// isTitle reports whether row i, though wide enough for a header, gives way to a later one: as a
// comment does, or a title or "key,value" lines that an empty line sets apart.
func isTitle(rows []row, i, width int) bool {
	first := rows[i].cells[0]
	for j := i + 1; j+1 < len(rows); j++ {
		r, previous := rows[j], rows[j-1]
		setApart := r.line > previous.line+1 || bytes.HasPrefix(previous.cells[0], []byte("#")) ||
			len(previous.cells) != len(r.cells) || filled(previous.cells) < filled(r.cells)
		if setApart && r.numbers == 0 && r.words >= filled(r.cells)-1 && len(r.cells) == width && rows[j+1].numbers > 0 {
			return !bytes.EqualFold(r.cells[0], first) && r.words > 1 && isHeaderOfNumbers(r, rows[j+1:])
		}
		if isNumber(r.cells[0]) || r.numbers > 0 && filled(r.cells) > 2 {
			break
		}
	}
	return false
}

// findLoneHeader finds the header of a single column: the last word above its first number.
func findLoneHeader(rows []row) int {
	at := slices.IndexFunc(rows, row.hasNumbers)
	at = max(at, 0)
	for at >= 0 && (rows[at].words == 0 || !bytes.ContainsFunc(rows[at].cells[0], unicode.IsLetter)) {
		at--
	}
	return at
}

// isNumberedHeader reports whether a row names its columns by years or other rising whole numbers,
// and leaves the corner above the rows' labels empty.
func isNumberedHeader(r row, below []row, width int) bool {
	if len(r.cells) != width || len(r.cells[0]) > 0 || len(below) == 0 || len(below[0].cells[0]) == 0 {
		return false
	}
	return r.numbers > 0 && rise(r.cells[1:max(1, filled(r.cells))])
}

// rise reports whether the cells are rising whole numbers.
func rise(cells [][]byte) bool {
	last := -1
	for _, cell := range cells {
		n, err := strconv.Atoi(string(cell))
		if err != nil || n <= last {
			return false
		}
		last = n
	}
	return true
}

// hasRowNames reports whether the rows below a header that is one cell short begin with names, as R's
// write.table puts them. Otherwise a cell has been split, or a name is missing.
func hasRowNames(header row, below []row, separator byte) bool {
	var names [][]byte
	seen := map[string]bool{}
	quoted, words, full := true, true, 0
	for _, r := range below {
		if len(r.cells) != len(header.cells)+1 {
			continue
		}
		name := r.cells[0]
		if len(name) == 0 || seen[string(name)] {
			return false
		}
		names, seen[string(name)] = append(names, name), true
		quoted, words = quoted && r.quoted, words && !isNumber(name) && !isTime(name)
		full += min(1, len(r.cells[len(r.cells)-1]))
	}
	if 2*full <= len(below) {
		return false
	}
	// Other unquoted numbers may be data, or the halves of 1,5.
	counts := rise(names) && string(names[0]) == "1" && (separator != ',' || string(names[len(names)-1]) == strconv.Itoa(len(names)))
	return quoted && header.quoted || len(header.cells) > 1 && (words || counts)
}

// heading is the name that a cell of the header gives.
func heading(cell []byte) string {
	return tidy(strings.ToValidUTF8(unquote(string(cell)), "\ufffd"))
}

func unquote(text string) string { return strings.ReplaceAll(text, `""`, `"`) }
