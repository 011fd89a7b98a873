package framework

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Data is the content of a data file. It is read once and shared, so it is read-only.
type Data struct {
	// Source is the file's name, for messages.
	Source string
	Arrays []*Array
	// Lines gives, for a table, the line of the file that each row came from.
	Lines []int32
	// DroppedLines gives, in order, the lines of the rows that were left out for their missing values.
	DroppedLines []int32
	// Notes tells the user of every row that was left out, and why.
	Notes []string
	// FirstEdition is set for a stored run that was begun before formulas had Jacobians and masks.
	// Its formulas keep the meaning that they had, so that its draws are all of one model.
	FirstEdition bool
}

// Array is a column of a table, or an entry of a JSON file.
type Array struct {
	Variable
	// Values is row-major. For a column of text it holds category numbers, counted from 1.
	// It is nil if the array can be used neither as numbers nor as categories.
	Values []float64
	// WithNaN holds the numbers of a JSON entry whose only fault is that some are NaN, which a Stan program may take.
	WithNaN []float64
	// Levels names the categories of a column of text. They are sorted, unless OrderStated.
	Levels []string
	// OrderStated means that the user gave the order of Levels, under [data] categories or by a join.
	OrderStated bool
	// Per is set for a column of a joined file, and names the column that it was joined on. Values
	// then has an entry for each of that column's Levels, and not for each row.
	Per string
	// Days is set for a column of ISO dates or times, which is text, and so categories, too. It is
	// the same column as numbers: days since 1970-01-01 00:00 UTC.
	Days *Array
	// Gapped is set for a column of numbers with missing values, if those are to be imputed. It is the
	// same column, with NaN in their places.
	Gapped *Array
	// NotNumbers, if set, says where and why the array cannot be used as numbers.
	NotNumbers string
	// NotCategories, if set, says where and why a column of text cannot be used as an index.
	NotCategories string
}

// NumbersError says why a cannot be used as numbers, or is nil. A model that returns it, or quotes it with [Invalid],
// shows that it uses the column, so that missing = "drop" leaves out the rows where that has no value.
func (a *Array) NumbersError() error { return a.fault(a.NotNumbers) }

// CategoriesError is [Array.NumbersError] for the use of a as categories.
func (a *Array) CategoriesError() error { return a.fault(a.NotCategories) }

func (a *Array) fault(why string) error {
	if why == "" {
		return nil
	}
	return &InputError{Message: why, Column: a.Name}
}

// Find returns the array that a name refers to, or nil if there is none. A name that is not exact
// may differ in letter case, and have underscores for spaces, if only one array fits.
func (d *Data) Find(name string) (*Array, error) {
	if d == nil {
		return nil, nil
	}
	for _, a := range d.Arrays {
		if a.Name == name {
			return a, nil
		}
	}
	var found []*Array
	loose := looseName(name)
	for _, a := range d.Arrays {
		if looseName(a.Name) == loose {
			found = append(found, a)
		} else if strings.Contains(a.Name, "\ufffd") && asciiPart(name) != name &&
			strings.EqualFold(asciiPart(a.Name), asciiPart(name)) {
			return nil, Invalid("", "%s is not UTF-8 text, so the name %q cannot be read; save the file as UTF-8", d.Source, name)
		}
	}
	switch len(found) {
	case 0:
		return nil, nil
	case 1:
		return found[0], nil
	}
	return nil, Invalid("", "%s has both %q and %q, so %q is ambiguous; write it exactly",
		d.Source, found[0].Name, found[1].Name, name)
}

func looseName(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(strings.TrimPrefix(name, "#")))), "_")
}

func asciiPart(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf {
			return -1
		}
		return r
	}, name)
}

// Names lists the arrays' names in order.
func (d *Data) Names() []string {
	if d == nil {
		return nil
	}
	names := make([]string, len(d.Arrays))
	for i, a := range d.Arrays {
		names[i] = a.Name
	}
	return names
}

// Contents says which names were read. A message about a name that is not found ends with it, since
// the fault may be the file's.
func (d *Data) Contents() string {
	const mostShown, longest = 12, 40
	var shown []string
	for _, a := range d.Arrays[:min(len(d.Arrays), mostShown)] {
		shown = append(shown, fmt.Sprintf("%.*q", longest, a.Name))
	}
	text := strings.Join(shown, ", ")
	if more := len(d.Arrays) - mostShown; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	if len(d.Lines) == 0 {
		return fmt.Sprintf("%s was read as the entries %s", d.Source, cmp.Or(text, "(none)"))
	}
	text = fmt.Sprintf("%s was read as the columns %s, with data from line %d on", d.Source, text, d.Lines[0])
	if slices.ContainsFunc(d.Arrays, func(a *Array) bool { return strings.Trim(a.Name, "0123456789.e+-") == "" }) {
		text += `; if it has no header, name its columns under [data], as in columns = ["t", "y"]`
	}
	return text
}

// Require is [Data.Find] for an array that must exist.
func (d *Data) Require(name string) (*Array, error) {
	a, err := d.Find(name)
	if a == nil && err == nil {
		err = Invalid("", "%s has no %q; %s\n%s", d.Source, name, Suggest(name, d.Names()), d.Contents())
	}
	return a, err
}

// Numbers returns the named array, which must exist and hold only numbers, or dates.
func (d *Data) Numbers(name string) (*Array, error) {
	if d == nil {
		return nil, Invalid("", "the model needs the data %q; set data to a file that holds it", name)
	}
	a, err := d.Require(name)
	switch {
	case err != nil:
		return nil, Within(err, "data")
	case a.Days != nil:
		return a.Days, nil
	case a.NotNumbers != "":
		return nil, Within(a.NumbersError(), "data")
	}
	return a, nil
}

// Place says where value i of an array stands in the file.
func (d *Data) Place(a *Array, i int) string {
	if i < len(d.Lines) && a.Per == "" {
		return fmt.Sprintf("%s:%d: row %d, column %q", d.Source, d.Lines[i], d.RowNumber(i), a.Name)
	}
	return d.Source + ": " + a.Label(i)
}

// RowNumber is the number, from 1, that row i of a table has among those of its file, dropped ones included.
func (d *Data) RowNumber(i int) int {
	if d == nil || i < 0 || i >= len(d.Lines) {
		return i + 1
	}
	before, _ := slices.BinarySearch(d.DroppedLines, d.Lines[i])
	return i + before + 1
}
