package centring

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/linalg"
)

// coupling maps a few effects that are tied to each other, as those of a Gaussian process are, given a few other coordinates θ:
//
//	x = m(θ) + B(θ)ᵀ y
//
// m is their mode and BᵀB their covariance, by Laplace's approximation. Those, with the logarithm of the triangle's diagonal,
// are polynomials in tanh θ, so they cost no factorisation and level off where the layers beneath become exact.
type coupling struct {
	division
	centres, widths []float64 // of the parents
	surface         form      // m and B from the terms; empty if the fit failed

	// Each term but the first, which is 1, is an earlier one times a squashed parent.
	earlier, factor []int

	// At the point that was mapped last:
	squashed, terms, values, y           []float64
	bySquashed, byTerm, byValue, scratch []float64
}

// division is the coordinates that a coupling maps, and those that it reads. Both are nil if there is to be none.
type division struct{ members, parents []int }

// levels divides the coordinates for a coupling of the intercepts and coefficients alone, by the scales.
func (s *survey) levels(parts []Part, scales []int) (d division) {
	if d.members, d.parents = s.smallestPlain(parts, scales), scales; d.members == nil || len(scales) == 0 || len(scales) > mostParents {
		return division{}
	}
	return d
}

// coupled divides the coordinates for a coupling of all the effects, unless they are too many. Where the scales have bounds, the parameters
// that have none are taken for intercepts and coefficients, and join the effects.
func (s *survey) coupled() division {
	var members, parents []int
	coefficientsJoin := s.found != nil
	for _, e := range s.found {
		members = append(members, e.coordinates()...)
		coefficientsJoin = coefficientsJoin && !slices.ContainsFunc(e.scales(), func(k int) bool { return s.unbounded[k] && s.open[k] })
	}
	for k, open := range s.open {
		if open && coefficientsJoin && s.unbounded[k] {
			members = slices.Insert(members, 0, k)
		} else if open {
			parents = append(parents, k)
		}
	}
	if len(members) < 2 || len(members) > mostCoupled || len(parents) > mostParents {
		return division{}
	}
	slices.Reverse(members) // which makes B as near as it can be to the inverse of a prior's Cholesky factor
	return division{members, parents}
}

func newCoupling(of division) *coupling {
	members, parents := of.members, of.parents
	c := &coupling{division: of, earlier: []int{0}, factor: []int{0}}
	from := 0 // the first term of the highest degree
	for range mostDegree {
		to := len(c.factor)
		earlier, factor := c.earlier, c.factor
		for term := from; term < to; term++ {
			for k := factor[term]; k < len(parents); k++ {
				earlier, factor = append(earlier, term), append(factor, k)
			}
		}
		if len(factor) > mostTerms {
			break
		}
		c.earlier, c.factor, from = earlier, factor, to
	}
	n, g, terms := len(members), len(parents), len(c.factor)
	c.centres, c.widths, c.squashed, c.bySquashed = make([]float64, g), make([]float64, g), make([]float64, g), make([]float64, g)
	c.terms, c.byTerm, c.y, c.scratch = make([]float64, terms), make([]float64, terms), make([]float64, n), make([]float64, n)
	c.values, c.byValue = make([]float64, n*(n+3)/2), make([]float64, n*(n+3)/2)
	return c
}

func (c *coupling) setTerms(x []float64) {
	for k, parent := range c.parents {
		c.squashed[k] = (x[parent] - c.centres[k]) / c.widths[k]
	}
	vec.Tanh(c.squashed, c.squashed)
	c.terms[0] = 1
	for t := 1; t < len(c.terms); t++ {
		c.terms[t] = c.terms[c.earlier[t]] * c.squashed[c.factor[t]]
	}
}

// split names the parts of values, or of their gradient.
func (c *coupling) split(values []float64) (mode []float64, triangle linalg.Cholesky) {
	return values[:len(c.members)], values[len(c.members):]
}

func (c *coupling) locate(x []float64) (mode []float64, triangle linalg.Cholesky, logJacobian float64) {
	c.setTerms(x)
	c.surface.at(c.values, c.terms)
	mode, triangle = c.split(c.values)
	for k := range c.scratch {
		c.scratch[k] = triangle.Row(k)[k]
		logJacobian += c.scratch[k]
	}
	vec.Exp(c.scratch, c.scratch)
	for k, diagonal := range c.scratch {
		triangle.Row(k)[k] = diagonal
	}
	return mode, triangle, logJacobian
}

func (c *coupling) forward(x []float64) float64 {
	sum, triangle, logJacobian := c.locate(x)
	for k, member := range c.members {
		c.y[k] = x[member]
		for i, b := range triangle.Row(k) {
			sum[i] += b * c.y[k]
		}
	}
	for k, member := range c.members {
		x[member] = sum[k]
	}
	return logJacobian
}

