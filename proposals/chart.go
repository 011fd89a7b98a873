package proposals

import (
	"math"
	"slices"

	"temper.example/temper/framework"
)

// chart is the space in which a mixture is fitted: offsets from a centre, straightened by shears. An
// angle is unrolled onto the period about its centre, and what lies beyond is never proposed.
type chart struct {
	coordinates []framework.Coordinate
	centre      []float64
	shears      []shear
}

// enter writes the image of x into y.
func (c *chart) enter(y, x []float64) {
	for i := range x {
		y[i] = c.coordinates[i].Difference(x[i], c.centre[i])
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
		y[i] += c.centre[i]
	}
	return true
}

func (c *chart) State(a *framework.Archive) {
	a.Growing(&c.centre)
	if count := a.Len(len(c.shears)); a.Loading() {
		c.shears = nil
		for range count {
			c.shears = append(c.shears, shear{})
		}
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
