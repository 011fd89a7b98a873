package samplers_test

import (
	"bytes"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/proposals"
	"temper.example/temper/samplers"
)

// conflicting has precise groups that agree and noisy ones that do not, so tau is either near 0.01 or near 2.
func conflicting() (g groups) {
	for j := range 8 {
		g.y, g.se = append(g.y, 1+0.02*math.Sin(float64(3*j))), append(g.se, 0.02)
	}
	for j := range 12 {
		g.y, g.se = append(g.y, 1+3.85*math.Sin(float64(2*j+1))), append(g.se, 1)
	}
	return g
}

func TestAHierarchysScaleHasBothItsModes(t *testing.T) {
	t.Parallel()
	g := conflicting()
	means, sds := g.exact(1)
	if sds[0] < 2 {
		t.Fatalf("log tau has the sd %v, so one mode holds nearly all", sds[0])
	}
	for _, centred := range []bool{true, false} {
		draws, _ := pooled(t, framework.SamplerSetup{Model: g.model(t, centred)}, "log_tau")
		checkMoments(t, fmt.Sprint("centred ", centred), draws[0], means[0], sds[0], 0.04)
	}
	named := framework.SamplerSetup{Model: g.model(t, false), Moves: []framework.Move{{Proposal: proposals.NUTS}}}
	draws, _ := pooled(t, named, "log_tau")
	checkMoments(t, "with NUTS named", draws[0], means[0], sds[0], 0.04)
}

// These are a Gaussian process's basis functions, each observed once. Near a length of 1 only the first is on, which makes a mode
// of next to no mass: the prior and the other rows each count several nats against it.
func TestBasisFunctionsThatUnitScalesSwitchOffDoNotHideTheBulk(t *testing.T) {
	t.Parallel()
	const side, noise = 5, 0.5
	var across, down, y []float64
	for k := range side * side {
		across, down = append(across, math.Pow(2.5*float64(1+k/side), 2)), append(down, math.Pow(2.5*float64(1+k%side), 2))
		y = append(y, 1.1*math.Sin(float64(k*k+1)))
	}
	y[0] = 2.5
	m := ad.NewModel()
	a, b, z := m.Param(framework.Real("a").Above(0)), m.Param(framework.Real("b").Above(0)), m.Param(framework.Real("z", len(y)))
	size := m.Param(framework.Real("size").Above(0))
	for _, length := range []ad.Value{a, b} {
		m.AddLogPrior(framework.UnnormalisedPrior, dist.InvGamma.LogDensity(length, m.Const(1.5), m.Const(0.05)))
	}
	m.AddLogPrior(framework.UnnormalisedPrior, dist.HalfCauchy.LogDensity(size, m.Const(5)))
	m.AddLogPrior(framework.UnnormalisedPrior, dist.Normal.LogDensity(z, m.Const(0), m.Const(1)))
	power := ad.Exp(m.Vector(across).Mul(a.Mul(a)).Add(m.Vector(down).Mul(b.Mul(b))).Scale(-0.5)).Mul(a).Mul(b)
	m.AddLogLike(dist.Normal.LogDensity(m.Vector(y), ad.Sqrt(power).Mul(size).Mul(z), m.Const(noise)))
	setup := framework.SamplerSetup{Model: built(t, m), Chains: 4, Warmup: 10}
	for setup.Seed = range 4 {
		if peaks := sample(t, samplers.Independent, setup, 1).Plan().Peaks; peaks != nil {
			t.Errorf("with seed %d the chains were sent to %+v", setup.Seed, peaks.Modes)
		}
	}
}

// stairs rises twice, so that a model of one change has two places for it.
func stairs() (x, y []float64) {
	for i := range 90 {
		x, y = append(x, float64(i)), append(y, []float64{0, 1.9, 4}[i/30]+math.Sin(float64(i*i)))
	}
	return x, y
}

// changePoint has y ~ normal(a, 1) before the change and normal(b, 1) from it on, with both under normal(0, 10).
func changePoint(t *testing.T, change framework.Param) func(int) (framework.Model, error) {
	m := ad.NewModel()
	a, b, at := m.Param(framework.Real("a")), m.Param(framework.Real("b")), m.Param(change)
	x, y := stairs()
	for _, level := range []ad.Value{a, b} {
		m.AddLogPrior(framework.UnnormalisedPrior, dist.Normal.LogDensity(level, m.Const(0), m.Const(10)))
	}
	m.AddLogLike(dist.Normal.LogDensity(m.Vector(y), ad.Where(m.Vector(x).Less(at), a, b), m.Const(1)))
	return built(t, m)
}

