package formulalang

import (
	"cmp"
	"slices"

	ad "temper.example/temper/framework/autodiff"
)

const (
	weightsWord   = "weighted"
	weightsAdvice = "weights follow the distribution, as in y ~ normal(mean, sd) weighted(w)"
)

// weights builds the argument of weighted(w), with an entry for each of a log density. It is unset if all are 1.
func (s *Scope) weights(statement *statement, density ad.Value) (ad.Value, error) {
	if statement.weights[0] == nil {
		return ad.Value{}, nil
	}
	err := s.align(statement.weights[:], statement.left)
	e := statement.weights[0]
	w, unbuilt := s.numbers(e)
	switch err = cmp.Or(err, unbuilt); {
	case err != nil:
		return ad.Value{}, err
	case w.Constant() == nil:
		return ad.Value{}, e.Errorf("weights are part of the data, so they cannot depend on a parameter")
	case slices.Contains(elliptical, statement.family()) && density.Shape() == nil:
		return ad.Value{}, e.Errorf("%s describes all the rows at once, so they cannot be weighted", statement.family().Name)
	case w.Shape() != nil && !slices.Equal(w.Shape(), density.Shape()):
		return ad.Value{}, e.Errorf("the log density is %v, and the weights are %v; each term needs one", density, w.Value)
	case isUniform(w.Constant()) && w.Constant()[0] == 1:
		return ad.Value{}, nil
	}
	isWeight := func(x float64) bool { return isFinite(x) && x >= 0 }
	return w.Broadcast(density.Shape()...), w.demand(e, isWeight, "a weight must be 0 or more, not %v")
}

// weigh multiplies some log densities by the term's weights. A weight of 0 leaves one out, even if it is infinite.
func (t *term) weigh(density ad.Value) ad.Value {
	if !t.weight.Valid() {
		return density
	}
	if slices.Contains(t.weight.Constant(), 0) {
		density = ad.Where(t.weight, density, density.Graph().Const(0))
	}
	return t.weight.Mul(density)
}
