package learn

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
	"temper.example/temper/proposals/density"
	"temper.example/temper/proposals/linalg"
)

// measurePrior sets the coordinates' spreads and the prior's reach from draws that cost no call.
func (m *modelPosterior) measurePrior(rng *framework.Stream) (err error) {
	if m.exactPrior, err = m.starter.CanDrawPrior(nil); err != nil {
		return err
	}
	if !m.exactPrior {
		if m.starts, err = drawMany(m, rng, startPoints, m.DrawStart); err != nil {
			return err
		}
		m.startSpreads = spreadsOf(m.starts)
	}
	m.surveying = true
	draws, err := drawMany(m, rng, reachPoints, m.DrawPrior)
	m.surveying = false
	if err != nil {
		return err
	}
	for i, spread := range spreadsOf(draws) {
		m.coordinates[i].Spread = spread
	}
	m.reach = reachOf(m.coordinates, draws)
	return nil
}

// sortedColumn returns one coordinate of the points, in rising order.
func sortedColumn(points []Point, i int) []float64 {
	values := make([]float64, len(points))
	for j, p := range points {
		values[j] = p.X[i]
	}
	slices.Sort(values)
	return values
}

func spreadsOf(points []Point) []float64 {
	spreads := make([]float64, len(points[0].X))
	for i := range spreads {
		// The central 68% of a normal spans two standard deviations.
		values := sortedColumn(points, i)
		spread := (stat.Quantile(0.84, stat.Empirical, values, nil) - stat.Quantile(0.16, stat.Empirical, values, nil)) / 2
		if spread == 0 { // a fixed start says nothing of the scale
			spread = 1 + math.Abs(values[0])/4
		}
		spreads[i] = linalg.Clamp(spread)
	}
	return spreads
}

// reachOf returns a box that goes well beyond some draws, by the spacing of their own tails. Heavy-tailed
// proposals are held inside it, since a likelihood may fail or take for ever at absurd values.
func reachOf(coordinates []framework.Coordinate, draws []Point) density.Box {
	box := density.Everywhere(len(coordinates))
	for i, c := range coordinates {
		if c.Logit || c.Periodic {
			continue
		}
		values := sortedColumn(draws, i)
		last := len(values) - 1
		box.Lower[i] = values[0] - reachTails*(values[last/10]-values[0])
		box.Upper[i] = values[last] + reachTails*(values[last]-values[last-last/10])
	}
	return box
}

func (m *modelPosterior) Reach() density.Box { return m.reach }

func (m *modelPosterior) DrawPrior(rng *framework.Stream, u []float64) error {
	if !m.exactPrior {
		return m.drawWidely(rng, u)
	}
	return m.draw(u, func(x []float64) error {
		_, _, err := m.starter.DrawPrior(rng, x, nil)
		if m.surveying && transform.AtBoundary(m.spec.Params, x) {
			m.atoms = append(m.atoms, slices.Clone(x))
		}
		return err
	})
}

// drawWidely stands in for a prior that cannot be drawn from. Starting points often sit on one known peak, so
// most draws are uniform between any two bounds, and in the other coordinates stray several times as far.
func (m *modelPosterior) drawWidely(rng *framework.Stream, u []float64) error {
	if rng.Float64() < plainStarts && !m.surveying {
		return m.DrawStart(rng, u)
	}
	copy(u, m.starts[rng.IntN(len(m.starts))].X)
	widening := math.Pow(widestStarts, rng.Float64())
	for i, c := range m.coordinates {
		switch place := rng.Float64(); {
		case c.Periodic:
			u[i] = c.Lower + place*(c.Upper-c.Lower)
		case c.Logit:
			u[i] = math.Log((place + linalg.Tiny) / (1 - place))
		default:
			u[i] += widening * m.startSpreads[i] * (2*place - 1)
		}
	}
	return nil
}

func (m *modelPosterior) DrawStart(rng *framework.Stream, u []float64) error {
	return m.draw(u, func(x []float64) error { return m.starter.Candidate(rng, x, true) })
}

// draw passes over the draws that rounding has put on a bound, or beyond the largest number.
func (m *modelPosterior) draw(u []float64, fill func(x []float64) error) error {
	const mostTries = 1000
	x := make([]float64, m.spec.Params.Size())
	for range mostTries {
		if err := fill(x); err != nil {
			return err
		}
		if m.starter.InSupport(x) && linalg.IsFinite(m.free.Inverse(x, u)) {
			return nil
		}
	}
	return fmt.Errorf("%d starting points in a row lay outside the parameters' bounds; the last was %s",
		mostTries, m.spec.Params.Format(x))
}

// weighAtoms estimates the mass that lies beyond the last floating-point number before a bound, where no density can
// propose a point. The prior's draws there give its evidence, if the likelihood is broad. Otherwise only the best point
// shows it, with their values at the bounds in place of its own.
func (m *modelPosterior) weighAtoms() error {
	n := min(len(m.atoms), mostAtoms)
	if n == 0 {
		return nil
	}
	points := make([]*framework.Point, 2*n)
	for i := range points {
		points[i] = framework.NewPoint(m.spec)
		copy(points[i].X, m.atoms[i%n])
	}
	for _, p := range points[n:] {
		j := 0
		for _, param := range m.spec.Params {
			for k := range param.Size() {
				if entry := (framework.Params{framework.Real("").Within(param.Bounds(k))}); !transform.AtBoundary(entry, p.X[j:]) && len(m.best.X) > 0 {
					p.X[j] = m.best.X[j]
				}
				j++
			}
		}
	}
	points = slices.DeleteFunc(points, func(p *framework.Point) bool { return !m.starter.InSupport(p.X) }) // as a simplex may now be
	if err := m.worker.EvaluateAll(points); err != nil {
		return err
	}
	m.evaluations += len(points)
	logMass := func(points []*framework.Point) float64 {
		logs := []float64{math.Inf(-1)}
		for _, p := range points {
			if linalg.IsFinite(p.LogLike) {
				logs = append(logs, p.LogLike+math.Log(float64(len(m.atoms))/reachPoints/float64(n)))
			}
		}
		return floats.LogSumExp(logs)
	}
	m.logAtoms, m.atomsNearBest = logMass(points[:min(n, len(points))]), math.Exp(min(logMass(points[min(n, len(points)):])-m.best.LogLike, 0))
	return nil
}
