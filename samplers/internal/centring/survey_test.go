package centring

import (
	"math"
	"slices"
	"testing"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// sketch is a model in free coordinates, whose effects are normal given the rest.
type sketch struct {
	*ad.Graph
	inputs      []ad.Value
	parts       []Part
	size        int
	prior, like ad.Value
}

func (m *sketch) param(n int, bounded bool) ad.Value {
	v := m.Input(n)
	m.inputs, m.parts, m.size = append(m.inputs, v), append(m.parts, Part{m.size, n, bounded}), m.size+n
	return v
}

func (m *sketch) free(n int) ad.Value   { return m.param(n, false) }
func (m *sketch) scales(n int) ad.Value { return ad.Exp(m.param(n, true)) }
func (m *sketch) scale() ad.Value       { return m.scales(1).At(0) }
func (m *sketch) share() ad.Value       { return ad.Tanh(m.param(1, true)).At(0) }

func normal(x, mean, sd ad.Value) ad.Value {
	z := x.Sub(mean).Div(sd)
	return ad.Sum(z.Mul(z).Scale(-0.5).Sub(ad.Log(sd)))
}

// draw returns u = mean + sd × unit normals, where x is either u or those.
func (m *sketch) draw(centred bool, x, mean, sd ad.Value) ad.Value {
	if centred {
		m.prior = m.prior.Add(normal(x, mean, sd))
		return x
	}
	m.prior = m.prior.Add(normal(x, m.Const(0), m.Const(1)))
	return mean.Add(sd.Mul(x))
}

func (m *sketch) numbers(n, seed int) ad.Value {
	rng, values := framework.NewStream(uint64(seed)), make([]float64, n)
	for i := range values {
		values[i] = 1 + rng.NormFloat64()
	}
	return m.Vector(values)
}

func (m *sketch) observe(mean ad.Value) {
	m.like = m.like.Add(normal(m.numbers(mean.Size(), 1), mean, m.scale()))
}

func places(n int, at func(i int) int) (indices []int) {
	for i := range n {
		indices = append(indices, at(i))
	}
	return indices
}

const sketchSize = 24

var sketches = map[string]func(m *sketch, centred bool){
	"second-order autoregression": func(m *sketch, centred bool) {
		x, level, first, second, sd := m.free(sketchSize), m.free(1).At(0), m.share(), m.share().Scale(0.3), m.scale()
		u := []ad.Value{m.draw(centred, x.At(0), m.Const(0), m.Const(2)), m.draw(centred, x.At(1), m.Const(0), m.Const(2))}
		for t := 2; t < sketchSize; t++ {
			mean := first.Mul(u[t-1]).Add(second.Mul(u[t-2]))
			if centred {
				mean = mean.Add(level)
			}
			u = append(u, m.draw(centred, x.At(t), mean, sd))
		}
		m.observe(ad.Concat(u...))
	},
	"three correlated slopes": func(m *sketch, centred bool) {
		x, sds := []ad.Value{m.free(8), m.free(8), m.free(8)}, m.scales(3)
		group, sum := places(40, func(i int) int { return i % 8 }), m.Const(0)
		var units []ad.Value
		for k := range x {
			mean, rest := m.Const(0), sds.At(k)
			for _, unit := range units {
				r := m.share()
				mean, rest = mean.Add(rest.Mul(r).Mul(unit)), rest.Mul(ad.Sqrt(m.Const(1).Sub(r.Mul(r))))
			}
			u := m.draw(centred, x[k], mean, rest)
			units, sum = append(units, u.Sub(mean).Div(rest)), sum.Add(u.Gather(group).Mul(m.numbers(40, 2+k)))
		}
		m.observe(sum)
	},
	"regularised horseshoe": func(m *sketch, centred bool) {
		x, wide, slab := m.free(sketchSize), m.scales(sketchSize).Mul(m.scale()), m.scale()
		m.observe(m.draw(centred, x, m.Const(0), wide.Mul(slab).Div(ad.Sqrt(wide.Mul(wide).Add(slab.Mul(slab))))))
	},
	"nested groups": func(m *sketch, centred bool) {
		schools := m.draw(false, m.free(4), m.Const(0), m.scale()).Gather(places(sketchSize, func(i int) int { return i / 6 }))
		m.observe(schools.Add(m.draw(centred, m.free(sketchSize), m.Const(0), m.scale())))
	},
	"a ring whose prior is in the likelihood": func(m *sketch, _ bool) {
		x, tie, sd := m.free(sketchSize), m.share(), m.scale()
		next := x.Gather(places(sketchSize, func(i int) int { return (i + 1) % sketchSize }))
		m.like = ad.Sum(tie.Mul(x).Mul(next).Sub(x.Mul(x))).Div(sd.Mul(sd))
		m.observe(x)
	},
}

func (m *sketch) gradients(t *testing.T) Gradients {
	program, err := m.Compile(m.inputs, []ad.Value{ad.Concat(ad.Gradient(m.prior, m.inputs...)...), ad.Concat(ad.Gradient(m.like, m.inputs...)...)})
	if err != nil {
		t.Fatal(err)
	}
	machine := program.NewMachine()
	return func(x, prior, like []float64) bool {
		copy(machine.Input, x)
		results := machine.Run(0)
		copy(prior, results[0])
		copy(like, results[1])
		return finite(dot(prior, like))
	}
}

// At any point, the gradient in y must then be -y.
func TestNormalEffectsAreMappedToUnitNormals(t *testing.T) {
	for name, build := range sketches {
		for _, centred := range []bool{true, false} {
			m := &sketch{Graph: ad.NewGraph()}
			m.prior, m.like = m.Const(0), m.Const(0)
			build(m, centred)
			gradients, origin, rng := m.gradients(t), make([]float64, m.size), framework.NewStream(1)
			h := Survey(gradients, origin, m.parts)
			if h == nil {
				t.Errorf("%s, centred %v: no hierarchy is found", name, centred)
				continue
			}
			gradients = uncovered(gradients, h.hidden, m.size)
			draws := make([]draw, 40)
			for k := range draws {
				d := draw{slices.Clone(origin), slices.Clone(origin), slices.Clone(origin)}
				for i := range d.x {
					d.x[i] = 0.7 * rng.NormFloat64()
				}
				gradients(d.x, d.prior, d.total)
				axpy(d.total, 1, d.prior)
				draws[k] = d
			}
			layers := h.newLayers(len(h.stacks) - 1)
			if misfit := layers[len(layers)-1].fit(draws, gradients, leastGain); !(math.Abs(misfit) < 0.01) {
				t.Errorf("%s, centred %v: the misfit is %v", name, centred, misfit)
			}
		}
	}
}
