package trace

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// batch is lanes that can be computed at once: of one group, or else a whole recurrence, as a scan.
type batch struct {
	group *group
	scan  []float64 // in an order that they can be computed in
}

// plan is where a group's lanes are computed.
type plan struct {
	batch   *batch
	batchOf []*batch // by lane, in place of batch
	// original gives for each lane the first that has the same value. It is nil if they all differ.
	original []int32
	merged   bool // only original lanes are computed

	sources []*group
	seen    map[uint64]int32 // lanes by the hash of their operands
	copies  int
	levels  []int32 // within a recurrence: the steps that come before each lane
	awaited float64 // the operand that last had no level

	visited, lowest int // for Tarjan's algorithm
	stacked         bool
}

func (g *group) batchFor(x float64) *batch {
	if g.batchOf != nil {
		return g.batchOf[indexOf(x)/g.size]
	}
	return g.batch
}

// width is the numbers that a lane takes of an argument. stride is how far apart the lanes' are.
func (g *group) width(arg int) (width, stride int) {
	if g.op.role(arg) == Whole {
		return g.args[arg].n, 0
	}
	width = g.args[arg].n / g.lanes
	return width, width
}

// operands appends those of a lane.
func (g *group) operands(list []float64, lane int) []float64 {
	for i := range g.args {
		if g.op.Roles == nil {
			list = append(list, g.args[i].at(lane))
			continue
		}
		width, stride := g.width(i)
		for k := range width {
			list = append(list, g.args[i].at(lane*stride+k))
		}
	}
	return list
}

// makePlan divides the lanes into batches. Groups that feed each other are a recurrence (Tarjan 1972).
func (t *Tracer) makePlan() {
	lastUser := make([]*group, len(t.groups))
	for _, g := range t.groups {
		g.plan = plan{}
		for i := range g.args {
			for k := 0; g.known>>i&1 == 0 && k < g.args[i].distinct(); k++ {
				if x := g.args[i].at(k); Unknown(x) && lastUser[groupOf(x)] != g {
					lastUser[groupOf(x)], g.sources = g, append(g.sources, t.groups[groupOf(x)])
				}
			}
		}
	}
	var stack []*group
	var visit func(g *group)
	visits := 0
	visit = func(g *group) {
		visits++
		first := len(stack)
		g.visited, g.lowest, g.stacked, stack = visits, visits, true, append(stack, g)
		for _, source := range g.sources {
			if source.visited == 0 {
				visit(source)
			}
			if source.stacked {
				g.lowest = min(g.lowest, source.lowest)
			}
		}
		if g.lowest == g.visited {
			t.planComponent(stack[first:])
			stack = stack[:first]
		}
	}
	for _, g := range t.groups {
		if g.visited == 0 {
			visit(g)
		}
	}
}

func (t *Tracer) planComponent(groups []*group) {
	if g := groups[0]; len(groups) > 1 || slices.Contains(g.sources, g) {
		t.planRecurrence(groups)
	} else {
		g.batch = &batch{group: g}
		t.batches = append(t.batches, g.batch)
		for lane := 0; lane < g.lanes && t.mayRepeat(g, lane); lane++ {
			t.number(g, lane)
		}
	}
	for _, g := range groups {
		// A linear function of the parameters is left whole, for the rewrites to reduce.
		g.merged = g.merged || g.copies > 0 && (g.copies == g.lanes-1 || 2*g.copies >= g.lanes && !g.linear() && !g.op.Reducible)
		if g.copies == 0 {
			g.original = nil
		}
		g.stacked, g.seen, g.levels = false, nil, nil
	}
}

func (g *group) linear() bool {
	switch g.op.code {
	case codeAdd, codeSub, codeNeg, codeSum:
		return true
	case codeMul, codeDot:
		return g.known != 0
	}
	return g.op.code == codeDiv && g.known == 2
}

// mayRepeat reports whether it is worth looking for copies from a lane on.
func (t *Tracer) mayRepeat(g *group, lane int) bool {
	if lane > 0 {
		return lane < trialLanes || 4*g.copies > lane
	}
	return g.lanes > 1 && g.size == 1 && !slices.ContainsFunc(g.args, func(s sequence) bool {
		return s.n >= g.lanes && s.list == nil && s.step != 0 && g.op.Roles == nil && t.groups[groupOf(s.at(0))].original == nil
	})
}

// originalOf returns the first unknown that has the value of x.
func (t *Tracer) originalOf(x float64) float64 {
	if Unknown(x) {
		if g := t.groups[groupOf(x)]; indexOf(x) < len(g.original) {
			return unknown(g.id, int(g.original[indexOf(x)]))
		}
	}
	return x
}

