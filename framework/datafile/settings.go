package datafile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"temper.example/temper/framework"
)

// Settings is a config's [data] table. The zero value reads a file as it stands.
type Settings struct {
	// Columns names the columns of a table that has no header.
	Columns []string
	// DropMissing leaves out the rows that have no value in a column that is used.
	DropMissing bool
	// ImputeMissing keeps the numbers of a column that has gaps, as [framework.Array.Gapped].
	ImputeMissing bool
	// Categories gives, by column, its categories in order, or nil to sort them.
	Categories map[string][]string
	Joins      []Join
	// FirstEdition is for a stored run that was fitted to every row. Its data has notes only if that was wrong.
	FirstEdition bool
}

// Join adds the columns of a file that has a row for each category of the column On.
type Join struct{ File, On string }

// contents is data, with the lines of the rows that have no value in each column.
type contents struct {
	*framework.Data
	gaps map[*framework.Array][]int32
}

// Read reads a data file and passes it to build, whose error it returns. With DropMissing, an error
// that names a column as its [framework.InputError.Column] shows that the column is used: its gaps are dropped, and
// build is called again.
func (s Settings) Read(path string, build func(*framework.Data) error) (*framework.Data, error) {
	return s.read(path, nil, build)
}

// ReadNew is Read for new rows, for a model that was fitted to trained. The file need not have every
// column, and the key of a join keeps the numbers that it had in training.
func (s Settings) ReadNew(path string, trained *framework.Data, build func(*framework.Data) error) (*framework.Data, error) {
	if trained == nil {
		trained = new(framework.Data)
	}
	// The settings are the fit's, and only the fit imputes.
	advise := strings.NewReplacer(gapAdvice, ", or remove the row")
	return s.read(path, trained, func(d *framework.Data) error {
		for _, a := range d.Arrays {
			a.NotNumbers, a.NotCategories = advise.Replace(a.NotNumbers), advise.Replace(a.NotCategories)
		}
		return build(d)
	})
}

func (s Settings) read(path string, trained *framework.Data, build func(*framework.Data) error) (*framework.Data, error) {
	source, err := open(path)
	if err != nil {
		return nil, err
	}
	defer source.close()
	return s.readSource(source, trained, build)
}

func (s Settings) readSource(source source, trained *framework.Data, build func(*framework.Data) error) (*framework.Data, error) {
	isJSON, err := source.isJSON()
	if err != nil {
		return nil, err
	}
	if isJSON {
		if s.Columns != nil && trained == nil {
			return nil, inSettings(source.invalid(0, "JSON names its own entries; remove columns"), "columns")
		}
		d, err := readJSON(source)
		if err == nil {
			err = s.apply(&contents{Data: d}, trained)
		}
		if err != nil {
			return nil, err
		}
		return d, build(d)
	}

	t, err := readTable(source, s)
	if err != nil {
		return nil, err
	}
	var dropped []int32
	var used []string
	for {
		c := t.contents(slices.Sorted(slices.Values(dropped)))
		if err := s.apply(&c, trained); err != nil {
			return nil, err
		}
		if dropped != nil {
			c.Notes = append(c.Notes, fmt.Sprintf("%s: dropped %d of %d rows for missing values in %s (%s)",
				c.Source, len(dropped), len(dropped)+len(c.Lines), strings.Join(used, ", "), describeLines(dropped)))
		}
		err := build(c.Data)
		var a *framework.Array
		if fault, ok := errors.AsType[*framework.InputError](err); ok && fault.Column != "" {
			a, _ = c.Find(fault.Column) // the name is exact
		}
		if !s.DropMissing || len(c.gaps[a]) == 0 || a.NotCategories == "" {
			return c.Data, err
		}
		dropped, used = slices.Concat(dropped, c.gaps[a]), append(used, strconv.Quote(a.Name))
		if len(c.gaps[a]) == len(c.Lines) {
			return nil, source.invalid(0, "every row has a missing value in %s, so none is left", strings.Join(used, " or "))
		}
		if err := t.leaveOut(c.gaps[a]); err != nil {
			return nil, err
		}
	}
}

// apply orders the categories and makes the joins.
func (s Settings) apply(c *contents, trained *framework.Data) error {
	if err := s.orderCategories(c.Data, trained); err != nil {
		return err
	}
	for _, j := range s.Joins {
		if key, _ := c.Find(j.On); key == nil && trained != nil {
			continue
		}
		if err := s.join(c, j, trained); err != nil {
			return inSettings(err, "join")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Categories)) {
		if _, err := c.Require(name); err != nil && trained == nil {
			return inSettings(err, "categories", name)
		}
	}
	return nil
}

func (s Settings) orderCategories(d, trained *framework.Data) error {
	for _, name := range slices.Sorted(maps.Keys(s.Categories)) {
		labels := s.Categories[name]
		index := indexLabels(labels)
		for i, label := range labels {
			if index.find(label) != i {
				return inSettings(framework.Invalid("", "the categories of %s have %q twice", name, label), "categories", name)
			}
		}
		a, err := d.Find(name)
		if err != nil {
			return inSettings(err, "categories", name)
		}
		if a != nil && labels != nil && trained != nil { // the model knows whether it can take a new category
			labels = slices.Concat(labels, a.Unseen(labels))
		}
		// A key that training has numbered is left to its join.
		isKey := slices.ContainsFunc(s.Joins, func(j Join) bool { key, _ := d.Find(j.On); return key == a })
		if a != nil && (labels != nil || trained == nil || !isKey) {
			stateOrder(d, a, slices.Clone(labels))
		}
	}
	return nil
}

// stated gives, by place among the names, the columns that are categories whatever they hold, each
// with the labels that were listed for it.
func (s Settings) stated(names []string) map[int][]string {
	var header framework.Data
	for _, name := range names {
		header.Arrays = append(header.Arrays, &framework.Array{Variable: framework.Variable{Name: name}})
	}
	stated := map[int][]string{}
	note := func(name string, labels []string) {
		if a, _ := header.Find(name); a != nil { // an ambiguous name is refused later
			stated[slices.Index(header.Arrays, a)] = labels
		}
	}
	for _, j := range s.Joins {
		note(j.On, nil)
	}
	for name, labels := range s.Categories {
		note(name, labels)
	}
	return stated
}

func inSettings(err error, keys ...string) error {
	return framework.Within(framework.Within(err, keys...), "data")
}

// describeLines lists the first few of some lines.
func describeLines(lines []int32) string {
	const mostShown = 5
	var shown []string
	for _, line := range slices.Sorted(slices.Values(lines))[:min(len(lines), mostShown)] {
		shown = append(shown, strconv.Itoa(int(line)))
	}
	switch text := strings.Join(shown, ", "); {
	case len(lines) == 1:
		return "line " + text
	case len(lines) > mostShown:
		return "lines " + text + ", ..."
	default:
		return "lines " + text
	}
}
