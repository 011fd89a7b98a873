package walker

import (
	"math"
	"slices"

	"temper.example/temper/framework"
)

// iterationStats is what the history shows of a walker's moves. A value stands until a move
// renews it, except for leapfrogs, diverged and saturated, which cover one iteration.
type iterationStats struct {
	acceptance, energy, potential, stepSize float64
	leapfrogs, depth                        int
	accepted, diverged, saturated           bool
}

// Columns lays out a row in the order that [Walker.AppendRow] fills it.
func (p *Plan) Columns() (columns framework.Columns) {
	for _, param := range p.spec.Params {
		column := paramColumn(param)
		column.Unidentified = slices.Contains(p.spec.Unidentified, param.Name)
		columns.Add(framework.GroupPosterior, column)
	}
	for _, v := range p.spec.Derived {
		columns.Add(framework.GroupPosterior, framework.Column{Variable: v, Type: framework.FloatValues, Derived: true})
	}
	for _, v := range p.spec.Pointwise {
		columns.Add(framework.GroupPointwise, framework.Column{Variable: v, Type: framework.FloatValues, Derived: true})
	}
	stats := func(valueType framework.ValueType, names ...string) {
		for _, name := range names {
			columns.Add(framework.GroupStats, framework.Column{Variable: framework.Variable{Name: name}, Type: valueType})
		}
	}
	stats(framework.FloatValues, "lp", "loglike", "logprior", "acceptance_rate")
	if p.jumps {
		stats(framework.BoolValues, "accepted")
	}
	if p.gradient {
		stats(framework.FloatValues, "energy", "potential_energy", "step_size")
		stats(framework.IntValues, "n_steps", "tree_depth")
		stats(framework.BoolValues, "diverging")
		if !p.firstEdition {
			stats(framework.BoolValues, "reached_max_treedepth")
		}
	}
	return columns
}

// AppendRow appends the walker's point and the statistics of its latest iteration.
func (w *Walker) AppendRow(rows []float64) []float64 {
	p, l := w.current, &w.latest
	rows = append(rows, p.X...)
	if len(p.Derived) > 0 {
		rows = append(rows, p.Derived...)
	}
	rows = append(rows, p.LogPrior+p.LogLike, p.LogLike, p.LogPrior, l.acceptance)
	if w.plan.jumps {
		rows = append(rows, number(l.accepted))
	}
	if w.plan.gradient {
		rows = append(rows, l.energy, l.potential, l.stepSize, float64(l.leapfrogs), float64(l.depth), number(l.diverged))
		if !w.plan.firstEdition {
			rows = append(rows, number(l.saturated))
		}
	}
	return rows
}

func number(flag bool) float64 {
	if flag {
		return 1
	}
	return 0
}

func paramColumn(p framework.Param) framework.Column {
	c := framework.Column{Variable: p.Variable, Type: framework.FloatValues}
	for _, bound := range p.Lower {
		c.Lower = append(c.Lower, max(bound, -math.MaxFloat64))
	}
	for _, bound := range p.Upper {
		c.Upper = append(c.Upper, min(bound, math.MaxFloat64))
	}
	switch p.Kind {
	case framework.Correlation, framework.CorrelationFactor, framework.CovarianceFactor:
		c.Structured = true
	case framework.Simplex, framework.ColumnSimplex:
		c.Lower, c.Upper = []float64{0}, []float64{1}
	case framework.Integer:
		c.Type = framework.IntValues
	case framework.Periodic:
		for i := range p.Size() {
			lower, upper := p.Bounds(i)
			c.Circle = append(c.Circle, [2]float64{lower, upper})
		}
	}
	return c
}
