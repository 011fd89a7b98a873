package peaks

import (
	"encoding/json"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/linalg"
	"temper.example/temper/samplers/schedule"
	"temper.example/temper/samplers/walker"
)

// Found is what the chains need of a search that met several optima, or an edge. They all share it.
type Found struct {
	*space
	Report framework.Peaks
	// The chains take turns among starts. With jumps, modes follow Report.Modes.
	starts, modes []*peak
	// halfPlain leaves every other chain to find its own start.
	halfPlain bool
	edges     []edge
	size      int // in coordinates
}

// found returns what the chains need of a finished search, which may be nothing.
func (s *search) found() *Found {
	f := s.chooseModes()
	f.space, f.edges, f.size = s.space, s.edges, s.size()
	return f
}

// mustChoose reports whether the chains may need to be told where to begin.
func (s *search) mustChoose() bool { return len(s.peaks) > 1 || s.agreed() }

func (s *search) chooseModes() *Found {
	// Below the neck of a funnel, what such searches take for peaks may be stalls in it.
	if !s.mustChoose() || len(s.peaks) == 1 && s.peaks[0].fits || (s.recentring != nil || s.rough != nil) && s.overtopped() {
		return new(Found)
	}
	isJoined := func(k *peak) bool { return k.joined }
	heavy, reached := s.heavy(mattersWithin), slices.DeleteFunc(s.heavy(jumpsWithin), isJoined)
	separate, alike := slices.DeleteFunc(slices.Clone(heavy), isJoined), allCopies(heavy)
	// The top of a peak that no Gaussian fits may be far from its mass, so without need the chains do not start there.
	if len(separate) == 1 && !heavy[0].fits && (len(s.edges) > 0 || !s.mayTrap(heavy[0])) {
		return new(Found)
	}
	// Where values are held, a mode that is light may be heavy at others.
	if len(separate) == 1 && s.holds {
		return new(Found)
	}
	// A hierarchy's warm-up learns its coordinates sooner from scattered starts.
	if len(reached) == 1 && s.recentring != nil && !s.mayTrap(heavy[0]) {
		return new(Found)
	}
	// Differences stall at any jump in the likelihood, so only a Gaussian's draws can vouch for such a peak.
	if s.blind && slices.ContainsFunc(separate, func(k *peak) bool { return !k.fits }) {
		return new(Found)
	}
	seldom := seldomShare(heavy, fewestHits) > unsettledShare
	f := &Found{Report: framework.Peaks{Climbs: s.climbs, Optima: s.optima}, starts: separate, modes: separate, halfPlain: s.overtopped()}
	r := &f.Report
	// Jumps among some of a mode's many relabellings would hide that the rest are missing.
	r.Jumps = len(reached) > 1 && len(reached) <= mostJumpedTo && !s.overtopped() && (!alike || !seldom) && len(s.edges) == 0 &&
		!slices.ContainsFunc(separate, func(k *peak) bool { return !k.fits })
	r.Copies = slices.ContainsFunc(separate[1:], separate[0].copies)
	r.Unfinished = heavy[0].fits && s.exhausted() && seldom && !r.Copies || len(s.neighbours) > 0
	switch plain := slices.DeleteFunc(slices.Clone(separate), func(k *peak) bool { return !k.plain }); {
	case r.Jumps:
		f.modes = slices.DeleteFunc(reached, func(k *peak) bool { return !k.fits })
		r.Jumps = len(f.modes) > 1
	case alike && len(plain) == 1 && s.sites[0].starter.HasInit(): // which has chosen a labelling
		f.starts, f.modes = plain, plain
	}
	s.describe(f)
	return f
}

// mayTrap reports whether the chains' own starts lead to a lower peak than the heaviest, or never to its height.
// A higher and lighter one is the neck of a funnel, which chains leave by themselves.
func (s *search) mayTrap(heaviest *peak) bool {
	if s.recentring != nil { // the chains begin without it, so any peak may draw them that a second climb has confirmed
		return slices.ContainsFunc(s.peaks, func(k *peak) bool { return k != heaviest && k.hits > 1 })
	}
	if s.patient {
		return true
	}
	level := false
	for _, k := range s.peaks {
		if k.plain && k.height < heaviest.height-deepDip && !k.joined {
			return true
		}
		level = level || k.plain && k.height < heaviest.height+deepDip
	}
	return !level
}

