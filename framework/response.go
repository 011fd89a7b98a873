package framework

import (
	"cmp"
	"slices"
)

// Response is something that a model observes. Its first axis runs over the observations. The entry of
// Spec.Pointwise that has its name holds their log likelihoods.
type Response struct {
	Variable
	// Observed holds the values. If it is nil, they are the data's array of that name, and the rest is found from that.
	Observed []float64
	// Classes names the values 1, 2 and so on, if they are classes.
	Classes []string
	// Period is set for angles.
	Period float64
	// Censored says that some values are only bounds, so that new ones, which are not, cannot be set beside them.
	Censored bool
	// Weighted says that some values count for more than others, which new ones do not.
	Weighted bool
	// Rows gives each observation's row of the data, counted from 0, if it has one.
	Rows []int
	// Arrays names the arrays of the data that the values were taken from unchanged, one from each in turn.
	// Cells gives their places in each array, or is nil for all of them.
	Arrays []string
	Cells  []int
}

// Observer is a model that says what it observes.
type Observer interface {
	Responses() ([]Response, error)
}

// Simulator is an [Observer] that can draw new observations in place of its own.
type Simulator interface {
	// Simulate fills values with a draw of each response, end to end, given the parameters x.
	Simulate(rng *Stream, x, values []float64) error
}

// ResponsesOf gives what a model says that it observes, if anything, completed from its data and checked.
func ResponsesOf(m Model, data *Data) ([]Response, error) {
	observer := AbilitiesOf(m).Observer
	if observer == nil {
		return nil, nil
	}
	responses, err := observer.Responses()
	responses = slices.Clone(responses)
	for i := 0; i < len(responses) && err == nil; i++ {
		err = responses[i].complete(data)
	}
	if err != nil {
		return nil, err
	}
	return responses, nil
}

func (r *Response) complete(data *Data) error {
	if len(r.Observed) == 0 {
		a, err := data.Find(r.Name)
		if err != nil || a == nil || a.Values == nil {
			return cmp.Or(err, Invalid("", "the model observes %q, but gives no values, and the data has none", r.Name))
		}
		r.Shape, r.Observed, r.Classes, r.Arrays, r.Rows = a.Shape, a.Values, a.Levels, []string{a.Name}, data.RowsOf(a.Variable)
	}
	if len(r.Observed) != r.Size() {
		return Invalid("", "the model's response %q has the shape %v, but %d values", r.Name, r.Shape, len(r.Observed))
	}
	outside := func(places []int, size int) bool {
		return slices.ContainsFunc(places, func(i int) bool { return i < 0 || i >= size })
	}
	misplaced := r.Rows != nil && (data == nil || outside(r.Rows, len(data.Lines)))
	for _, name := range r.Arrays {
		a, _ := data.Find(name) // an ambiguous name gives nothing
		misplaced = misplaced || a == nil || outside(r.Cells, len(a.Values)) ||
			cmp.Or(len(r.Cells), len(a.Values))*len(r.Arrays) != r.Size()
	}
	if misplaced {
		return Invalid("", "the rows or cells of the model's response %q do not fit the data", r.Name)
	}
	return nil
}

// RowsOf numbers the rows of a table from 0, if a variable has an entry for each, and is else nil.
func (d *Data) RowsOf(v Variable) (rows []int) {
	for row := 0; d != nil && len(v.Shape) > 0 && v.Shape[0] == len(d.Lines) && row < len(d.Lines); row++ {
		rows = append(rows, row)
	}
	return rows
}
