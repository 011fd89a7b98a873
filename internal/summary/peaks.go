package summary

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	"temper.example/temper/internal/humanize"
)

// A mode has been missed if it was due dueVisits and had under a tenth of its due.
const dueVisits = 50

// Peaks is what the climbs before NUTS found, or nil if they all agreed.
func (s *Summary) Peaks() *framework.Peaks {
	if s.Record.Plan == nil {
		return nil
	}
	return s.Record.Plan.Peaks
}

// visits counts the iterations that chains with jumps have spent in each mode.
func (s *Summary) visits() []float64 {
	visits := make([]float64, len(s.Peaks().Modes))
	for _, chain := range s.Tallies {
		for _, move := range chain.Temperatures[0].Moves {
			if own := move.Tuning["visits"]; len(own) == len(visits) {
				floats.Add(visits, own)
			}
		}
	}
	return visits
}

func (s *Summary) peaksFacts() []Fact {
	peaks := s.Peaks()
	if peaks == nil {
		return nil
	}
	text := fmt.Sprintf("%s climbs ended at %s optima", whole(peaks.Climbs), whole(peaks.Optima))
	switch visits := s.visits(); {
	case peaks.Optima == 1:
		text = fmt.Sprintf("%s long climbs ended at one optimum, and the chains began near it", whole(peaks.Climbs))
	case peaks.Jumps && floats.Sum(visits) > 0:
		text += fmt.Sprintf(". The chains jump between %d of them, which hold %s of the draws", len(visits),
			firstFew(len(visits), 6, func(i int) string { return percent(visits[i] / floats.Sum(visits)) }))
	case peaks.Jumps:
		text += fmt.Sprintf(". The chains jump between %d of them", len(visits))
	case len(peaks.Modes) > 1:
		text += ", several of which may hold mass. The chains began at different ones"
	case peaks.OneCopy():
		text += ", some of which are relabellings of each other. The chains began at the one that the starting values lead to"
	default:
		text += ". The chains began at the one that holds the mass"
	}
	return []Fact{{"Search", text}}
}

func (s *Summary) judgePeaks() {
	const ladder = `set sampler.name = "parallel-tempering"`
	peaks := s.Peaks()
	if peaks == nil {
		return
	}
	if peaks.Unfinished {
		s.note(true, remedies("narrow the priors", ladder+", which searches harder"),
			"The search for modes reached its limit after %s, and has probably missed some that matter.", humanize.Count(peaks.Optima, "peak"))
	}
	if !peaks.Jumps && !peaks.Copies && len(peaks.Modes) > 1 && s.rhat > worstRHat {
		s.note(true, remedies(ladder, "narrow the priors to one of the modes"),
			"The posterior has separate modes, and the chains do not pass between them, so their weights are not known.")
	}
	visits := s.visits()
	for i, mode := range peaks.Modes {
		if due := mode.Share * floats.Sum(visits); due > dueVisits && visits[i] < due/10 {
			s.note(true, remedies(ladder), "The chains seldom reached a mode with about %s of the mass, near %s.", percent(mode.Share), mode.Near)
			break
		}
	}
}
