package peaks

import (
	"cmp"
	"context"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/optimize"
	"temper.example/temper/samplers/schedule"
)

// search makes rounds of climbs in one space.
type search struct {
	*space
	team  schedule.Team
	sites []*site
	seed  uint64
	pace  pace
	// plain is the first search, if this is a later one.
	plain *search
	// patient says that its climbs are long, and centred that its survey found a funnel.
	patient, centred bool

	peaks []*peak   // highest first
	ends  []float64 // the height at which each climb ended
	// ceiling is the highest point at which a climb was given up, as in the neck of a funnel. It may have no u.
	ceiling peak
	// neighbours are the points beside peaks from which climbs are still to begin, highest first.
	neighbours []*peak
	// arrivals counts the climbs that reached a peak, and optima the peaks, of which the lowest may have been forgotten.
	rounds, climbs, arrivals, optima, calls, extra, nans int
	edges                                                []edge
	// suspect says that the density has not been plainly concave, which would halve the calls.
	suspect bool
	done    bool
}

func newSearch(team schedule.Team, space *space, seed uint64) *search {
	s := &search{space: space, team: team, seed: seed, ceiling: peak{height: math.Inf(-1)}}
	for _, worker := range team {
		s.sites = append(s.sites, newSite(worker, space))
	}
	s.pace, s.done = usualPace(s.size()), s.size() == 0
	return s
}

func (s *search) size() int { return len(s.sites[0].coordinates) }

// each does n tasks, each with its own stream, so that nothing depends on which worker does it.
func (s *search) each(ctx context.Context, n int, work func(c *climber, task int) error) error {
	if n == 0 {
		return nil
	}
	team, climbers := s.team[:min(n, len(s.team))], make([]*climber, n)
	s.rounds++
	err := team.Each(ctx, func(w *schedule.Worker) error {
		return w.Run([]schedule.Chain{&tasks{(n - w.Index + len(team) - 1) / len(team), func(i int) error {
			task := w.Index + i*len(team)
			climbers[task] = s.sites[w.Index].newClimber(framework.NewStream(s.seed, uint64(s.rounds), uint64(task)))
			return work(climbers[task], task)
		}}})
	})
	for i := 0; i < n && err == nil; i++ {
		s.calls, s.extra, s.nans = s.calls+climbers[i].calls, s.extra+climbers[i].extra, s.nans+climbers[i].nans
	}
	return err
}

// ending is the outcome of a climb: a known peak, a new one, or a point at which it was given up.
type ending struct {
	origin
	*peak
	known, peaked, convex bool
}

func (s *search) round(ctx context.Context) error {
	if s.rounds == 0 {
		if err := s.prepare(ctx); err != nil || s.done {
			return err
		}
	}
	s.restore(s.team[0].Model)
	endings, beside := make([]ending, atOnce), s.takeNeighbours()
	err := s.each(ctx, atOnce, func(c *climber, task int) (err error) {
		var from origin
		if i := atOnce - 1 - task; i < len(beside) {
			from, err = c.originAt(beside[i])
		} else {
			from, err = s.chooseOrigin(c, task)
		}
		if endings[task].origin = from; err == nil && from.u != nil {
			endings[task], err = s.climb(c, from, s.pace.calls)
		}
		return err
	})
	if err != nil {
		return err
	}
	before := s.calls
	err = s.each(ctx, 1, func(c *climber, _ int) error {
		for _, e := range endings {
			if err := s.note(c, e); err != nil {
				return err
			}
		}
		return s.liftCeiling(c)
	})
	if err == nil {
		err = s.weigh(ctx)
	}
	s.calls = max(s.calls, before+1) // so that it ends even where no start is possible
	if s.done = err == nil && s.enough(); !s.done {
		return err
	}
	if s.recentring == nil && !s.crowded() && !s.blind {
		err = s.inspectTop(ctx)
	}
	return cmp.Or(err, s.confirm(ctx))
}

// inspectTop looks for trouble about the highest point reached.
func (s *search) inspectTop(ctx context.Context) error {
	top := &s.ceiling
	if len(s.peaks) > 0 && (top.u == nil || !s.overtopped()) {
		top = s.peaks[0]
	}
	return s.each(ctx, min(len(top.u), 1), func(c *climber, _ int) (err error) {
		if s.nans > 0 {
			err = c.checkRounding(top)
		}
		if err == nil && s.smooth() {
			s.edges, err = c.findEdges(top)
		}
		return err
	})
}

