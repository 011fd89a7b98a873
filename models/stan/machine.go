package stan

import (
	"fmt"
	"io"
	"math"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/stanlang"
)

// The limits on one run through a program.
const (
	maxCallDepth  = 5000
	maxTurns      = 1_000_000_000 // of for loops, and calls of functions
	levelsToCall  = 50            // of nesting in a function, which count as one more call
	numbersToTurn = 8             // in a large value, whose making counts as a turn
	maxSites      = 4_000_000     // places in the compiled program
	whileTurn     = 10            // what a turn of a while loop counts as
)

// machine runs a compiled program. With known parameters it just computes. With unknown ones its tracer
// records what is done with them, and it takes both sides of any branch on them.
type machine struct {
	*trace.Tracer
	program *program
	frame   []slot
	call    *activation // nil outside functions
	// guard is 1 where the branches that are being run are taken. live is too, unless the function has returned.
	guard, live      float64
	target, jacobian trace.Total
	declared         float64           // the Jacobian of the declared constraints, if target() needs it
	rejects          bool              // it has recorded a reject
	inputs           map[uint64]*input // by the bits of their first unknowns, while it records a density
	dropped          bool              // some density has left out its constants
	rng              *framework.Stream
	seed, draws      float64   // in place of rng while it records: an unknown, and the draws so far
	drawn            []float64 // while it records, the random numbers with their flags; or else those to use in place of new ones
	samplers         map[samplerKey]*sampler
	checked          map[int][]int        // by site, the sizes that a distribution last accepted
	matrices         map[int][][]float64  // by site, the first few that a density was given, while it records
	routines         map[string]*trace.Op // for calls that cannot be recorded; nil unless the machine records
	loop             *closedLoop          // the innermost that is running, or was when a fault came
	deferredLoops    map[*closedLoop]bool
	output           io.Writer // for print; nil if it is silent
	explaining       bool      // a term of the target that is not finite is a rejection

	pending      []pendingCheck
	stemsFromNaN func(x float64) bool // nil until it is wanted

	turns   int
	repeats float64 // how often the enclosing loops run this code
	args    []value
	numbers []float64
	frames  []slot
	axes    []axis
	spare   []float64
	sizes   []int
}

// slot holds a variable: a scalar in x, or anything else in v.
type slot struct {
	x     float64
	v     value
	guard float64 // under which it was declared
}

func (p *program) newMachine(tracer *trace.Tracer) *machine {
	m := &machine{Tracer: tracer, program: p, frame: make([]slot, p.Slots)}
	m.samplers, m.checked = map[samplerKey]*sampler{}, map[int][]int{}
	copy(m.frame, p.data)
	m.restart()
	return m
}

// newRecorder returns a machine that records into a graph.
func (p *program) newRecorder(g *ad.Graph) *machine {
	m := p.newMachine(trace.New(g))
	m.routines, m.matrices = map[string]*trace.Op{}, map[int][][]float64{}
	for _, s := range p.data {
		m.Share(s.v.Data)
	}
	return m
}

func (m *machine) records() bool { return m.routines != nil }

// restart prepares for another run through the program.
func (m *machine) restart() {
	m.guard, m.live, m.repeats, m.turns = 1, 1, 1, 0
	m.target, m.jacobian, m.drawn = trace.Total{}, trace.Total{}, nil
}

type faultKind int

const (
	rejection   faultKind = iota // the point has no density
	mistake                      // the program is wrong, as with an index out of range
	untraceable                  // the path through the program depends on a parameter
)

// fault unwinds the machine to [machine.try].
type fault struct {
	*stanlang.Error
	kind  faultKind
	fatal bool // the program asked to stop
}

func (m *machine) raise(kind faultKind, format string, args ...any) {
	if trace.Unknown(m.live) { // whether this is ever reached depends on the point
		kind = untraceable
	}
	panic(&fault{m.program.sites[m.Site].Errorf(format, args...), kind, false})
}

func (m *machine) failf(format string, args ...any) { m.raise(mistake, format, args...) }

