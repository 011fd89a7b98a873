package datafile

import (
	"strconv"
	"strings"

	"temper.example/temper/framework"
)

// Cells reads a table again as text, for what its arrays have lost: dates, notes, leading zeros.
type Cells struct {
	data   *framework.Data
	reader *rowReader
	places []int // in a row, of each array that is not from a joined file
	row    int   // the last that was asked for
}

// OpenCells opens the table that d was read from.
func (s Settings) OpenCells(path string, d *framework.Data) (*Cells, error) {
	source, err := open(path)
	if err != nil {
		return nil, err
	}
	l, err := findLayout(source, s.Columns)
	if err != nil {
		source.close()
		return nil, err
	}
	c := &Cells{data: d, reader: newRowReader(source, l.separator)}
	for i, name := range l.names {
		if name != "" {
			c.places = append(c.places, i)
		}
	}
	return c, nil
}

func (c *Cells) changed() error {
	return c.reader.source.invalid(0, "the file changed while it was being read; try again")
}

// Row returns a row, counted from 0, with a cell for each array. It is quick if the rows are asked for in order. A number
// with a decimal comma or grouped digits is written plainly.
func (c *Cells) Row(at int) ([]string, error) {
	if at < c.row {
		c.reader = newRowReader(c.reader.source, c.reader.separator)
	}
	for c.row = at; c.reader.line < int(c.data.Lines[at]); {
		if err := c.reader.next(); err != nil {
			return nil, c.changed()
		}
	}
	row := make([]string, len(c.data.Arrays))
	for i, a := range c.data.Arrays {
		if a.Per == "" && c.reader.line == int(c.data.Lines[at]) { // else the line is empty
			if i >= len(c.places) || c.places[i] >= len(c.reader.cells) {
				return nil, c.changed()
			}
			row[i] = strings.ToValidUTF8(unquote(string(c.reader.cells[c.places[i]])), "\ufffd")
		}
		_, err := strconv.ParseFloat(row[i], 64)
		switch {
		case a.Per != "" && a.Levels != nil:
			row[i] = a.Levels[int(c.data.Value(a, at))-1]
		case a.NotNumbers == "" && (a.Per != "" || err != nil && strings.ContainsAny(row[i], "0123456789")):
			row[i] = strconv.FormatFloat(c.data.Value(a, at), 'f', -1, 64)
		}
	}
	return row, nil
}

// Close frees the file.
func (c *Cells) Close() { c.reader.source.close() }
