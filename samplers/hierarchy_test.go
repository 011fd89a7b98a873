package samplers_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/proposals"
	"temper.example/temper/samplers"
)

// groups has y ~ normal(effect, se), effect ~ normal(mu, tau), mu ~ normal(0, 5) and tau ~ half_cauchy(5).
type groups struct {
	y, se []float64
	tilt  float64 // multiplies the density by this power of tau, as a wrong Jacobian would
}

var (
	schools = groups{y: []float64{28, 8, -3, 7, -1, 1, 18, 12}, se: []float64{15, 10, 16, 11, 9, 11, 10, 18}}
	// No one degree of centring suits these.
	uneven = groups{y: []float64{1.3, 0.9, 1.1, 1.15, 12, -7, 3, 20, -15, 4}, se: []float64{0.05, 0.1, 0.02, 0.3, 10, 8, 5, 20, 15, 3}}
)

func built(t *testing.T, m *ad.Model) func(int) (framework.Model, error) {
	t.Helper()
	compiled, err := m.Compile()
	if err != nil {
		t.Fatal(err)
	}
	return func(int) (framework.Model, error) { return compiled.New(), nil }
}

func (g groups) model(t *testing.T, centred bool) func(int) (framework.Model, error) {
	m := ad.NewModel()
	mu, tau, x := m.Param(framework.Real("mu")), m.Param(framework.Real("tau").Above(0)), m.Param(framework.Real("x", len(g.y)))
	effect, mean, scale := x, mu, tau
	if !centred {
		effect, mean, scale = mu.Add(tau.Mul(x)), m.Const(0), m.Const(1)
	}
	m.AddLogPrior(framework.NormalisedPrior, dist.Normal.LogDensity(mu, m.Const(0), m.Const(5)))
	m.AddLogPrior(framework.NormalisedPrior, dist.HalfCauchy.LogDensity(tau, m.Const(5)).Add(ad.Log(tau).Scale(g.tilt)))
	m.AddLogPrior(framework.NormalisedPrior, dist.Normal.LogDensity(x, mean, scale))
	m.AddLogLike(dist.Normal.LogDensity(m.Vector(g.y), effect, m.Vector(g.se)))
	m.Keep("effect", effect)
	m.Keep("log_tau", ad.Log(tau))
	return built(t, m)
}

// exact gives the means and sds of log tau, mu and the first effect at a beta, with all but tau integrated out by hand.
func (g groups) exact(beta float64) (means, sds [3]float64) {
	total := 0.0
	for u := -25.0; u < 12; u += 0.01 {
		tau2, precision, sum, logWeight := math.Exp(2*u), 1.0/25, 0.0, u-math.Log1p(math.Exp(2*u)/25)
		for j, y := range g.y {
			v := tau2 + g.se[j]*g.se[j]/beta
			precision, sum, logWeight = precision+1/v, sum+y/v, logWeight-(math.Log(v)+y*y/v)/2
		}
		weight, mu := math.Exp(logWeight+sum*sum/precision/2)/math.Sqrt(precision), sum/precision
		pooling := 1 / (1 + beta*tau2/(g.se[0]*g.se[0]))
		variances := [3]float64{0, 1 / precision, pooling*tau2 + pooling*pooling/precision}
		for k, mean := range [3]float64{u, mu, pooling*mu + (1-pooling)*g.y[0]} {
			means[k], sds[k] = means[k]+weight*mean, sds[k]+weight*(mean*mean+variances[k])
		}
		total += weight
	}
	for k := range means {
		means[k] /= total
		sds[k] = math.Sqrt(sds[k]/total - means[k]*means[k])
	}
	return means, sds
}

// pooled runs ten seeds, and returns the draws of some variables' first entries with the counts of all chains.
func pooled(t *testing.T, setup framework.SamplerSetup, names ...string) (draws [][]float64, counts framework.StepCounts) {
	draws = make([][]float64, len(names))
	setup.Chains, setup.Warmup = 4, framework.AutoWarmup
	for seed := range uint64(10) {
		setup.Seed = seed
		s := sample(t, samplers.Independent, setup, 500)
		for k, name := range names {
			draws[k] = append(draws[k], column(s, framework.GroupPosterior, name, 0)...)
		}
		for _, tally := range tallies(s) {
			counts.Add(tally.Temperatures[0].Moves[0].Sampling)
		}
	}
	return draws, counts
}

func TestAHierarchyHasItsExactPosteriorHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	const tolerance = 0.04
	names := []string{"log_tau", "mu", "effect"}
	for name, g := range map[string]groups{"schools": schools, "uneven": uneven} {
		means, sds := g.exact(1)
		var calls []float64
		for _, centred := range []bool{true, false} {
			draws, counts := pooled(t, framework.SamplerSetup{Model: g.model(t, centred)}, names...)
			what := fmt.Sprintf("%s, centred %v: ", name, centred)
			checkMoments(t, what+"log tau", draws[0], means[0], sds[0], tolerance)
			checkMoments(t, what+"an effect", draws[2], means[2], sds[2], tolerance)
			if mu := stat.Mean(draws[1], nil); math.Abs(mu-means[1]) > tolerance*sds[1] { // its tails are too long for an sd to settle
				t.Errorf("%sthe mean of mu is %v, want %v", what, mu, means[1])
			}
			calls = append(calls, float64(counts.Evaluations))
			if counts.Divergences > 0 {
				t.Errorf("%s, centred %v: %d divergences", name, centred, counts.Divergences)
			}
		}
		if slices.Max(calls) > 1.2*slices.Min(calls) {
			t.Errorf("%s: the spellings take %v calls", name, calls)
		}
	}

	// The controls: a Jacobian wrong by a tenth of one effect's shows, and the first edition, which has no map, diverges.
	means, sds := schools.exact(1)
	tilted := schools
	tilted.tilt = 0.1
	draws, _ := pooled(t, framework.SamplerSetup{Model: tilted.model(t, true)}, "log_tau")
	if math.Abs(stat.Mean(draws[0], nil)-means[0]) < tolerance*sds[0] {
		t.Error("a wrong density passes for the right one")
	}
	if _, counts := pooled(t, framework.SamplerSetup{Model: schools.model(t, true), Edition: 1}); counts.Divergences == 0 {
		t.Error("the first edition has changed")
	}
}

// Without data a scale keeps its own prior, whatever hangs from it.
func TestFunnelsOfEachFamilyReachTheirNecks(t *testing.T) {
	t.Parallel()
	for name, below := range map[string]func(m *ad.Model, x, scale ad.Value) ad.Value{
		"normal": func(m *ad.Model, x, scale ad.Value) ad.Value { return dist.Normal.LogDensity(x, m.Const(0), scale) },
		"student": func(m *ad.Model, x, scale ad.Value) ad.Value {
			return dist.StudentT.LogDensity(x, m.Const(6), m.Const(0), scale)
		},
		"multivariate": func(m *ad.Model, x, scale ad.Value) ad.Value {
			factor := m.Array([]float64{1, 0, 0, 0.8, 0.6, 0, -1, 0.5, 2}, 3, 3)
			return dist.MultiNormalCholesky.LogDensity(x.Reshape(3, 3), m.Const(0), scale.Mul(factor))
		},
		"nested": func(m *ad.Model, x, scale ad.Value) ad.Value {
			lower := m.Param(framework.Real("lower", 18))
			parents := x.Gather(slices.Repeat([]int{0, 1, 2, 3, 4, 5, 6, 7, 8}, 2))
			return ad.Concat(dist.Normal.LogDensity(x, m.Const(0), m.Const(1)), dist.Normal.LogDensity(lower, parents, scale))
		},
	} {
		m := ad.NewModel()
		v, x := m.Param(framework.Real("v")), m.Param(framework.Real("x", 9))
		m.AddLogPrior(framework.NormalisedPrior, dist.Normal.LogDensity(v, m.Const(0), m.Const(3)))
		m.AddLogPrior(framework.NormalisedPrior, below(m, x, ad.Exp(v.Scale(0.5))))
		draws, counts := pooled(t, framework.SamplerSetup{Model: built(t, m)}, "v")
		if checkMoments(t, name, draws[0], 0, 3, 0.03); counts.Divergences > 0 {
			t.Errorf("%s: %d divergences", name, counts.Divergences)
		}
	}
}

