package peaks

import (
	"math"
	"slices"

	"temper.example/temper/proposals/optimize"
)

// Where climbs fall short of the top, the way in is long and curved. A chain can stay on a terrace of it for all
// of its warm-up, so the chains begin where a patient search's longer climbs have agreed.

// pace is how a search climbs.
type pace struct {
	calls, memory int
	footDrop      float64
	// slack is how far apart in height two climbs to one top may end.
	slack float64
}

func usualPace(n int) pace {
	return pace{calls: climbCalls(n), memory: optimize.UsualMemory, footDrop: footDrop * float64(n), slack: 1}
}

// patientPace has more slack, since long climbs stall at scattered points of a ridge.
func patientPace(n int) pace {
	return pace{
		calls: longerClimb * climbCalls(n), memory: patientMemory,
		footDrop: patientFootDrop * float64(n), slack: mattersWithin + math.Sqrt(doubtEach*float64(n)),
	}
}

// newPatientSearch goes on from a plain search, in its space.
func newPatientSearch(plain *search, seed uint64) *search {
	s := newSearch(plain.team, plain.space, seed)
	s.plain, s.patient, s.pace = plain, true, patientPace(s.size())
	return s
}

// fellShort reports whether the highest plain climb was given up. A funnel has no top to reach, and a hierarchy that is
// easy once recentred learns its coordinates sooner from scattered starts.
func (p *Pilot) fellShort() bool {
	plain := p.plain
	return plain.smooth() && plain.climbs > 0 && plain.overtopped() && len(plain.edges) == 0 &&
		plain.size() <= mostPatient && !p.recentred.centred && !p.recentred.mostlySound()
}

// inherit takes the peaks that the short climbs did reach, which may hold mass.
func (s *search) inherit() {
	for _, k := range s.plain.peaks {
		own := *k
		own.widths = slices.Clone(k.widths) // which weighing changes
		s.peaks = append(s.peaks, &own)
	}
	s.optima = s.plain.optima
}

// isTop reports whether a peak has about the greatest height.
func (s *search) isTop(k *peak) bool { return k.height > s.peaks[0].height-s.pace.slack }

// mostlySound reports whether most climbs ended at the height of a top, or of a peak that a Gaussian fits.
// A funnel, or a valley that is too thin, stalls them at scattered heights.
func (s *search) mostlySound() bool {
	sound := 0
	for _, end := range s.ends {
		if slices.ContainsFunc(s.peaks, func(k *peak) bool { return (k.fits || s.isTop(k)) && math.Abs(k.height-end) < s.pace.slack }) {
			sound++
		}
	}
	return 2*sound > len(s.ends)
}

// agreed reports whether this is a patient search that can be trusted.
func (s *search) agreed() bool { return s.patient && !s.overtopped() && s.mostlySound() }

// keepTops has some chains begin at a top that no Gaussian fits, however light it seems. Where climbs must crawl,
// the curvature there can understate the mass by hundreds of nats.
func (s *search) keepTops() {
	if !s.agreed() {
		return
	}
	heaviest := s.heavy(0)[0].logMass
	for _, k := range s.peaks {
		if s.isTop(k) && !k.fits {
			k.logMass = heaviest
		}
	}
}
