package learn

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/density"
	"temper.example/temper/proposals/linalg"
	"temper.example/temper/proposals/optimize"
)

// mode is a local optimum and the curvature there. A bounded parameter is taken on its natural scale,
// where a Gaussian likelihood is a quadratic however far out.
type mode struct {
	expansion *optimize.Quadratic
	laplace   *density.Mixture
	newton    []float64 // the step to the top of the quadratic; it is not saved
	logMass   float64
	// peaked says that the climb reached a smooth top, and did not stall at a wall, a kink or in a curved valley.
	peaked bool
	// crawled says that the climb was long, or ended on a slope. A step, or a point on the floor of a thin valley, can pass for a peak.
	crawled bool
	// late says that the prior's draws did not show it, and dominated counts the neighbours since in which it seemed to set the density.
	late      bool
	dominated int
}

// expand measures the quadratic about a point, given the widths there in free coordinates. It returns nil
// if the point has no density.
func expand(coordinates []framework.Coordinate, x, widths []float64, noise float64, evaluate func([]Point) error) (*mode, error) {
	links, natural := density.NaturalLinks(coordinates, x), slices.Clone(coordinates)
	centre, widths := slices.Clone(x), slices.Clone(widths)
	for i, link := range links {
		y, logSlope := link.Forward(x[i])
		centre[i], widths[i] = y, widths[i]*math.Exp(logSlope)
		if link == density.Interval {
			natural[i].Spread = intervalSpread
		}
	}
	for i, c := range coordinates {
		if c.Periodic {
			natural[i].Spread = angleSpread * (c.Upper - c.Lower)
		}
	}
	m := &mode{expansion: optimize.NewQuadratic(centre, widths, noise)}
	var points []Point
	var logSlopes []float64
	for y := range m.expansion.Ask() {
		points, logSlopes = append(points, Point{X: y}), append(logSlopes, unlink(links, y))
	}
	if err := evaluate(points); err != nil {
		return nil, err
	}
	values := logDensities(points)
	vec.Sub(values, values, logSlopes)
	m.expansion.Tell(values)
	if m.approximate(coordinates, natural, links) {
		return m, nil
	}
	m.expansion.KeepWidths()
	if m.approximate(coordinates, natural, links) {
		return m, nil
	}
	return nil, nil
}

// unlink turns natural values into free coordinates, and returns the log slope of the way back.
func unlink(links []density.Link, y []float64) (logSlope float64) {
	for i, link := range links {
		u, slope := link.Inverse(y[i])
		y[i], logSlope = u, logSlope+slope
	}
	return logSlope
}

// newtonPoints returns the top of the quadratic and points on the way there, each held inside the bounds.
func (m *mode) newtonPoints(reach density.Box) (points []Point) {
	for _, share := range []float64{1, 0.7, 0.4, 0.15} {
		y := make([]float64, len(m.newton))
		vec.AddScaled(y, m.expansion.Centre, share, m.newton)
		for i, link := range m.laplace.Links {
			if link == density.Interval {
				y[i] = min(max(y[i], -nearestBound), nearestBound)
			}
		}
		unlink(m.laplace.Links, y)
		if reach.Contains(y) {
			points = append(points, Point{X: y})
		}
	}
	return points
}