// try runs some code, and returns the fault that ended it, if any.
func (m *machine) try(run func()) (f *fault) {
	frame, call, guard, live, repeats := m.frame, m.call, m.guard, m.live, m.repeats
	args, numbers, frames, axes := len(m.args), len(m.numbers), len(m.frames), len(m.axes)
	defer func() {
		r := recover()
		if r == nil {
			return
		}
		if f, _ = r.(*fault); f == nil {
			panic(r)
		}
		m.frame, m.call, m.guard, m.live, m.repeats = frame, call, guard, live, repeats
		m.args, m.numbers, m.frames = m.args[:args], m.numbers[:numbers], m.frames[:frames]
		m.axes = m.axes[:axes]
	}()
	run()
	m.spend(0)
	return nil
}

// spend counts turns against the limit.
func (m *machine) spend(turns int) {
	m.turns += turns
	if m.turns > maxTurns {
		m.failf("this seems never to end: the limit is %d turns of while loops, or %d of for loops and calls, or as much work on arrays",
			maxTurns/whileTurn, maxTurns)
	}
	if m.Err() != nil {
		m.failf("%v", m.Err())
	}
}

// known returns the value of a number on which the path through the program depends.
func (m *machine) known(x float64) float64 {
	x, ok := m.Value(x)
	if !ok {
		m.raise(untraceable, "this depends on a parameter")
	}
	return x
}

func (m *machine) integer(x float64) int {
	if trace.Unknown(x) {
		x = m.known(x)
	}
	return int(x)
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (m *machine) add(a, b float64) float64 { return m.Apply(trace.Add, a, b) }
func (m *machine) sub(a, b float64) float64 { return m.Apply(trace.Sub, a, b) }
func (m *machine) mul(a, b float64) float64 { return m.Apply(trace.Mul, a, b) }
func (m *machine) div(a, b float64) float64 { return m.Apply(trace.Div, a, b) }
func (m *machine) neg(a float64) float64    { return m.Apply(trace.Neg, a) }
func (m *machine) sqrt(a float64) float64   { return m.Apply(trace.Sqrt, a) }
func (m *machine) exp(a float64) float64    { return m.Apply(trace.Exp, a) }
func (m *machine) log(a float64) float64    { return m.Apply(trace.Log, a) }
func (m *machine) not(a float64) float64    { return m.Apply(opEqual, a, 0) }

// square undoes a square root. A recurrence in a standard deviation is then often linear in the variance.
// Generated quantities must carry a NaN on, so not in those.
func (m *machine) square(a float64) float64 {
	if radicand, isRoot := m.Operand(a, trace.Sqrt); isRoot && !trace.Unknown(m.seed) {
		m.holds(m.Apply(opCheckAtMost, 0, radicand))
		return radicand
	}
	return m.Apply(trace.Square, a)
}

var (
	// opRequire is a term of the target that is 0 where a condition holds, and else undefined.
	opRequire = trace.Unary(func(holds ad.Value) ad.Value {
		return ad.Where(holds, holds.Graph().Const(0), holds.Graph().Const(math.NaN()))
	}, nil)
)

func (m *machine) where(condition, yes, no float64) float64 {
	switch {
	case condition == 0:
		return no
	case !trace.Unknown(condition) || trace.Same(yes, no):
		return yes
	}
	return m.Apply(trace.Where, condition, yes, no)
}

// holds reports false if a condition is known to fail here. If that depends on the point, it adds a check to the target.
func (m *machine) holds(condition float64) bool {
	outcome, known := m.Value(condition)
	if known && (outcome != 0 || !trace.Unknown(m.live)) {
		return outcome != 0
	}
	m.AddTo(&m.target, m.Apply(opRequire, m.where(m.live, condition, 1)))
	return true
}

// rejectf is for after holds has reported false.
func (m *machine) rejectf(format string, args ...any) {
	for i, a := range args {
		if x, isNumber := a.(float64); isNumber {
			args[i] = m.show(x)
		}
	}
	m.raise(rejection, format, args...)
}

func (m *machine) show(x float64) string {
	switch {
	case trace.Unknown(x):
		return "?"
	case x == float64(int32(x)): // all the digits of an int
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.6g", x)
}

// increment adds to the target, or to the Jacobian.
func (m *machine) increment(total *trace.Total, x float64) {
	if m.explaining && x-x != 0 {
		m.rejectf("this adds %v to the target", x)
	}
	m.AddTo(total, m.where(m.live, x, 0))
}
