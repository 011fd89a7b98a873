// A Bayesian neural network classifier, sampled from the Go library by default, by HMC and by NUTS.
//
// Hidden units can swap places, so chains need not agree about weights. They are judged by their
// predictions for new points, whose true probabilities are known.
package main

import (
	"context"
	"fmt"
	"log"
	"runtime"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	"temper.example/temper/models"
	"temper.example/temper/models/network"
	"temper.example/temper/proposals"
	"temper.example/temper/samplers"
)

var methods = []struct {
	name  string
	moves []framework.Move
}{
	{"default", nil},
	{"hamiltonian", []framework.Move{{Proposal: proposals.Hamiltonian}}},
	{"nuts", []framework.Move{{Proposal: proposals.NUTS}}},
}

// job is the size of a fit.
type job struct{ rows, hidden, chains, warmup, draws int }

// result holds the probabilities that were predicted for the new points.
type result struct {
	chains                 [][]float64
	pooled                 []float64
	gradients, divergences int
}

func main() {
	j := job{rows: 400, hidden: 10, chains: 4, warmup: 400, draws: 500}
	points, truth := simulate(2, 500)
	fmt.Println("proposal     from the truth  between chains  gradients  divergences")
	for _, method := range methods {
		r, err := j.fit(method.moves, points)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%-12s %14.4f %15.4f %10d %12d\n", method.name, distance(r.pooled, truth), r.disagreement(), r.gradients, r.divergences)
	}
}

// fit samples the network with some moves, and predicts the classes of the points.
func (j job) fit(moves []framework.Move, points *framework.Data) (*result, error) {
	data, _ := simulate(1, j.rows)
	model := framework.ModelSetup{Data: data, Options: framework.Options{
		"task": "classification", "inputs": []string{"x", "y"}, "output": "class", "hidden": []int{j.hidden}, "prior_sd": 2,
	}}
	sampler, err := samplers.Independent.New(framework.SamplerSetup{
		Model: func(int) (framework.Model, error) { return network.Entry.New(model) },
		Moves: moves,
		Seed:  1, Chains: j.chains, Warmup: j.warmup, Workers: runtime.GOMAXPROCS(0),
	})
	if err != nil {
		return nil, err
	}
	if err := sampler.Advance(context.Background(), j.warmup+j.draws); err != nil {
		return nil, err
	}
	predictor, err := models.NewPredictor(models.Fit{Model: network.Entry, Setup: model, Columns: sampler.Plan().Columns}, points)
	if err != nil {
		return nil, err
	}
	r := new(result)
	for _, chain := range sampler.Chains() {
		own, err := predictor.Mean(chain)
		if err != nil {
			return nil, err
		}
		r.chains = append(r.chains, own)
		r.gradients += chain.Tally().Evaluations
		r.divergences += chain.Tally().Temperatures[0].Counts().Divergences
	}
	r.pooled, err = predictor.Mean(sampler.Chains()...)
	return r, err
}

// disagreement is the greatest distance between one chain's predictions and those of all.
func (r *result) disagreement() (worst float64) {
	for _, chain := range r.chains {
		worst = max(worst, distance(chain, r.pooled))
	}
	return worst
}

// distance is the mean absolute difference between two lists of probabilities.
func distance(a, b []float64) float64 { return floats.Distance(a, b, 1) / float64(len(a)) }