// approximate sets the Gaussian and its mass. Each bound pushes back by the log of the distance to it,
// as it does in free coordinates, which gives a width to a density that rises all the way to a bound.
func (m *mode) approximate(coordinates, natural []framework.Coordinate, links []density.Link) bool {
	q, n := *m.expansion, len(coordinates)
	q.Gradient, q.Curvature = slices.Clone(q.Gradient), slices.Clone(q.Curvature)
	for i, link := range links {
		if y := q.Centre[i]; link == density.Interval {
			below, above := q.Steps[i]/(1+y), q.Steps[i]/(1-y)
			q.Gradient[i] += below - above
			q.Curvature[i*n+i] += below*below + above*above
		}
	}
	mean, factor := q.Laplace(natural)
	if factor == nil {
		return false
	}
	// A long Newton step comes of a curvature that is near zero, and cannot be trusted.
	m.newton = make([]float64, n)
	vec.Sub(m.newton, mean, q.Centre)
	squares := factor.SolveL(slices.Clone(m.newton))
	if squares > coreRadius*coreRadius || !linalg.IsFinite(unlink(links, slices.Clone(mean))) {
		mean = slices.Clone(q.Centre)
	}
	m.peaked = squares < coreRadius*coreRadius+float64(n) && !q.Walled
	m.laplace = density.Single(coordinates, mean, factor)
	m.laplace.Links = links
	m.logMass = q.Value + factor.LogDet(n) + float64(n)/2*math.Log(2*math.Pi)
	return linalg.IsFinite(m.logMass)
}

// predict returns the log density that the expansion gives at x, and its value at its own centre.
func (m *mode) predict(x, scratch []float64) (logDensity, peak float64) {
	logSlope := m.laplace.Forward(scratch, x)
	vec.Add(scratch, scratch, m.laplace.Centre)
	vec.Sub(scratch, scratch, m.expansion.Centre)
	peak = m.expansion.Value + logSlope
	return min(m.expansion.At(scratch)+logSlope, peak), peak
}

// holds reports whether a point lies in the core of this mode, at about the density that is expected there.
func (m *mode) holds(x []float64, logDensity float64, scratch []float64) bool {
	m.laplace.Forward(scratch, x)
	if m.laplace.Components[0].Factor.SolveL(scratch) > coreRadius*coreRadius+float64(len(x)) {
		return false
	}
	predicted, _ := m.predict(x, scratch)
	return math.Abs(logDensity-predicted) < coreTolerance
}

// shell is the widening of a mode's Gaussian under which a point is typical, and the mass that its density then implies.
type shell struct{ widening, logMass float64 }

func (m *mode) shellOf(p Point) shell {
	y, factor, n := make([]float64, len(p.X)), m.laplace.Components[0].Factor, float64(len(p.X))
	logSlope := m.laplace.Forward(y, p.X)
	variance := factor.SolveL(y) / n
	return shell{math.Sqrt(variance), p.LogDensity - logSlope + factor.LogDet(len(y)) + n/2*math.Log(2*math.Pi*math.E*variance)}
}

// fitsBounds reports whether the Gaussian, widened by a factor, is nowhere far wider than an interval or a period.
func (m *mode) fitsBounds(widening float64) bool {
	for i, c := range m.laplace.Coordinates {
		width := c.Upper - c.Lower
		if m.laplace.Links != nil && m.laplace.Links[i] == density.Interval {
			width = 2
		}
		if widening*m.laplace.Components[0].Factor.Std(i) > widestShoulder*width {
			return false
		}
	}
	return true
}

// draw writes a draw from the Gaussian, widened by a factor, and reports whether it lies inside the bounds.
func (m *mode) draw(rng *framework.Stream, widening float64, x []float64) (inside bool) {
	linalg.FillNormal(rng, x)
	m.laplace.Components[0].Factor.MulL(x)
	vec.Scale(x, widening, x)
	_, inside = m.laplace.Inverse(x)
	return inside
}

// place returns the mode's position, in free coordinates.
func (m *mode) place() []float64 {
	x := slices.Clone(m.expansion.Centre)
	unlink(m.laplace.Links, x)
	return x
}

func (m *mode) state(a *framework.Archive, coordinates []framework.Coordinate) {
	if a.Loading() {
		m.expansion, m.laplace = new(optimize.Quadratic), density.New(coordinates)
	}
	m.expansion.State(a)
	m.laplace.State(a)
	a.Float(&m.logMass)
	a.Int(&m.dominated)
	a.Bool(&m.peaked, &m.crawled, &m.late)
}