var changes = map[string]framework.Param{
	"whole": framework.Real("at").Within(1, 89).As(framework.Integer),
	"real":  framework.Real("at").Within(0, 89),
}

func TestAChangePointHasBothItsPlaces(t *testing.T) {
	t.Parallel()
	x, y := stairs()
	weights := make([]float64, len(y))
	for at := 1; at < len(y); at++ {
		weights[at] = 1
		for _, side := range [][]float64{y[:at], y[at:]} {
			precision, sum := float64(len(side))+0.01, floats.Sum(side)
			weights[at] *= math.Exp((sum*sum/precision-floats.Dot(side, side))/2) / math.Sqrt(precision)
		}
	}
	mean, variance := stat.PopMeanVariance(x, weights)
	if variance < 100 {
		t.Fatalf("the change has the variance %v, so one place holds nearly all", variance)
	}
	for name, change := range changes {
		draws := column(sample(t, samplers.Independent, framework.SamplerSetup{
			Model: changePoint(t, change), Chains: 4, Seed: 1, Warmup: framework.AutoWarmup,
		}, 2000), framework.GroupPosterior, "at", 0)
		for i, at := range draws {
			draws[i] = math.Ceil(at)
		}
		checkMoments(t, name, draws, mean, math.Sqrt(variance), 0.06)
	}
}

// classes has y ~ normal(0, 3) or normal(at, 0.7) by a class for each row. The tight rows put at near 6, but under classes
// drawn at random it is near 0, where a chain would stay.
func classes(t *testing.T) func(int) (framework.Model, error) {
	var y []float64
	for i := range 24 {
		y = append(y, math.Sin(float64(i*i))+6*float64(i/12))
	}
	m := ad.NewModel()
	at, z := m.Param(framework.Real("at").Within(-10, 10)), m.Param(framework.Real("z", len(y)).Within(0, 1).As(framework.Integer))
	m.AddLogPrior(framework.UnnormalisedPrior, dist.Normal.LogDensity(at, m.Const(0), m.Const(5)))
	m.AddLogLike(dist.Normal.LogDensity(m.Vector(y), z.Mul(at), m.Const(3).Add(z.Scale(-2.3))))
	return built(t, m)
}

func TestLatentClassesDoNotHideAMode(t *testing.T) {
	t.Parallel()
	setup := framework.SamplerSetup{Model: classes(t), Chains: 4, Warmup: 100}
	for setup.Seed = range 4 {
		draws := column(sample(t, samplers.Independent, setup, 100), framework.GroupPosterior, "at", 0)
		if least := floats.Min(draws); least < 4 {
			t.Errorf("with seed %d a chain is at %v, far from the mass at 6", setup.Seed, least)
		}
	}
	want := findingsBy(t, setup, math.MaxInt)
	if setup.Workers = 3; !bytes.Equal(findingsBy(t, setup, 1), want) {
		t.Error("the findings changed with the workers or a resume")
	}
}

func TestAnIntegerDoesNotStartChainsInAFunnelsNeck(t *testing.T) {
	t.Parallel()
	m := ad.NewModel()
	mu, tau, x := m.Param(framework.Real("mu")), m.Param(framework.Real("tau").Above(0)), m.Param(framework.Real("x", len(schools.y)))
	shift := m.Param(framework.Real("shift").Within(0, 9).As(framework.Integer))
	m.AddLogPrior(framework.UnnormalisedPrior, dist.Normal.LogDensity(mu, m.Const(0), m.Const(5)))
	m.AddLogPrior(framework.UnnormalisedPrior, dist.HalfCauchy.LogDensity(tau, m.Const(5)))
	m.AddLogPrior(framework.UnnormalisedPrior, dist.Normal.LogDensity(x, mu, tau))
	m.AddLogLike(dist.Normal.LogDensity(m.Vector(schools.y), x.Add(shift), m.Vector(schools.se)))
	setup := framework.SamplerSetup{Model: built(t, m), Chains: 4, Warmup: 5}
	for setup.Seed = range 20 {
		if least := floats.Min(column(sample(t, samplers.Independent, setup, 1), framework.GroupPosterior, "tau", 0)); least < 1e-5 {
			t.Errorf("with seed %d a chain began at tau = %v", setup.Seed, least)
		}
	}
}

