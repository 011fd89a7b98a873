package samplers

import (
	"math"
	"slices"

	"temper.example/temper/framework"
)

// measureSpreads sets each coordinate's Spread from the quartiles of some candidates.
func measureSpreads(model framework.Model, moves []*move, rng *framework.Stream) error {
	const candidates, quartilesPerSD = 32, 1.349
	params := model.Spec().Params
	s, points := newStarter(model), make([][]float64, candidates)
	for i := range points {
		points[i] = make([]float64, params.Size())
		if err := s.candidate(rng, points[i], true); err != nil {
			return err
		}
	}
	for _, m := range moves {
		transform := m.newTransform(params)
		u := make([]float64, len(transform.Coordinates()))
		seen := make([][candidates]float64, len(u))
		for i, x := range points {
			transform.ToCoordinates(x, u)
			for k := range u {
				seen[k][i] = u[k]
			}
		}
		for _, p := range m.parts {
			for k := range p.coordinates {
				c, values := &p.coordinates[k], seen[k][:]
				slices.Sort(values)
				if p.Proposal.Needs.Peers && !c.Integer && values[0] == values[candidates-1] {
					return p.invalid("name", "proposal %q cannot spread walkers that all start at one value of %s; make its init a distribution", p.Proposal.Name, c.Name)
				}
				if c.Spread = (values[3*candidates/4] - values[candidates/4]) / quartilesPerSD; !(c.Spread > 0 && c.Spread < 1e150) { //nolint:staticcheck // NaN fails too
					c.Spread = min(1, max(c.Upper-c.Lower, math.SmallestNonzeroFloat64)/4)
				}
			}
			seen = seen[len(p.coordinates):]
		}
	}
	return nil
}
