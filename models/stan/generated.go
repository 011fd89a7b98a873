package stan

import (
	"math"
	"slices"

	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/stanlang"
)

// recordGenerated compiles the generated quantities to a graph, if their path allows. The program takes a
// seed, the point and the transformed parameters. It gives a number that is NaN after a rejection, and the quantities.
// Its second stage gives the random numbers, each after a flag that is 0 if its branch was not taken.
func (p *posterior) recordGenerated() *ad.Program {
	g := ad.NewGraph()
	m := p.newRecorder(g)
	transformed := sizeOf(p.stored[:p.transformed])
	input := g.Input(1 + p.spec.Params.Size() + transformed)
	x := m.Input(input)
	m.seed = x[0]
	var numbers []float64
	failure := m.try(func() {
		p.bind(m, x[1:])
		p.restore(m, x[len(x)-transformed:])
		p.blocks[stanlang.GeneratedQuantities](m)
		numbers = m.collect([]float64{m.Current(&m.target)}, p.stored[p.transformed:])
	})
	if failure != nil {
		return nil
	}
	values := m.Values(numbers, append(m.drawn, 0, 0))
	program, _ := g.Compile([]ad.Value{input}, values[:1], values[1:]) // if it is too large, the machine can still run it
	return program
}

func sizeOf(variables []stored) (size int) {
	for _, v := range variables {
		size += v.size
	}
	return size
}

// restore binds the transformed parameters to their numbers.
func (p *posterior) restore(m *machine, numbers []float64) {
	for _, v := range p.stored[:p.transformed] {
		v.set(m, m.shaped(numbers[:v.size], v.dims...))
		numbers = numbers[v.size:]
	}
}

// derive completes the derived values. After a rejection the generated quantities are NaN, as in Stan.
func (in *instance) derive(seed uint32, x, derived []float64) error {
	m := in.machine
	m.restart()
	if in.mayDraw {
		m.rng.SetWords(streamWords(uint64(seed), x))
	}
	done := derived[:0]
	failure := m.try(func() {
		if in.traced {
			done = derived[:sizeOf(in.stored[:in.transformed])]
		} else {
			in.bind(m, x)
			in.blocks[stanlang.TransformedParameters](m)
			done = m.collect(done, in.stored[:in.transformed])
		}
		done = in.generate(x, done)
	})
	if failure != nil && failure.kind == mistake {
		return failure.Error
	}
	for i := len(done); i < len(derived); i++ {
		derived[i] = math.NaN()
	}
	for _, v := range in.spec.Pointwise {
		copy(derived[len(derived)-v.Size():], derived[in.pointwiseAt:])
	}
	return nil
}

// generate appends the generated quantities to the transformed parameters. The machine has the last word on a failure.
// It must see the same random numbers, since a second try would favour those that pass.
func (in *instance) generate(x, transformed []float64) []float64 {
	m := in.machine
	if g := in.generator; g != nil {
		g.Input[0] = m.rng.Float64()
		copy(g.Input[1+copy(g.Input[1:], x):], transformed)
		if numbers := g.Run(0)[0]; numbers[0] == 0 {
			return append(transformed, numbers[1:]...)
		}
		for pair := range slices.Chunk(g.Run(1)[0], 2) {
			if pair[0] != 0 {
				m.drawn = append(m.drawn, pair[1])
			}
		}
	}
	in.bind(m, x)
	in.restore(m, transformed)
	if in.generatedPrinter.open(0) {
		m.output = in.generatedPrinter
		defer func() { m.output = nil }()
	}
	in.blocks[stanlang.GeneratedQuantities](m)
	return m.collect(transformed, in.stored[in.transformed:])
}