func TestWholeCyclesCutARidgeIntoModes(t *testing.T) {
	t.Parallel()
	m := ad.NewModel()
	distance, cycles := m.Param(framework.Real("distance").Within(0, 500)), m.Param(framework.Real("cycles").Within(0, 500).As(framework.Integer))
	m.AddLogPrior(framework.UnnormalisedPrior, dist.Normal.LogDensity(distance, m.Const(250), m.Const(2)))
	m.AddLogLike(dist.Normal.LogDensity(distance, cycles.Add(m.Const(0.3)), m.Const(0.01)))
	setup := framework.SamplerSetup{Model: built(t, m), Chains: 4, Warmup: 100}
	for setup.Seed = range 3 {
		draws := column(sample(t, samplers.Independent, setup, 1000), framework.GroupPosterior, "cycles", 0)
		checkMoments(t, fmt.Sprint("seed ", setup.Seed), draws, 249.7, 2, 0.06)
	}
}

func TestIntegersWithAFixedSumAreNotLeftAtOnePoint(t *testing.T) {
	t.Parallel()
	m := ad.NewModel()
	a, b := m.Param(framework.Real("a").Within(0, 60).As(framework.Integer)), m.Param(framework.Real("b").Within(0, 60).As(framework.Integer))
	m.AddLogPrior(framework.UnnormalisedPrior, dist.Normal.LogDensity(a, m.Const(20), m.Const(3)))
	m.AddLogLike(dist.Normal.LogDensity(a.Add(b), m.Const(50), m.Const(0.1)))
	setup := framework.SamplerSetup{Model: built(t, m), Chains: 4, Warmup: 100}
	for setup.Seed = range 3 {
		draws := column(sample(t, samplers.Independent, setup, 20), framework.GroupPosterior, "a", 0)
		if floats.Min(draws) == floats.Max(draws) {
			t.Errorf("with seed %d every chain stays at %v, so R-hat would see nothing", setup.Seed, draws[0])
		}
	}
}

func TestRecentredAndRoughSearchesRepeatAcrossWorkersAndResumes(t *testing.T) {
	t.Parallel()
	for name, model := range map[string]func(int) (framework.Model, error){
		"hierarchy": conflicting().model(t, true), "whole": changePoint(t, changes["whole"]), "real": changePoint(t, changes["real"]),
	} {
		t.Run(name, func(t *testing.T) {
			checkRepeats(t, framework.SamplerSetup{Model: model, Chains: 4, Seed: 2, Warmup: 60})
		})
	}
}

// checkRepeats stops and resumes a search that finds jumps, and then one of its chains, at every iteration.
func checkRepeats(t *testing.T, setup framework.SamplerSetup) {
	whole := sample(t, samplers.Independent, setup, 50)
	if peaks := whole.Plan().Peaks; peaks == nil || !peaks.Jumps {
		t.Fatalf("the search found %+v", peaks)
	}
	want := findingsBy(t, setup, math.MaxInt)
	setup.Workers = 3
	if setup.Findings = findingsBy(t, setup, 1); !bytes.Equal(setup.Findings, want) {
		t.Fatal("the findings changed")
	}
	setup.FirstChain, setup.Chains = 3, 1
	var state []byte
	for range whole.Chains()[3].Iteration() {
		s, err := samplers.Independent.New(setup)
		must(err)
		if state != nil {
			must(framework.Load(s.Chains()[0], state))
		}
		must(s.Advance(t.Context(), 1))
		state = save(t, s.Chains()[0])
	}
	if !bytes.Equal(state, save(t, whole.Chains()[3])) {
		t.Error("a shard that was resumed at every iteration went another way")
	}
}

// findingsBy runs a search, in a new pilot after each stretch of rounds.
func findingsBy(t *testing.T, setup framework.SamplerSetup, stretch int) []byte {
	t.Helper()
	for state := []byte(nil); ; {
		pilot, err := samplers.Independent.NewPilot(setup)
		must(err)
		if state != nil {
			must(framework.Load(pilot, state))
		}
		done, err := pilot.Advance(t.Context(), stretch)
		must(err)
		if state = save(t, pilot); done {
			findings, err := pilot.Findings()
			must(err)
			return findings
		}
	}
}
