package diagnostics

import (
	"cmp"
	"math"
	"slices"
)

// A run too long to sort is read once, in a fixed number of batches. A pilot sample first gives a
// table of normal scores by distance from the median. The effective sample sizes come from the batches' means of
// the draws, their normal scores and their tail indicators; R-hat comes from each batch's first draw.
const (
	totalBatches  = 1 << 14
	fewestBatches = 256 // in a series
	pilotDraws    = 4096
	blockDraws    = 1 << 15 // read at once
	// The table has 16 cells for each of 64 octaves, on each side of the median.
	cellShift = 52 - 4
	sideCells = 16 * 64
	firstCell = (1023 - 60) << 4 // the leading bits of 2⁻⁶⁰
)

// The functions of a draw whose batch sums are kept.
const (
	sumOfDraws = iota
	sumOfScores
	sumBelowLow
	sumBelowHigh
	sumKinds
)

// batching divides each series into batches. The draws left over count towards the moments alone.
type batching struct {
	series, batches, size int
}

// stream takes the draws of one value in order.
type stream struct {
	batching
	angles       *circle
	origin, unit float64
	scores       [2 * sideCells]float32
	marks        [3]float64 // the pilot's quantiles

	below               [3]float64 // how many draws are at most each mark
	count, sum, squares float64
	score, scoreSquared float64
	sums                [sumKinds][]float64
	thinned             []float64
}

func describeLong(draws Draws, values Spans, memory int, stats []Stats) error {
	series, length := shape(draws)
	b := batching{series: series, size: length / max(totalBatches/series, fewestBatches)}
	b.size = max(b.size, 2)
	b.batches = length / b.size
	width := min(max(memory*3/4/(8*((sumKinds+1)*series*b.batches+blockDraws)), 1), len(stats))
	spaces := newWorkspaces(series, b.batches, width, memory/4)
	held, streams := make([]float64, width*blockDraws), make([]stream, width)
	for first := 0; first < len(stats); first += width {
		batch := values.Slice(first, first+width)
		circles := batch.circles()
		taken, err := gatherPilot(draws, batch, held, blockDraws)
		if err != nil {
			return err
		}
		parallel(len(spaces), len(circles), func(worker, v int) {
			streams[v].start(b, held[v*blockDraws:][:taken], circles[v], &spaces[worker].sorter)
		})
		shares := min(len(spaces), len(circles))
		errs := make([]error, shares)
		parallel(shares, shares, func(_, i int) {
			from, to := i*len(circles)/shares, (i+1)*len(circles)/shares
			errs[i] = feed(draws, batch.Slice(from, to), streams[from:to], held[from*blockDraws:])
		})
		if err := cmp.Or(errs...); err != nil {
			return err
		}
		parallel(len(spaces), len(circles), func(worker, v int) { stats[first+v] = streams[v].finish(spaces[worker]) })
	}
	return nil
}

// feed gives each stream all the draws of its value.
func feed(draws Draws, spans Spans, streams []stream, held []float64) error {
	series, length := shape(draws)
	for s := range series {
		for from := 0; from < length; from += blockDraws {
			n := min(blockDraws, length-from)
			if err := gather(draws, spans, s, from, n, held, blockDraws); err != nil {
				return err
			}
			for v := range streams {
				streams[v].add(s, from, held[v*blockDraws:][:n])
			}
		}
	}
	return nil
}

// gatherPilot gathers short windows from all over the run, and returns the number of draws in them.
func gatherPilot(draws Draws, spans Spans, dst []float64, stride int) (int, error) {
	series, length := shape(draws)
	windows := min(max(series*length>>13, 32), 512)
	n := pilotDraws / windows
	for i := range windows {
		if err := gather(draws, spans, i%series, (length-n)*i/(windows-1), n, dst[i*n:], stride); err != nil {
			return 0, err
		}
	}
	return windows * n, nil
}

func (s *stream) start(b batching, pilot []float64, bounds [2]float64, sorter *sorter) {
	n := b.series * b.batches
	*s = stream{batching: b, unit: 1, sums: s.sums, thinned: resize(s.thinned, n)}
	for kind := range s.sums {
		s.sums[kind] = resize(s.sums[kind], n)
		clear(s.sums[kind])
	}
	if bounds[0] != bounds[1] {
		s.angles = newCircle(bounds, pilot)
		uncounted := *s.angles
		uncounted.unwrap(pilot)
	}
	if !sorter.sort(pilot) {
		return
	}
	sorted := sorter.sorted
	for i, p := range probabilities {
		s.marks[i] = Quantile(sorted, p) + 0 // never −0, whose sign would be counted
	}
	s.origin, s.unit = s.marks[1], unitOf(sorted[len(sorted)-1]/2-sorted[0]/2)
	// rank counts the pilot's draws below an edge. A cell holds its edge nearer the median.
	rank := func(edge float64) float64 {
		below, _ := slices.BinarySearchFunc(sorted, edge, func(x, edge float64) int {
			if d := (x - s.origin) / s.unit; d < edge || d == edge && edge < 0 {
				return -1
			}
			return 1
		})
		return float64(below)
	}
	for side, sign := range []float64{1, -1} {
		edge := func(cell int) float64 { return sign * math.Float64frombits(uint64(firstCell+cell)<<cellShift) }
		inner := rank(-edge(1))
		for cell := range sideCells {
			outer := rank(edge(cell + 1))
			s.scores[side*sideCells+cell] = float32(normalQuantile(((inner+outer)/2 + 0.5) / float64(len(sorted)+1)))
			inner = outer
		}
	}
}

