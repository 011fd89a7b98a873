package centring

import (
	"math"
	"slices"
)

// network is which effects the prior and the likelihood tie to which, at a point where no correlation is 0.
type network struct {
	prior, like graph
	curvature   []float64 // of the likelihood, by coordinate
}

// graph has for each coordinate the later ones that it is tied to, and the last one that its list accounts for.
type graph struct {
	later [][]int
	known []int
}

func newGraph(n int) graph { return graph{make([][]int, n), slices.Repeat([]int{n}, n)} }

// add takes the gradients before and after a step in the first of some coordinates.
func (g graph) add(coordinates []int, before, after []float64) {
	i := coordinates[0]
	for _, j := range coordinates[1:] {
		if differ(before[j], after[j]) {
			if g.later[i] = append(g.later[i], j); len(g.later[i]) == mostNeighbours {
				g.known[i] = j
				return
			}
		}
	}
}

// readNetwork probes each effect, and returns nil if the model fails.
func (s *survey) readNetwork(coordinates []int) *network {
	n := len(s.base)
	net := &network{newGraph(n), newGraph(n), make([]float64, n)}
	at, moved, x := s.sides[level], s.sides[above], slices.Clone(s.base)
	if !s.gradients(x, at.prior, at.like) {
		return nil
	}
	for place, i := range coordinates {
		x[i] = s.base[i] + probeStep
		if !s.gradients(x, moved.prior, moved.like) {
			return nil
		}
		net.prior.add(coordinates[place:], at.prior, moved.prior)
		if slope := math.Abs(at.like[i]); 0 < slope && slope < faintest { // the data see the effect through a tiny factor
			if x[i] = s.base[i] + probeStep/slope; !s.gradients(x, moved.prior, moved.like) {
				copy(moved.like, at.like)
			}
		}
		net.like.add(coordinates[place:], at.like, moved.like)
		net.curvature[i] = (at.like[i] - moved.like[i]) / (x[i] - s.base[i])
		x[i] = s.base[i]
	}
	return net
}

// widths are those of the likelihood in some coordinates, or 1 where that is not known.
func (net *network) widths(coordinates []int) []float64 {
	widths := slices.Repeat([]float64{1}, len(coordinates))
	for i, k := range coordinates {
		if net != nil && net.curvature[k] != 0 {
			widths[i] = 1 / math.Sqrt(math.Abs(net.curvature[k]))
		}
	}
	return widths
}

// dense reports whether some effect is tied to more than a block holds.
func (g graph) dense() bool {
	return slices.ContainsFunc(g.later, func(later []int) bool { return len(later) >= largestBlock })
}

func differ(a, b float64) bool { return math.Abs(a-b) > faintestTie*(math.Abs(a)+math.Abs(b)) }

// among returns the ties within some coordinates, by their places, and whether it knows them all.
func (g graph) among(members []int) (p pattern, whole bool) {
	places, last := make(map[int]int, len(members)), slices.Max(members)
	for place, i := range members {
		places[i] = place
	}
	whole = true
	for place, i := range members {
		whole = whole && g.known[i] >= last
		for _, j := range g.later[i] {
			if other, among := places[j]; among {
				p = append(p, pairOf(place, other))
			}
		}
	}
	return p.sorted(), whole
}

// stacks returns the ways to map the effects: with no ties by the data but those in the prior's blocks, and with ever more of them.
func (net *network) stacks(all []*effects) (stacks [][]*design) {
	var groups []*design
	for _, e := range all {
		pairs, _ := net.dataPattern(all, []*effects{e})
		if _, largest := pairs.blocks(len(e.members)); e.pairs == nil || largest > largestBlock {
			pairs = nil
		}
		groups = append(groups, newDesign([]*effects{e}, pairs, math.MaxInt))
	}
	loose := slices.Clone(groups)
	for k, e := range all {
		if e.undirected { // its factor may cost far more than the model, and its diagonal alone removes the funnel
			untied := *e
			untied.pairs, untied.ties = nil, nil
			loose[k] = newDesign([]*effects{&untied}, nil, math.MaxInt)
		}
	}
	stacks = slices.CompactFunc([][]*design{loose, groups}, slices.Equal)
	for _, budget := range budgets {
		groups = slices.Clone(groups)
		for i := 0; i < len(groups); i++ {
			if d := net.joined(all, groups[i].effects, len(groups[i].pairs), budget); d != nil {
				groups[i] = d
			}
			for j := i - 1; j >= 0; j-- {
				a, b := groups[j], groups[i]
				own, _ := net.dataPattern(all, a.effects)
				other, _ := net.dataPattern(all, b.effects)
				if d := net.joined(all, slices.Concat(a.effects, b.effects), len(own)+len(other), budget); d != nil {
					groups[i] = d
					groups, i = slices.Delete(groups, j, j+1), i-1
				}
			}
		}
		if !slices.Equal(groups, stacks[len(stacks)-1]) {
			stacks = append(stacks, groups)
		}
	}
	return stacks
}

// joined returns a design with the data's ties among some effects, if those are more than are known and within a budget.
func (net *network) joined(all, own []*effects, known int, b budget) *design {
	pairs, size := net.dataPattern(all, own)
	if len(pairs) <= known {
		return nil
	}
	return newDesign(own, pairs, b.fixed+b.each*size)
}

// dataPattern is that of D for some effects, or nil if it cannot be learned. That needs the data to see them directly,
// and not through other effects.
func (net *network) dataPattern(all, own []*effects) (pairs pattern, size int) {
	var members []int
	for _, e := range own {
		members = append(members, e.members...)
	}
	reads := func(e *effects) bool { return overlap(e.inputs(), members) }
	if net == nil || slices.ContainsFunc(all, reads) || slices.ContainsFunc(own, (*effects).isSeries) {
		return nil, len(members)
	}
	if pairs, whole := net.like.among(members); whole && len(pairs.colours(len(members))) <= mostNeighbours {
		return pairs, len(members)
	}
	return nil, len(members)
}

func overlap(a, b []int) bool {
	sorted := slices.Sorted(slices.Values(b))
	return slices.ContainsFunc(a, func(k int) bool {
		_, found := slices.BinarySearch(sorted, k)
		return found
	})
}