// climb goes on until it is level, or plainly on its way to a known peak, or has made so many calls.
func (s *search) climb(c *climber, from origin, calls int) (e ending, err error) {
	if e.origin = from; s.rough != nil {
		e.peak, e.peaked, err = c.ascend(from, roughCost*calls)
		e.convex = true
		return e, err
	}
	climb := optimize.NewClimb(c.evaluate, c.coordinates, from.u, from.gradient, from.logDensity)
	climb.Memory = s.pace.memory
	calls += c.calls
	path := trail{drop: s.pace.footDrop}
	for steps := 0; steps < arrivedSteps && !climb.Level && c.calls < calls; {
		if err := climb.Step(); err != nil {
			return e, err
		}
		path.follow(climb)
		ahead := s.peakAhead(c, climb)
		if ahead != e.peak {
			steps = 0
		}
		if e.peak = ahead; ahead != nil {
			steps++
		}
		e.known = steps == arrivedSteps
	}
	e.peaked, e.convex = climb.Peaked(), !climb.Concave
	if !e.known {
		u, _, height := climb.Point()
		path.follow(climb)
		e.peak = &peak{u: u, height: height, widths: climb.Widths(), foot: path.points[0].u}
	}
	return e, nil
}

// trail has a few of a climb's points, from the first that lies within drop of its height.
type trail struct {
	drop   float64
	points []origin
}

func (t *trail) follow(climb *optimize.Climb) {
	u, _, height := climb.Point()
	t.points = slices.DeleteFunc(t.points, func(o origin) bool { return o.logDensity < height-t.drop })
	if len(t.points) == 0 || height > t.points[len(t.points)-1].logDensity+t.drop/trailPoints {
		t.points = append(t.points, origin{u: slices.Clone(u), logDensity: height})
	}
}

// peakAhead returns a peak among whose typical points a climb stands, with the slope towards it that a quadratic would have.
func (s *search) peakAhead(c *climber, climb *optimize.Climb) *peak {
	u, gradient, logDensity := climb.Point()
	for _, k := range s.peaks {
		drop := k.height - logDensity
		if drop > 0 && drop < 2+float64(len(u))/2 && math.Abs(vec.Dot(gradient, c.offset(k.u, u))/(2*drop)-1) < arrivalTolerance {
			return k
		}
	}
	return nil
}

// note counts a climb towards the peak at which it ended.
func (s *search) note(c *climber, e ending) (err error) {
	for _, k := range e.passed {
		k.reachedFrom(e.origin)
	}
	// One of several well-separated Gaussians is as concave as can be, so that is no comfort.
	s.suspect = s.suspect || e.convex || e.passed != nil
	if e.peak == nil {
		return nil
	}
	s.climbs, s.ends = s.climbs+1, append(s.ends, e.height)
	switch {
	case e.known:
	case e.peaked && !s.strained(e.peak.u):
		if e.peak, err = s.admit(c, e.peak); err != nil {
			return err
		}
	default:
		if e.height > s.ceiling.height {
			s.ceiling = *e.peak
		}
		return nil
	}
	s.arrivals++
	e.reachedFrom(e.origin)
	return nil
}

func (k *peak) reachedFrom(o origin) {
	if k != o.base && o.beside == nil {
		k.hits++
	}
	k.plain = k.plain || o.plain
}

