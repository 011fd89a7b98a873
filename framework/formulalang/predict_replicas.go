package formulalang

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// Replica is an observation, and the law of a new one in its place.
type Replica struct {
	Response framework.Response
	Forecast
}

// Replicas has an entry for each statement with ~. With leaveOneOut, each row of a multivariate normal or t
// over the rows follows its law given the others.
func (l *Likelihood) Replicas(leaveOneOut bool) (replicas []Replica, err error) {
	if l.observations == nil {
		return nil, framework.Invalid("", "the likelihood has no statement with ~ to draw new data from")
	}
	taken := distinct{}
	for _, t := range l.observations {
		r, err := l.replica(t)
		if err != nil {
			return nil, framework.Within(err, "likelihood")
		}
		if leaveOneOut && l.isConditional(t) {
			r.Law.Law = l.givenTheOthers(t)
		}
		r.Response.Name = taken.add(t.storedName())
		replicas = append(replicas, r)
	}
	return replicas, l.Graph.Err()
}

func (l *Likelihood) replica(t *term) (r Replica, err error) {
	r.Law, _ = l.observedLaw(t.statement) // it has been built
	if err := l.checkPredictable(t); err != nil {
		return r, err
	}
	left := l.built[t.left].whole()
	if err := l.restore(&r.Forecast, t, left.Shape(), l.valueOf); err != nil {
		return r, err
	}
	o := &r.Response
	o.Shape, o.Observed, o.Period, o.Rows = left.Shape(), left.Constant(), r.Period, l.rowsOf(t)
	if r.Restored.Valid() {
		program, err := l.Graph.Compile([]ad.Value{r.Transformed}, []ad.Value{r.Restored})
		if err != nil {
			return r, err
		}
		machine := program.NewMachine()
		copy(machine.Input, o.Observed)
		o.Observed = machine.Run(0)[0]
	}
	o.Censored, o.Weighted = t.censored != nil, t.weight.Valid()
	if left.levels() != nil {
		o.Classes = r.Classes
	}
	if t.logJacobian.Valid() && !o.Censored {
		findCells(o, t.response.cells)
	}
	return r, nil
}

// rowsOf gives the row of the table that each entry along the first axis of an observation comes from, or nil.
func (l *Likelihood) rowsOf(t *term) []int {
	left := l.built[t.left]
	origin := left.origin
	if len(t.response.cells) > 0 {
		origin = t.response.cells[0]
	}
	if !origin.inTable() || left.shape() == nil {
		return nil
	}
	rows := origin.at
	if rows == nil {
		rows = selection{to: origin.array.Size()}.list()
	}
	if len(rows) != left.shape()[0] {
		return nil
	}
	return rows
}

// findCells notes where a response lies in the data, if it is some cells side by side, and takes their exact values.
func findCells(o *framework.Response, all []cells) {
	exact := make([]float64, len(o.Observed))
	var names []string
	for j, c := range all {
		if c.array.Values == nil || gapsOf(c.array) != nil || !slices.Equal(c.at, all[0].at) {
			return
		}
		values := c.of(c.array.Values)
		if len(values)*len(all) != len(exact) {
			return
		}
		for i, x := range values {
			exact[i*len(all)+j] = x
		}
		names = append(names, c.array.Name)
	}
	agree := func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*(1+math.Abs(b)) }
	if names != nil && slices.EqualFunc(o.Observed, exact, agree) {
		o.Observed, o.Arrays, o.Cells = exact, names, all[0].at
	}
}

// observesNothing reports whether an increment reads none of the observed data, and so acts as a prior.
func (l *Likelihood) observesNothing(increment *term) bool {
	read := l.arraysIn(increment.right.summand())
	reads := func(t *term) bool {
		return slices.ContainsFunc(t.response.cells, func(c cells) bool { return read[c.array] })
	}
	return len(read) == 0 || l.observations != nil && !slices.ContainsFunc(l.observations, reads)
}

// Undrawn refuses a term that changes the posterior, since new data that are drawn from the statements with ~ take no account of it.
func (l *Likelihood) Undrawn() error {
	for _, t := range l.increments {
		if t.value.Constant() == nil {
			return t.right.Errorf("data are simulated from the statements with ~, and this term is no part of them; " +
				"write it with ~, or as a prior")
		}
	}
	return nil
}
