// Package peaks looks for the modes of a posterior, by climbs, before independent chains begin. A few climbs usually
// agree, and that is the end of it. Where they do not, it climbs on (search.go), weighs the optima (weigh.go), starts the
// chains in those that matter (found.go) and, if Gaussians fit them, has the chains jump between them (jumps.go).
package peaks

import (
	"context"

	"temper.example/temper/framework"
	"temper.example/temper/samplers/schedule"
)

// Pilot searches in free coordinates. A hierarchy's highest point there is the neck of a funnel, which says nothing of
// the mass, so it is then searched with its effects recentred. That cannot stand alone, as it would hide the effects' own modes.
//
// Where the climbs of neither reached the top, a patient search makes longer ones. Where they held some values and found
// no jumps, a crowded search frees those. Both are mostly for the sake of the chains' starts.
type Pilot struct{ plain, recentred, patient, crowded *search }

// NewPilot spreads its climbs over the setup's workers.
func NewPilot(setup framework.SamplerSetup, seed uint64) (*Pilot, error) {
	workers := max(1, min(setup.Workers, setup.Chains, atOnce))
	team, err := schedule.NewTeam(setup.Model, workers, workers)
	if err != nil {
		return nil, err
	}
	spec, defaults := team[0].Model.Spec(), len(setup.Moves) == 0
	free := newSpace(spec, defaults, mostScanned)
	recentred := *free
	recentred.recentres = true
	p := &Pilot{plain: newSearch(team, free, seed), recentred: newSearch(team, &recentred, seed+1)}
	p.recentred.plain, p.patient = p.plain, newPatientSearch(p.plain, seed+3)
	if whole := newSpace(spec, defaults, mostCrowded); whole.crowded() {
		p.crowded = newSearch(team, whole, seed+2)
	}
	return p, nil
}

// current returns the search that is under way, or nil at the end.
func (p *Pilot) current() *search {
	switch {
	case !p.plain.done:
		return p.plain
	case !p.recentred.done && len(p.plain.edges) == 0 && !p.plain.blind:
		return p.recentred
	case !p.patient.done && p.fellShort():
		return p.patient
	case p.crowded != nil && !p.crowded.done && !p.found().Report.Jumps:
		return p.crowded
	}
	return nil
}

// found returns the better of what the searches in free and in recentred coordinates found.
func (p *Pilot) found() *Found {
	f := p.plain.found()
	if p.patient.agreed() {
		f = p.patient.found()
	}
	if other := p.recentred.found(); other.betters(f) {
		return other
	}
	return f
}

// Advance implements [framework.Pilot]. An iteration is a round of climbs.
func (p *Pilot) Advance(ctx context.Context, n int) (done bool, err error) {
	for ; n > 0 && err == nil && p.current() != nil; n-- {
		err = p.current().round(ctx)
	}
	return p.current() == nil, err
}

// Findings are the saved state of a [Found], or nil if the chains may start as usual.
func (p *Pilot) Findings() ([]byte, error) {
	if p.current() != nil {
		return nil, nil
	}
	f := p.found()
	if p.crowded != nil && p.crowded.done {
		if other := p.crowded.found(); len(other.starts) >= max(1, len(f.starts)) {
			f = other
		}
	}
	if f.starts == nil && len(f.edges) == 0 {
		return nil, nil
	}
	return framework.Save(f)
}

// betters reports whether the modes of a recentred search are to be preferred: if they are more, or as many and no Gaussian
// fits the plain search's. Either search may have missed the heaviest.
func (f *Found) betters(plain *Found) bool {
	more := f.confirmed() - plain.confirmed()
	if f.confirmed() == 0 || len(plain.starts) == 0 || !plain.starts[0].fits || plain.halfPlain {
		return f.confirmed() > 0 && more >= 0
	}
	heavier := f.starts[0].logMass - plain.starts[0].logMass
	return more > 0 && heavier > -1 || f.starts[0].fits && heavier > 1
}

// confirmed counts the modes that a second climb or a Gaussian's draws bear out. A funnel stalls climbs at scattered points.
func (f *Found) confirmed() (modes int) {
	for _, k := range f.starts {
		if k.hits > 1 || k.fits {
			modes++
		}
	}
	return modes
}

// Stage names what it is doing.
func (p *Pilot) Stage() string { return "searching" }

// Evaluations implements [framework.Pilot].
func (p *Pilot) Evaluations() int {
	calls := p.plain.calls + p.plain.extra + p.recentred.calls + p.patient.calls
	if p.crowded != nil {
		calls += p.crowded.calls + p.crowded.extra
	}
	return calls
}

// State implements [framework.Stateful].
func (p *Pilot) State(a *framework.Archive) {
	p.plain.State(a)
	p.recentred.State(a)
	p.patient.State(a)
	if p.crowded != nil {
		p.crowded.State(a)
	}
}
