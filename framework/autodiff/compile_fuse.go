package autodiff

import "slices"

// fuse chooses the step that computes v. Where one kernel does the work of v and of an argument, that
// argument needs no step of its own, unless something else uses it.
func fuse(v Value) step {
	for i, a := range slices.Backward(v.args) { // of two scatters the older is then left for a step of its own
		if _, scatters := a.op.(scatter); scatters && v.isOp(fnAdd) && len(a.args) == 1 && v.args[1-i].shape == v.shape {
			return step{v, a.op, []Value{a.args[0], v.args[1-i]}}
		}
	}
	for i, a := range v.args {
		if v.isOp(fnAdd) && a.isOp(fnMul) && a.shape == v.shape && a.args[0].rank == 0 {
			return step{v, fnMulAdd, []Value{a.args[0], a.args[1], v.args[1-i]}}
		}
	}
	if v.isOp(fnPow) && v.size() > 1 { // data, which is folded before this, keeps exact powers
		return step{v, fnQuickPow, v.args}
	}
	return step{v, v.op, v.args}
}
