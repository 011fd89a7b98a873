package diagnostics

import (
	"math"
	"runtime"
	"strconv"
)

// FewestDraws is the length of series below which R-hat and effective sample sizes are not known.
const FewestDraws = 4

// GoodRHat is the usual limit on R-hat (Vehtari et al. 2021).
const GoodRHat = 1.01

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
	// WithinESS sets the noise of RHat: it is the effective sample size, of the ranks or the folded ranks, that the
	// series would have if they agreed. It is 0 unless RHat reaches GoodRHat.
	WithinESS float64
	// Stray says that a few series stay far from the rest, which R-hat cannot show if the rest are many.
	Stray bool
	// Length is the autocorrelation length, in draws.
	Length float64
	// Modes is nil unless the draws fall in several groups that lie well apart.
	Modes []Mode
	// Constant is set if all draws are equal (for a derived value, up to rounding), and Stuck if all those of any one series are.
	Constant, Stuck bool
	// NotFinite is set if a draw is NaN or infinite. Nothing else is then known.
	NotFinite bool
}

// ESS is the smaller of the bulk and tail effective sample sizes.
func (s *Stats) ESS() float64 { return min(s.BulkESS, s.TailESS) }

var nan = math.NaN()

func unknown() Stats {
	return Stats{
		Mean: nan, SD: nan, Quantiles: [3]float64{nan, nan, nan},
		MCSE: nan, BulkESS: nan, TailESS: nan, RHat: nan, Length: nan,
	}
}

func constant(value float64) Stats {
	stats := unknown()
	stats.Mean, stats.Quantiles = value, [3]float64{value, value, value}
	stats.SD, stats.MCSE, stats.Constant, stats.Stuck = 0, 0, true, true
	return stats
}

// Long reports whether the draws are too many to sort, so that their ranks come from a sample.
func Long(draws Draws) bool {
	series, length := shape(draws)
	return series*length > mostSorted && length >= FewestDraws
}

// Limits bounds the memory that [Describe] takes, which changes its speed and not its results.
type Limits struct {
	memory int  // roughly, in bytes
	stream bool // as for a long run, in tests
}

// Thorough suits a command of its own; Brisk, work done inside a run.
var (
	Thorough = Limits{memory: 192 << 20}
	Brisk    = Limits{memory: 48 << 20}
)

// Describe returns the statistics of each value.
func Describe(draws Draws, values Spans, limits Limits) ([]Stats, error) {
	return (&describer{draws: draws, limits: limits}).describe(values)
}

// describer keeps its memory from one set of values to the next.
type describer struct {
	draws  Draws
	limits Limits
	spaces []*workspace
}

func (d *describer) describe(values Spans) ([]Stats, error) {
	stats := make([]Stats, values.Size())
	series, length := shape(d.draws)
	var err error
	switch {
	case series*length == 0:
		for i := range stats {
			stats[i] = unknown()
		}
		return stats, nil
	case Long(d.draws) || d.limits.stream:
		err = describeStreaming(d.draws, values, d.limits.memory, stats)
	default:
		err = d.describeExactly(values, stats)
	}
	dropRounding(values, stats)
	return stats, err
}

// dropRounding makes a constant of each computed value that varies only in its last few bits, as the diagonal
// of a correlation matrix does. Those bits say nothing about mixing.
func dropRounding(values Spans, stats []Stats) {
	const noise, digits = 0x1p-49, 14
	for v, value := range values.All() {
		if s := &stats[v]; (value.Column.Derived || value.Column.Structured) && s.SD > 0 && s.SD <= noise*math.Abs(s.Mean) {
			rounded, _ := strconv.ParseFloat(strconv.FormatFloat(s.Mean, 'g', digits, 64), 64)
			*s = constant(rounded)
		}
	}
}

// describeExactly gives up to half of the memory to workspaces, and the rest to as many whole values as fit.
func (d *describer) describeExactly(values Spans, stats []Stats) error {
	spaces, circles := d.workspaces(len(stats), d.limits.memory/2), make([][2]float64, len(stats))
	for v, value := range values.All() {
		circles[v] = value.circle()
	}
	return each(d.draws, values, len(spaces), d.limits.memory/2, func(worker, v int, x []float64) {
		stats[v] = spaces[worker].describe(x, circles[v])
	})
}

// workspaces returns one workspace for each worker that the job and the memory justify.
func (d *describer) workspaces(values, memory int) []*workspace {
	series, length := shape(d.draws)
	const drawsPerWorker = 1 << 14
	n, bytes := series*length, 40*series*length+32*length // a spectrum, if there is one, takes the last
	workers := max(1, min(runtime.GOMAXPROCS(0), values, memory/bytes, values*n/drawsPerWorker))
	if d.spaces == nil || d.spaces[0].length != length {
		d.spaces = []*workspace{{series: series, length: length, scores: normalScores(series * (length / 2) * 2)}}
	}
	for len(d.spaces) < workers {
		d.spaces = append(d.spaces, &workspace{series: series, length: length, scores: d.spaces[0].scores})
	}
	return d.spaces[:workers]
}
