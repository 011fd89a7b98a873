package formulalang

import (
	"math"

	"gonum.org/v1/gonum/stat"

	ad "temper.example/temper/framework/autodiff"
)

// An inverse is tabulated at z = centre + spread × sinh(t), for evenly spaced t. That reaches 1,500
// spreads from the centre, and leaves cubic interpolation good to about 9 digits near the data.
const (
	tablePoints = 8192
	tableReach  = 8.0
	tableStep   = 2 * tableReach / (tablePoints - 1)
)

// tabulatedInverse undoes a left side that has no formula for that, such as log(y / (1 - y)). It returns
// nil if the left side uses other data beside its own cells.
func (s *Scope) tabulatedInverse(left *Expr, r response) *ad.Function {
	input := s.Graph.Input(tablePoints)
	f, done := &follower{Scope: s}, map[*Expr]*Expr{}
	onlyOwn := len(r.cells) == 1
	var substitute func(e *Expr) *Expr
	substitute = func(e *Expr) *Expr {
		e = s.resolve(e)
		switch o := s.built[e]; {
		case done[e] != nil:
		case o.shape() == nil:
			done[e] = e
		case sameCells(o.raw, r.cells[0]):
			done[e] = s.known(operand{Value: input}, e)
		case e.kind == exprIndex && f.indexInside(e) != e:
			done[e] = substitute(f.indexInside(e))
		default:
			onlyOwn = onlyOwn && e.isEntrywise()
			done[e] = e.with()
			for _, arg := range e.args {
				done[e].args = append(done[e].args, substitute(arg))
			}
		}
		return done[e]
	}
	e := substitute(left)
	if !onlyOwn {
		return nil
	}
	forward, _ := s.numbers(e) // the graph keeps any mistake
	program, err := s.Graph.Compile([]ad.Value{input}, []ad.Value{forward.Value})
	if err != nil {
		return nil
	}
	z := s.built[left].Constant()
	centre, spread := stat.PopMeanStdDev(z, nil)
	if spread == 0 {
		spread = 1
	}
	targets := make([]float64, tablePoints)
	for i := range targets {
		targets[i] = centre + spread*math.Sinh(float64(i)*tableStep-tableReach)
	}
	y := r.cells[0].of(r.cells[0].array.Values)
	table := bisect(program.NewMachine(), targets, y[0], z[0], r.slope.Constant()[0])
	return &ad.Function{Eval: func(z []float64) float64 {
		return interpolate(table, (math.Asinh((z[0]-centre)/spread)+tableReach)/tableStep)
	}}
}

// bisect solves f(y) = target on the branch of f that has the given slope at (y0, z0), or else gives the end of
// that branch. It halves the count of floating-point numbers between two ends, so 64 steps do whatever the scale.
func bisect(f *ad.Machine, targets []float64, y0, z0, slope float64) []float64 {
	flip := func(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) } // to integers of the same order, and back
	order := func(x float64) int64 { return flip(int64(math.Float64bits(x))) }
	n := len(targets)
	roots, reached, beyond := make([]float64, n), make([]float64, n), make([]float64, n)
	for i, target := range targets {
		roots[i], reached[i], beyond[i] = y0, z0, math.Copysign(math.MaxFloat64, (target-z0)*slope)
	}
	for range 64 {
		for i := range targets {
			f.Input[i] = math.Float64frombits(uint64(flip(order(roots[i])>>1 + order(beyond[i])>>1)))
		}
		for i, z := range f.Run(0)[0] {
			if min(reached[i], targets[i]) <= z && z <= max(reached[i], targets[i]) {
				roots[i], reached[i] = f.Input[i], z
			} else {
				beyond[i] = f.Input[i]
			}
		}
	}
	return roots
}

// interpolate takes the cubic through the four entries round a place in the table, or gives NaN outside it.
func interpolate(table []float64, place float64) float64 {
	if inside := place >= 1 && place < float64(len(table)-2); !inside {
		return math.NaN()
	}
	whole, t := math.Modf(place)
	y := table[int(whole)-1:]
	return (t-1)*(t-2)*((t+1)*y[1]/2-t*y[0]/6) + t*(t+1)*((t-1)*y[3]/6-(t-2)*y[2]/2)
}
