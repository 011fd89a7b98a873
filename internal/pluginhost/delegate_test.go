package pluginhost_test

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"temper.example/temper/framework"
	"temper.example/temper/framework/priors"
	"temper.example/temper/internal/pluginhost"
	"temper.example/temper/internal/pluginhost/delegation"
	"temper.example/temper/proposals"
	"temper.example/temper/samplers"
)

// careless adds to the density that it is handed, and writes over the point and the data.
type careless struct{}

var carelessEntry = framework.DefineModel("careless", "", struct{}{}, func(_ struct{}, setup framework.ModelSetup) (framework.Model, error) {
	clear(setup.Data.Arrays[0].Values)
	return careless{}, nil
})

func (careless) Spec() framework.Spec {
	return framework.Spec{Params: framework.Params{framework.Real("x"), framework.Real("scale")}}
}

func (careless) Evaluate(p *framework.Point) error {
	p.LogLike -= math.Abs(p.X[0] / p.X[1])
	clear(p.X)
	return nil
}

// counted notes the points that are sent from this process.
type counted struct {
	framework.Model
	points *atomic.Int64
}

func (c counted) Abilities() framework.Abilities {
	can := framework.AbilitiesOf(c.Model)
	can.Batcher = c
	return can
}

func (c counted) EvaluateBatch(points []*framework.Point) error {
	c.points.Add(int64(len(points)))
	return framework.EvaluateAll(c.Model, points)
}

// delegated is a tempered run of a plugin's model, with a pilot.
type delegated struct {
	keys, options framework.Options
	model         string
	priors        []priors.Declaration
	moves         []framework.Move
	workers       int
}

// outcome is all that a run stores, and the number of points that crossed to the plugin.
type outcome struct {
	stored  string
	crossed int64
}

func (d delegated) run(t *testing.T, delegate bool) (outcome, error) {
	entry := must(newHost(t).Model(self(d.keys), d.model))
	data := &framework.Data{Arrays: []*framework.Array{{Variable: framework.Variable{Name: "y", Shape: []int{2}}, Values: []float64{1, 2}}}}
	var compiled *priors.Priors
	var params framework.Params
	if d.priors != nil {
		compiled = must(priors.Compile(d.priors, data))
		params = compiled.Params()
	}
	var crossed atomic.Int64
	likelihoods := make([]func() framework.Model, d.workers)
	for worker := range likelihoods {
		likelihoods[worker] = sync.OnceValue(func() framework.Model {
			return must(entry.New(framework.ModelSetup{Options: d.options, Data: data, Params: params, Worker: worker}))
		})
	}
	spec := delegation.Spec{
		Sampler: samplers.ParallelTempering, Priors: compiled, Likelihood: func(worker int) framework.Model { return likelihoods[worker]() },
		SlowCall: time.Hour, // which takes the clock out of the choice of where chains run
		Setup: framework.SamplerSetup{
			Options: framework.Options{}, Moves: d.moves, Seed: 1, FirstChain: 2, Chains: 3, Warmup: 40, Workers: d.workers,
			Thin: 2, KeepWarmup: true, KeepHot: true,
			Model: func(worker int) (framework.Model, error) {
				model := counted{likelihoods[worker](), &crossed}
				if d.priors == nil {
					return model, nil
				}
				return compiled.Wrap(model)
			},
		},
	}
	if needPeers(d.moves) {
		spec.Setup.Options["walkers"] = 6
	}
	pilot := must(spec.Sampler.NewPilot(spec.Setup))
	if delegate {
		pilot = spec.DelegatePilot(pilot)
	}
	for n, done := 1, false; !done; n *= 16 {
		var err error
		if done, err = pilot.Advance(t.Context(), n); err != nil {
			return outcome{}, err
		}
	}
	var text strings.Builder
	spec.Setup.Findings = must(pilot.Findings())
	fmt.Fprintf(&text, "%x %d\n", spec.Setup.Findings, pilot.Evaluations())
	sampler := must(spec.Sampler.New(spec.Setup))
	if delegate {
		sampler = spec.Delegate(sampler)
	}
	for _, n := range []int{0, 1, 30, 20, 49} {
		if err := sampler.Advance(t.Context(), n); err != nil {
			return outcome{}, err
		}
		if n == 20 { // what is done to the chains here must reach the plugin
			sampler.Chains()[0].DropHistory()
			must(0, sampler.Chains()[1].SetPosition(0, 0, []float64{1, 2}))
			must(0, sampler.Advance(t.Context(), 3, 2))
		}
	}
	for _, chain := range sampler.Chains() {
		fmt.Fprintf(&text, "%v %x\n", chain.History(), must(framework.Save(chain)))
	}
	return outcome{text.String(), crossed.Load()}, nil
}