func (s *search) describe(f *Found) {
	logMasses := make([]float64, len(f.modes))
	for i, k := range f.modes {
		logMasses[i] = k.logMass
		if f.Report.Jumps {
			logMasses[i] = k.drawnMass
		}
	}
	total := floats.LogSumExp(logMasses)
	for i, k := range f.modes[:min(len(f.modes), mostJumpedTo)] {
		mode := framework.Mode{Share: math.Exp(logMasses[i] - total), Near: s.sites[0].spec.Params.Format(k.answer.x)}
		f.Report.Modes = append(f.Report.Modes, mode)
	}
}

// Load reads a search's findings. It gives nil for those of a model of another shape.
func Load(setup framework.SamplerSetup, model framework.Model, findings []byte) (*Found, error) {
	spec := model.Spec()
	f := &Found{space: newSpace(spec, len(setup.Moves) == 0, mostScanned)}
	err := framework.Load(f, findings)
	if f.size > transform.Free(spec.Params, f.block).Size() { // so they are a crowded search's
		f.space = newSpace(spec, len(setup.Moves) == 0, mostCrowded)
		err = framework.Load(f, findings)
	}
	if err != nil || f.size != transform.Free(spec.Params, f.block).Size() || len(f.base) > 0 && len(f.base) != spec.Params.Size() {
		return nil, err
	}
	f.restore(model)
	return f, nil
}

// joinsJumps reports whether NUTS is to move in each mode's own coordinates. Among a hierarchy's modes those that it learns
// itself serve better: ten times so for a Gaussian process whose length has a long tail.
func (f *Found) joinsJumps() bool { return f.Report.Jumps && f.smooth() && f.recentring == nil }

// Jumps returns the move that passes between the modes, where it is a move of its own. Otherwise it gives nil.
func (f *Found) Jumps() *framework.Move {
	if !f.Report.Jumps || f.joinsJumps() {
		return nil
	}
	return &framework.Move{Proposal: f.jumpsAlone(), Params: f.names}
}

// Adapted returns the gradient proposal as what was found needs it, and whether that is another.
func (f *Found) Adapted(entry framework.ProposalEntry) (framework.ProposalEntry, bool) {
	switch {
	case len(f.edges) > 0:
		return withEdges(entry, f.edges), true
	case f.joinsJumps():
		return f.withJumps(entry), true
	}
	return entry, false
}

// Start places the walker of a chain near one of the modes. Where they hold unlike masses, R-hat then shows whether
// the chains can pass between them.
func (f *Found) Start(w *walker.Walker, worker *schedule.Worker, chain int, rng *framework.Stream) error {
	if len(f.starts) == 0 || f.halfPlain && chain%2 == 1 {
		return w.Start()
	}
	if f.halfPlain {
		chain /= 2
	}
	k, c := f.starts[chain%len(f.starts)], newSite(worker, f.space).newClimber(rng)
	offset, u, gradient := make([]float64, len(k.u)), make([]float64, len(k.u)), make([]float64, len(k.u))
	linalg.FillNormal(rng, offset)
	centre := k.u
	if k.fits {
		k.factor.MulL(offset)
	} else { // its top may be far from its mass
		centre = k.foot
		vec.Mul(offset, offset, k.widths)
	}
	for halvings := range mostHalvings {
		vec.AddScaled(u, centre, math.Ldexp(1, -halvings), offset)
		logDensity, err := c.evaluate(u, gradient)
		if err != nil {
			return err
		}
		if logDensity > k.height-startDrop*float64(len(u)) {
			return w.Place(c.point.X)
		}
	}
	return w.Start()
}

// State implements [framework.Stateful].
func (f *Found) State(a *framework.Archive) {
	report, err := json.Marshal(f.Report)
	a.Bytes(&report)
	if err == nil && a.Loading() {
		err = json.Unmarshal(report, &f.Report)
	}
	a.Fail(err)
	f.space.State(a)
	peaksState(a, &f.starts)
	peaksState(a, &f.modes)
	edgesState(a, &f.edges)
	a.Int(&f.size)
	a.Bool(&f.halfPlain)
}