func countUpTo(sorted []float64, limit float64) int {
	count, _ := slices.BinarySearch(sorted, math.Nextafter(limit, math.Inf(1)))
	return count
}

// add takes the draws of a series that begin at the given one.
func (s *stream) add(series, from int, x []float64) {
	if s.angles != nil {
		s.angles.unwrap(x)
	}
	for len(x) > 0 {
		batch, into := from/s.size, from%s.size
		n := min(s.size-into, len(x))
		sums := s.total(x[:n])
		if batch < s.batches {
			at := series*s.batches + batch
			if into == 0 {
				s.thinned[at] = x[0]
			}
			for kind, sum := range sums {
				s.sums[kind][at] += sum
			}
		}
		x, from = x[n:], from+n
	}
}

func (s *stream) total(x []float64) [sumKinds]float64 {
	var sum, squares, scores, scoresSquared float64
	var low, middle, high uint64
	origin, perUnit, marks := s.origin, 1/s.unit, s.marks
	for _, value := range x {
		d := (value - origin) * perUnit
		sum, squares = sum+d, squares+d*d
		// Sign bits count the draws above each mark without a branch.
		low, middle, high = low+math.Float64bits(marks[0]-value)>>63, middle+math.Float64bits(marks[1]-value)>>63, high+math.Float64bits(marks[2]-value)>>63
		b := math.Float64bits(d)
		cell := b<<1>>(cellShift+1) - firstCell
		if cell >= sideCells {
			cell = (sideCells - 1) &^ uint64(int64(cell)>>63)
		}
		z := float64(s.scores[(b>>63*sideCells+cell)%(2*sideCells)])
		scores, scoresSquared = scores+z, scoresSquared+z*z
	}
	n := uint64(len(x))
	low, middle, high = n-low, n-middle, n-high
	s.count, s.sum, s.squares, s.score, s.scoreSquared = s.count+float64(n), s.sum+sum, s.squares+squares, s.score+scores, s.scoreSquared+scoresSquared
	s.below[0], s.below[1], s.below[2] = s.below[0]+float64(low), s.below[1]+float64(middle), s.below[2]+float64(high)
	return [sumKinds]float64{sum, scores, float64(low), float64(high)}
}

func (s *stream) finish(w *workspace) Stats {
	stats := unknown()
	if stats.NotFinite = math.IsNaN(s.squares-s.squares) || !w.sort(s.thinned); stats.NotFinite {
		return stats
	}
	n := s.count
	// The share of all draws below a mark corrects the thinned draws' quantile near it.
	for i, p := range probabilities {
		excess := float64(countUpTo(w.sorted, s.marks[i]))/float64(len(w.sorted)) - s.below[i]/n
		stats.Quantiles[i] = Quantile(w.sorted, p+excess)
	}
	variance := max(s.squares-s.sum*s.sum/n, 0) / (n - 1)
	stats.Mean, stats.SD = s.origin+s.sum/n*s.unit, math.Sqrt(variance)*s.unit
	if s.squares == 0 {
		stats.MCSE, stats.Constant, stats.Stuck = 0, true, true
		return stats
	}
	// The effective sample size is the variance of a draw over that of the mean.
	ess := func(kind int, variance float64) float64 {
		w.split(s.sums[kind])
		if w.variance() == 0 || variance <= 0 {
			return n
		}
		return min(variance*float64(s.size)*float64(s.size)/w.variance()*w.ess(), n*math.Log10(n))
	}
	meanESS := ess(sumOfDraws, variance)
	stats.MCSE, stats.Length = stats.SD/math.Sqrt(meanESS), math.Ceil(n/meanESS)
	stats.BulkESS = ess(sumOfScores, (s.scoreSquared-s.score*s.score/n)/n)
	low, high := s.below[0]/n, s.below[2]/n
	stats.TailESS = min(ess(sumBelowLow, low*(1-low)), ess(sumBelowHigh, high*(1-high)))
	stats.Stuck = anyConstant(s.thinned, s.batches)
	period := 0.0
	if s.angles != nil {
		period = s.angles.period
	}
	stats.Modes = findModes(w.sorted, stats.TailESS, period)
	_, rhat := w.ranked()
	stats.RHat = max(rhat, 1)
	if s.angles != nil {
		s.angles.revise(&stats)
	}
	return stats
}
