package main

import (
	"slices"
	"testing"
)

func TestAllMethodsRecoverTheTrueProbabilities(t *testing.T) {
	j := job{rows: 200, hidden: 6, chains: 3, warmup: 200, draws: 300}
	points, truth := simulate(2, 300)
	guess := distance(slices.Repeat([]float64{1. / 3}, len(truth)), truth)
	var results []*result
	for _, method := range methods {
		r, err := j.fit(method.moves, points)
		if err != nil {
			t.Fatal(err)
		}
		miss := distance(r.pooled, truth)
		t.Logf("%s is %.3f from the truth, and a guess %.3f; its chains differ by %.3f", method.name, miss, guess, r.disagreement())
		if !(miss < guess/4 && r.disagreement() < miss/2) {
			t.Fail()
		}
		results = append(results, r)
	}
	byDefault, hmc, nuts := results[0], results[1], results[2]
	if d := max(distance(byDefault.pooled, nuts.pooled), distance(hmc.pooled, nuts.pooled)); !(d < 0.02) {
		t.Errorf("the methods' predictions differ by %.3f", d)
	}
	if byDefault.gradients > 2*hmc.gradients {
		t.Errorf("the default took %d gradients, and plain HMC %d", byDefault.gradients, hmc.gradients)
	}
}
