package centring

import (
	"math"
	"slices"

	"temper.example/temper/framework/vec"
)

// reader measures some numbers at a point, or gives nil.
type reader func(x []float64) []float64

// separator finds the product that a reader follows, by moving one coordinate at a time.
type separator struct {
	read    reader
	base    []float64
	level   []float64 // the reading there
	parents []int
	signed  bool // the entries may change sign
	// The products are tried at these sites, where all the parents have moved.
	sites, readings [][]float64
}

// separate returns the best product, and its mean relative error. It gives nil if an entry is 0 or unknown at the base.
func separate(read reader, base []float64, parents []int, signed bool) (best *product, misfit float64) {
	s := &separator{read: read, base: base, level: read(base), parents: parents, signed: signed}
	if s.level == nil || !finite(vec.Sum(logRatios(s.level, nil))) {
		return nil, math.Inf(1)
	}
	runs := s.joinEquals()
	plane := s.plane(base, s.level)
	for turn := range trialSites {
		x := slices.Clone(base)
		for _, k := range plane.inputs() {
			x[k] = base[k] + trialReach*(2*scattered(k+turn*len(base)+turn*turn)-1)
			if turn == 0 && base[k] < lowBase { // where a logit passes for a logarithm
				x[k] = -lowBase
			}
		}
		if reading := s.read(x); reading != nil {
			s.sites, s.readings = append(s.sites, x), append(s.readings, reading)
		}
	}
	misfit = math.Inf(1)
	try := func(p *product) {
		if signed && slices.Min(s.level) < 0 {
			p.signs = make([]float64, p.size())
			vec.Sign(p.signs, s.level)
		}
		if own := s.misfit(p); best == nil || own < misfit {
			best, misfit = p, own
		}
	}
	if try(&product{powers: plane}); misfit > exactFit {
		for _, p := range s.knees(plane) {
			try(p)
		}
	}
	if misfit > exactFit {
		try(s.curved(plane))
	}
	best.runs = runs
	return best, misfit
}

// joinEquals narrows the reader to one of each run of entries that are always equal, if there are few such runs.
func (s *separator) joinEquals() (runs []row) {
	x, read := slices.Clone(s.base), s.read
	for _, k := range s.parents {
		x[k] -= (1 + scattered(k)) / 4
	}
	other := read(x)
	if other == nil {
		return nil
	}
	runs = equalRuns(len(other), func(i, j int) bool {
		return math.Abs(s.level[i]/s.level[j]-1) < faintest && math.Abs(other[i]/other[j]-1) < faintest
	})
	if runs == nil {
		return nil
	}
	var firsts []int
	for _, r := range runs {
		firsts = append(firsts, r.first)
	}
	s.level, s.read = picked(s.level, firsts), func(x []float64) []float64 {
		if all := read(x); all != nil {
			return picked(all, firsts)
		}
		return nil
	}
	return runs
}

// scattered is a sequence that spreads evenly between 0 and 1.
func scattered(k int) float64 {
	_, turn := math.Modf(float64(k+1) * math.Phi)
	return turn
}

// logRatios gives log |values / level|. A nil level is 1.
func logRatios(values, level []float64) []float64 {
	logs := slices.Clone(values)
	if level != nil {
		vec.Div(logs, logs, level)
	}
	vec.Abs(logs, logs)
	vec.Log(logs, logs)
	return logs
}

func (s *separator) readAt(site []float64, parent int, value float64) []float64 {
	x := slices.Clone(site)
	x[parent] = value
	return s.read(x)
}

// plane takes the logarithms for linear near a site, where the reading is given.
func (s *separator) plane(site, level []float64) form {
	var links []link
	for _, k := range s.parents {
		if moved := s.readAt(site, k, site[k]-1); moved != nil {
			for entry, fall := range logRatios(moved, level) {
				if math.Abs(fall) > faintest && finite(fall) {
					links = append(links, link{entry, k, -fall})
				}
			}
		}
	}
	return newForm(logRatios(level, nil), site, links)
}

func (s *separator) misfit(p *product) (mean float64) {
	at := p.into(make([]float64, p.size()))
	for k, x := range s.sites {
		at.locate(x)
		for i, want := range s.readings[k] {
			miss := math.Abs(at.values[i]-want) / (math.Abs(at.values[i]) + math.Abs(want))
			if !finite(miss) {
				miss = 1
			}
			mean += miss / float64(len(s.sites)*p.size())
		}
	}
	return mean
}

