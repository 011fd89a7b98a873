package diagnostics

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
)

// FewestDraws is the length of series below which R-hat and effective sample sizes are not known.
const FewestDraws = 4

// probabilities are those of [Stats.Quantiles]. The tail ESS is that of the first and the last.
var probabilities = [3]float64{0.05, 0.5, 0.95}

// Stats describes the draws of one value. For an angle, Mean and SD are circular, and the rest is
// taken with the circle cut opposite the mean.
type Stats struct {
	Mean, SD  float64
	Quantiles [3]float64
	// MCSE is the Monte Carlo error of Mean.
	MCSE             float64
	BulkESS, TailESS float64
	// RHat is the larger of the bulk and folded split R-hats. With one series it compares only that
	// series' halves. It is infinite if the halves differ and none of them varies.
	RHat float64
	// Length is the autocorrelation length, in draws.
	Length float64
	// Modes is nil unless the draws fall in several groups that lie well apart.
	Modes []Mode
	// Constant is set if all draws are equal, and Stuck if all those of any one series are.
	Constant, Stuck bool
	// NotFinite is set if a draw is NaN or infinite. Nothing else is then known.
	NotFinite bool
}

// ESS is the smaller of the bulk and tail effective sample sizes.
func (s *Stats) ESS() float64 { return min(s.BulkESS, s.TailESS) }

func unknown() Stats {
	nan := math.NaN()
	return Stats{Mean: nan, SD: nan, Quantiles: [3]float64{nan, nan, nan}, MCSE: nan, BulkESS: nan, TailESS: nan, RHat: nan, Length: nan}
}

// Limits bounds the time and memory that [Describe] takes.
type Limits struct {
	// Exact is the most draws of a value, over all series, that are sorted in memory. Past it, means
	// and standard deviations are still exact, and the rest is estimated in one pass.
	Exact int
	// Total, if set, is the most draws of all values together that are sorted, unless each value has
	// no more than [Brisk] allows. Few long values fit in memory, so sorting them takes many passes.
	Total int
	// Memory is roughly the most bytes of working memory.
	Memory int
}

// Thorough suits a command of its own; Brisk, work done inside a run.
var (
	Thorough = Limits{Exact: 1 << 21, Total: 1 << 27, Memory: 192 << 20}
	Brisk    = Limits{Exact: 1 << 18, Memory: 32 << 20}
)

// Estimated reports whether the draws are too many for exact ranks.
func (l Limits) Estimated(draws Draws, values Spans) bool {
	series, length := shape(draws)
	n := series * length
	return length >= 2*fewestBatches && (n > l.Exact || l.Total > 0 && n > Brisk.Exact && n*values.Size() > l.Total)
}

// Describe returns the statistics of each value.
func Describe(draws Draws, values Spans, limits Limits) ([]Stats, error) {
	stats := make([]Stats, values.Size())
	series, length := shape(draws)
	switch {
	case series*length == 0:
		for i := range stats {
			stats[i] = unknown()
		}
		return stats, nil
	case limits.Estimated(draws, values):
		return stats, describeLong(draws, values, limits.Memory, stats)
	}
	return stats, describeExactly(draws, values, limits.Memory, stats)
}

// describeExactly gives up to half of the memory to workspaces, and the rest to as many whole values as fit.
func describeExactly(draws Draws, values Spans, memory int, stats []Stats) error {
	series, length := shape(draws)
	n := series * length
	spaces := newWorkspaces(series, length, len(stats), memory/2)
	const ampleWidth = 4096 // reading more at once is no faster
	width := min(max(memory/2/(8*n), len(spaces)), len(stats), max(ampleWidth, (1<<20)/n))
	held := make([]float64, width*n)
	for first := 0; first < len(stats); first += width {
		batch := values.Slice(first, first+width)
		for s := range series {
			if err := gather(draws, batch, s, 0, length, held[s*length:], n); err != nil {
				return err
			}
		}
		circles := batch.circles()
		parallel(len(spaces), len(circles), func(worker, v int) {
			stats[first+v] = spaces[worker].describe(held[v*n:][:n], circles[v])
		})
	}
	return nil
}

// parallel runs job for each i below n, on the given number of workers.
func parallel(workers, n int, job func(worker, i int)) {
	var next atomic.Int64
	work := func(worker int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			job(worker, i)
		}
	}
	var group sync.WaitGroup
	for worker := 1; worker < min(workers, n); worker++ {
		group.Go(func() { work(worker) })
	}
	work(0)
	group.Wait()
}

// newWorkspaces returns one workspace for each worker that the job and the memory justify.
func newWorkspaces(series, length, values, memory int) []*workspace {
	const bytesPerDraw, drawsPerWorker = 40, 1 << 14
	n := series * length
	workers := max(1, min(runtime.GOMAXPROCS(0), values, memory/(bytesPerDraw*n), values*n/drawsPerWorker))
	scores := normalScores(series * (length / 2) * 2)
	spaces := make([]*workspace, workers)
	for i := range spaces {
		spaces[i] = &workspace{series: series, length: length, scores: scores}
	}
	return spaces
}
