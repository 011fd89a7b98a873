package frameworktest

import (
	"context"
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
)

// exactDraw writes an exact draw from a target at the given beta.
type exactDraw func(rng *framework.Stream, beta float64, x []float64) error

// measureDrift is the test of invariance. It puts every walker of the sampler's first chain at an
// exact draw and advances it, many times over. If the law is unchanged, any function of the point is
// as likely to have risen as fallen, on average. The functions are bounded, so that their means are
// near normal: for each value, its rank among the draws and that rank's distance from the middle;
// and the rank of the log density. The result describes the first drift, and is empty if there is none.
func measureDrift(sampler framework.Sampler, params framework.Params, trials, iterations int, draw exactDraw) (string, error) {
	chain, plan, rng := sampler.Chains()[0], sampler.Plan(), framework.NewStream(2)
	temperatures := chain.Tally().Temperatures
	// seen[0] and seen[1] hold, by temperature and value, what was there before and after.
	var seen [2][][]float64
	size := params.Size() + 1
	record := func(when int) {
		if seen[when] == nil {
			seen[when] = make([][]float64, len(temperatures)*size)
		}
		for t, rung := range temperatures {
			for w := range plan.Walkers {
				p := chain.Point(t, w)
				for i, value := range append(slices.Clone(p.X), p.LogPrior+rung.Beta*max(p.LogLike, -math.MaxFloat64)) {
					seen[when][t*size+i] = append(seen[when][t*size+i], value)
				}
			}
		}
	}
	x := make([]float64, params.Size())
	for range max(trials/plan.Walkers, 1) {
		for i := range len(temperatures) * plan.Walkers {
			t := i / plan.Walkers
			if err := draw(rng, temperatures[t].Beta, x); err != nil {
				return "", err
			}
			if err := chain.SetPosition(t, i%plan.Walkers, x); err != nil {
				return "", err
			}
		}
		record(0)
		if err := sampler.Advance(context.Background(), iterations); err != nil {
			return "", err
		}
		record(1)
		chain.DropHistory()
	}
	var labels []string
	for _, p := range params {
		for i := range p.Size() {
			labels = append(labels, p.Label(i))
		}
	}
	labels = append(labels, "the log density")
	for i := range seen[0] {
		for what, z := range drifts(seen[0][i], seen[1][i]) {
			if math.Abs(z) > tooFar {
				return fmt.Sprintf("at beta = %g, the %s of %s drifts by %.1f standard errors",
					temperatures[i/size].Beta, []string{"level", "spread"}[what], labels[i%size], z), nil
			}
		}
	}
	return "", nil
}

// drifts returns the mean changes in rank and in its distance from the middle, in standard errors.
func drifts(before, after []float64) (z [2]float64) {
	sorted := slices.Sorted(slices.Values(slices.Concat(before, after)))
	rank := func(x float64) float64 {
		below, _ := slices.BinarySearch(sorted, x)
		return float64(below)/float64(len(sorted)) - 0.5
	}
	var sums, squares [2]float64
	for i := range before {
		from, to := rank(before[i]), rank(after[i])
		for what, change := range [2]float64{to - from, math.Abs(to) - math.Abs(from)} {
			sums[what] += change
			squares[what] += change * change
		}
	}
	for what := range z {
		if squares[what] > 0 {
			z[what] = sums[what] / math.Sqrt(squares[what])
		}
	}
	return z
}
