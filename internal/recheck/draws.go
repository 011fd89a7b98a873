package recheck

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// Run describes the first answer that has changed, at draws from the whole of a run or at its probes. It is empty if none has.
func (c *Comparison) Run(ctx context.Context, run *store.Run, effort Effort) (string, error) {
	const choice = 64 // draws to find the extremes among, for each that may be tested
	draws := run.Series() * run.Rows(store.Kept)
	thinned := run.Every(max(draws*run.Columns().Width()/mostValues, draws/choice/max(effort.Fewest, effort.Most)) + 1)
	points, err := StoredPoints(thinned, thinned.Rows(store.Kept))
	if err != nil {
		return "", err
	}
	difference, err := c.inOrder(ctx, extremesFirst(points), effort)
	if difference != "" || err != nil || c.Densities == 1 {
		return difference, err
	}
	return c.risenProbe(run.Record.Probes)
}

// Points is Run for a fair sample of some points.
func (c *Comparison) Points(ctx context.Context, points []*framework.Point, effort Effort) (string, error) {
	return c.inOrder(ctx, shuffled(points), effort)
}

// Unrepeated is Points for a model that has just given them, and minds only a change that could bias the draws.
func (c *Comparison) Unrepeated(ctx context.Context, points []*framework.Point) (string, error) {
	c.Densities, c.slack = 2, loudestNoise
	return c.Points(ctx, points, Effort{Fewest: repeatedPoints})
}

func (c *Comparison) inOrder(ctx context.Context, stored []*framework.Point, limit Effort) (difference string, err error) {
	stored = stored[:min(len(stored), max(limit.Most, limit.Fewest))]
	widest := min(256, 1+mostValues/(c.Spec.Params.Size()+c.Spec.DerivedSize()))
	for done, began := 0, time.Now(); done < len(stored) && (done < limit.Fewest || time.Since(began) < limit.Time); {
		batch := stored[done:min(len(stored), done+max(min(done, widest), c.Workers))]
		difference, err = c.difference(batch)
		if err = cmp.Or(err, ctx.Err()); difference != "" || err != nil {
			break
		}
		done += len(batch)
	}
	return difference, err
}

// mostValues bounds the stored values that are read for a test, and those in one batch.
const mostValues = 1 << 21

// StoredPoints returns the first so many draws of every series, without repeats.
func StoredPoints(run *store.Run, draws int) (points []*framework.Point, err error) {
	for series := range run.Series() {
		own, err := readPoints(run, series, draws)
		if err != nil {
			return nil, err
		}
		points = append(points, slices.CompactFunc(own, func(a, b *framework.Point) bool { return slices.Equal(a.X, b.X) })...)
	}
	return points, nil
}

func pointOf(columns framework.Columns, row []float64) *framework.Point {
	p := &framework.Point{WantDerived: true}
	for _, c := range columns {
		values := row[c.Offset:][:c.Size()]
		switch {
		case c.Group == framework.GroupPosterior && !c.Derived:
			p.X = append(p.X, values...)
		case c.Group == framework.GroupPosterior, c.Group == framework.GroupPointwise:
			p.Derived = append(p.Derived, values...)
		case c.Group == framework.GroupStats && c.Name == "logprior":
			p.LogPrior = values[0]
		case c.Group == framework.GroupStats && c.Name == "loglike":
			p.LogLike = values[0]
		}
	}
	return p
}

// shuffled orders points so that the first few are a fair sample.
func shuffled(points []*framework.Point) []*framework.Point {
	points = slices.Clone(points)
	rand.New(rand.NewPCG(0, 0)).Shuffle(len(points), func(i, j int) { points[i], points[j] = points[j], points[i] })
	return points
}

func extremes(points []*framework.Point, place int) (least, greatest *framework.Point) {
	byValue := func(a, b *framework.Point) int { return cmp.Compare(a.X[place], b.X[place]) }
	return slices.MinFunc(points, byValue), slices.MaxFunc(points, byValue)
}

// extremesFirst is [shuffled], but begins with the least and the greatest of each value, where a new
// bound or cut would show.
func extremesFirst(points []*framework.Point) []*framework.Point {
	var ordered []*framework.Point
	for i := range points[0].X {
		least, greatest := extremes(points, i)
		ordered = append(ordered, least, greatest)
	}
	seen := map[*framework.Point]bool{}
	return slices.DeleteFunc(append(ordered, shuffled(points)...), func(p *framework.Point) bool {
		again := seen[p]
		seen[p] = true
		return again
	})
}

// readPoints returns the first so many draws of a series.
func readPoints(run *store.Run, series, draws int) ([]*framework.Point, error) {
	row, points := make([]float64, run.Columns().Width()), make([]*framework.Point, draws)
	table := make([]float64, draws*len(row))
	err := run.Read(store.Kept, series, store.Range{To: draws}, store.Range{To: len(row)}, table)
	for i := range points {
		for j := range row {
			row[j] = table[j*draws+i]
		}
		points[i] = pointOf(run.Columns(), row)
	}
	return points, err
}