// admit returns the known peak on whose hill a new one lies, or else adds it.
func (s *search) admit(c *climber, fresh *peak) (*peak, error) {
	fresh.foundAt = s.climbs
	dip := leastDip
	if s.rough != nil { // a rough coordinate has a shallow dip at every step
		dip = deepDip
	}
	for i, known := range s.peaks {
		// A climb that stalls on a slope may end far below its peak. Only the highest few are worth the calls to show that.
		if i >= mostCompared && math.Abs(known.height-fresh.height) > max(1, dip) {
			continue
		}
		separate, err := c.dips(fresh, known, dip)
		if err != nil || !separate && fresh.height < known.height+copyHeight {
			return known, err
		}
		if !separate {
			fresh.hits, fresh.plain, fresh.foundAt = known.hits, known.plain, known.foundAt
			s.peaks, s.optima = slices.Delete(s.peaks, i, i+1), s.optima-1
			break
		}
	}
	if _, err := c.evaluate(fresh.u, make([]float64, len(fresh.u))); err != nil {
		return nil, err
	}
	fresh.answer = answerAt(c.point)
	place, _ := slices.BinarySearchFunc(s.peaks, fresh, func(a, b *peak) int { return cmp.Compare(b.height, a.height) })
	s.peaks, s.optima = slices.Insert(s.peaks, place, fresh), s.optima+1
	s.peaks = s.peaks[:min(len(s.peaks), mostPeaks)]
	s.queueNeighbours(fresh)
	return fresh, nil
}

// overtopped reports whether a climb that was given up had passed every peak.
func (s *search) overtopped() bool {
	return len(s.peaks) == 0 || s.ceiling.height > s.peaks[0].height+s.pace.slack
}

// liftCeiling gives such a climb one more chance, where the choice among several peaks hangs on it.
func (s *search) liftCeiling(c *climber) error {
	if len(s.peaks) < 2 || !s.overtopped() || s.ceiling.u == nil {
		return nil
	}
	from := origin{u: s.ceiling.u, gradient: make([]float64, s.size()), logDensity: s.ceiling.height}
	if _, err := c.evaluate(from.u, from.gradient); err != nil {
		return err
	}
	e, err := s.climb(c, from, longerClimb*s.pace.calls)
	if err != nil {
		return err
	}
	s.ceiling, s.climbs = peak{height: math.Inf(-1)}, s.climbs-1
	err = s.note(c, e)
	s.ceiling.u = nil
	return err
}

// enough spends little while the climbs agree, and more the more they have shown that there is to find.
func (s *search) enough() bool {
	n, calls := s.size(), s.calls
	if s.rough != nil {
		calls /= roughCost
	}
	switch {
	case s.climbs == 0:
		return s.rounds >= barrenRounds
	case s.arrivals == 0, s.exhausted(), s.recentring != nil && s.overtopped():
		return true
	case len(s.neighbours) > 0 && !s.overtopped():
		return false
	case s.crowded():
		return s.climbs >= crowdedClimbs
	case len(s.peaks) == 1 && s.recentring != nil:
		return s.climbs >= recentredClimbs || calls >= 3*firstCalls(n)
	case len(s.peaks) == 1 && !s.suspect:
		return calls >= firstCalls(n)/2
	case len(s.peaks) == 1:
		return calls >= firstCalls(n) && s.arrivals >= enoughHits || calls >= firstCalls(n)*3/2
	}
	heavy, hits := s.heavy(mattersWithin), 0
	for _, k := range heavy {
		if k.copies(heavy[0]) {
			hits += k.hits
		}
	}
	alike := allCopies(heavy)
	switch {
	case s.overtopped() || !heavy[0].fits && calls >= fewCalls(n):
		return true
	case len(heavy) > 1 && alike && calls >= copyCalls:
		return true
	case !alike && s.stillFinding():
		return false
	}
	return hits >= enoughHits && seldomShare(heavy, eachHits) < settledShare && (alike && calls >= trapCalls(n) || calls >= manyModeCalls)
}

func (s *search) exhausted() bool { return s.calls+s.extra >= mostCalls }

// stillFinding reports whether the later half of the climbs added real mass to the modes that jumps would reach.
// Jumps among a part of many small modes would mix well, and hide that the rest are missing.
func (s *search) stillFinding() bool {
	reached := s.heavy(jumpsWithin)
	return len(reached) <= mostJumpedTo && massShare(reached, func(k *peak) bool { return 2*k.foundAt > s.climbs }) > lateShare
}

func (s *search) State(a *framework.Archive) {
	s.space.State(a)
	peaksState(a, &s.peaks)
	if s.rough != nil {
		peaksState(a, &s.neighbours)
	}
	s.ceiling.State(a)
	a.Growing(&s.ends)
	a.Int(&s.rounds, &s.climbs, &s.arrivals, &s.optima, &s.calls, &s.extra, &s.nans)
	edgesState(a, &s.edges)
	a.Bool(&s.suspect, &s.centred, &s.done)
}
