package learn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/proposals/optimize"
)

// search looks for modes. It evaluates draws from the prior in sweeps, and after each climbs from those that
// the known modes explain worst. The climbs share their batches with probes near the known modes, which
// give further starts. Once climbs have long found nothing that matters, it sweeps the modes' neighbourhood (neighbours.go).
type search struct {
	SearchOptions
	posterior Posterior
	rng       *framework.Stream
	wanted    int // draws from the prior

	fromPrior, fromProbes, strays candidates
	neighbours                    []Point // that have yet to be looked at
	// Of the neighbourSweeps, sweepsAtNews came before the last mode that matters.
	neighbourSweeps, sweepsAtNews int
	climbs                        []climb
	modes                         []*mode
	priorDraws, possible          int
	// A sweep lasts until sweepEnd draws from the prior, and climbs have been owed to the first searched of them.
	sweepEnd, searched int
	lowest, highest    float64 // of the log likelihoods above -Inf
	noise              float64 // in the log density; negative until it has been measured
	started, calls     int
	// quiet counts the climbs since the last that found a mode that matters, and owed those that this sweep must yet start.
	quiet, owed int
	done        bool
}

// climb is a search for one peak. It is surprised if it began where the known modes predict too little.
type climb struct {
	*optimize.Search
	surprised bool
}

func newSearch(posterior Posterior, rng *framework.Stream, options SearchOptions) *search {
	wanted := options.wholeBatches(options.Search)
	return &search{
		SearchOptions: options, posterior: posterior, rng: rng, wanted: wanted, sweepEnd: min(wanted, firstSweep), noise: -1,
		lowest: math.Inf(1), highest: math.Inf(-1),
	}
}

// step evaluates one batch, and a further one for each new optimum.
func (s *search) step() error {
	if s.priorDraws < s.sweepEnd {
		return s.sweep()
	}
	if s.noise < 0 {
		return s.measureNoise()
	}
	if err := s.startClimbs(); err != nil {
		return err
	}
	switch {
	case len(s.climbs) > 0:
		return s.climb()
	case s.priorDraws < s.wanted:
		s.sweepEnd = min(s.wanted, s.priorDraws+mostCandidates)
	case s.searched < s.priorDraws:
		s.searched, s.owed = s.priorDraws, climbsInSweep
	case s.wantsNeighbours():
		return s.sweepNeighbours()
	default:
		s.done = true
	}
	return nil
}

func (s *search) drawPrior(n int) ([]Point, error) {
	return drawMany(s.posterior, s.rng, n, s.posterior.DrawPrior)
}

func (s *search) notePriorDraws(points []Point) {
	for _, p := range points {
		if p.possible() {
			s.possible, s.lowest, s.highest = s.possible+1, min(s.lowest, p.LogLike), max(s.highest, p.LogLike)
		}
	}
	s.fromPrior.add(points, s.modes)
	s.priorDraws += len(points)
}

func (s *search) sweep() error {
	points, err := s.drawPrior(min(s.wholeBatches(s.sweepEnd-s.priorDraws), batchesInStep*s.Batch))
	for i := 0; s.priorDraws == 0 && i < min(startDraws, len(points)) && err == nil; i++ {
		err = s.posterior.DrawStart(s.rng, points[i].X)
	}
	if err == nil {
		err = s.evaluate(points)
	}
	if err != nil {
		return err
	}
	s.notePriorDraws(points)
	s.searched, s.owed = s.priorDraws, climbsInSweep
	// Where all draws are alike, there is nothing to climb yet.
	if s.priorDraws >= s.sweepEnd && s.lowest >= s.highest && s.priorDraws < max(s.wanted, mostFeatureless) {
		s.sweepEnd = s.priorDraws + batchesInStep*s.Batch
	}
	if s.priorDraws >= s.sweepEnd && s.lowest >= s.highest && s.highest < floorBelow {
		return &noDensityError{draws: s.priorDraws, last: points[len(points)-1].X}
	}
	return nil
}

// noDensityError says that the posterior was zero at every draw from the prior.
type noDensityError struct {
	draws int
	last  []float64
}

func (e *noDensityError) Error() string {
	return fmt.Sprintf("the likelihood was zero or undefined at all %d draws from the prior", e.draws)
}

func (s *search) evaluate(points []Point) error {
	s.calls += len(points)
	return s.posterior.Evaluate(points)
}

// evaluateWithProbes fills the batch up while more points are of use, which costs no time where every worker has a call.
// Until a mode is known there is nothing to probe, so it fills up from the prior.
func (s *search) evaluateWithProbes(points []Point) (err error) {
	calls := s.wholeBatches(len(points))
	_, minor := s.countModes()
	switch {
	case minor >= ruggedModes:
		calls += s.Batch
	case len(s.Slow) > 0, // each would be a slow call
		len(s.modes) == 0 && s.priorDraws >= s.wanted,
		minor == 0 && len(s.fromProbes.list) >= enoughProbes && len(s.neighbours) >= neighbourDraws:
		calls = len(points)
	}
	filling, near := make([]Point, calls-len(points)), 0
	if len(s.modes) > 0 && minor == 0 {
		near = min(len(filling)*2/3, max(neighbourDraws-len(s.neighbours), 0))
		s.drawNeighbours(filling[:near])
	}
	if len(s.modes) == 0 {
		filling, err = s.drawPrior(len(filling))
	} else {
		err = newProber(s.posterior, s.modes).fill(s.rng, filling[near:])
	}
	if err != nil {
		return err
	}
	batch := slices.Concat(points, filling)
	if err := s.evaluate(batch); err != nil {
		return err
	}
	filling = batch[copy(points, batch):]
	if len(s.modes) == 0 {
		s.notePriorDraws(filling)
	} else {
		s.neighbours = append(s.neighbours, filling[:near]...)
		s.fromProbes.add(filling[near:], s.modes)
	}
	return nil
}

