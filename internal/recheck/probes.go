package recheck

import (
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// Draws show where an edit has lowered the density. They cannot show where it has raised it, by lifting a cut or
// adding a mode, since none lies there. So a run also records a ceiling on the likelihood at points beyond its draws.

// probe is a point beyond the draws, and the draw that it was reached from.
type probe struct{ from, to *framework.Point }

// Probe chooses points from the first so many draws of each series, and finds their ceilings.
func (c *Comparison) Probe(run *store.Run, draws int) (ceilings []store.Probe, err error) {
	points, err := StoredPoints(run, min(draws, 1+mostValues/(run.Series()*run.Columns().Width())))
	if err != nil {
		return nil, err
	}
	for _, probes := range [][]probe{c.nearProbes(points), c.farProbes(shuffled(points)), c.priorProbes(run, points[0])} {
		asked := make([]*framework.Point, len(probes))
		for i, p := range probes {
			asked[i] = p.to
		}
		answers, failure := c.evaluate(asked) // the model may fail where the chains never go
		for i, p := range answers {
			level, logLike := probes[i].from.LogLike, answersOf(p)[1]
			switch {
			case failure != nil, math.IsInf(p.LogPrior, -1):
			case logLike < level-sentinelDrop:
				ceilings = append(ceilings, store.Probe{X: p.X, Ceiling: level - zeroDrop})
			case logLike < level-leastDrop:
				ceilings = append(ceilings, store.Probe{X: p.X, Ceiling: level/2 + logLike/2})
			}
		}
	}
	return ceilings, nil
}

// freeValue is the place in a point, and the bounds, of a value that can move alone.
type freeValue struct {
	place        int
	lower, upper float64
}

func (c *Comparison) freeValues() (values []freeValue) {
	place := 0
	for _, param := range c.Spec.Params {
		for entry := 0; param.Kind == framework.Continuous && entry < param.Size(); entry++ {
			lower, upper := param.Bounds(entry)
			values = append(values, freeValue{place + entry, lower, upper})
		}
		place += param.Size()
	}
	return values
}

// moved takes some values of a draw further from another's, by a factor of their difference, where their bounds allow.
func moved(from, other *framework.Point, factor float64, values ...freeValue) probe {
	x := slices.Clone(from.X)
	for _, v := range values {
		if far := x[v.place] + factor*(x[v.place]-other.X[v.place]); v.lower < far && far < v.upper {
			x[v.place] = far
		}
	}
	return probe{from, &framework.Point{X: x}}
}

// nearProbes take the extreme draws of a value a tenth of its range further, where a cut would be.
func (c *Comparison) nearProbes(draws []*framework.Point) (probes []probe) {
	values := c.freeValues()
	for _, v := range values[:min(len(values), nearValues)] {
		least, greatest := extremes(draws, v.place)
		probes = append(probes, moved(least, greatest, 0.1, v), moved(greatest, least, 0.1, v))
	}
	return probes
}

// farProbes lie on the lines through pairs of draws.
func (c *Comparison) farProbes(draws []*framework.Point) (probes []probe) {
	values := c.freeValues()
	for i := 0; values != nil && i < min(farProbes, farValues/len(draws[0].X), len(draws)/2); i++ {
		probes = append(probes, moved(draws[2*i], draws[2*i+1], math.Ldexp(1, i%(farOctaves+1)), values...))
	}
	return probes
}

// priorProbes are draws from the prior, if the run has shown by its own search that the model can take them.
func (c *Comparison) priorProbes(run *store.Run, draw *framework.Point) (probes []probe) {
	model, err := c.Model(0)
	if search := run.Record.Plan.Search; err != nil || search == nil || search.FromStarts {
		return nil
	}
	prior, rng := framework.AbilitiesOf(model).PriorSampler, framework.NewStream(run.Record.Seed)
	for i := 0; prior != nil && i < min(farProbes, farValues/len(draw.X)); i++ {
		if x := make([]float64, len(draw.X)); prior.DrawPrior(rng, x) == nil {
			probes = append(probes, probe{draw, &framework.Point{X: x}})
		}
	}
	return probes
}

// risenProbe describes the first probe that is above its ceiling, or is empty.
func (c *Comparison) risenProbe(probes []store.Probe) (string, error) {
	var points []*framework.Point
	for _, p := range probes {
		points = append(points, &framework.Point{X: p.X})
	}
	points, err := c.evaluate(points)
	for i, p := range points {
		if err == nil && answersOf(p)[1] > probes[i].Ceiling {
			return fmt.Sprintf("it ruled out %s, where its log likelihood is now %v", c.Spec.Params.Format(p.X), p.LogLike), nil
		}
	}
	return "", err
}
