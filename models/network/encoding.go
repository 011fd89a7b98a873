package network

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// maxClasses bounds the units that one column of categories may take.
const maxClasses = 1000

// encoding is how an array of the data meets the network: a unit for each of its columns, or for
// each of its categories.
type encoding struct {
	name    string
	columns []int // the array's shape without its rows
	levels  []string
	// A unit holds (value - centre) / scale.
	centres, scales, spreads []float64
	// observed holds the training values; categories count from 1.
	observed []float64
}

func (e encoding) width() int { return max(len(e.levels), len(e.centres)) }

// find returns a vector or matrix of finite numbers, or a column of categories. Dates are numbers, unless asText.
func find(data *framework.Data, name string, asText bool) (*framework.Array, error) {
	a, err := data.Find(name)
	switch {
	case err != nil:
		return nil, err
	case a == nil || a.Levels == nil && a.NotCategories == "" || a.Days != nil && !asText:
		numbers, err := data.Numbers(name)
		if err != nil {
			return nil, err
		}
		a = data.ByRow(numbers, a.Per)
	case a.NotCategories != "":
		return nil, framework.Within(a.CategoriesError(), "data")
	default:
		a = data.ByRow(a, a.Per)
	}
	if rank := len(a.Shape); rank == 0 || rank > 2 || a.Size() == 0 || rank == 2 && a.Levels != nil {
		return nil, framework.Invalid("data", "%s has the shape %v in %s; give the network a vector, or a matrix of numbers, "+
			"with a row for each observation", name, a.Shape, data.Source)
	}
	if i := slices.IndexFunc(a.Values, func(x float64) bool { return math.IsInf(x, 0) }); i >= 0 {
		return nil, framework.Invalid("data", "%s is infinite; give the network finite numbers", data.Place(a, i))
	}
	return a, nil
}

func newEncoding(a *framework.Array, standardise bool) encoding {
	e := encoding{name: a.Name, levels: a.Levels, observed: a.Values}
	if len(a.Shape) == 2 {
		e.columns = a.Shape[1:]
	}
	if a.Levels != nil {
		return e
	}
	column := make([]float64, a.Shape[0])
	for j, width := 0, a.Size()/len(column); j < width; j++ {
		for i := range column {
			column[i] = a.Values[i*width+j]
		}
		centre, spread := stat.PopMeanStdDev(column, nil)
		if slices.Min(column) == slices.Max(column) {
			spread = 1
		}
		scale := spread
		if !standardise {
			centre, scale = 0, 1
		}
		e.centres, e.scales, e.spreads = append(e.centres, centre), append(e.scales, scale), append(e.spreads, spread)
	}
	return e
}

// encode fixes the encodings from the training data.
func (n *network) encode(data *framework.Data) error {
	y, err := find(data, n.Output, n.Task == classification)
	if err != nil {
		return err
	}
	switch {
	case n.Task == classification:
		if n.output, err = classes(data, y); err != nil {
			return err
		}
	case y.Levels != nil:
		return framework.Invalid("output", `%s; or, if the column holds classes, set task = "classification"`, y.NotNumbers)
	default:
		n.output = newEncoding(y, n.Standardise)
	}
	n.observed = framework.Observed{Name: y.Name, Measure: framework.ContinuousValues}
	if n.Task == classification {
		n.observed.Measure = framework.DiscreteValues
	}
	for i := range y.Values {
		n.observed.AddCell(y, i)
	}
	for _, name := range n.Inputs {
		x, err := find(data, name, data.FirstEdition)
		switch {
		case err != nil:
			return err
		case x.Name == y.Name:
			return framework.Invalid("inputs", "%s is the output, so it cannot be an input too; remove it from inputs", name)
		case x.Shape[0] != y.Shape[0]:
			return framework.Invalid("inputs", "%s has %d rows and %s has %d; give each a row for every observation",
				name, x.Shape[0], y.Name, y.Shape[0])
		case len(x.Levels) > maxClasses || len(x.Levels) > 2 && len(x.Levels) == x.Shape[0]:
			return framework.Invalid("inputs", "%s; as categories it has too many to learn from, %d", x.NotNumbers, len(x.Levels))
		}
		n.inputs = append(n.inputs, newEncoding(x, n.Standardise))
	}
	return nil
}

// classes encodes labels, or whole numbers in increasing order.
func classes(data *framework.Data, y *framework.Array) (encoding, error) {
	e := encoding{name: y.Name, levels: y.Levels, observed: y.Values}
	if len(y.Shape) != 1 {
		return e, framework.Invalid("output", "%s is a matrix; give classification one class for each row", y.Name)
	}
	if y.Levels == nil {
		if i := slices.IndexFunc(y.Values, func(x float64) bool { return x != math.Round(x) }); i >= 0 {
			return e, framework.Invalid("output", "%s holds %v, which is not a class; use labels or whole numbers",
				data.Place(y, i), y.Values[i])
		}
		text := y.AsText()
		e.levels, e.observed = text.Levels, text.Values
	}
	if len(e.levels) < 2 || len(e.levels) > maxClasses {
		return e, framework.Invalid("output", "%s holds %d classes; classification needs 2 to %d", y.Name, len(e.levels), maxClasses)
	}
	return e, nil
}

// design returns the network's inputs for some data, row-major.
func (n *network) design(data *framework.Data) (x []float64, err error) {
	width, unit := n.widths[0], 0
	for _, e := range n.inputs {
		a, err := find(data, e.name, e.levels != nil)
		if err != nil {
			return nil, err
		}
		if x == nil {
			if a.Shape[0] > ad.MaxSize/width {
				return nil, framework.Invalid("data", "%d rows of %d inputs pass the limit of %d numbers; use fewer rows",
					a.Shape[0], width, ad.MaxSize)
			}
			x = make([]float64, a.Shape[0]*width)
		}
		if want := append([]int{len(x) / width}, e.columns...); !slices.Equal(a.Shape, want) {
			return nil, framework.Invalid("data", "%s has the shape %v in %s; the network needs %v",
				e.name, a.Shape, data.Source, want)
		}
		if err := e.fill(x[unit:], width, data, a); err != nil {
			return nil, err
		}
		unit += e.width()
	}
	return x, nil
}

// fill writes an array's units at the start of each row of x.
func (e encoding) fill(x []float64, stride int, data *framework.Data, a *framework.Array) error {
	if e.levels != nil {
		numbers, err := data.Renumber(a, e.levels)
		for i, number := range numbers {
			x[i*stride+int(number)-1] = 1
		}
		return err
	}
	if a.Levels != nil {
		return framework.Invalid("data", "%s", a.NotNumbers)
	}
	for i, value := range a.Values {
		row, j := i/e.width(), i%e.width()
		x[row*stride+j] = (value - e.centres[j]) / e.scales[j]
	}
	return nil
}
