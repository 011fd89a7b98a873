package proposals

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/vec"
)

// chart is the space in which a mixture is fitted: offsets from a centre, unwound and then straightened.
// Each map keeps volume. An angle is unrolled onto the period about its centre, and what lies beyond is never proposed.
type chart struct {
	coordinates []framework.Coordinate
	centre      []float64
	windings    []winding
	shears      []shear
}

// enter writes the image of x into y.
func (c *chart) enter(y, x []float64) {
	for i := range x {
		y[i] = c.coordinates[i].Difference(x[i], c.centre[i])
	}
	for _, w := range c.windings {
		w.apply(c, y, -1)
	}
	for _, s := range c.shears {
		s.apply(y, -1)
	}
}

// leave turns y back into coordinates, and reports whether it lay on the chart.
func (c *chart) leave(y []float64) bool {
	for _, s := range slices.Backward(c.shears) {
		s.apply(y, 1)
	}
	for i := range y {
		if at := &c.coordinates[i]; at.Periodic && math.Abs(y[i]) >= (at.Upper-at.Lower)/2 {
			return false
		}
	}
	for _, w := range slices.Backward(c.windings) {
		w.apply(c, y, 1)
	}
	vec.Add(y, y, c.centre)
	return true
}

// plain reports whether the chart is no more than a shift.
func (c *chart) plain() bool { return len(c.windings)+len(c.shears) == 0 }

func (c *chart) State(a *framework.Archive) {
	a.Growing(&c.centre)
	if windings, shears := a.Len(len(c.windings)), a.Len(len(c.shears)); a.Loading() {
		c.windings, c.shears = make([]winding, windings), make([]shear, shears)
	}
	for i := range c.windings {
		a.Int(&c.windings[i].angle)
		a.Growing(&c.windings[i].slopes)
		a.Float(&c.windings[i].offset)
	}
	for i := range c.shears {
		a.Growing(&c.shears[i].along, &c.shears[i].bend)
		a.Float(&c.shears[i].middle)
	}
}

// chartCentre is a point amid the others. For an angle it lies opposite the widest gap between them.
func chartCentre(coordinates []framework.Coordinate, points [][]float64) []float64 {
	centre := slices.Clone(points[len(points)-1])
	for i, c := range coordinates {
		if !c.Periodic {
			continue
		}
		period, angles := c.Upper-c.Lower, make([]float64, len(points), len(points)+1)
		for j, p := range points {
			angles[j] = p[i]
		}
		slices.Sort(angles)
		angles = append(angles, angles[0]+period)
		widest := 0.0
		for j := range points {
			if gap := angles[j+1] - angles[j]; gap > widest {
				widest, centre[i] = gap, angles[j]+gap/2-period/2
			}
		}
	}
	return centre
}
