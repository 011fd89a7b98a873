package centring

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"temper.example/temper/framework"
)

// bowl is a smooth density that notes where it was tried.
type bowl struct {
	Target
	x []float64
}

func (b *bowl) Try(x, grad []float64) (logDensity float64, _ error) {
	b.x = slices.Clone(x)
	for i, value := range x {
		logDensity -= float64(i+1) * math.Hypot(1, value)
		if grad != nil {
			grad[i] = -float64(i+1) * value / math.Hypot(1, value)
		}
	}
	return logDensity, nil
}

// The coordinates under test are four parents, a layer with two kinds of effects, and layers of two more kinds.
const parents, each, coordinates = 4, 14, 4 + 4*14

// everyStage makes stages of all kinds, with numbers drawn at random.
func everyStage(rng *framework.Stream) []stage {
	random := func(n int) (values []float64) {
		for range n {
			values = append(values, 0.2*rng.NormFloat64())
		}
		return values
	}
	linear := func(n, other int) form {
		return form{offsets: random(n), parents: []int{0, 2}, slopes: random(2 * n), links: []link{{1, other, random(1)[0]}}}
	}
	wave := func(parent int, entries row) curve {
		values, phases := make([][]float64, knots), random(entries.first+entries.size)
		for k := range values {
			for _, phase := range phases {
				values[k] = append(values[k], math.Sin(knot(k)+phase)/3)
			}
		}
		return newCurve(parent, entries, values)
	}
	positive := func(n, other int) *product {
		knee := linear(n, 1)
		return &product{powers: linear(n, other), curves: []curve{wave(1, row{1, n - 1})}, knee: &knee, sharpness: -0.5}
	}
	var chain, blocks pattern // the blocks are two rows of pairs, and long enough for vector operations
	for i := 1; i < each; i++ {
		chain = append(chain, pair{i, i - 1}, pair{i, max(0, i-2)})
		blocks = append(blocks, pair{i/2 + each/2, i / 2})
	}
	kind := func(k int, way tying, pairs pattern, other int) *effects {
		e := &effects{members: Part{First: parents + k*each, Size: each}.coordinates(), tying: way, pairs: pairs}
		e.precision, e.factor, e.noise, e.reach = positive(each, other), positive(each, 3), positive(2, 1), positive(each, 1)
		e.noise.runs, e.mean, e.drift = []row{{0, 3}, {3, each - 3}}, linear(each, other), linear(each, 1)
		e.ties = positive(len(pairs), other)
		if k >= 2 { // these have rows that share their numbers
			halves := []row{{0, each / 2}, {each / 2, each / 2}}
			e.precision, e.factor, e.mean = positive(2, other), positive(2, 3), newForm(slices.Repeat(random(1), each), nil, nil)
			e.precision.runs, e.factor.runs = halves, halves
		}
		e.ties.signs, e.ties.turns = slices.Repeat([]float64{-0.5}, len(pairs)), []curve{wave(0, row{0, len(pairs)}), wave(1, row{2, 2})}
		return e
	}
	chain, blocks = chain.sorted(), blocks.sorted()
	stages := []stage{
		nil, intercepts{{0, 1, -3}}, &tail{at: 2, centre: 1, left: 7, right: math.Inf(1)}, &tail{at: 3, left: 6, right: 7},
		&skew{at: 1, centre: 0.3, lean: -0.6, width: 0.5}, // which the intercept has read
	}
	for _, d := range []*design{
		newDesign([]*effects{kind(1, tying{innovations: true}, chain, 3), kind(0, tying{}, chain, 3)}, pattern{{each + 2, 5}}, math.MaxInt),
		newDesign([]*effects{kind(2, tying{inverted: true, innovations: true}, blocks, parents)}, blocks, math.MaxInt),
		newDesign([]*effects{kind(3, tying{undirected: true}, chain, parents+2*each)}, nil, math.MaxInt),
	} {
		l, n := newLayer(d), len(d.members)
		l.set(append(slices.Repeat([]float64{1.5}, n), random(len(d.pairs))...), linear(n, 1))
		stages = append(stages, l)
	}
	c := newCoupling(division{[]int{7, 6, 5, 4}, []int{1, 3}})
	c.centres, c.widths, c.surface.offsets = random(2), []float64{1, 2}, random(len(c.values))
	for term := 1; term < len(c.terms); term++ {
		c.surface.parents, c.surface.slopes = append(c.surface.parents, term), append(c.surface.slopes, random(len(c.values))...)
	}
	stages[0] = c
	return stages
}

func TestTheMapHasItsInverseJacobianAndGradient(t *testing.T) {
	const n = coordinates
	for seed := range uint64(10) {
		rng, plain := framework.NewStream(seed), &bowl{}
		mapped, y, gradient := &mappedTarget{Target: plain, stages: everyStage(rng)}, make([]float64, n), make([]float64, n)
		for i := range y {
			y[i] = 0.4 * rng.NormFloat64()
		}
		density := func(y []float64) float64 {
			logDensity, _ := mapped.Try(y, nil)
			return logDensity
		}
		got, _ := mapped.Try(y, gradient)
		x := plain.x
		if want := fd.Gradient(nil, density, y, &fd.Settings{Formula: fd.Central}); !floats.EqualApprox(gradient, want, 1e-5) {
			t.Errorf("the gradient is %v, want %v", gradient, want)
		}
		jacobian := mat.NewDense(n, n, nil)
		fd.Jacobian(jacobian, func(x, y []float64) {
			density(y)
			copy(x, plain.x)
		}, y, &fd.JacobianSettings{Formula: fd.Central})
		logJacobian, _ := mat.LogDet(jacobian)
		if want, _ := plain.Try(x, nil); math.Abs(got-want-logJacobian) > 1e-6 {
			t.Errorf("the log Jacobian is %v, want %v", got-want, logJacobian)
		}
		back := make([]float64, n)
		if again := mapped.inverse(x, back); !floats.EqualApprox(back, y, 1e-10) || math.Abs(again-logJacobian) > 1e-6 {
			t.Errorf("the inverse is %v with %v, want %v with %v", back, again, y, logJacobian)
		}
	}
}