func (c *coupling) inverse(y []float64) float64 {
	mode, triangle, logJacobian := c.locate(y)
	for k, member := range c.members {
		c.y[k] = y[member] - mode[k]
	}
	triangle.SolveLT(c.y)
	for k, member := range c.members {
		y[member] = c.y[k]
	}
	return logJacobian
}

func (c *coupling) pull(grad []float64) {
	_, triangle := c.split(c.values)
	g, byTriangle := c.split(c.byValue)
	for k, member := range c.members {
		g[k] = grad[member]
		row, byRow, sum := triangle.Row(k), byTriangle.Row(k), 0.0
		for i, b := range row {
			byRow[i] = c.y[k] * g[i]
			sum += b * g[i]
		}
		grad[member], byRow[k] = sum, byRow[k]*row[k]+1
	}
	clear(c.byTerm)
	clear(c.bySquashed)
	c.surface.pull(c.byTerm, c.byValue)
	for t := len(c.terms) - 1; t > 0; t-- {
		c.byTerm[c.earlier[t]] += c.byTerm[t] * c.squashed[c.factor[t]]
		c.bySquashed[c.factor[t]] += c.byTerm[t] * c.terms[c.earlier[t]]
	}
	for k, parent := range c.parents {
		grad[parent] += c.bySquashed[k] * (1 - c.squashed[k]*c.squashed[k]) / c.widths[k]
	}
}

// fit sets the surface from Laplace's approximation at points scattered more widely than the draws.
// Those are given in the target's coordinates.
func (c *coupling) fit(t framework.Target, points [][]float64, rng *framework.Stream) error {
	column := make([]float64, len(points))
	for k, parent := range c.parents {
		for i, point := range points {
			column[i] = point[parent]
		}
		mean, sd := stat.MeanStdDev(column, nil)
		c.centres[k], c.widths[k] = mean, squashWidth*sd
	}
	// Each climb starts from the nearest mode so far, working outwards.
	type solved struct{ offset, x []float64 }
	modes := []solved{{slices.Repeat([]float64{math.Inf(1)}, len(c.parents)), points[len(points)-1]}}
	var sites []draw
	var rows []float64
	newton := newNewton(t, c.members)
	count := sitesEachTerm * len(c.terms)
	for i := range count {
		offset := c.offset(rng, scatter, i, count)
		x := slices.Clone(slices.MinFunc(modes, func(a, b solved) int {
			return cmp.Compare(floats.Distance(a.offset, offset, 2), floats.Distance(b.offset, offset, 2))
		}).x)
		c.setParents(x, offset)
		precision, err := newton.climb(x)
		if err != nil {
			return err
		}
		if precision == nil && i >= 2*len(sites)+2 {
			return nil
		}
		if precision != nil {
			c.setTerms(x)
			modes = append(modes, solved{offset, x})
			sites, rows = append(sites, draw{x: slices.Clone(c.terms)}), c.appendValues(rows, x, precision)
		}
	}
	if len(sites) >= 2*len(c.terms) {
		terms := make([]int, len(c.terms))
		for t := range terms {
			terms[t] = t
		}
		b := newBasis(sites, terms[1:])
		c.surface = b.form(b.remove(rows))
	}
	return nil
}

// offset is place i of those that fill a ball of so many sds, from the middle outwards.
func (c *coupling) offset(rng *framework.Stream, radius float64, i, count int) []float64 {
	offset := make([]float64, len(c.parents))
	linalg.FillNormal(rng, offset)
	vec.Scale(offset, radius*math.Sqrt(float64(i)/float64(count))/floats.Norm(offset, 2), offset)
	return offset
}

func (c *coupling) setParents(x, offset []float64) {
	for k, parent := range c.parents {
		x[parent] = c.centres[k] + offset[k]*c.widths[k]/squashWidth
	}
}

// misfit is the Fisher divergence of y from a unit normal, in a target that has the coupling. It is taken far
// into the parents' tails, where a poor fit would make trajectories diverge.
func (c *coupling) misfit(t framework.Target, rng *framework.Stream) (mean float64, err error) {
	y, _ := t.Current()
	y, gradient := slices.Clone(y), make([]float64, len(y))
	for i := range misfitPoints {
		c.setParents(y, c.offset(rng, misfitReach, i, misfitPoints))
		for _, k := range c.members {
			y[k] = rng.NormFloat64()
		}
		if _, err := t.Try(y, gradient); err != nil {
			return 0, err
		}
		for _, k := range c.members {
			mean += (y[k] + gradient[k]) * (y[k] + gradient[k]) / misfitPoints
		}
	}
	return mean, nil
}

func (c *coupling) appendValues(rows, x []float64, precision linalg.Cholesky) []float64 {
	for _, member := range c.members {
		rows = append(rows, x[member])
	}
	triangle := precision.Inverse(len(c.members))
	for k := range c.members {
		rows = append(append(rows, triangle.RawRowView(k)[:k]...), math.Log(triangle.At(k, k)))
	}
	return rows
}
