package peaks

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/linalg"
	"temper.example/temper/proposals/optimize"
	"temper.example/temper/samplers/internal/centring"
	"temper.example/temper/samplers/walker"
)

// space is the coordinates that a search works in: the free ones, or those with a hierarchy's effects recentred.
// Where the parameters that no gradient guides are too many to scan, they are held at one draw.
type space struct {
	block []int    // the parameters that are searched
	names []string // of those
	rough []int    // the coordinates that no gradient guides
	holds bool
	blind bool      // the model has no gradient
	steps []float64 // the rough coordinates that it did not declare
	// recentres says that it is meant for a hierarchy, whose scales are listed once it has been surveyed.
	recentres bool
	scales    []int
	// base has the values that are held. The recentring is fitted about the anchor, which may be empty.
	base, anchor, widths []float64
	recentring           *centring.Map
}

// newSpace scans as many of the smallest rough parameters as there is room for, if the chains' moves are the default ones, which allow for them.
func newSpace(spec framework.Spec, defaults bool, room int) *space {
	params, s := spec.Params, &space{blind: !spec.Gradient}
	var rough []int
	for i, p := range params {
		if defaults && (p.Kind == framework.Integer || slices.Contains(spec.Discontinuous, p.Name)) {
			rough = append(rough, i)
		}
	}
	slices.SortStableFunc(rough, func(a, b int) int { return cmp.Compare(params[a].Size(), params[b].Size()) })
	held := rough
	for ; len(held) > 0 && params[held[0]].Size() <= room; held = held[1:] {
		room -= params[held[0]].Size()
	}
	first := 0
	for i, t := range transform.Singles(params) {
		if slices.Contains(held, i) {
			continue
		}
		for k := 0; k < t.Size() && slices.Contains(rough, i); k++ {
			s.rough = append(s.rough, first+k)
		}
		s.block, s.names, first = append(s.block, i), append(s.names, params[i].Name), first+t.Size()
	}
	s.holds = len(held) > 0
	return s
}

// smooth reports whether NUTS moves every parameter.
func (s *space) smooth() bool { return s.rough == nil && !s.holds && !s.blind }

// crowded reports whether it scans too many values for a Gaussian to fit them, as with a latent class for each row.
func (s *space) crowded() bool { return len(s.rough) > mostScanned }

// prepare chooses the values to hold, and any recentring. A search that is meant for one ends if there is none.
func (s *search) prepare(ctx context.Context) (err error) {
	if s.patient {
		s.inherit()
	}
	if s.holds {
		err = s.each(ctx, 1, func(c *climber, _ int) error { return c.drawBase() })
	}
	if err == nil && s.blind {
		err = s.each(ctx, 1, func(c *climber, _ int) error { return c.findSteps() })
		s.done = !s.takeSteps()
	}
	if err != nil || !s.recentres {
		return err
	}
	if hierarchy, gradients := walker.Survey(s.team[0].Model, s.block); hierarchy != nil && len(hierarchy.Scales()) > 0 {
		s.scales, s.centred = hierarchy.Scales(), hierarchy.Centred()
		err = s.each(ctx, 1, func(c *climber, _ int) error { return c.dropAnchor(s.scalesForAnchor()) })
		s.recentre(hierarchy, gradients)
	}
	s.done = s.recentring == nil
	return err
}

// drawBase looks for values to hold that leave some density.
func (c *climber) drawBase() error {
	for range mostPassed * barrenRounds {
		p := c.point
		if err := c.starter.Candidate(c.rng, p.X, true); err != nil {
			return err
		}
		if !c.starter.InSupport(p.X) {
			continue
		}
		c.base, c.calls = slices.Clone(p.X), c.calls+1
		if err := c.worker.Evaluate(p); err != nil || linalg.IsFinite(p.LogPrior+p.LogLike) {
			return err
		}
	}
	return nil
}

// scalesForAnchor returns the plain search's top, unless that is a funnel's. The data see every effect there, whereas unit
// scales may switch some off, as with the basis functions of a Gaussian process. The map would then know nothing of those.
func (s *search) scalesForAnchor() []float64 {
	if s.centred || s.plain.overtopped() {
		return nil
	}
	return s.plain.peaks[0].u
}

// dropAnchor finds a point at which the effects fit the data, with the scales at those of top, or near 1 if that is nil.
func (c *climber) dropAnchor(top []float64) error {
	for range mostPassed {
		u := make([]float64, len(c.coordinates))
		if _, err := c.drawStart(u, true); err != nil {
			return err
		}
		for _, k := range c.scales {
			u[k] *= anchorReach
			if top != nil {
				u[k] = top[k]
			}
		}
		climb, err := c.settle(u, anchorCalls)
		if err != nil {
			return err
		} else if climb == nil {
			continue
		}
		c.anchor, _, _ = climb.Point()
		c.widths = climb.Widths()
		for _, k := range c.scales {
			c.widths[k] = anchorReach
		}
		for _, k := range c.rough {
			c.widths[k] = 0
		}
		break
	}
	return nil
}

// settle climbs with the scales held. It gives nil if u has no density.
func (c *climber) settle(u []float64, calls int) (*optimize.Climb, error) {
	held := func(u, gradient []float64) (float64, error) {
		logDensity, err := c.evaluate(u, gradient)
		for _, k := range c.scales {
			gradient[k] = 0
		}
		return logDensity, err
	}
	gradient := make([]float64, len(u))
	logDensity, err := held(u, gradient)
	if err != nil || math.IsInf(logDensity, -1) {
		return nil, err
	}
	climb := optimize.NewClimb(held, c.coordinates, u, gradient, logDensity)
	return climb, c.follow(climb, c.calls+calls)
}

// recentre fits the map to points about the anchor. They depend on nothing else, so the map need not be stored.
func (s *space) recentre(hierarchy *centring.Hierarchy, gradients centring.Gradients) {
	if hierarchy == nil || len(s.anchor) == 0 {
		return
	}
	points, rng := make([][]float64, anchorPoints), framework.NewStream(0)
	for i := range points {
		points[i] = slices.Clone(s.anchor)
		offset := make([]float64, len(s.anchor))
		linalg.FillNormal(rng, offset)
		vec.MulAdd(points[i], offset, s.widths)
	}
	s.scales, s.recentring = hierarchy.Scales(), hierarchy.FitAll(gradients, points)
}

// strained reports whether the effects at an optimum are far from where the recentring expects them. It then does not
// hold there, and the optimum may be of its own making.
func (s *space) strained(u []float64) bool {
	if s.recentring == nil {
		return false
	}
	expected := slices.Clone(u)
	s.recentring.Centre(expected)
	return floats.Distance(u, expected, 2) > mostStrain*math.Sqrt(float64(len(u)))
}

// restore fits the map again, once the state has been loaded.
func (s *space) restore(model framework.Model) {
	if s.recentring == nil && len(s.anchor) > 0 {
		s.recentre(walker.Survey(model, s.block))
	}
}

func (s *space) State(a *framework.Archive) {
	a.Growing(&s.base, &s.anchor, &s.widths, &s.steps)
	s.takeSteps()
}
