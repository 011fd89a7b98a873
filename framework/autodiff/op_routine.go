package autodiff

// Routine is an operation of your own, from some numbers to a vector, with its vector-Jacobian product.
// It suits what a graph cannot hold: a loop of unknown length, a solver, or foreign code.
type Routine struct {
	// Size is the length of the result. Saves is how many more numbers Forward keeps for Backward.
	Size, Saves int
	// MayNotEnd says that it may take very long at some points, so that [Jumps] must not try it at random.
	MayNotEnd bool
	// Forward and Backward each make a function for one machine, which may keep scratch space.
	// The first overwrites out and saved.
	Forward func() func(in, out, saved []float64)
	// The second overwrites gradient with Σ adjoint[i] × d out[i] / d in, and changes nothing else.
	// If Backward is nil, those are 0.
	Backward func() func(in, out, saved, adjoint, gradient []float64)
}

// Of applies r to the numbers of the arguments, laid end to end.
func (r *Routine) Of(args ...Value) Value {
	in := Concat(args...)
	if in.Valid() && (r.Size < 1 || r.Saves < 0) {
		return in.graph.Fail("a routine must give at least one number")
	}
	return apply(routine{r}, vector(r.Size), in)
}

type routine struct{ *Routine }

func (op routine) saves() int { return op.Saves }

func (op routine) bind(out []float64, in [][]float64) func() {
	forward := op.Forward()
	return func() { forward(in[0], out[:op.Size], out[op.Size:]) }
}

func (op routine) vjp(v, adjoint Value, _ int) Value {
	if op.Backward == nil {
		return Value{}
	}
	args := []Value{v.args[0], v, adjoint}
	if op.Saves > 0 {
		args = append(args, v.saved(0, vector(op.Saves)))
	}
	return apply(routineVJP{Routine: op.Routine}, v.args[0].shape, args...)
}

type routineVJP struct {
	noSecondDerivative
	*Routine
}

func (op routineVJP) bind(gradient []float64, in [][]float64) func() {
	backward, saved := op.Backward(), in[len(in)-1][:op.Saves]
	return func() { backward(in[0], in[1], saved, in[2], gradient) }
}
