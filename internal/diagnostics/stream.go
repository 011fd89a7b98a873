package diagnostics

import (
	"math"
	"math/bits"

	"temper.example/temper/framework/vec"
)

// stream is what is known of one long value between passes.
type stream struct {
	Stats
	// active says that the next pass is needed.
	active bool

	sample []float64
	// only is the first draw of the series in hand, or NaN once another has differed.
	least, most, only float64
	angles            *circle
	origin, unit      float64

	// counted says that the sums of the draws' distances from origin are complete.
	counted      bool
	sum, squares float64
	selectors    [len(probabilities)]quantileSelector

	table scoreTable
	// The next pass tries reach lags, of batches of width draws. A spectrum has at most so many batches.
	reach, width, batches int
	// smooth says that the draws change so slowly that a spectrum needs few batches.
	smooth bool
	traces [signals]trace
}

// correlator gathers the autocovariances of series that come a block at a time.
type correlator interface {
	add(x, scratch []float64)
	// end follows the last block of a series.
	end()
	correlogram(n int) *correlogram
}

// trace is one signal's autocovariances and what they give.
type trace struct {
	// wanted says that the figures are not known yet, and exhaustive that lags has every lag.
	wanted, exhaustive bool
	// lags is nil unless the signal is in this pass. It takes the means of batches of width draws. If that is over 1, moments takes the draws themselves.
	lags, moments correlator
	width         int
	ess, rhat     float64
}

func (s *stream) reset() {
	*s = stream{
		Stats: unknown(), active: true, least: math.Inf(1), most: math.Inf(-1),
		sample: s.sample[:0], selectors: s.selectors, table: scoreTable{scores: s.table.scores},
	}
}

// survey is the first pass, which takes the range and an even sample.
func (s *stream) survey(w *streamingWorker, b block) {
	least, most := vec.Least(b.x), vec.Greatest(b.x)
	s.least, s.most = min(s.least, least), max(s.most, most)
	if b.from == 0 {
		s.only = least
	}
	if least != s.only || most != s.only {
		s.only = nan
	}
	s.Stuck = s.Stuck || b.last && !math.IsNaN(s.only)
	n, first := w.series*w.length, b.part*w.length+b.from
	for size := min(sampleDraws, n); ; {
		at := (2*len(s.sample)+1)*n/(2*size) - first
		if at >= len(b.x) {
			return
		}
		s.sample = append(s.sample, b.x[at])
	}
}

// aim follows the survey.
func (s *stream) aim(w *streamingWorker, value Span) {
	least, most, bounds := s.least, s.most, value.circle()
	s.batches = mostBatches
	if value.Column.Size()*w.series*w.length > largeVariable {
		s.batches = fewBatches
	}
	switch {
	case math.IsNaN(least - least + most - most):
		s.Stats, s.active = unknown(), false
		s.NotFinite = true
		return
	case least == most:
		s.Stats, s.active = constant(least), false
		return
	case bounds[0] != bounds[1]:
		s.angles = newCircle(bounds, s.sample)
		s.angles.unwrap(s.sample)
		least, most = s.angles.centre-s.angles.period, s.angles.centre+s.angles.period
	}
	w.sort(append(s.sample, least, most))
	s.sample = append(s.sample[:0], w.sorted...)
	s.origin, s.unit = Quantile(s.sample, 0.5), unitOf(most/2-least/2)
	for i, p := range probabilities {
		s.selectors[i].aim(p, w.series*w.length, s.sample, mostKept)
	}
}

// distances returns the draws in units of the range, from the origin.
func (s *stream) distances(w *streamingWorker, x []float64) []float64 {
	d := w.signals[distanceSignal][:len(x)]
	vec.Affine(d, 1/s.unit, x, -s.origin/s.unit)
	return d
}

// sift is the pass for the quantiles and, the first time, the moments.
func (s *stream) sift(w *streamingWorker, b block) {
	for i := range s.selectors {
		if !s.selectors[i].found {
			s.selectors[i].add(b.x, w.scratch)
		}
	}
	if s.counted {
		return
	}
	d := s.distances(w, b.x)
	s.sum, s.squares = s.sum+vec.Sum(d), s.squares+vec.Dot(d, d)
	if s.angles != nil {
		s.angles.add(b.x)
	}
	if b.part == 0 && b.from == 0 {
		s.plan(w, d)
	}
}

// plan chooses the batches and the lags from a first block. Most sums end within six autocorrelation
// lengths, and a wrong guess costs only time.
func (s *stream) plan(w *streamingWorker, x []float64) {
	w.load(x, 1)
	tau := max(1, w.autocorrelationTime(w.at(0)))
	s.smooth = w.at(min(w.length/ownBatches, len(x)-1)) > alikeInBatch*w.at(0)
	widest := min(w.series*w.length/fewestBatches, w.length/fewestInSeries)
	for s.width = 1; 2*s.width <= widest && float64(4*s.width) <= tau; {
		s.width *= 2
	}
	if reach := 6*tau/float64(s.width) + lagTile/2; reach <= mostReach {
		s.reach = int(math.Ceil(reach/lagTile)) * lagTile
	}
}