// compare checks that delegating changes no draw, and reports whether it spared most crossings.
func (d delegated) compare(t *testing.T, reference delegated) (spared bool) {
	t.Helper()
	want, got := must(reference.run(t, false)), must(d.run(t, true))
	if got.stored != want.stored {
		t.Error("the draws differ from those made call by call")
	}
	return got.crossed < want.crossed/2
}

var linked = []priors.Declaration{
	{Name: "x", Value: "normal(mean(y), 3)"}, {Name: "scale", Value: map[string]any{"prior": "normal(x, 2)", "lower": int64(1)}},
}

func TestChainsInAPluginGiveTheSameBits(t *testing.T) {
	cases := map[string]delegated{
		"default moves": {model: "sky", workers: 2},
		"spare workers": {model: "sky", workers: 5},
		"blocks": {model: "sky", workers: 1, moves: []framework.Move{
			{Proposal: proposals.Normal, Options: framework.Options{"std": 0.5}, Params: []string{"polar"}, Weight: 1.5},
			{Proposal: proposals.Slice, Every: 3},
		}},
		"priors": {model: "formula", options: framework.Options{"likelihood": "y ~ normal(x, scale)"}, workers: 2, priors: linked},
	}
	for _, proposal := range builtins().Proposals {
		cases[proposal.Name] = delegated{model: "sky", workers: 1, moves: []framework.Move{{Proposal: proposal}}}
	}
	for name, d := range cases {
		t.Run(name, func(t *testing.T) {
			if !d.compare(t, d) {
				t.Error("the chains did not run in the plugin")
			}
		})
	}
}

func TestChainsStayWhereThePluginWouldDiffer(t *testing.T) {
	impostor := proposals.AdaptiveNormal
	impostor.New = func(setup framework.ProposalSetup) (framework.Proposal, error) {
		setup.Coordinates = []framework.Coordinate{setup.Coordinates[0], setup.Coordinates[0]}
		return proposals.AdaptiveNormal.New(setup)
	}
	walk := []framework.Move{{Proposal: proposals.AdaptiveNormal}}
	for name, d := range map[string]delegated{
		"a built-in's name on other code": {moves: []framework.Move{{Proposal: impostor}}},
		"a model that changes the point":  {moves: walk, model: "careless", priors: linked},
		"timeout":                         {moves: walk, keys: framework.Options{"timeout": "1m"}},
		"recycle":                         {moves: walk, keys: framework.Options{"recycle": 1_000_000}},
	} {
		t.Run(name, func(t *testing.T) {
			d.model, d.workers = cmp.Or(d.model, "sky"), 1
			if d.compare(t, d) {
				t.Error("the chains ran in the plugin")
			}
		})
	}
}

func TestDescribeSaysWhereChainsRun(t *testing.T) {
	model := must(must(newHost(t).Model(self(nil), "sky")).New(framework.ModelSetup{}))
	spec := delegation.Spec{Likelihood: func(int) framework.Model { return model }}
	if remark := spec.Describe(); !strings.Contains(remark, "runs the chains itself") {
		t.Errorf("a matching plugin gets %q", remark)
	}
	pluginhost.Age(model)
	if remark := spec.Describe(); !strings.Contains(remark, "each call crosses") {
		t.Errorf("an old plugin gets %q", remark)
	}
}

func TestFaultsInDelegatedChains(t *testing.T) {
	sound := delegated{model: "sky", workers: 2, moves: []framework.Move{{Proposal: proposals.AdaptiveNormal}}}
	faulty := sound
	faulty.options = framework.Options{"fault": "crash", "every": 400}
	faulty.compare(t, sound)

	// This error does not come again when the iterations are repeated.
	for _, fault := range []string{"error", "unsupported"} {
		faulty.options = framework.Options{"fault": fault, "at": 1000}
		_, err := faulty.run(t, true)
		wantError(t, err, "no convergence", "the model failed at azimuth")
	}

	faulty.options = framework.Options{"fault": "panic", "above": 6.27}
	_, err := faulty.run(t, true)
	wantError(t, err, "out of bounds", "the model failed at azimuth")
}
