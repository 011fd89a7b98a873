package trace

import (
	"fmt"
	"math"
	"slices"

	ad "temper.example/temper/framework/autodiff"
)

// MaxRecorded is the most operands that a tracer records.
const MaxRecorded = 1<<indexBits - 1

// Tracer computes with numbers that may be unknown. It is not safe for concurrent use.
type Tracer struct {
	// Site numbers, from 0, the place in the traced code that is running.
	Site int

	graph    *ad.Graph // nil unless it records for one
	groups   []*group
	sites    [][]*group
	batches  []*batch // arguments first; nil until planned
	recorded int
	tape     *Tape
	machines map[kernelKey]*ad.Machine
	scratch  []float64
	data     [][]float64
	err      error
}

// group is the uses, called lanes, of one operation at one site; or else an input.
type group struct {
	id, site int
	op       *Op
	known    uint64     // has a bit for each argument that is
	args     []sequence // lane after lane, but once for a Whole
	dims     [][]int
	lanes    int
	size     int // of each result, or of an input
	input    ad.Value
	expanded []bool // lanes that a Total has taken apart
	plan
}

// New returns a tracer that records, for later use in g. With a nil graph it only computes, or serves a [Tape].
func New(g *ad.Graph) *Tracer { return &Tracer{graph: g} }

// Err returns the first failure. Results are NaN from then on.
func (t *Tracer) Err() error { return t.err }

func (t *Tracer) fail(err error) float64 {
	if t.err == nil {
		t.err = err
	}
	return math.NaN()
}

// Value returns the number that x stands for, if that is known by now. On a tape it always is, and what follows
// is then replayed only where x is that same number. So ask for the outcome of a comparison, and not for its sides.
func (t *Tracer) Value(x float64) (float64, bool) {
	switch {
	case !Unknown(x):
		return x, true
	case t.graph == nil:
		return t.tape.guard(x), true
	}
	return 0, false
}

// Input returns unknowns that stand for the entries of v.
func (t *Tracer) Input(v ad.Value) []float64 {
	g := t.newGroup(&group{input: v, lanes: 1, size: v.Size()})
	numbers := make([]float64, g.size)
	for i := range numbers {
		numbers[i] = unknown(g.id, i)
	}
	return numbers
}

func (t *Tracer) newGroup(g *group) *group {
	g.id, g.site = len(t.groups), t.Site
	t.groups, t.batches = append(t.groups, g), nil
	if g.id >= 1<<groupBits-1 {
		t.fail(fmt.Errorf("there are more than the limit of %d operations on whole arrays", 1<<groupBits))
	}
	return g
}

// Apply returns op of some numbers.
func (t *Tracer) Apply(op *Op, args ...float64) float64 {
	var known uint64
	for i, x := range args {
		if !Unknown(x) {
			known |= 1 << i
		}
	}
	all := known == 1<<len(args)-1
	switch {
	case all && op.Eval != nil:
		return op.Eval(args[0], args[len(args)-1])
	case all:
		t.scratch = append(t.scratch[:0], args...)
		return t.compute(op, nil, nil)
	case t.graph == nil:
		t.scratch = append(t.scratch[:0], args...)
		return t.tape.record(op, nil, nil)
	}
	for _, g := range t.recent() {
		if g.op == op && g.known == known {
			return t.addLane(g, args)
		}
	}
	return t.addLane(t.open(op, known, make([][]int, len(args))), args)
}

// recent returns the groups of the site that a new lane may join.
func (t *Tracer) recent() []*group {
	if t.Site >= len(t.sites) {
		t.sites = append(t.sites, make([][]*group, t.Site+1-len(t.sites))...)
	}
	return t.sites[t.Site][max(0, len(t.sites[t.Site])-mostSearched):]
}

func (t *Tracer) open(op *Op, known uint64, dims [][]int) *group {
	g := t.newGroup(&group{op: op, known: known, dims: dims, args: make([]sequence, len(dims)), size: 1})
	t.sites[t.Site] = append(t.sites[t.Site], g)
	return g
}

func (t *Tracer) room(n int) bool {
	t.recorded += n
	if t.recorded > MaxRecorded {
		t.fail(fmt.Errorf("the operations on parameters have more than the limit of %d operands", MaxRecorded))
	}
	return t.err == nil
}

func (t *Tracer) addLane(g *group, args []float64) float64 {
	if !t.room(len(args)) {
		return math.NaN()
	}
	for i, x := range args {
		g.args[i].add(x)
	}
	g.lanes++
	for i := 0; g.lanes == longRun && i < len(args); i++ {
		t.share(&g.args[i])
	}
	return unknown(g.id, g.lanes-1)
}