func (s *search) measureNoise() (err error) {
	best := candidates{slices.Clone(s.fromPrior.list)}
	var near [][]float64
	for len(near) < noiseLines && len(best.list) > 0 {
		near = append(near, best.take(highestUnexplained).X)
	}
	s.noise, err = measureNoise(near, spreads(s.posterior.Coordinates()), s.evaluateWithProbes)
	return err
}

// unsettled reports whether it is too soon to stop. The more optima there are, the likelier is one more
// that matters, so the longer it waits.
func (s *search) unsettled() bool {
	_, minor := s.countModes()
	return s.quiet+len(s.climbs) < quietClimbs+quietForMinor*min(minor, mostMinorModes) ||
		s.started < steepClimbs && len(s.modes) > 0 && s.modes[0].peaked && s.fromPrior.mostly(steep)
}

// effort is how many times as hard as by default it has been asked to look.
func (s *search) effort() float64 { return max(1, float64(s.Search)/float64(Defaults.Search)) }

func (s *search) spent() bool {
	return float64(s.calls) > s.effort()*float64(mostSearchCalls(len(s.posterior.Coordinates()))) || len(s.modes) >= mostModes
}

// climb takes every climb one request further.
func (s *search) climb() error {
	var points []Point
	ends := make([]int, len(s.climbs))
	for i, climb := range s.climbs {
		for x := range climb.Ask() {
			points = append(points, Point{X: x})
		}
		ends[i] = len(points)
	}
	if err := s.evaluateWithProbes(points); err != nil {
		return err
	}
	values, first := logDensities(points), 0
	for i, climb := range s.climbs {
		climb.Tell(values[first:ends[i]])
		first = ends[i]
		if s.arrive(climb.Point()) {
			climb.Done = true
		} else if climb.Done {
			if err := s.settle(climb); err != nil {
				return err
			}
		}
	}
	s.climbs = slices.DeleteFunc(s.climbs, func(c climb) bool { return c.Done })
	return nil
}

// arrive ends a climb if it has reached a known mode.
func (s *search) arrive(x []float64, logDensity float64) bool {
	scratch := make([]float64, len(x))
	for _, m := range s.modes {
		if m.holds(x, logDensity, scratch) {
			s.quiet++
			return true
		}
	}
	return false
}

// settle measures the mode at which a climb has ended.
func (s *search) settle(climb climb) error {
	if s.arrive(climb.Best, climb.LogDensity) {
		return nil
	}
	s.quiet++
	m, err := expand(s.posterior.Coordinates(), climb.Best, climb.Widths, s.noise, s.evaluateWithProbes)
	if m == nil {
		return err
	}
	// Where a climb has stalled the mass is a poor guide, and only a far higher density is news.
	highest := !slices.ContainsFunc(s.modes, func(known *mode) bool { return known.expansion.Value > m.expansion.Value-mattersWithin })
	m.crawled, m.late = climb.Iterations() > quickClimb(len(climb.Best)), s.neighbourSweeps > 0
	if _, minor := s.countModes(); len(s.modes) > 0 && !m.crawled && minor < ruggedModes {
		if m.crawled, err = s.onSlope(m); err != nil {
			return err
		}
	}
	s.modes = append(s.modes, m)
	s.fromPrior.explain(m)
	s.fromProbes.explain(m)
	if highest || m.peaked && slices.Contains(s.within(mattersWithin), m) {
		s.quiet, s.sweepsAtNews = 0, s.neighbourSweeps
		if highest || climb.surprised {
			s.owed = climbsInSweep
		}
	}
	return nil
}

// onSlope reports whether the density never falls on the way from a mode to the highest, as from a step of a staircase.
func (s *search) onSlope(m *mode) (bool, error) {
	highest := slices.MaxFunc(s.modes, func(a, b *mode) int { return cmp.Compare(a.expansion.Value, b.expansion.Value) })
	from, line := m.place(), make([]Point, slopePoints)
	for k := range line {
		line[k].X = highest.place()
		for i, c := range s.posterior.Coordinates() {
			line[k].X[i] = from[i] + c.Difference(line[k].X[i], from[i])*math.Pow(float64(k)/slopePoints, 2)
		}
	}
	err := s.evaluateWithProbes(line)
	return !slices.ContainsFunc(line, func(p Point) bool { return p.LogLike < line[0].LogLike-s.noise }), err
}

func (s *search) State(a *framework.Archive) {
	coordinates := s.posterior.Coordinates()
	s.fromPrior.State(a)
	s.fromProbes.State(a)
	s.strays.State(a)
	listState(a, &s.neighbours, func(p *Point) { p.State(a) })
	listState(a, &s.climbs, func(c *climb) {
		if a.Loading() {
			c.Search = optimize.NewSearch(coordinates, make([]float64, len(coordinates)), 0)
		}
		c.State(a)
		a.Bool(&c.surprised)
		a.Float(&c.Stride)
	})
	listState(a, &s.modes, func(m **mode) {
		if a.Loading() {
			*m = new(mode)
		}
		(*m).state(a, coordinates)
	})
	a.Int(&s.priorDraws, &s.possible, &s.sweepEnd, &s.searched, &s.started, &s.calls, &s.quiet, &s.owed, &s.neighbourSweeps, &s.sweepsAtNews)
	a.Float(&s.noise, &s.lowest, &s.highest)
	a.Bool(&s.done)
}
