// Package recheck asks a model again about a run's draws, and about points near them. A run holds the draws
// of one model, so this comes before it goes on, is shown as finished, or is used with its model.
package recheck

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"temper.example/temper/framework"
	"temper.example/temper/internal/parallel"
)

// Comparison holds a model's answers against stored ones.
type Comparison struct {
	// Model returns the instance for one of the Workers.
	Model   func(worker int) (framework.Model, error)
	Spec    framework.Spec
	Workers int
	// Single allows for a model that works in single precision.
	Single bool
	// Densities, if above 0, limits the comparison to the log prior (1), or to that and the log likelihood (2).
	Densities int

	// noise is the difference that the model's own noise explains, for each of its answers.
	noise []float64
	// slack is a change of a log density that is let pass.
	slack float64
}

// Effort says how many points to test: the fewest, and then up to the most while the time lasts.
type Effort struct {
	Fewest, Most int
	Time         time.Duration
}

// answersOf lists a point's log prior, log likelihood and derived values, as a sampler stores them.
func answersOf(p *framework.Point) []float64 {
	if math.IsInf(p.LogPrior, -1) || !(math.Abs(p.LogLike) <= math.MaxFloat64) {
		return []float64{p.LogPrior, math.Inf(-1)}
	}
	if !p.WantDerived {
		return []float64{p.LogPrior, p.LogLike}
	}
	return append([]float64{p.LogPrior, p.LogLike}, p.Derived...)
}

// name says what the answer at place i is, and whether it is a log density.
func (c *Comparison) name(i int) (name string, density bool) {
	if i < 2 {
		return []string{"log prior", "log likelihood"}[i], true
	}
	i -= 2
	for k, v := range slices.Concat(c.Spec.Derived, c.Spec.Pointwise) {
		if i < v.Size() {
			return "value of " + v.Label(i), k >= len(c.Spec.Derived)
		}
		i -= v.Size()
	}
	return "", false
}

// evaluate returns the model's answers at the stored points.
func (c *Comparison) evaluate(stored []*framework.Point) ([]*framework.Point, error) {
	points, shares := make([]*framework.Point, len(stored)), min(c.Workers, len(stored))
	for i, was := range stored {
		points[i] = framework.NewPoint(c.Spec)
		// A stored draw's seed is not kept, so its random values cannot be asked for again.
		points[i].WantGradient, points[i].WantDerived = was.WantGradient, was.WantDerived && c.Densities == 0 && !c.Spec.RandomDerived
		copy(points[i].X, was.X)
	}
	return points, parallel.For(context.Background(), shares, shares, func(_, share int) error {
		model, err := c.Model(share)
		if err != nil {
			return err
		}
		return framework.EvaluateAll(model, points[share*len(points)/shares:(share+1)*len(points)/shares])
	})
}

// difference describes the first answer that has changed, or is empty.
func (c *Comparison) difference(stored []*framework.Point) (string, error) {
	points, err := c.evaluate(stored)
	if err != nil {
		return "", err
	}
	for k, point := range points {
		was, is := answersOf(stored[k]), answersOf(point)
		if c.firstChange(was, is) < 0 {
			continue
		}
		if err := c.measureNoise(point); err != nil {
			return "", err
		}
		i := c.firstChange(was, is)
		if i < 0 {
			continue
		}
		if i == 1 {
			is[i] = point.LogLike // as the model gave it
		}
		name, _ := c.name(i)
		text := fmt.Sprintf("its %s was %v and is now %v at %s", name, was[i], is[i], c.Spec.Params.Format(point.X))
		if c.noise[i] > loudestNoise && i < 2 {
			text += ", and it gives another answer each time that it is asked"
		}
		return text, nil
	}
	return "", nil
}

// firstChange is the place of the first answer that differs by more than rounding and noise, or -1.
func (c *Comparison) firstChange(was, is []float64) int {
	const derivedRounding = 1e-6
	rounding := 1e-10 // the relative difference that another compiler or processor may make
	if c.Single {
		rounding = 1e-5
	}
	for i := range min(len(was), len(is), cmp.Or(c.Densities, len(is))) {
		gap, size := math.Abs(was[i]-is[i]), min(math.Abs(was[i]), math.Abs(is[i]))
		if cmp.Compare(was[i], is[i]) == 0 || gap <= rounding*(1+size) {
			continue
		}
		noise := 0.0
		if c.noise != nil {
			noise = c.noise[i]
		}
		allowed := max(derivedRounding*size, noise)
		if _, density := c.name(i); density {
			allowed = max(immaterial, c.slack, min(noise, loudestNoise))
		}
		if !(gap <= allowed) {
			return i
		}
	}
	return -1
}

// measureNoise asks about one point several times over.
func (c *Comparison) measureNoise(point *framework.Point) error {
	repeats, err := c.evaluate(slices.Repeat([]*framework.Point{point}, noiseRepeats))
	if c.noise == nil {
		c.noise = make([]float64, 2+c.Spec.DerivedSize())
	}
	first := answersOf(point)
	for _, repeat := range repeats {
		again := answersOf(repeat)
		for i := range min(len(first), len(again)) {
			if noise := noiseFactor * math.Abs(again[i]-first[i]); noise > c.noise[i] {
				c.noise[i] = noise
			}
		}
	}
	return err
}
