package autodiff

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
)

// A value can jump only where a comparison or a rounding switches. Whether it does there, or merely
// bends as a broken stick does, is found by closing in on such a place from both sides.
const (
	segmentsTried     = 120 // for each input
	crossingsJudged   = 12  // for each input
	crossingsBySwitch = 3
	halvings          = 50   // of a segment, which is about all that a float64 allows
	leastJump         = 1e-4 // in a log density, no sampler notices less
)

// Seamless returns what build does, with the promise that the comparisons made in it cause no jump that
// a sampler need know of. [Jumps] passes over them.
func (g *Graph) Seamless(build func() Value) Value {
	first := len(g.nodes)
	v := build()
	for _, made := range g.nodes[first:] {
		made.seamless = true
	}
	return v
}

// Jumps reports, for each of the inputs, whether the sum of the terms jumps as that input moves: by a
// step, or to zero density at a wall. An input of whole numbers never does. The answer comes from a
// seeded search, which can miss a jump but does not take a bend for one.
func Jumps(terms, inputs []Value) []bool {
	jumps := make([]bool, len(inputs))
	if len(terms) == 0 || !usable(slices.Concat(terms, inputs)...) {
		return jumps
	}
	g := terms[0].graph
	mayNotEnd := func(v Value) bool {
		op, ok := v.op.(routine)
		return ok && op.MayNotEnd
	}
	nodes := g.reachable(terms)
	switches := switchesOf(nodes)
	if len(switches) == 0 || slices.ContainsFunc(nodes, mayNotEnd) {
		return jumps
	}
	y := g.Const(0)
	for _, term := range terms {
		y = y.Add(Sum(term))
	}
	program, err := g.Compile(inputs, switches, []Value{y})
	if err != nil { // compiling the density itself will say why
		return jumps
	}
	s := jumpSearch{machine: program.NewMachine(), inputs: inputs, rng: framework.NewStream(0)}
	switched := map[Value]bool{}
	for _, v := range g.reachable(switches) {
		switched[v] = true
		if !v.varies() {
			s.landmarks = append(s.landmarks, v.data)
		}
	}
	at := 0
	for i, input := range inputs {
		jumps[i] = switched[input] && input.kind != framework.Integer && s.jumpsWith(input, at)
		at += input.size()
	}
	return jumps
}

// switchesOf returns values that change, by a step, wherever any of the nodes may.
func switchesOf(nodes []Value) (switches []Value) {
	glides := map[Value]bool{} // it moves continuously with some input
	for _, v := range nodes {
		if v.op == nil {
			glides[v] = v.varies() && v.kind != framework.Integer
			continue
		}
		moved := slices.ContainsFunc(v.args, func(a Value) bool { return glides[a] })
		glides[v] = moved && !v.isStep()
		switch zero := v.graph.Const(0); {
		case !moved || v.seamless:
		case v.isStep():
			switches = append(switches, v)
		case v.isOp(fnWhere) && glides[v.args[0]]:
			switches = append(switches, v.args[0].Equal(zero))
		case v.isOp(fnAtan2): // its branch cut
			switches = append(switches, v.args[0].Less(zero))
		}
	}
	return switches
}

// isStep reports whether v is flat in its arguments, but for steps.
func (v Value) isStep() bool {
	if f, ok := v.op.(custom); ok {
		return f.Partial == nil
	}
	return slices.ContainsFunc([]operation{fnFloor, fnCeil, fnSign, fnLess, fnAtMost, fnEqual}, v.isOp)
}

type jumpSearch struct {
	machine   *Machine // its first stage gives the switches, and its second the sum
	inputs    []Value
	landmarks [][]float64 // the constants that the switches depend on
	rng       *framework.Stream
}

// jumpsWith moves one input, which starts at the given place among all, along random segments.
func (s *jumpSearch) jumpsWith(input Value, at int) bool {
	x := s.machine.Input[at:][:input.size()]
	from, to := make([]float64, len(x)), make([]float64, len(x))
	move := func(t float64) [][]float64 {
		for k := range x {
			x[k] = from[k] + t*(to[k]-from[k])
		}
		return s.machine.Run(0)
	}
	height := func(t float64) float64 {
		move(t)
		return s.machine.Run(1)[0][0]
	}
	judged, crossings := map[int]int{}, 0
	for try := 0; try < segmentsTried && crossings < crossingsJudged; try++ {
		rest := s.machine.Input
		for _, other := range s.inputs {
			s.draw(rest[:other.size()], other, try%3 == 2)
			rest = rest[other.size():]
		}
		s.draw(from, input, try%3 > 0)
		s.draw(to, input, try%3 > 0)
		if !isFinite(height(0)) {
			continue
		}
		var before [][]float64
		for _, states := range move(0) {
			before = append(before, slices.Clone(states))
		}
		after, chosen := move(1), -1
		for k := range after {
			if judged[k] < crossingsBySwitch && !floats.Same(before[k], after[k]) && (chosen < 0 || judged[k] < judged[chosen]) {
				chosen = k
			}
		}
		if chosen < 0 {
			continue
		}
		if jumpsAtCrossing(func(t float64) bool { return floats.Same(before[chosen], move(t)[chosen]) }, height) {
			return true
		}
		judged[chosen]++
		crossings++
	}
	return false
}

// jumpsAtCrossing finds where between 0 and 1 a switch stops being unchanged, and judges the height there.
func jumpsAtCrossing(unchanged func(t float64) bool, height func(t float64) float64) bool {
	low, high := 0.0, 1.0
	for range halvings {
		if middle := (low + high) / 2; unchanged(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	margin := (high - low) * 0x1p15
	near, far, nearBack, farOn := height(low), height(high), height(low-margin), height(high+margin)
	if !isFinite(far) { // a density that has faded to nothing meets no wall
		return math.Abs(near-nearBack) < 0.1
	}
	gap := math.Abs(far - near) // a steep slope leaves one too, which grows with the distance
	return gap > leastJump+1e-10*math.Abs(near) && gap > math.Abs(farOn-nearBack)/4
}

// draw fills x with a value that the input can take. A far one is of any size, or close to a landmark.
func (s *jumpSearch) draw(x []float64, input Value, far bool) {
	centre, spread := 0.0, 1.0
	if far {
		spread = math.Pow(10, 8*s.rng.Float64()-2)
		if len(s.landmarks) > 0 && s.rng.Float64() < 0.7 {
			numbers := s.landmarks[s.rng.IntN(len(s.landmarks))]
			centre = numbers[s.rng.IntN(len(numbers))] * float64(2*s.rng.IntN(2)-1) // x - c is kept as x + (-c)
			spread = math.Abs(centre)*math.Pow(10, -4*s.rng.Float64()) + 0.01
		}
	}
	b := input.bounds()
	for k := range x {
		step := spread * s.rng.NormFloat64()
		switch x[k] = centre + step; {
		case b.lower < x[k] && x[k] < b.upper:
		case b.upper-b.lower < 1e300:
			x[k] = b.lower + (b.upper-b.lower)*s.rng.Float64()
		case x[k] <= b.lower:
			x[k] = b.lower + math.Abs(centre+step)
		default:
			x[k] = b.upper - math.Abs(centre+step)
		}
		if input.kind == framework.Integer {
			x[k] = math.Round(x[k])
		}
	}
	switch input.kind {
	case framework.Ordered:
		slices.Sort(x)
	case framework.Simplex:
		floats.Scale(1/floats.Sum(x), x)
	}
}
