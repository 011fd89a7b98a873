package centring

import (
	"cmp"
	"math"
	"slices"
)

// refine reads the parts again, away from the origin. That shows their ties, and the scales that are no powers.
func (s *survey) refine(origin []float64, parts []Part) (stacks [][]*design, joined []int) {
	levels := s.smallestPlain(parts, nil)
	coordinates := slices.Concat(coordinatesOf(s.found), levels)
	slices.Sort(coordinates)
	s.setBase(origin, parts, -1)
	var net *network
	if len(s.found) <= mostTiedParts {
		net = s.readNetwork(coordinates)
	}
	if net != nil && net.prior.dense() { // at a short length, the far ties of a Gaussian process would pass for rounding
		s.setBase(origin, parts, 1)
		net = s.readNetwork(coordinates)
	}
	s.reopenMeans(net)
	var all []*effects
	for _, group := range s.groups(net) {
		if e, tied := s.reread(net, group); tied || len(group) == 1 {
			all = append(all, e)
			continue
		}
		for _, p := range group {
			e, _ := s.reread(net, []*part{p})
			all = append(all, e)
		}
	}
	all = slices.DeleteFunc(all, func(e *effects) bool { return len(e.scales()) == 0 })
	if len(all) == 0 {
		return nil, nil
	}
	stacks = net.stacks(all)
	if d := s.joinLevels(net, all, levels); d != nil {
		return append(stacks, []*design{d}), d.effects[len(all)].members
	}
	return stacks, nil
}

// reopenMeans takes back the means of tied effects. The first reading knew no ties, and took those for effects themselves.
func (s *survey) reopenMeans(net *network) {
	var means []int
	for _, p := range s.found {
		if net != nil && len(net.prior.later[p.First]) > 0 && net.prior.later[p.First][0] < p.First+p.Size {
			means = append(means, p.mean.inputs()...)
		}
	}
	s.found = slices.DeleteFunc(s.found, func(p *part) bool {
		isMean := p.Size == 1 && slices.Contains(means, p.First)
		s.setOpen(p.Part, isMean)
		return isMean
	})
}

// setBase moves each parameter a little from the origin, but for the effects and their means. Scales grow if way is 1, and shrink if it is -1.
func (s *survey) setBase(origin []float64, parts []Part, way float64) {
	s.base = slices.Clone(origin)
	for _, p := range parts {
		for _, k := range p.coordinates() {
			if s.open[k] && p.Bounded {
				s.base[k] += way * math.Copysign(0.7+scattered(k)/2, origin[k]-lowBase)
			} else if s.open[k] {
				s.base[k] += (1 + scattered(k)) / 20
			}
		}
	}
	for _, p := range s.found {
		for _, k := range p.mean.inputs() {
			s.base[k] = origin[k]
		}
	}
}

// groups joins the parts that may be one vector of effects, as intercepts and slopes are. A group takes the place of its last part.
func (s *survey) groups(net *network) (groups [][]*part) {
	for _, p := range s.found {
		at := slices.IndexFunc(groups, func(group []*part) bool {
			both := append(slices.Clone(group), p)
			members := coordinatesOf(both)
			reads := func(q *part) bool { return !slices.Contains(both, q) && overlap(q.inputs(), members) }
			if net == nil || p.Size != group[0].Size || p.Bounded || group[0].Bounded || slices.ContainsFunc(s.found, reads) {
				return false
			}
			crosses := func(t pair) bool { return t.j < len(members)-p.Size && len(members)-p.Size <= t.i }
			prior, _ := net.prior.among(members)
			like, _ := net.like.among(members)
			_, largest := like.blocks(len(members))
			return slices.ContainsFunc(prior, crosses) || largest <= largestBlock && slices.ContainsFunc(like, crosses)
		})
		group := []*part{p}
		if at >= 0 {
			group = slices.Concat(groups[at], group)
			groups = slices.Delete(groups, at, at+1)
		}
		groups = append(groups, group)
	}
	return groups
}

func coordinatesOf(parts []*part) (coordinates []int) {
	for _, p := range parts {
		coordinates = append(coordinates, p.coordinates()...)
	}
	return coordinates
}

// rereading is the work on one group.
type rereading struct {
	*survey
	*effects
	net      *network
	group    []*part
	children []*part
	at       gradient // which probe leaves
}

// reread returns the group as effects, and whether it has found them tied.
func (s *survey) reread(net *network, group []*part) (best *effects, tied bool) {
	best, misfit := s.rereadInOrder(net, group)
	if len(group) > 1 && misfit > exactFit { // the parts may have been declared in another order than they are drawn
		backward := slices.Clone(group)
		slices.Reverse(backward)
		if e, own := s.rereadInOrder(net, backward); own < misfit {
			best = e
		}
	}
	return best, best.pairs != nil
}