func TestEachTemperatureOfAHierarchyIsExact(t *testing.T) {
	t.Parallel()
	betas := []float64{1, 0.1, 0.001}
	setup := framework.SamplerSetup{
		Model: uneven.model(t, true), Options: framework.Options{"betas": betas}, Moves: []framework.Move{move(proposals.NUTS)},
		Chains: 4, Warmup: 400, KeepHot: true,
	}
	s := sample(t, samplers.ParallelTempering, setup, 3000)
	for k, beta := range betas {
		means, sds := uneven.exact(beta)
		checkMoments(t, fmt.Sprint("beta ", beta), column(s, framework.GroupTempered, "log_tau", k), means[0], sds[0], 0.06)
	}
}

var processX, processY = []float64{0, 1, 2, 3, 4, 5}, []float64{0.3, 1.1, 1.2, 0.4, -0.6, -0.9}

// process is a Gaussian process with a little noise, written with unit normals.
func process(t *testing.T) func(int) (framework.Model, error) {
	m := ad.NewModel()
	amplitude, length := m.Param(framework.Real("amplitude").Above(0)), m.Param(framework.Real("length").Above(0))
	z := m.Param(framework.Real("z", len(processX)))
	m.AddLogPrior(framework.NormalisedPrior, dist.LogNormal.LogDensity(amplitude, m.Const(0), m.Const(0.5)))
	m.AddLogPrior(framework.NormalisedPrior, dist.LogNormal.LogDensity(length, m.Const(0.5), m.Const(0.15)))
	m.AddLogPrior(framework.NormalisedPrior, dist.Normal.LogDensity(z, m.Const(0), m.Const(1)))
	f := ad.MatMul(ad.Cholesky(ad.ExpQuadCov(m.Vector(processX), amplitude, length).Add(m.Eye(len(processX)).Scale(1e-10))), z)
	m.AddLogLike(dist.Normal.LogDensity(m.Vector(processY), f, m.Const(0.1)))
	m.Keep("log_amplitude", ad.Log(amplitude))
	m.Keep("log_length", ad.Log(length))
	return built(t, m)
}

func TestAGaussianProcessHasItsExactPosteriorInShortTrajectories(t *testing.T) {
	t.Parallel()
	var logs [2][]float64
	var weights []float64
	n := len(processX)
	for a := -3.0; a < 3; a += 0.05 {
		for l := -0.5; l < 1.5; l += 0.02 {
			covariance := mat.NewSymDense(n, nil)
			for i := range n {
				for j := range i {
					covariance.SetSym(i, j, math.Exp(2*a-math.Pow((processX[i]-processX[j])/math.Exp(l), 2)/2))
				}
				covariance.SetSym(i, i, math.Exp(2*a)+0.01)
			}
			marginal, _ := distmv.NewNormal(make([]float64, n), covariance, nil)
			logs[0], logs[1] = append(logs[0], a), append(logs[1], l)
			weights = append(weights, math.Exp(marginal.LogProb(processY)+logNormal(a, 0.5)+logNormal(l-0.5, 0.15)))
		}
	}
	draws, counts := pooled(t, framework.SamplerSetup{Model: process(t)}, "log_amplitude", "log_length")
	for k := range draws {
		mean, sd := stat.PopMeanStdDev(logs[k], weights)
		checkMoments(t, fmt.Sprint("scale ", k), draws[k], mean, sd, 0.03)
	}
	if counts.Evaluations > 9*counts.Steps {
		t.Errorf("%d gradients in %d trajectories", counts.Evaluations, counts.Steps)
	}
}

func TestAHierarchyResumesAtEveryIteration(t *testing.T) {
	checkResumes(t, uneven.model(t, false), 10)
	checkResumes(t, process(t), 6)
	checkResumes(t, sparseShares(t), 2)
}

