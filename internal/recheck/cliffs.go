package recheck

import (
	"fmt"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// No stored draw can show that an edit has lifted a cut, since none lies beyond it. So a run of a
// plugin also records points just outside its draws at which the likelihood falls away.

const (
	// cliffDrop is the fall in the log likelihood that makes a cliff. Half of it undone is a change.
	cliffDrop = 50
	// The search looks both ways along so many values, from so many of each series' latest draws.
	cliffValues, CliffDraws = 16, 256
)

// Cliffs searches beside the first so many draws of each series. It gives none where the model fails,
// as it may where the chains never go.
func (c *Comparison) Cliffs(run *store.Run, draws int) (cliffs []store.Cliff, err error) {
	points, err := StoredPoints(run, min(draws, 1+mostValues/(run.Series()*run.Columns().Width())))
	if err != nil {
		return nil, err
	}
	inside, outside := stepsBeyond(c.Spec.Params, points)
	answers, failure := c.evaluate(outside)
	for i, p := range answers {
		if failure == nil && answersOf(p)[1] < inside[i].LogLike-cliffDrop {
			cliffs = append(cliffs, store.Cliff{X: p.X, Ceiling: inside[i].LogLike - cliffDrop/2})
		}
	}
	return cliffs, nil
}

// stepsBeyond takes the extreme draws of each free value a tenth of its range further, within its bounds.
func stepsBeyond(params framework.Params, draws []*framework.Point) (inside, outside []*framework.Point) {
	for k, param := range params {
		for entry := 0; param.Kind == framework.Continuous && entry < param.Size() && len(inside) < 2*cliffValues; entry++ {
			place := params[:k].Size() + entry
			least, greatest := extremes(draws, place)
			step := (greatest.X[place] - least.X[place]) / 10
			lower, upper := param.Bounds(entry)
			for i, draw := range []*framework.Point{least, greatest} {
				x := slices.Clone(draw.X)
				x[place] += float64(2*i-1) * step
				if lower < x[place] && x[place] < upper {
					inside, outside = append(inside, draw), append(outside, &framework.Point{X: x})
				}
			}
		}
	}
	return inside, outside
}

// liftedCliff describes the first cliff that is gone, or is empty.
func (c *Comparison) liftedCliff(cliffs []store.Cliff) (string, error) {
	var points []*framework.Point
	for _, cliff := range cliffs {
		points = append(points, &framework.Point{X: cliff.X})
	}
	points, err := c.evaluate(points)
	for i, p := range points {
		if err == nil && answersOf(p)[1] > cliffs[i].Ceiling {
			return fmt.Sprintf("it ruled out %s, where its log likelihood is now %v", c.Spec.Params.Format(p.X), p.LogLike), nil
		}
	}
	return "", err
}
