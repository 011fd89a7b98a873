package stan

import (
	"errors"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
)

func (p parameter) scaled() bool { return p.Sized.Offset != nil || p.Sized.Multiplier != nil }

// Start draws as Stan does, from (-2, 2) in free coordinates, and then applies each offset and multiplier.
func (in *instance) Start(rng *framework.Stream, x []float64) error {
	if !slices.ContainsFunc(in.parameters, parameter.scaled) {
		return errors.ErrUnsupported
	}
	unscaled := slices.Clone(in.spec.Params)
	for i := range unscaled {
		unscaled[i].Scaling = nil
	}
	for _, t := range transform.Singles(unscaled) {
		u := make([]float64, t.Size())
		for i := range u {
			u[i] = 4*rng.Float64() - 2
		}
		t.Forward(u, x)
	}
	m := in.machine
	m.restart()
	m.try(func() { // after a fault the density has it too, and says so
		for _, own := range in.parameters {
			if own.scaled() && own.at >= 0 {
				offset, multiplier := own.scaling(m, own.dims)
				for i := range m.count(own.dims...) {
					x[own.at+i] = offset.cycle(i) + float64(multiplier.cycle(i)*x[own.at+i])
				}
			}
			own.bind(m, x)
		}
	})
	return nil
}