// Share tells the tracer of known numbers that will not change. A loop through them then needs no copy.
func (t *Tracer) Share(data []float64) {
	if len(data) > longRun {
		t.data = append(t.data, data)
	}
}

func (t *Tracer) share(s *sequence) {
	for _, data := range t.data {
		for lag := 0; s.list != nil && lag <= min(longestLag, len(data)-s.n); lag++ {
			if s.holds(0, data[lag:][:s.n]) {
				s.list, s.shared = data[lag:lag+s.n:len(data)], true
				return
			}
		}
	}
}

// Call returns the one result of op, whose arguments may be arrays. None may be empty.
func (t *Tracer) Call(op *Op, args ...Array) float64 {
	var out [1]float64
	t.CallInto(out[:], op, args...)
	return out[0]
}

// CallInto is Call for any number of results, which must be the same for each use of op.
func (t *Tracer) CallInto(out []float64, op *Op, args ...Array) {
	var known uint64
	for i, a := range args {
		if !slices.ContainsFunc(a.Data, Unknown) {
			known |= 1 << i
		}
	}
	if all := known == 1<<len(args)-1; all || t.graph == nil {
		t.scratch = t.scratch[:0]
		for _, a := range args {
			t.scratch = append(t.scratch, a.Data...)
		}
		if all {
			out[0] = t.compute(op, args, out)
		} else {
			out[0] = t.tape.record(op, args, out)
		}
		return
	}
	g := t.groupFor(op, known, args)
	g.size = len(out)
	again := g.lanes > 0 && (known == 0 || op.isBlock()) // as when a loop sums the same vector each turn
	for i, a := range args {
		again = again && (op.Roles[i] == Whole || g.args[i].holds(g.args[i].n-len(a.Data), a.Data))
	}
	if !again {
		for i, a := range args {
			if (op.Roles[i] != Whole || g.lanes == 0) && t.room(len(a.Data)) {
				t.extend(&g.args[i], a.Data)
			}
		}
		g.lanes++
		t.room(len(out) - 1)
	}
	for i := range out {
		out[i] = unknown(g.id, (g.lanes-1)*g.size+i)
	}
}

func (t *Tracer) extend(s *sequence, numbers []float64) {
	isData := func(data []float64) bool { return &data[0] == &numbers[0] }
	if s.n == 0 && len(numbers) > longRun && slices.ContainsFunc(t.data, isData) {
		*s = sequence{n: len(numbers), list: slices.Clip(numbers), shared: true}
		return
	}
	for i, x := range numbers {
		if s.list != nil && !s.shared {
			s.list, s.n = append(s.list, numbers[i:]...), s.n+len(numbers)-i
			return
		}
		s.add(x)
	}
}

func (t *Tracer) groupFor(op *Op, known uint64, args []Array) *group {
	recent := t.recent()
	for k, g := range slices.Backward(recent) {
		fits := g.op == op && g.known == known
		for i, a := range args {
			fits = fits && slices.Equal(g.dims[i], a.Dims) && (op.Roles[i] != Whole || g.args[i].n == len(a.Data) &&
				(g.args[i].holds(0, a.Data) || len(recent)-k <= mostRetraced && t.Equivalent(g.args[i].numbers(), a.Data)))
		}
		if fits {
			return g
		}
	}
	dims := make([][]int, len(args))
	for i, a := range args {
		dims[i] = slices.Clone(a.Dims)
	}
	return t.open(op, known, dims)
}

// Operand returns the number that x was recorded as op of, if it was.
func (t *Tracer) Operand(x float64, op *Op) (float64, bool) {
	if t.graph == nil || !Unknown(x) || t.groups[groupOf(x)].op != op {
		return 0, false
	}
	return t.groups[groupOf(x)].args[0].at(indexOf(x)), true
}

// Vector makes an array of one dimension.
func Vector(x []float64) Array { return Array{[]int{len(x)}, x} }

// Sum adds numbers up.
func (t *Tracer) Sum(x []float64) float64 {
	switch len(x) {
	case 0:
		return 0
	case 1:
		return x[0]
	}
	return t.Call(sum, Vector(x))
}

// Dot returns Σ x[i] × y[i], for lists of one length.
func (t *Tracer) Dot(x, y []float64) float64 {
	switch len(x) {
	case 0:
		return 0
	case 1:
		return t.Apply(Mul, x[0], y[0])
	}
	return t.Call(dot, Vector(x), Vector(y))
}

// LogSumExp returns log Σ eˣ.
func (t *Tracer) LogSumExp(x []float64) float64 {
	switch len(x) {
	case 0:
		return math.Inf(-1)
	case 1:
		return x[0]
	}
	return t.Call(logSumExp, Vector(x))
}
