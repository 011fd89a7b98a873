package formulalang

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
)

// The ways in which an observation can be censored.
const (
	leftCensored = iota
	rightCensored
	intervalCensored
)

var censoringWords = []string{"left_censored", "right_censored", "interval_censored"}

// censoring says which entries of an observation are only known to lie in a range.
type censoring struct {
	ways  [3][]float64 // for each way, 1 at the entries that are censored so
	any   []float64
	upper ad.Value // the ends of intervals
}

func (c *censoring) covers(entry int) bool { return c != nil && c.any[entry] != 0 }

// censoring reads the clauses of an observation of y. It returns nil if no entry is censored.
func (s *Scope) censoring(statement *statement, y operand, law Law) (*censoring, error) {
	c := &censoring{any: make([]float64, y.Size())}
	for way, e := range statement.censoring {
		c.ways[way] = make([]float64, y.Size())
		if e == nil {
			continue
		}
		o, err := s.censoringClause(statement, way, y, law)
		if err != nil {
			return nil, err
		}
		if way == intervalCensored {
			c.upper = o.Value
		}
		for i, x := range o.Constant() {
			at, known := y.Constant()[i], way == intervalCensored && c.covers(i)
			switch {
			case known:
			case way != intervalCensored && x != 0 && x != 1:
				return nil, e.Errorf("%s%s takes 1 where a value is censored and 0 where it is not, and this is %v; "+
					"write a comparison, such as status == 2", o.place(i), censoringWords[way], x)
			case way != intervalCensored && x == 0, way == intervalCensored && x == at:
			case way != intervalCensored && c.covers(i):
				return nil, e.Errorf("%sthis value is censored on both the left and the right", y.place(i))
			case way != intervalCensored:
				c.ways[way][i], c.any[i] = 1, 1
			case math.IsInf(x, 1):
				c.ways[rightCensored][i], c.any[i] = 1, 1
			case x > at:
				c.ways[way][i], c.any[i] = 1, 1
			default:
				return nil, e.Errorf("%sthe interval ends at %v, below its start at %v", o.place(i), x, at)
			}
		}
	}
	if !slices.Contains(c.any, 1) {
		return nil, nil
	}
	if slices.ContainsFunc(s.response(statement.left, statement.right).slope.Constant(), func(x float64) bool { return x < 0 }) {
		return nil, statement.left.Errorf("this falls as the data rises, so it swaps left and right; " +
			"with censoring, write a left side that rises")
	}
	return c, nil
}

// censoringClause builds the argument of a clause, with an entry for each of y.
func (s *Scope) censoringClause(statement *statement, way int, y operand, law Law) (operand, error) {
	err := s.align(statement.censoring[way:way+1], statement.left)
	e := statement.censoring[way]
	o, unbuilt := s.numbers(e)
	err = cmp.Or(err, unbuilt)
	switch fault, _ := errors.AsType[*framework.InputError](err); {
	case way == intervalCensored && fault != nil && fault.Column != "":
		// To drop these rows, as the fault itself would, is to drop all but one kind of observation.
		return o, e.Errorf("interval_censored needs a number for every row, and %q lacks some; "+
			"where a value is exact, or censored on one side, repeat that value", fault.Column)
	case err != nil:
		return o, err
	case slices.ContainsFunc(law.each(), func(c dist.Law) bool { return !c.CanTruncate() }):
		return o, e.Errorf("%s cannot be censored, since it has no distribution function here", law.name())
	case o.Constant() == nil:
		return o, e.Errorf("what is censored is part of the data, so it cannot depend on a parameter")
	case o.Shape() != nil && !slices.Equal(o.Shape(), y.Shape()):
		return o, e.Errorf("the data is %v, and this is %v; it needs an entry for each", y.Value, o.Value)
	}
	return from(o.Broadcast(y.Shape()...), o), nil
}

// logLikelihood replaces the density of each censored entry with the probability of its range.
func (c *censoring) logLikelihood(law Law, y, density ad.Value) ad.Value {
	g := y.Graph()
	ranges := [3][2]ad.Value{{g.Const(math.Inf(-1)), y}, {y, g.Const(math.Inf(1))}, {y, c.upper}}
	for way, entries := range c.ways {
		if slices.Contains(entries, 1) {
			density = ad.Where(g.Array(entries, y.Shape()...), law.LogBetween(ranges[way][0], ranges[way][1]), density)
		}
	}
	return density
}
