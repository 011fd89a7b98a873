package samplers_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"slices"

	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	"temper.example/temper/proposals"
	"temper.example/temper/samplers"
)

// bell is a normal posterior with mean 3 and sd 1.
type bell struct{}

func (bell) Spec() framework.Spec {
	return framework.Spec{Params: framework.Params{framework.Real("mu")}, Gradient: true, Prior: framework.ImproperPrior}
}

func (bell) Evaluate(p *framework.Point) error {
	miss := p.X[0] - 3
	p.LogPrior, p.LogLike = 0, -miss*miss/2
	if p.WantGradient {
		p.PriorGradient[0], p.LikeGradient[0] = 0, -miss
	}
	return nil
}

func newBell(int) (framework.Model, error) { return bell{}, nil }

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	sampler, err := samplers.Independent.New(framework.SamplerSetup{Model: newBell, Chains: 4, Seed: 1, Warmup: framework.AutoWarmup})
	must(err)
	plan := sampler.Plan()
	must(sampler.Advance(context.Background(), plan.Warmup+5000))

	var mu []float64
	for _, chain := range sampler.Chains() {
		mu = append(mu, plan.Columns.Values(chain.History().Draws, framework.GroupPosterior, "mu")...)
	}
	mean, sd := stat.MeanStdDev(mu, nil)
	fmt.Printf("%s: mean %.1f, sd %.1f\n", plan.Moves[0].Name, mean, sd)
	// Output: nuts: mean 3.0, sd 1.0
}

// Chains can be advanced one by one, inspected, and steered between calls.
func Example_steering() {
	sampler, err := samplers.Independent.New(framework.SamplerSetup{
		Model: newBell, Chains: 2, Seed: 1,
		Moves: []framework.Move{{Proposal: proposals.Hamiltonian, Options: framework.Options{"step_size": 5, "steps": 4}}},
	})
	must(err)
	first, second := sampler.Chains()[0], sampler.Chains()[1]
	stepper, _ := framework.As[framework.StepSizer](second.Proposal(0, 0, 0))
	must(stepper.SetStepSize(0.1))
	must(first.SetPosition(0, 0, []float64{4}))

	must(sampler.Advance(context.Background(), 100))    // both chains
	must(sampler.Advance(context.Background(), 900, 1)) // the second alone
	for _, chain := range sampler.Chains() {
		counts := chain.Tally().Temperatures[0].Counts()
		fmt.Printf("%d iterations, acceptance %.1f\n", chain.Iteration(), counts.Acceptance/float64(counts.Steps))
	}
	fmt.Println("the first stands at", first.Point(0, 0).X, "with log likelihood", first.Point(0, 0).LogLike)
	// Output:
	// 100 iterations, acceptance 0.0
	// 1000 iterations, acceptance 1.0
	// the first stands at [4] with log likelihood -0.5
}

// A saved chain goes on to the same bits, in a new sampler too. Dropping the history changes nothing.
func Example_saveAndRestore() {
	setup := framework.SamplerSetup{Model: newBell, Seed: 1, Warmup: 200, Options: framework.Options{"betas": []float64{1, 0.3, 0.1}}}
	original, err := samplers.ParallelTempering.New(setup)
	must(err)
	must(original.Advance(context.Background(), 250))
	state, err := framework.Save(original.Chains()[0])
	must(err)
	original.Chains()[0].DropHistory()
	must(original.Advance(context.Background(), 100))

	restored, err := samplers.ParallelTempering.New(setup)
	must(err)
	must(framework.Load(restored.Chains()[0], state))
	must(restored.Advance(context.Background(), 100))
	fmt.Println(slices.Equal(original.Chains()[0].History().Draws, restored.Chains()[0].History().Draws))
	// Output: true
}

func Example_logging() {
	progressOnly := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key != "chain" && a.Key != "iteration" && a.Key != "warmup" {
			return slog.Attr{}
		}
		return a
	}
	logger := slog.New(slog.NewJSONHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: progressOnly}))
	sampler, err := samplers.Independent.New(framework.SamplerSetup{Model: newBell, Warmup: 100, Logger: logger, LogEvery: 100})
	must(err)
	must(sampler.Advance(context.Background(), 200))
	// Output:
	// {"chain":1,"iteration":100,"warmup":true}
	// {"chain":1,"iteration":200,"warmup":false}
}
