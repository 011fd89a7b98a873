package datafile

import (
	"bytes"
	"errors"
	"io"
)

// rowReader splits a table into rows of trimmed cells. It stands in for encoding/csv, which
// allocates for every row, knows no bare carriage return, and takes spaces around quotes either as
// an error or as licence to join rows.
type rowReader struct {
	window
	source    source
	separator byte
	nextLine  int

	// The row just read. Cells last until the next call, and a quote inside one is still doubled.
	cells [][]byte
	line  int
	// empties counts the empty lines before it, and quoted means that its first cell is in quotes.
	empties int
	quoted  bool
	// width is the number of cells in the row before.
	width int
}

func newRowReader(s source, separator byte) *rowReader {
	return &rowReader{source: s, window: s.window(), separator: separator, nextLine: 1}
}

// next reads the next row that is not empty, or returns io.EOF.
func (r *rowReader) next() error {
	r.width, r.empties = len(r.cells), 0
	split := r.split
	if r.separator == spaces {
		split = r.splitAtSpaces
	}
	for {
		if len(r.unread) == 0 && r.exhausted {
			return io.EOF
		}
		r.line = r.nextLine
		length, lines, err := split(r.unread)
		if err != nil {
			return err
		}
		if length == len(r.unread) && !r.exhausted { // the row may go on
			if err := r.refill(); errors.Is(err, errTooLong) {
				return r.source.invalid(r.line, "this row is longer than the limit of %d MB; look for a quote that is never closed",
					maxRowBytes>>20)
			} else if err != nil {
				return err
			}
			continue
		}
		row := r.unread[:length]
		r.unread, r.nextLine = r.unread[length:], r.nextLine+lines
		// A lone "" is how a table of one column writes a missing value.
		if filled(r.cells) > 0 || len(r.cells) == 1 && bytes.IndexByte(row, '"') >= 0 {
			return nil
		}
		r.empties++
	}
}

// split fills r.cells from the row that starts text, and returns its length in bytes and in lines.
func (r *rowReader) split(text []byte) (length, lines int, err error) {
	r.cells, lines = r.cells[:0], 1
	separator := r.separator
	for i := 0; ; i++ {
		for i < len(text) && text[i] == ' ' {
			i++
		}
		start, closing := i, -1
		if i < len(text) && text[i] == '"' {
			if closing, err = r.closeCell(text, i, lines); errors.Is(err, io.ErrUnexpectedEOF) {
				return len(text), 0, nil
			} else if err != nil {
				return 0, 0, err
			}
			i = max(i, closing)
		}
		if len(r.cells) == 0 {
			r.quoted = closing >= 0
		}
		for ; i < len(text); i++ {
			if c := text[i]; c == separator || c <= '\r' && (c == '\n' || c == '\r') {
				break
			}
		}
		cell := trim(text[start:i])
		if closing >= 0 {
			breaks := countLines(cell)
			if start+len(cell) == closing+1 {
				cell = trim(cell[1 : len(cell)-1])
			} else if breaks > 0 && (i < len(text) || r.exhausted) {
				return 0, 0, r.unclosed(lines)
			}
			lines += breaks
		}
		r.cells = append(r.cells, cell)
		if len(r.cells) > maxArrays {
			return 0, 0, r.tooWide()
		}
		if i == len(text) || text[i] == '\r' || text[i] == '\n' {
			return afterLineEnd(text, i), lines, nil
		}
	}
}

// splitAtSpaces is split for cells with any run of spaces and tabs between them. A quote holds
// spaces together within its line, and a # begins a comment. A line of comment is one cell.
func (r *rowReader) splitAtSpaces(text []byte) (length, lines int, err error) {
	r.cells = r.cells[:0]
	end := lineEnd(text, 0)
	isBlank := func(c byte) bool { return c == ' ' || c == '\t' }
	for i := 0; i < end; i++ {
		if isBlank(text[i]) {
			continue
		}
		start := i
		for i < end && !isBlank(text[i]) {
			i++
		}
		cell, quoted := text[start:i], false
		if cell[0] == '"' && len(cell) > 1 {
			for closing := start + 1; closing < end && !quoted; closing++ {
				if text[closing] == '"' && text[closing-1] != '\\' && (closing+1 == end || isBlank(text[closing+1])) {
					cell, i, quoted = trim(text[start+1:closing]), closing+1, true
				}
			}
		} else if len(r.cells) == 0 && isMarked(cell, spaces) {
			cell, i = trim(text[start:end]), end
		}
		if len(r.cells) > 0 && text[start] == '#' && !isMissing(cell) {
			break
		}
		if len(r.cells) == 0 {
			r.quoted = quoted
		}
		r.cells = append(r.cells, cell)
		if len(r.cells) > maxArrays {
			return 0, 0, r.tooWide()
		}
	}
	return afterLineEnd(text, end), 1, nil
}

// lineEnd is the offset of the first line end at or after from, or the text's length.
func lineEnd(text []byte, from int) int {
	if n := bytes.IndexAny(text[from:], "\r\n"); n >= 0 {
		return from + n
	}
	return len(text)
}

func afterLineEnd(text []byte, end int) int {
	if end+1 < len(text) && text[end] == '\r' && text[end+1] == '\n' {
		return end + 2
	}
	return min(end+1, len(text))
}

func (r *rowReader) tooWide() error {
	return r.source.invalid(r.line, "this row has more than the limit of %d cells; put each observation in a row of its own",
		maxArrays)
}

func trim(cell []byte) []byte {
	if n := len(cell); n == 0 || cell[0]-'!' <= '~'-'!' && cell[n-1]-'!' <= '~'-'!' {
		return cell
	}
	return bytes.TrimSpace(cell)
}

// countLines counts line ends of all three kinds.
func countLines(text []byte) int {
	lines := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		lines += returns - bytes.Count(text, []byte("\r\n"))
	}
	return lines
}

// filled is the number of cells up to the last that is not empty.
func filled(cells [][]byte) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}