func checkResumes(t *testing.T, model func(int) (framework.Model, error), recentred float64) {
	setup := framework.SamplerSetup{Model: model, Warmup: 120, Seed: 2}
	want := sample(t, samplers.Independent, setup, 10).Chains()[0]
	if got := want.Tally().Temperatures[0].Moves[0].Tuning["recentred"]; len(got) != 1 || got[0] < recentred {
		t.Fatalf("%v coordinates are recentred, want at least %v", got, recentred)
	}
	var state []byte
	for range want.Iteration() {
		s, err := samplers.Independent.New(setup)
		if err == nil && state != nil {
			err = framework.Load(s.Chains()[0], state)
		}
		if err == nil {
			err = s.Advance(t.Context(), 1)
		}
		if err != nil {
			t.Fatal(err)
		}
		state = save(t, s.Chains()[0])
	}
	if !bytes.Equal(state, save(t, want)) {
		t.Error("the resumed chain differs")
	}
}

func TestAHierarchyStartsFromAChainOfTheFirstEdition(t *testing.T) {
	setup := framework.SamplerSetup{Model: schools.model(t, true), Warmup: 100, Edition: 1}
	state := save(t, sample(t, samplers.Independent, setup, 1).Chains()[0])
	setup.Edition = 0
	s, err := samplers.Independent.New(setup)
	if err == nil {
		err = framework.Load(s.Chains()[0], state)
	}
	if err != nil {
		t.Error(err)
	}
}

const sparseAlpha = 0.01

func sparseShares(t *testing.T) func(int) (framework.Model, error) {
	counts, m := []float64{12, 0, 5, 3, 0}, ad.NewModel()
	p := m.Param(framework.Real("p", 5).As(framework.Simplex))
	m.AddLogPrior(framework.NormalisedPrior, dist.Dirichlet.LogDensity(p, m.Const(sparseAlpha).Broadcast(5)))
	m.AddLogLike(m.Vector(counts).Mul(ad.Log(p)))
	m.Keep("middle", ad.Log(p.At(1)))
	m.Keep("last", ad.Log(p.At(4)))
	return built(t, m)
}

// The posterior is dirichlet(alpha + counts), whose logarithms have a digamma for their mean.
func TestASparseDirichletFillsItsLongTails(t *testing.T) {
	t.Parallel()
	draws, steps := pooled(t, framework.SamplerSetup{Model: sparseShares(t)}, "middle", "last")
	for _, logs := range draws {
		checkMoments(t, "log share", logs, mathext.Digamma(sparseAlpha)-mathext.Digamma(20+5*sparseAlpha), 1/sparseAlpha, 0.05)
	}
	if steps.Divergences > 0 {
		t.Errorf("%d divergences", steps.Divergences)
	}
}

// Under flat priors the slope is a Student t about that of least squares.
func TestARegressionOnTimestampsNeedsNoCentring(t *testing.T) {
	t.Parallel()
	const n, epoch = 200, 1.7e9
	rng, seconds, stamps, y := framework.NewStream(1), make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		seconds[i], stamps[i], y[i] = float64(i), epoch+float64(i), 3+20*float64(i)+0.001*rng.NormFloat64()
	}
	level, slope := stat.LinearRegression(seconds, y, nil, false)
	squares := 0.0
	for i := range n {
		residual := y[i] - level - slope*seconds[i]
		squares += residual * residual
	}
	m := ad.NewModel()
	a, b, s := m.Param(framework.Real("a")), m.Param(framework.Real("b")), m.Param(framework.Real("s").Above(0))
	m.AddLogPrior(framework.ImproperPrior, m.Const(0))
	m.AddLogLike(dist.Normal.LogDensity(m.Vector(y), a.Add(b.Mul(m.Vector(stamps))), s))
	draws, _ := pooled(t, framework.SamplerSetup{Model: built(t, m)}, "b")
	checkMoments(t, "slope", draws[0], slope, math.Sqrt(squares/(n-5)/((n-1)*stat.Variance(seconds, nil))), 0.04)
}
