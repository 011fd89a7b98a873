package learn

import (
	"cmp"
	"math"
	"slices"

	"temper.example/temper/framework"
)

// countModes counts the true peaks that matter, and those that do not.
func (s *search) countModes() (major, minor int) {
	heaviest := math.Inf(-1)
	for _, m := range s.modes {
		heaviest = max(heaviest, m.logMass)
	}
	for _, m := range s.modes {
		switch {
		case !m.peaked:
		case m.logMass >= heaviest-mattersWithin:
			major++
		case !m.crawled:
			minor++
		}
	}
	return major, minor
}

// within returns the modes whose log mass is within so many nats of the greatest, heaviest first.
func (s *search) within(nats float64) []*mode {
	modes := slices.SortedStableFunc(slices.Values(s.modes), func(a, b *mode) int { return cmp.Compare(b.logMass, a.logMass) })
	if first := slices.IndexFunc(modes, func(m *mode) bool { return m.logMass < modes[0].logMass-nats }); first > 0 {
		return modes[:first]
	}
	return modes
}

// shoulders returns wider copies of the heaviest modes, where points at some distance suggest that a peak stands on
// a broad base with mass of its own. Every climb from such a base ends at the peak, so no climb shows it.
func (s *search) shoulders() (shoulders []region) {
	modes := s.within(mattersWithin)
	for _, m := range modes[:min(len(modes), mostShoulders)] {
		if base := s.baseOf(m); base.logMass > modes[0].logMass-mattersWithin {
			shoulders = append(shoulders, newRegion(m.laplace.Scaled(broadTails, base.widening), min(base.logMass, m.logMass)))
		}
	}
	return shoulders
}

// baseOf returns the shell about a mode that implies the most mass. A quarter of the points at that distance must agree,
// since a few may lie along a skewed tail or near another mode.
func (s *search) baseOf(m *mode) shell {
	var shells []shell
	for _, c := range slices.Concat(s.fromProbes.list, s.fromPrior.list) {
		if at := m.shellOf(c.Point); c.family == 0 && at.widening > nearestShoulder && m.fitsBounds(at.widening) {
			if c.surprise() < unexplained {
				at.logMass = math.Inf(-1)
			}
			shells = append(shells, at)
		}
	}
	slices.SortStableFunc(shells, func(a, b shell) int { return cmp.Compare(a.widening, b.widening) })
	base := shell{logMass: math.Inf(-1)}
	for peers := range slices.Chunk(shells, shellPoints) {
		slices.SortStableFunc(peers, func(a, b shell) int { return cmp.Compare(b.logMass, a.logMass) })
		if quartile := peers[len(peers)/4]; quartile.logMass > base.logMass {
			base = quartile
		}
	}
	return base
}

// regions are the first guesses at the posterior's parts.
func (s *search) regions() (regions []region) {
	modes := s.within(enteredWithin)
	for _, m := range modes[:min(len(modes), mostRegions)] {
		regions = append(regions, newRegion(m.laplace, m.logMass))
	}
	return append(regions, s.shoulders()...)
}

func (s *search) report() framework.Search {
	r := framework.Search{Draws: s.priorDraws, Possible: s.possible, Climbs: s.started, Optima: len(s.modes)}
	// A likelihood of exactly 1 everywhere is a way to draw from the prior.
	r.Flat = s.possible > 1 && s.lowest == s.highest && s.lowest != 0
	major, _ := s.countModes()
	r.Unfinished = s.spent() && s.quiet < quietClimbs+major || s.foundByLuck()
	return r
}