func (s *survey) rereadInOrder(net *network, group []*part) (_ *effects, misfit float64) {
	r := &rereading{survey: s, effects: &effects{members: coordinatesOf(group)}, net: net, group: group, at: newGradient(len(s.base))}
	r.children = s.found[slices.IndexFunc(s.found, func(p *part) bool { return slices.Contains(group, p) }):]
	r.children = slices.DeleteFunc(slices.Clone(r.children), func(p *part) bool { return slices.Contains(group, p) })
	if net != nil {
		r.sortMembers()
	}
	r.mean = r.inherited(func(p *part) *form { return &p.mean }, nil)
	r.drift = form{offsets: make([]float64, len(r.members))}
	r.precision = newProduct(r.inherited(func(p *part) *form { return &p.prior }, nil))
	r.widths = net.widths(r.members)
	var factors []int
	if net != nil && !group[0].Bounded {
		scales, seen, candidates := r.parents()
		if !slices.ContainsFunc(group, func(p *part) bool { return p.kinked }) {
			misfit = r.readPrior(scales)
		}
		if misfit += r.readFactor(seen, candidates); r.factor != nil {
			factors = r.factor.inputs()
		}
	}
	r.setNoise(r.inherited(func(p *part) *form { return &p.data }, factors), r.inherited(func(p *part) *form { return &p.reach }, factors))
	for _, p := range group {
		r.predictors = append(r.predictors, p.predictors...)
	}
	return r.effects, misfit
}

// sortMembers puts the first entries of all the blocks in a row, then the second ones, and so on.
func (r *rereading) sortMembers() {
	ties, _ := r.net.prior.among(r.members)
	if ties == nil {
		ties, _ = r.net.like.among(r.members)
	}
	blocks, _ := ties.blocks(len(r.members))
	ranks := map[int][2]int{}
	for b, block := range blocks {
		for place, i := range block {
			ranks[r.members[i]] = [2]int{place, b}
			if len(block) == 1 {
				ranks[r.members[i]] = [2]int{len(r.members), b}
			}
		}
	}
	slices.SortFunc(r.members, func(i, j int) int { return cmp.Or(ranks[i][0]-ranks[j][0], ranks[i][1]-ranks[j][1]) })
}

// inherited joins a form of the parts, without its links to some coordinates or to the members.
func (r *rereading) inherited(of func(*part) *form, without []int) form {
	places, dropped, offsets := map[int]int{}, map[int]bool{}, make([]float64, len(r.members))
	for i, k := range r.members {
		places[k], dropped[k] = i, true
	}
	for _, k := range without {
		dropped[k] = true
	}
	var links []link
	for _, p := range r.group {
		for entry, offset := range of(p).offsets {
			offsets[places[p.First+entry]] = offset
		}
		for _, l := range of(p).allLinks() {
			if !dropped[l.parent] {
				links = append(links, link{places[p.First+l.entry], l.parent, l.slope})
			}
		}
	}
	return newForm(offsets, nil, links)
}

// probe takes the gradients at x, with a step in some of the members.
func (r *rereading) probe(x []float64, entries []int, step float64) bool {
	copy(r.x, x)
	for _, i := range entries {
		r.x[r.members[i]] += step
	}
	return r.probeWith(r.children, r.at)
}

// own returns the members' part of a gradient.
func (r *rereading) own(all []float64) []float64 { return picked(all, r.members) }

// parents returns the coordinates that may shape the members' prior, those that the likelihood ties to them,
// and those that it sees only as their factors.
// Of the other effects, it takes only those that the parts are known to read, which are mapped before them.
func (r *rereading) parents() (scales, seen, factors []int) {
	allowed := slices.Clone(r.open)
	for _, p := range r.group {
		for _, k := range p.inputs() {
			allowed[k] = true
		}
	}
	x := slices.Clone(r.base)
	for _, k := range r.members { // in turn up and down, since a series sums them
		x[k], allowed[k] = x[k]+float64(1-k%2*2)*(1+scattered(k))/100, false
	}
	if !r.probe(r.base, nil, 0) {
		return nil, nil, nil
	}
	prior, like := slices.Clone(r.at.prior), slices.Clone(r.at.like)
	if !r.probe(x, nil, 0) {
		return nil, nil, nil
	}
	for _, k := range r.mean.inputs() {
		allowed[k] = false
	}
	for k := range allowed {
		if allowed[k] && differ(prior[k], r.at.prior[k]) {
			scales = append(scales, k)
		}
		if allowed[k] && differ(like[k], r.at.like[k]) {
			seen = append(seen, k)
		}
		if allowed[k] && math.Abs(like[k]) < faintestTie*math.Abs(r.at.like[k]) {
			factors = append(factors, k)
		}
	}
	return scales, seen, factors
}
