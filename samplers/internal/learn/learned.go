package learn

import (
	"encoding/json"
	"math"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
	"temper.example/temper/proposals/density"
	"temper.example/temper/proposals/linalg"
	"temper.example/temper/samplers/schedule"
	"temper.example/temper/samplers/walker"
)

// Learned is what a pilot has found. It is frozen, and all chains share it.
type Learned struct {
	Report framework.Search

	coordinates []framework.Coordinate
	proposal    []byte  // a saved Blend, of which each user loads its own
	logZ        float64 // a rough log evidence, which sets the unit of the weights
	// copies is the mean number of draws that come of one draw from the proposal.
	copies float64
	block  int // groups of calls that a chain makes at once
	speeds speeds
	// regions are Gaussians, between which and the prior the temperatures lie.
	regions []gaussian
}

// Load reads a pilot's findings.
func Load(params framework.Params, findings []byte) (*Learned, error) {
	l := &Learned{coordinates: transform.Whole(params).Coordinates()}
	return l, framework.Load(l, findings)
}

func newLearned(m *modelPosterior, s *search, f *fitter) (l *Learned, err error) {
	l = &Learned{Report: s.report(), speeds: f.speeds, logZ: f.logZ, block: blockBatches * f.Batch}
	l.copies = min(1, copiesPerEffectiveDraw*f.efficiency) * f.drawnInside / float64(f.group)
	if l.proposal, err = framework.Save(f.blend(finalPower)); err != nil {
		return nil, err
	}
	l.regions = f.gaussians()
	for _, g := range l.regions {
		l.Report.Modes = append(l.Report.Modes, framework.Mode{Share: g.weight, Near: m.format(g.typical)})
	}
	r := &l.Report
	r.FromStarts, r.Efficiency, r.Good, r.NaNs = !m.exactPrior, f.efficiency, f.good, m.nans
	fromPrior := 1 / (1 + math.Exp(f.logZ-m.logAtoms))
	if share := max(fromPrior, m.atomsNearBest); share > math.Exp(-mattersWithin) {
		r.AtBounds, r.PriorReachesBounds = share, fromPrior > share/10
	}
	r.Best, r.BestLogPrior, r.BestLogLike = m.best.X, m.best.LogPrior, m.best.LogLike
	r.Unfinished = r.Unfinished || len(s.within(mattersWithin)) > mostRegions && len(l.regions) > mostRegions/2
	if m.nans > 0 {
		r.NaNPoint = m.spec.Params.Format(m.nanPoint)
	}
	return l, nil
}

// Block is the number of calls that a chain of weighted draws makes at once.
func (l *Learned) Block() int { return l.block }

// Start places a walker at a draw from the proposal. Failing that, the walker finds a point for itself.
func (l *Learned) Start(w *walker.Walker, worker *schedule.Worker, rng *framework.Stream) error {
	q, err := l.newBlend()
	spec := worker.Model.Spec()
	free, p, u := transform.Whole(spec.Params), framework.NewPoint(spec), make([]float64, len(l.coordinates))
	for try := 0; try < mostStarts && l.Report.Draws > 0 && err == nil; try++ {
		drawInside(q, rng, u)
		if !linalg.IsFinite(free.Forward(u, p.X)) {
			continue
		}
		if err := worker.Evaluate(p); err != nil {
			return err
		}
		w.Sanitise(p)
		// A draw from the heavy tails can be so far out that a chain would take long to come in.
		if p.LogPrior+p.LogLike+free.Forward(u, p.X)-q.LogDensity(u) > l.logZ-farthestStart {
			return w.Place(p.X)
		}
	}
	if err != nil {
		return err
	}
	return w.Start()
}

func (l *Learned) newBlend() (*density.Blend, error) {
	b := &density.Blend{Coordinates: l.coordinates}
	return b, framework.Load(b, l.proposal)
}

// State implements [framework.Stateful].
func (l *Learned) State(a *framework.Archive) {
	report, err := json.Marshal(l.Report)
	a.Bytes(&report)
	if err == nil && a.Loading() {
		err = json.Unmarshal(report, &l.Report)
	}
	if err != nil {
		a.Fail(err)
	}
	a.Bytes(&l.proposal)
	a.Float(&l.logZ, &l.copies)
	a.Int(&l.block)
	l.speeds.State(a)
	listState(a, &l.regions, func(g *gaussian) { g.State(a) })
}
