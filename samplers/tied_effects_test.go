package samplers_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/proposals"
	"temper.example/temper/samplers"
)

// field has effects u = F z for unit normals z, and data y ~ normal(X u, 1). The triangle F depends on a scale, whose logarithm
// is normal(-1, 1), and on a shape between -1 and 1 that is uniform. So the posterior of those two is a plain integral.
type field struct {
	effects int
	factor  func(scale, shape ad.Value) ad.Value
	design  *mat.Dense
	y       []float64
	level   float64 // the prior sd of an intercept, if there is one
}

func newField(effects, rows int, design func(i, j int) float64, factor func(scale, shape ad.Value, i, j int) ad.Value) field {
	f, rng := field{effects: effects, design: mat.NewDense(rows, effects, nil)}, framework.NewStream(3)
	f.design.Apply(func(i, j int, _ float64) float64 { return design(i, j) }, f.design)
	f.factor = func(scale, shape ad.Value) ad.Value {
		var entries []ad.Value
		for k := range effects * effects {
			entry := scale.Graph().Const(0)
			if i, j := k/effects, k%effects; j <= i {
				entry = factor(scale, shape, i, j)
			}
			entries = append(entries, entry)
		}
		return ad.Concat(entries...).Reshape(effects, effects)
	}
	for i := range rows {
		f.y = append(f.y, math.Sin(float64(i)/4)+rng.NormFloat64())
	}
	return f
}

func when(holds bool, x float64) float64 {
	if holds {
		return x
	}
	return 0
}

// complement is √(1 - shape²).
func complement(shape ad.Value) ad.Value {
	return ad.Sqrt(shape.Graph().Const(1).Sub(shape.Mul(shape)))
}

var fields = map[string]field{
	"autoregression": newField(16, 16, func(i, j int) float64 { return when(i == j, 3) }, func(scale, shape ad.Value, i, j int) ad.Value {
		if j == 0 {
			scale = scale.Div(complement(shape))
		}
		for range i - j {
			scale = scale.Mul(shape)
		}
		return scale
	}),
	"correlated slopes": newField(16, 24, func(i, j int) float64 { return when(i/3 == j/2, 3*math.Pow(float64(i%3+1)/2, float64(j%2))) },
		func(scale, shape ad.Value, i, j int) ad.Value {
			switch {
			case i/2 != j/2:
				return scale.Graph().Const(0)
			case i%2 == 0:
				return scale
			case j < i:
				return scale.Mul(shape)
			}
			return scale.Mul(complement(shape))
		}),
	"a scale that is no power": newField(12, 12, func(i, j int) float64 { return when(i == j, 5) },
		func(scale, shape ad.Value, i, j int) ad.Value {
			return scale.Mul(ad.Exp(shape.Scale(float64(i) / 4))).Scale(when(i == j, 1))
		}),
}

func (f field) model(t *testing.T, centred bool) func(int) (framework.Model, error) {
	m := ad.NewModel()
	scale, shape := m.Param(framework.Real("scale").Above(0)), m.Param(framework.Real("shape").Within(-1, 1))
	x, factor := m.Param(framework.Real("x", f.effects)), f.factor(scale, shape)
	m.AddLogPrior(framework.UnnormalisedPrior, dist.LogNormal.LogDensity(scale, m.Const(-1), m.Const(1)))
	if centred {
		m.AddLogPrior(framework.NormalisedPrior, dist.MultiNormalCholesky.LogDensity(x, m.Const(0), factor))
	} else {
		m.AddLogPrior(framework.NormalisedPrior, dist.Normal.LogDensity(x, m.Const(0), m.Const(1)))
		x = ad.MatMul(factor, x)
	}
	mean := ad.MatMul(m.Array(f.design.RawMatrix().Data, len(f.y), f.effects), x)
	if f.level > 0 {
		level := m.Param(framework.Real("level"))
		m.AddLogPrior(framework.NormalisedPrior, dist.Normal.LogDensity(level, m.Const(0), m.Const(f.level)))
		mean = mean.Add(level)
	}
	m.AddLogLike(dist.Normal.LogDensity(m.Vector(f.y), mean, m.Const(1)))
	m.Keep("log_scale", ad.Log(scale))
	return built(t, m)
}

