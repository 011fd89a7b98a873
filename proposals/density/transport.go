package density

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/linalg"
)

// TransportMap is the space in which a mixture is fitted: linked values less a centre, opened out, unwound,
// straightened and evened. An angle is unrolled onto the period about its centre, and what lies beyond is never proposed.
type TransportMap struct {
	Coordinates []framework.Coordinate
	Links       []Link // nil if all are Free
	Centre      []float64
	// Tails is nil, or has for each coordinate the scale past which it is taken by its logarithm, or 0.
	Tails   []float64
	Funnel  Funnel
	Unwraps []PhaseUnwrap
	Shears  []QuadraticShear
	Skews   []SkewMap
}

// Forward writes the image of x into y, and returns log |dy/dx|.
func (c *TransportMap) Forward(y, x []float64) (logSlope float64) {
	copy(y, x)
	logSlope = c.applyLinks(y, Link.Forward)
	for i := range y {
		y[i] = c.Coordinates[i].Difference(y[i], c.Centre[i])
	}
	logSlope += c.shortenTails(y)
	logSlope += c.Funnel.apply(y, -1)
	for _, w := range c.Unwraps {
		w.apply(c, y, -1)
	}
	for _, s := range c.Shears {
		s.apply(y, -1)
	}
	var slopes logProduct
	for i := range c.Skews {
		slopes.times(c.Skews[i].forward(y))
	}
	return logSlope + slopes.log()
}

func (c *TransportMap) applyLinks(y []float64, apply func(Link, float64) (float64, float64)) (logSlope float64) {
	for i, link := range c.Links {
		value, slope := apply(link, y[i])
		y[i], logSlope = value, logSlope+slope
	}
	return logSlope
}

// logProduct multiplies skews' slopes, which lie between 0.1 and 2, so that many share one logarithm.
type logProduct struct {
	sum, product float64
	factors      int
}

func (p *logProduct) times(slope float64) {
	switch p.factors {
	case 0:
		p.product, p.factors = slope, 1
	case 256:
		*p = logProduct{sum: p.log(), product: slope, factors: 1}
	default:
		p.product, p.factors = p.product*slope, p.factors+1
	}
}

func (p *logProduct) log() float64 {
	if p.factors == 0 {
		return 0
	}
	return p.sum + math.Log(p.product)
}

// Inverse turns y back into coordinates, and returns log |dy/dx| if it has a preimage.
func (c *TransportMap) Inverse(y []float64) (logSlope float64, ok bool) {
	var slopes logProduct
	for i := range slices.Backward(c.Skews) {
		slopes.times(c.Skews[i].inverse(y))
	}
	for _, s := range slices.Backward(c.Shears) {
		s.apply(y, 1)
	}
	for i := range y {
		if at := &c.Coordinates[i]; at.Periodic && math.Abs(y[i]) >= (at.Upper-at.Lower)/2 {
			return 0, false
		}
	}
	for _, w := range slices.Backward(c.Unwraps) {
		w.apply(c, y, 1)
	}
	logSlope = c.Funnel.apply(y, 1)
	logSlope += c.restoreTails(y)
	vec.Add(y, y, c.Centre)
	logSlope += slopes.log() + c.applyLinks(y, Link.Inverse)
	return logSlope, linalg.IsFinite(logSlope)
}

// curved reports whether the transport map mixes coordinates.
func (c *TransportMap) curved() bool { return len(c.Funnel.Rates)+len(c.Unwraps)+len(c.Shears) > 0 }

// commensurate reports whether a covariance under one map says much about that under the other.
func (c *TransportMap) commensurate(other *TransportMap) bool {
	return !c.curved() && !other.curved() && slices.Equal(c.Links, other.Links) && slices.Equal(c.Tails, other.Tails)
}

// plain reports whether the transport map is no more than links and a shift.
func (c *TransportMap) plain() bool { return !c.curved() && len(c.Skews) == 0 }

// State loads into any map on the same coordinates.
func (c *TransportMap) State(a *framework.Archive) {
	// Any links, tails and funnel follow the centre in one list. A map that has one of them has those before it.
	list := slices.Clone(c.Centre)
	for _, link := range c.Links {
		list = append(list, float64(link))
	}
	list = append(list, c.Tails...)
	if f := c.Funnel; f.Rates != nil {
		list = slices.Concat(list, f.Middles, f.Rates, []float64{float64(f.Scale)})
	}
	a.Growing(&list)
	if n := len(c.Coordinates); a.Loading() {
		c.Centre, c.Links, c.Tails, c.Funnel = list[:min(len(list), n)], nil, nil, Funnel{}
		if len(list) == 5*n+1 {
			list, c.Funnel = list[:3*n], Funnel{int(list[5*n]), list[3*n : 4*n], list[4*n : 5*n]}
		}
		for _, link := range list[len(c.Centre):min(len(list), 2*n)] {
			c.Links = append(c.Links, Link(link))
		}
		c.Tails = append(c.Tails, list[min(len(list), 2*n):]...)
	}
	unwraps, shears, skews := a.Len(len(c.Unwraps)), a.Len(len(c.Shears)), a.Len(len(c.Skews))
	if a.Loading() {
		c.Unwraps, c.Shears, c.Skews = make([]PhaseUnwrap, unwraps), make([]QuadraticShear, shears), make([]SkewMap, skews)
	}
	for i := range c.Skews {
		a.Int(&c.Skews[i].Coordinate)
		a.Float(&c.Skews[i].Middle, &c.Skews[i].Width, &c.Skews[i].Lean)
		if c.Skews[i].Coordinate == oblique {
			a.Growing(&c.Skews[i].Along, &c.Skews[i].Out)
		}
	}
	for i := range c.Unwraps {
		a.Int(&c.Unwraps[i].Angle)
		a.Growing(&c.Unwraps[i].Slopes)
		a.Float(&c.Unwraps[i].Offset)
	}
	for i := range c.Shears {
		a.Growing(&c.Shears[i].Along, &c.Shears[i].Bend)
		a.Float(&c.Shears[i].Middle)
	}
}

// centredOn returns the map that links the points and shifts them to lie about 0. An angle's centre
// is opposite the widest gap between them.
func centredOn(coordinates []framework.Coordinate, links []Link, points [][]float64) TransportMap {
	centre := slices.Clone(points[len(points)-1])
	on := TransportMap{Coordinates: coordinates, Links: links, Centre: centre}
	on.applyLinks(centre, Link.Forward)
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
	return on
}