// settle follows a sift.
func (s *stream) settle(w *streamingWorker) {
	if !s.active {
		return
	}
	s.active, s.counted = false, true
	for i := range s.selectors {
		b := &s.selectors[i]
		if !b.found {
			b.settle(&w.sorter)
		}
		s.Quantiles[i], s.active = b.quantile, s.active || !b.found
	}
	if s.active {
		return
	}
	n := float64(w.series * w.length)
	s.Mean, s.SD = s.origin+s.sum/n*s.unit, math.Sqrt(max(s.squares-s.sum*s.sum/n, 0)/(n-1))*s.unit
	if s.SD > s.Quantiles[2]-s.Quantiles[0] { // a few far draws make the autocovariances jagged, which batches would hide
		s.reach, s.width = s.reach*s.width, 1
	} else if s.smooth {
		s.batches = min(s.batches, ownBatches)
	}
	s.origin = s.Quantiles[1]
	s.table.build(s.sample, s.origin, s.unit, &w.sorter, w.normal)
	for i := range s.traces {
		s.traces[i].wanted = true
	}
}

// prepare readies the signals that need a pass, until their spectra fill the room. It returns the memory that those take.
func (s *stream) prepare(w *streamingWorker, room int) (bytes int) {
	for i := range s.traces {
		t := &s.traces[i]
		switch {
		case !t.wanted, bytes > room:
			continue
		case i == foldedSignal:
			t.lags, t.width = newLagSums(0, false), 1
		case s.reach > 0 && s.reach <= mostReach:
			t.lags, t.width = newLagSums(s.reach, i >= lowSignal && s.width == 1), s.width
		default:
			t.width = min(1<<bits.Len(uint((w.length/2-1)/s.batches)), blockDraws)
			t.lags, t.exhaustive = &spectrum{transformer: &w.transformer}, true
			bytes += spectrumBytes * w.length / 2 / t.width
		}
		t.moments, s.active = newLagSums(0, false), true
	}
	return bytes
}

// correlate is a pass over the halves of the series.
func (s *stream) correlate(w *streamingWorker, b block) {
	d := s.distances(w, b.x)
	if s.traces[bulkSignal].lags != nil || s.traces[foldedSignal].lags != nil {
		s.table.lookUp(w.signals[bulkSignal][:], w.signals[foldedSignal][:], b.x, d)
	}
	// The rarer side of each tail's indicator has the same autocovariances as the other.
	limits := w.scratch[:len(b.x)]
	vec.Fill(limits, math.Nextafter(s.Quantiles[0], math.Inf(1)))
	vec.Less(w.signals[lowSignal][:len(b.x)], b.x, limits)
	vec.Fill(limits, s.Quantiles[2])
	vec.Less(w.signals[highSignal][:len(b.x)], limits, b.x)
	for i := range s.traces {
		if t := &s.traces[i]; t.lags != nil {
			t.add(w.signals[i][:len(b.x)], w.scratch, b.last)
		}
	}
}

// add takes a block, which it may change. A series' last few draws are in no batch, unless they fill one.
func (t *trace) add(x, scratch []float64, last bool) {
	if t.width > 1 {
		t.moments.add(x, scratch)
		x = batchMeans(x, t.width)
	}
	if len(x) > 0 {
		t.lags.add(x, scratch)
	}
	if last {
		t.lags.end()
		t.moments.end()
	}
}

// batchMeans works in place. The width is a power of two.
func batchMeans(x []float64, width int) []float64 {
	for ; width > 1; width /= 2 {
		for i := range len(x) / 2 {
			x[i] = 0.5 * (x[2*i] + x[2*i+1])
		}
		x = x[:len(x)/2]
	}
	return x
}

// conclude follows a pass over the halves.
func (s *stream) conclude(w *streamingWorker) {
	if !s.active {
		return
	}
	for i := range s.traces {
		t := &s.traces[i]
		if t.lags == nil {
			continue
		}
		// Batches have the same mean as their draws, and so the same ratio of variance to ESS.
		batches := t.lags.correlogram(w.length / 2 / t.width)
		draws, gain := batches, 1.0
		if t.width > 1 {
			draws = t.moments.correlogram(w.length / 2)
			gain = float64(t.width)
			if batches.variance() > 0 {
				gain = draws.variance() / batches.variance()
			}
		}
		t.ess, t.rhat = gain*batches.ess(), draws.rhat()
		t.wanted = math.IsNaN(t.ess) && i != foldedSignal
		switch i {
		case bulkSignal:
			s.Stray = draws.stray()
			if t.rhat >= GoodRHat {
				s.WithinESS = gain * batches.withinESS()
			}
		case distanceSignal:
			s.Length = math.Ceil(max(1, float64(t.width)*batches.autocorrelationTime(draws.at(0))))
			t.wanted = t.wanted || math.IsNaN(s.Length)
		}
		t.wanted, t.lags = t.wanted && !t.exhaustive, nil
	}
	s.active, s.reach = false, 3*s.reach
}

// finish returns the statistics once no pass is needed.
func (s *stream) finish() Stats {
	if s.NotFinite || s.Constant {
		return s.Stats
	}
	t := &s.traces
	s.MCSE, s.BulkESS, s.TailESS = s.SD/math.Sqrt(t[distanceSignal].ess), t[bulkSignal].ess, min(t[lowSignal].ess, t[highSignal].ess)
	s.RHat = max(t[bulkSignal].rhat, t[foldedSignal].rhat)
	sample := s.sample[1 : len(s.sample)-1] // without the range's ends
	if s.angles == nil {
		s.Modes = findModes(sample, s.TailESS, 0)
	} else {
		s.Modes = findModes(sample, s.TailESS, s.angles.period)
		s.angles.revise(&s.Stats)
	}
	return s.Stats
}