// exact gives the means and sds of the log scale and the shape at a beta.
func (f field) exact(t *testing.T, beta float64) (means, sds [2]float64) {
	g := ad.NewGraph()
	scale, shape := g.Input(), g.Input()
	program, err := g.Compile([]ad.Value{scale, shape}, []ad.Value{f.factor(scale, shape)})
	if err != nil {
		t.Fatal(err)
	}
	machine := program.NewMachine()
	var values [2][]float64
	var weights []float64
	for u := -6.0; u < 3; u += 0.15 {
		for angle := 0.04; angle < math.Pi; angle += 0.08 {
			copy(machine.Input, []float64{math.Exp(u), math.Cos(angle)})
			var spread mat.Dense
			var covariance mat.SymDense
			spread.Mul(f.design, mat.NewDense(f.effects, f.effects, machine.Run(0)[0]))
			covariance.SymOuterK(1, &spread)
			covariance.SymRankOne(&covariance, f.level*f.level, mat.NewVecDense(len(f.y), slices.Repeat([]float64{1}, len(f.y))))
			for i := range f.y {
				covariance.SetSym(i, i, covariance.At(i, i)+1/beta)
			}
			marginal, _ := distmv.NewNormal(make([]float64, len(f.y)), &covariance, nil)
			values[0], values[1] = append(values[0], u), append(values[1], math.Cos(angle))
			weights = append(weights, math.Exp(marginal.LogProb(f.y)+logNormal(u+1, 1))*math.Sin(angle))
		}
	}
	for k := range values {
		means[k], sds[k] = stat.PopMeanStdDev(values[k], weights)
	}
	return means, sds
}

func TestTiedEffectsHaveTheirExactPosteriorInShortTrajectories(t *testing.T) {
	t.Parallel()
	for name, f := range fields {
		f.check(t, name)
	}
}

func (f field) check(t *testing.T, name string) {
	means, sds := f.exact(t, 1)
	for _, centred := range []bool{true, false} {
		what := fmt.Sprintf("%s, centred %v", name, centred)
		s := sample(t, samplers.Independent, framework.SamplerSetup{Model: f.model(t, centred), Chains: 4, Warmup: 300}, 1500)
		for k, name := range []string{"log_scale", "shape"} {
			checkMoments(t, what+": "+name, column(s, framework.GroupPosterior, name, 0), means[k], sds[k], 0.06)
		}
		var counts framework.StepCounts
		for _, tally := range tallies(s) {
			counts.Add(tally.Temperatures[0].Moves[0].Sampling)
		}
		if counts.Divergences > 0 || counts.Evaluations > 13*counts.Steps {
			t.Errorf("%s: %d divergences and %d gradients in %d trajectories", what, counts.Divergences, counts.Evaluations, counts.Steps)
		}
	}
}

func TestAnInterceptBesideASmoothCurveHasNoFunnel(t *testing.T) {
	t.Parallel()
	wave := func(i, j int) float64 { return 30 * math.Sin(float64(j+1)*(0.8+float64(i)/20)) }
	f := newField(12, 30, wave, func(scale, shape ad.Value, i, j int) ad.Value {
		return scale.Mul(ad.Exp(shape.Scale(-float64(i*i) / 30))).Scale(when(i == j, math.Exp(-float64(i*i)/30)))
	})
	f.level = 10
	f.check(t, "waves")
	checkResumes(t, f.model(t, false), 13)
}

func TestEachTemperatureOfTiedEffectsIsExact(t *testing.T) {
	t.Parallel()
	f, betas := fields["correlated slopes"], []float64{1, 0.05}
	setup := framework.SamplerSetup{
		Model: f.model(t, false), Options: framework.Options{"betas": betas}, Moves: []framework.Move{move(proposals.NUTS)},
		Chains: 4, Warmup: 300, KeepHot: true,
	}
	s := sample(t, samplers.ParallelTempering, setup, 1500)
	for k, beta := range betas {
		means, sds := f.exact(t, beta)
		checkMoments(t, fmt.Sprint("beta ", beta), column(s, framework.GroupTempered, "log_scale", k), means[0], sds[0], 0.06)
	}
}

func TestTiedEffectsResumeAtEveryIteration(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"autoregression", "correlated slopes"} {
		checkResumes(t, fields[name].model(t, false), 16)
	}
}

func TestAShardOfTiedEffectsRepeatsItsChain(t *testing.T) {
	t.Parallel()
	setup := framework.SamplerSetup{Model: fields["correlated slopes"].model(t, true), Warmup: 120, Chains: 3, Seed: 4}
	whole := sample(t, samplers.Independent, setup, 10)
	setup.Chains, setup.FirstChain = 1, 2
	if !bytes.Equal(save(t, whole.Chains()[2]), save(t, sample(t, samplers.Independent, setup, 10).Chains()[0])) {
		t.Error("the third chain differs when it runs alone")
	}
}
