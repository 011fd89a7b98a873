package framework

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// MaxValues is the most numbers that the parameters, or the derived values, of a model may hold.
const MaxValues = 10_000_000

// Variable names a scalar (no Shape) or a row-major array.
type Variable struct {
	Name  string `json:"name"`
	Shape []int  `json:"shape,omitempty"`
}

// Size is the number of values in v.
func (v Variable) Size() int {
	size := 1
	for _, n := range v.Shape {
		size *= n
	}
	return size
}

// Label names the value at offset i as users see it, counting from 1: "mu", "beta[2]", "w[1,3]".
func (v Variable) Label(i int) string {
	if len(v.Shape) == 0 {
		return v.Name
	}
	index := make([]string, len(v.Shape))
	for axis := len(v.Shape) - 1; axis >= 0; axis-- {
		index[axis] = strconv.Itoa(i%v.Shape[axis] + 1)
		i /= v.Shape[axis]
	}
	return v.Name + "[" + strings.Join(index, ",") + "]"
}

// Kind is the set, besides its bounds, that a parameter lives in.
type Kind int

// The kinds of parameter.
const (
	Continuous Kind = iota // strictly between its bounds
	Integer                // whole numbers, bounds included
	Periodic               // an angle on [lower, upper)
	Ordered                // a strictly increasing vector

	// The kinds from here on take no bounds. A parameter of these, or an ordered one, may be an array of such vectors or matrices.

	Simplex           // a positive vector that sums to 1
	ZeroSum           // a vector that sums to 0
	UnitVector        // a vector of length 1
	ColumnSimplex     // a matrix whose columns are simplexes
	ZeroSumMatrix     // a matrix whose rows and columns sum to 0
	Correlation       // a correlation matrix; densities are of the entries below the diagonal
	CorrelationFactor // the lower Cholesky factor of one, likewise
	Covariance        // a covariance matrix; densities are of the lower triangle
	CovarianceFactor  // the lower Cholesky factor of one, likewise; it may have more rows than columns
)

// Param is a parameter and its support.
type Param struct {
	Variable
	Kind Kind
	// Lower and Upper hold no value (unbounded), one for all entries, or one for each.
	Lower, Upper []float64
	// Moving, if set, gives bounds that depend on other parameters.
	Moving MovingBounds
	// Scaling, if set, shifts and scales the free coordinates of an unbounded parameter.
	Scaling Scaling
}

// Scaling gives each entry an offset and a multiplier, which depend on parameters declared earlier. x is a whole [Point.X].
type Scaling interface {
	At(x, offset, multiplier []float64)
	// Pull adds to grad the gradient in x of Σ dOffset·offset + dMultiplier·multiplier.
	Pull(x, dOffset, dMultiplier, grad []float64)
}

// MovingBounds are bounds that depend on parameters declared earlier. x is a whole [Point.X].
type MovingBounds interface {
	// At narrows lower and upper, which arrive holding the fixed bounds of each entry.
	At(x, lower, upper []float64)
	// Pull adds to grad the gradient in x of Σ dLower·lower + dUpper·upper.
	Pull(x, dLower, dUpper, grad []float64)
}

// Real declares an unbounded parameter: a scalar, or an array of the given shape.
func Real(name string, shape ...int) Param {
	return Param{Variable: Variable{Name: name, Shape: shape}}
}

// Above returns p with a lower bound.
func (p Param) Above(lower float64) Param {
	p.Lower = []float64{lower}
	return p
}

// Within returns p with both bounds.
func (p Param) Within(lower, upper float64) Param {
	p.Lower, p.Upper = []float64{lower}, []float64{upper}
	return p
}

// As returns p with another kind.
func (p Param) As(kind Kind) Param {
	p.Kind = kind
	return p
}

// Bounds returns the fixed bounds of entry i.
func (p Param) Bounds(i int) (lower, upper float64) {
	if p.Kind == Simplex || p.Kind == ColumnSimplex {
		return 0, 1
	}
	return broadcast(p.Lower, i, math.Inf(-1)), broadcast(p.Upper, i, math.Inf(1))
}

// Element returns the shape of one of the vectors or matrices that p is an array of: a vector is one row.
// It is 1 by 1 for a kind whose entries are apart, and 0 by 0 if p has too few dimensions.
func (p Param) Element() (rows, cols int) {
	switch rank := len(p.Shape); {
	case p.Kind < Ordered:
		return 1, 1
	case p.Kind < ColumnSimplex && rank >= 1:
		return 1, p.Shape[rank-1]
	case p.Kind >= ColumnSimplex && rank >= 2:
		return p.Shape[rank-2], p.Shape[rank-1]
	}
	return 0, 0
}

