package datafile

import (
	"fmt"
	"slices"

	"temper.example/temper/framework"
)

// join adds the columns of another table to c, each with an entry for each category of the key.
func (s Settings) join(c *contents, j Join, trained *framework.Data) error {
	source, err := open(j.File)
	if err != nil {
		return err
	}
	defer source.close()
	t, err := readTable(source, Settings{Categories: s.Categories, Joins: s.Joins})
	if err != nil {
		return err
	}
	other := t.contents(nil)
	key, err := c.Require(j.On)
	if err != nil {
		return err
	}
	theirs, err := other.Require(j.On)
	if err != nil {
		return err
	}
	if theirs.Levels == nil {
		return framework.Invalid("", "%s", theirs.NotCategories)
	}
	labels := make([]string, len(theirs.Values))
	for row, code := range theirs.Values {
		labels[row] = theirs.Levels[int(code)-1]
	}
	if !key.OrderStated {
		orderKey(c.Data, key, labels, trained)
	}

	// Rows that no category needs are left out, so that their faults do not matter.
	index, lines := indexLabels(labels), make([]int32, len(key.Levels))
	needed := map[int32]bool{}
	for i, level := range key.Levels {
		if row := index.find(level); row >= 0 {
			lines[i] = other.Lines[row]
			needed[lines[i]] = true
		}
	}
	for row, line := range other.Lines {
		if first := other.Lines[index.find(labels[row])]; first != line && needed[first] {
			return source.invalid(int(line), "%q has a row already, on line %d; a joined file has one row for each %s",
				labels[row], first, j.On)
		}
	}
	if len(needed) > 0 && len(needed) < len(other.Lines) {
		if err := t.leaveOut(slices.DeleteFunc(slices.Clone(other.Lines),
			func(line int32) bool { return needed[line] })); err != nil {
			return err
		}
		other = t.contents(nil)
	}
	if err := s.orderCategories(other.Data, nil); err != nil {
		return err
	}
	for _, a := range other.Arrays {
		if a.Name != theirs.Name {
			c.attach(a, other, key, lines)
		}
	}
	c.Notes = append(c.Notes, other.Notes...)
	refuseRepeats(c.Data)
	return nil
}

// orderKey gives a key's categories the order of the joined file's labels, or that of the training data.
func orderKey(d *framework.Data, key *framework.Array, labels []string, trained *framework.Data) {
	if stateOrder(d, key, nil); key.Levels == nil {
		return
	}
	own, order := indexLabels(key.Levels), []string(nil)
	if before, _ := trained.Find(key.Name); before != nil { // an ambiguous name failed in training
		order = slices.Clone(before.Levels)
	}
	taken := indexLabels(order)
	if len(key.Levels) == len(key.Values) {
		// With a row for each category, the joined columns must line up with the rows as well.
		labels = nil
		for _, code := range key.Values {
			labels = append(labels, key.Levels[int(code)-1])
		}
	}
	placed := make([]bool, len(key.Levels))
	for _, label := range slices.Concat(labels, key.Levels) {
		if i := own.find(label); i >= 0 && !placed[i] && taken.find(label) < 0 {
			order, placed[i] = append(order, key.Levels[i]), true
		}
	}
	stateOrder(d, key, order)
}

// attach adds a column of another table. lines gives that table's line for each category of key, or 0.
func (c *contents) attach(a *framework.Array, other contents, key *framework.Array, lines []int32) {
	gaps := make([]bool, len(lines))
	for i, line := range lines {
		_, missing := slices.BinarySearch(other.gaps[a], line)
		gaps[i] = missing || line == 0
	}
	for row, line := range c.Lines {
		if key.Levels != nil && gaps[int(c.Value(key, row))-1] {
			c.gaps[a] = append(c.gaps[a], line)
		}
	}
	if key.Levels == nil {
		refuse(a, key.NotCategories)
		c.gaps[a] = c.gaps[key]
	} else if i := slices.Index(lines, 0); i >= 0 {
		refuse(a, fmt.Sprintf(`%s has no row for the %s %q of %s; add one, or set missing = "drop" under [data]`,
			other.Source, key.Name, key.Levels[i], c.Source))
	}
	for _, form := range []*framework.Array{a, a.Days} {
		if form == nil {
			continue
		}
		form.Per, form.Shape = key.Name, []int{len(lines)}
		if form.Values != nil {
			values := make([]float64, len(lines))
			for i, line := range lines {
				row, _ := slices.BinarySearch(other.Lines, line)
				values[i] = form.Values[row]
			}
			form.Values = values
		}
	}
	c.Arrays = append(c.Arrays, a)
}
