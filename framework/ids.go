package framework

import (
	"math"
	"slices"
	"strconv"
)

// Categories returns a as a column of text, or nil if it is not one. A column of whole numbers is one
// if they are identifiers, such as 308 to 372: most of the numbers up to the greatest do not occur.
func (a *Array) Categories() *Array {
	if a.Levels != nil {
		return a
	}
	isOther := func(x float64) bool { return x < 0 || x != math.Floor(x) }
	if len(a.Shape) != 1 || len(a.Values) == 0 || slices.ContainsFunc(a.Values, isOther) {
		return nil
	}
	distinct := map[float64]bool{}
	for _, x := range a.Values {
		distinct[x] = true
	}
	if 2*float64(len(distinct)) < slices.Max(a.Values) {
		return a.AsText()
	}
	return nil
}

// AsText returns a column of numbers as categories, in increasing order.
func (a *Array) AsText() *Array {
	text := &Array{Variable: a.Variable, Per: a.Per, Values: make([]float64, len(a.Values))}
	distinct := slices.Compact(slices.Sorted(slices.Values(a.Values)))
	for _, x := range distinct {
		text.Levels = append(text.Levels, strconv.FormatFloat(x, 'f', -1, 64))
	}
	for i, x := range a.Values {
		at, _ := slices.BinarySearch(distinct, x)
		text.Values[i] = float64(at + 1)
	}
	return text
}

// asNumber spells a label as [Array.AsText] would if it had been read as a number.
func asNumber(label string) string {
	if x, err := strconv.ParseFloat(label, 64); err == nil {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return label
}

// Value is what a column holds in a row of the table. A joined column holds that of the row's category.
func (d *Data) Value(a *Array, row int) float64 {
	if a.Per != "" {
		key, _ := d.Find(a.Per) // a join names its column exactly
		row = int(d.Value(key, row)) - 1
	}
	return a.Values[row]
}

// ByRow returns a with an entry for each row, if it has one for each category of the column per.
func (d *Data) ByRow(a *Array, per string) *Array {
	key, _ := d.Find(per)
	if per == "" || key == nil {
		return a
	}
	key = d.ByRow(key, key.Per)
	rows := *a
	rows.Shape, rows.Per, rows.Values = key.Shape, "", make([]float64, len(key.Values))
	for i, x := range key.Values {
		rows.Values[i] = a.Values[int(x)-1]
	}
	return &rows
}

// Unseen lists the categories of a column of new data that are like none of levels. One that differs
// only in letter case, or in how a number is written, is taken for a slip.
func (a *Array) Unseen(levels []string) (unseen []string) {
	if a.Levels == nil {
		a = a.AsText()
	}
	known := map[string]bool{}
	for _, level := range levels {
		known[looseName(asNumber(level))] = true
	}
	return slices.DeleteFunc(slices.Clone(a.Levels), func(level string) bool { return known[looseName(asNumber(level))] })
}

// Renumber gives the categories of a column of new data the numbers that they have among levels.
func (d *Data) Renumber(a *Array, levels []string) ([]float64, error) {
	spell := func(level string) string { return level }
	switch {
	case a.NotCategories != "":
		return nil, a.CategoriesError()
	case a.Levels == nil && a.NotNumbers != "":
		return nil, a.NumbersError()
	case a.Levels == nil: // a few rows of labels may all look like numbers
		a, spell = a.AsText(), asNumber
	}
	numbers := make(map[string]float64, len(levels))
	for i, level := range levels {
		if _, twice := numbers[spell(level)]; twice {
			numbers[spell(level)] = 0 // 7 may have been 007
		} else {
			numbers[spell(level)] = float64(i + 1)
		}
	}
	values := make([]float64, len(a.Values))
	for i, x := range a.Values {
		level := a.Levels[int(x)-1]
		values[i] = numbers[level]
		if values[i] == 0 {
			return nil, Invalid("", "%s: the run never saw the category %q; %s", d.Place(a, i), level, Suggest(level, levels))
		}
	}
	return values, nil
}