// Freedom is the number of coordinates that p has, or 0 if its shape does not suit its kind.
func (p Param) Freedom() int {
	rows, cols := p.Element()
	free := rows * cols
	if free == 0 || p.Kind >= Correlation && rows != cols && (p.Kind != CovarianceFactor || rows < cols) {
		return 0
	}
	switch p.Kind {
	case Simplex, ZeroSum, UnitVector:
		free--
	case ColumnSimplex:
		free -= cols
	case ZeroSumMatrix:
		free = (rows - 1) * (cols - 1)
	case Correlation, CorrelationFactor:
		free -= cols * (cols + 1) / 2
	case Covariance, CovarianceFactor:
		free -= cols * (cols - 1) / 2
	}
	return p.Size() / (rows * cols) * free
}

func broadcast(values []float64, i int, absent float64) float64 {
	switch len(values) {
	case 0:
		return absent
	case 1:
		return values[0]
	}
	return values[i]
}

func (v Variable) validate() error {
	if v.Name == "" || v.Name == "." || strings.Contains(v.Name, "\x00") {
		return fmt.Errorf("the name %q cannot be stored; use one with a letter in it and no NUL character", v.Name)
	}
	size := 1
	for _, n := range v.Shape {
		if n < 1 || n > MaxValues/size {
			return fmt.Errorf("%s has the shape %v; it must hold 1 to %d values", v.Name, v.Shape, MaxValues)
		}
		size *= n
	}
	return nil
}

// Validate reports a declaration that describes no usable support.
func (p Param) Validate() error {
	if err := p.validate(); err != nil {
		return err
	}
	size := p.Size()
	for _, bound := range [][]float64{p.Lower, p.Upper} {
		if len(bound) > 1 && len(bound) != size {
			return fmt.Errorf("%s has %d entries and %d bounds; give one bound, or one for each", p.Name, size, len(bound))
		}
	}
	switch {
	case p.Kind < Continuous || p.Kind > CovarianceFactor:
		return fmt.Errorf("%s has the unknown kind %d", p.Name, p.Kind)
	case p.Kind == Ordered && len(p.Shape) == 0:
		return fmt.Errorf("%s is ordered, so it must be a vector; give it a size", p.Name)
	case p.Kind == Ordered && len(p.Shape) > 1 && (len(p.Lower) > 1 || len(p.Upper) > 1 || p.Moving != nil):
		return fmt.Errorf("%s has several ordered rows, so each of its bounds must be one fixed number", p.Name)
	case p.Kind == Simplex && p.Freedom() == 0:
		return fmt.Errorf("%s is a simplex, so it, or each of its rows, must have at least 2 entries", p.Name)
	case p.Freedom() == 0:
		return fmt.Errorf("%s has the shape %v, which does not suit its kind or leaves nothing to sample", p.Name, p.Shape)
	case p.Scaling != nil && (p.Kind != Continuous || p.Lower != nil || p.Upper != nil || p.Moving != nil):
		return fmt.Errorf("%s is scaled, so it must be continuous and unbounded", p.Name)
	case p.Kind > Simplex && (p.Lower != nil || p.Upper != nil || p.Moving != nil):
		return fmt.Errorf("%s is of a kind that takes no bounds", p.Name)
	}
	for i := range size {
		lower, upper := p.Bounds(i)
		if ordered := lower < upper || p.Kind == Integer && lower == upper; !ordered {
			return fmt.Errorf("%s has the lower bound %g, which is not below its upper bound %g", p.Label(i), lower, upper)
		}
		if p.Kind == Periodic && (math.IsInf(upper-lower, 0) || p.Moving != nil) {
			return fmt.Errorf("%s is periodic, so it needs two fixed bounds, one period apart", p.Name)
		}
	}
	return nil
}

// Params is a list of parameters whose values lie end to end in a [Point.X].
type Params []Param

// Size is the number of values in all the parameters.
func (ps Params) Size() int {
	size := 0
	for _, p := range ps {
		size += p.Size()
	}
	return size
}

// Offsets gives the place in a [Point.X] of each parameter's first value, and then the end of the last.
func (ps Params) Offsets() []int {
	offsets := make([]int, len(ps)+1)
	for i, p := range ps {
		offsets[i+1] = offsets[i] + p.Size()
	}
	return offsets
}

// Names lists the parameters' names in order.
func (ps Params) Names() []string {
	names := make([]string, len(ps))
	for i, p := range ps {
		names[i] = p.Name
	}
	return names
}

// Format shows a point to a user, abridging long ones.
func (ps Params) Format(x []float64) string {
	const most = 24
	var shown []string
	for _, p := range ps {
		for i := range p.Size() {
			if len(shown) == most {
				return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(x)-most)
			}
			shown = append(shown, fmt.Sprintf("%s = %v", p.Label(i), x[len(shown)]))
		}
	}
	return strings.Join(shown, ", ")
}