// number finds the original of the next lane (value numbering), and reports whether it is that itself.
func (t *Tracer) number(g *group, lane int) bool {
	x := g.operands(t.scratch[:0], lane)
	n, hash := len(x), uint64(0)
	for i := range x {
		x[i] = t.originalOf(x[i])
		hash = (hash ^ math.Float64bits(x[i])) * 0x9e3779b97f4a7c15
		hash ^= hash >> 29
	}
	first, found := g.seen[hash]
	if found {
		x = g.operands(x, int(first))
		found = slices.EqualFunc(x[:n], x[n:], func(a, b float64) bool { return Same(a, t.originalOf(b)) })
	}
	if found {
		g.copies++
	} else {
		if g.seen == nil {
			g.seen = map[uint64]int32{}
		}
		first, g.seen[hash] = int32(lane), int32(lane)
	}
	t.scratch, g.original = x, append(g.original, first)
	return !found
}

// level returns how many steps of its recurrence come before a lane, or false if one has no level yet.
func (t *Tracer) level(g *group, lane int) (level int32, ready bool) {
	if x := g.awaited; Unknown(x) && indexOf(x)/t.groups[groupOf(x)].size >= len(t.groups[groupOf(x)].levels) {
		return 0, false
	}
	t.scratch = g.operands(t.scratch[:0], lane)
	for _, x := range slices.Backward(t.scratch) { // the last is often the newest, and so the longest awaited
		if !Unknown(x) {
			continue
		}
		if source := t.groups[groupOf(x)]; source.stacked {
			at := indexOf(x) / source.size
			if at >= len(source.levels) {
				g.awaited = x
				return 0, false
			}
			level = max(level, source.levels[at]+1)
		}
	}
	return level, true
}

// step is the lanes of a recurrence that are of one level and one group.
type step struct {
	level int32
	group int
}

func (t *Tracer) stepOf(x float64) step {
	return step{t.groups[groupOf(x)].levels[indexOf(x)], groupOf(x)}
}

// order gives each lane of a recurrence its level, and lists the originals so that operands come first.
func (t *Tracer) order(groups []*group) (order []float64) {
	slices.SortFunc(groups, func(g, h *group) int { return g.id - h.id })
	// A group's lanes are in the order of time, so some group can always go on.
	for waiting := slices.Clone(groups); len(waiting) > 0; {
		for _, g := range waiting {
			for lane := len(g.levels); lane < g.lanes; lane++ {
				level, ready := t.level(g, lane)
				if !ready {
					break
				}
				g.levels = append(g.levels, level)
				if numbering := len(g.original) == lane && (lane == 0 || g.size == 1 && t.mayRepeat(g, lane)); !numbering || t.number(g, lane) {
					order = append(order, unknown(g.id, lane))
				}
			}
		}
		waiting = slices.DeleteFunc(waiting, func(g *group) bool { return len(g.levels) == g.lanes })
	}
	return order
}

// vectorLevels returns how many levels of a recurrence are to run as vectors. Either all are, or just any wide ones
// at its start. Those are often no part of it, but for sharing a site with a running sum.
func (t *Tracer) vectorLevels(groups []*group, order []float64) int32 {
	if slices.ContainsFunc(groups, func(g *group) bool { return g.op.isBlock() || g.size > 1 }) {
		return math.MaxInt32
	}
	steps := map[step]bool{}
	wide := func() bool {
		return len(steps) <= fewSteps || len(order) >= leastWidth*len(steps)*(1+len(steps)/manySteps)
	}
	for i := 0; i < len(order) && wide(); i++ {
		steps[t.stepOf(order[i])] = true
	}
	if wide() {
		return math.MaxInt32
	}
	var lanes [fewSteps + 1]int
	for _, x := range order {
		if level := t.stepOf(x).level; level < fewSteps {
			lanes[level]++
		}
	}
	return int32(slices.IndexFunc(lanes[:], func(n int) bool { return n < 2*leastWidth*len(groups) }))
}

func (t *Tracer) planRecurrence(groups []*group) {
	order, steps := t.order(groups), map[step]*batch{}
	levels, scan := t.vectorLevels(groups, order), &batch{}
	for _, x := range order {
		if key := t.stepOf(x); key.level >= levels {
			scan.scan = append(scan.scan, x)
		} else if steps[key] == nil {
			steps[key] = &batch{group: t.groups[key.group]}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(steps), func(a, b step) int { return int(a.level-b.level)<<groupBits + a.group - b.group }) {
		t.batches = append(t.batches, steps[key])
	}
	if scan.scan != nil {
		t.batches = append(t.batches, scan)
	}
	for _, g := range groups {
		g.batch, g.merged = scan, scan.scan != nil
		for lane := 0; levels > 0 && lane < g.lanes; lane++ {
			g.batchOf = append(g.batchOf, cmp.Or(steps[step{g.levels[lane], g.id}], scan))
		}
	}
}