// knees joins the planes that hold where each entry's own scale is tiny and where it is huge, as in the regularised horseshoe.
// The sum of two precisions or of two variances is one of the results.
func (s *separator) knees(plane form) (products []*product) {
	var ends [2]form
	for end, reach := range []float64{-kneeReach, kneeReach} {
		site := slices.Clone(s.base)
		for _, l := range plane.allLinks() {
			if s.isLocal(plane, l.parent) {
				site[l.parent] = s.base[l.parent] + math.Copysign(1, l.slope)*reach
			}
		}
		level := s.read(site)
		if level == nil || slices.Equal(site, s.base) {
			return nil
		}
		ends[end] = s.plane(site, level)
	}
	for _, sharpness := range []float64{-2, -1, -0.5, 0.5, 1, 2} {
		knee := combined([]float64{-1 / sharpness, 1 / sharpness}, ends[:])
		products = append(products, &product{powers: ends[0], knee: &knee, sharpness: sharpness})
	}
	return products
}

// isLocal reports whether a coordinate sets only one entry.
func (s *separator) isLocal(plane form, parent int) bool {
	row := slices.Index(plane.parents, parent)
	if row < 0 {
		return true
	}
	n := len(s.level)
	return len(slices.DeleteFunc(slices.Clone(plane.slopes[row*n:][:n]), func(slope float64) bool { return slope == 0 })) == 1
}

// curved keeps the plane along the parents where it holds, and tabulates the others.
func (s *separator) curved(plane form) *product {
	p, byParent, room := &product{}, map[int][]link{}, mostTabulated
	for _, l := range plane.allLinks() {
		byParent[l.parent] = append(byParent[l.parent], l)
	}
	var links []link
	for _, k := range s.parents {
		own := byParent[k]
		if own == nil {
			continue
		}
		slices.SortFunc(own, func(a, b link) int { return a.entry - b.entry })
		entries := row{own[0].entry, own[len(own)-1].entry + 1 - own[0].entry}
		if s.straight(own) || room < entries.size*knots {
			links = append(links, own...)
			continue
		}
		room -= entries.size * knots
		switch ratios := s.scan(k); {
		case !slices.ContainsFunc(ratios, func(r []float64) bool { return vec.Least(entries.of(r)) < 0 }):
			p.curves = append(p.curves, newCurve(k, entries, boundedLogs(ratios)))
		case s.signed:
			p.turns = append(p.turns, newCurve(k, entries, ratios))
		}
	}
	p.powers = newForm(logRatios(s.level, nil), s.base, links)
	return p
}

// straight reports whether one parent's links hold far to its other side.
func (s *separator) straight(links []link) bool {
	const far = 3
	k := links[0].parent
	moved := s.readAt(s.base, k, s.base[k]+far)
	return moved != nil && !slices.ContainsFunc(links, func(l link) bool {
		return !(math.Abs(math.Log(moved[l.entry]/s.level[l.entry])-far*l.slope) < exactFit)
	})
}

// scan gives the readings at the knots, over those at the base. Past one that fails, they stay as they were.
func (s *separator) scan(parent int) [][]float64 {
	ratios, middle := make([][]float64, knots), max(0, min(int(s.base[parent]/knotGap)+knots/2, knots-1))
	for _, way := range []int{-1, 1} {
		last := slices.Repeat([]float64{1}, len(s.level))
		for k := middle; 0 <= k && k < knots; k += way {
			if reading := s.readAt(s.base, parent, knot(k)); reading != nil && finite(vec.Sum(reading)) {
				last = slices.Clone(reading)
				vec.Div(last, last, s.level)
			}
			ratios[k] = last
		}
	}
	return ratios
}

// boundedLogs takes logarithms, and levels them off far below each entry's largest, before they underflow.
func boundedLogs(ratios [][]float64) (logs [][]float64) {
	floor := make([]float64, len(ratios[0]))
	for _, r := range ratios {
		logs = append(logs, logRatios(r, nil))
		vec.Max(floor, floor, logs[len(logs)-1])
	}
	vec.Affine(floor, 1, floor, -deepestFall)
	for i := range floor {
		floor[i] = min(floor[i], -deepestFall/2) // the base keeps its own value
	}
	for _, l := range logs {
		vec.Max(l, l, floor)
	}
	return logs
}
