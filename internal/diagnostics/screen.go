package diagnostics

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// Screen tests whether the target is near enough to be worth a [Target.Check], for a small part of
// that cost: every value's rough ESS must be over three quarters of it. It starts at the value
// numbered suspect and stops at the first that fails. Met does not depend on suspect; RHat is not set.
func (t Target) Screen(draws Draws, columns framework.Columns, suspect int) (Standing, error) {
	const share, leastDraws, partOfRun = 0.75, 1 << 15, 16
	series, length := shape(draws)
	window := min(length, max(leastDraws/series, length/partOfRun, 256), max(mostSorted/series, 1))
	values, held := Posterior(columns), make([]float64, series*window)
	standing := Standing{Met: true, ESS: math.Inf(1)}
	for i, n := 0, values.Size(); i < n && standing.Met; i++ {
		v := (suspect + i) % n
		span := values.Slice(v, v+1)[0]
		place := store.Range{From: span.Column.Offset + span.First, To: span.Column.Offset + span.First + 1}
		for s := range series {
			if err := draws.ReadStrided(store.Kept, s, store.Range{From: length - window, To: length}, place, held[s*window:], window); err != nil {
				return Standing{}, err
			}
		}
		if ess := efficiency(held) * float64(series*length); ess < standing.ESS {
			standing = Standing{Met: ess >= share*t.ESS, Worst: v, ESS: ess}
		}
	}
	return standing, nil
}

// efficiency is the least ESS for each draw among the indicators of x's 5%, 50% and 95% quantiles,
// or +Inf if none varies. By batch means, that is p(1-p) / (size × the variance of the batches'
// means), which errs high when a batch is short beside the autocorrelation.
func efficiency(x []float64) float64 {
	const batches, rarest = 256, 0.01
	size := len(x) / batches
	if size == 0 {
		return math.Inf(1)
	}
	var sample [batches]float64
	for i := range sample {
		sample[i] = x[i*size]
	}
	slices.Sort(sample[:])
	least := math.Inf(1)
	for _, mark := range []float64{sample[batches/20], sample[batches/2], sample[batches-1-batches/20]} {
		sum, squares := 0, 0
		for batch := range slices.Chunk(x[:batches*size], size) {
			count := 0
			for _, value := range batch {
				if value <= mark {
					count++
				}
			}
			sum, squares = sum+count, squares+count*count
		}
		p := float64(sum) / float64(batches*size)
		if spread := float64(batches*squares-sum*sum) / (batches * (batches - 1)); min(p, 1-p) > rarest {
			least = min(least, p*(1-p)*float64(size)/spread)
		}
	}
	return least
}
