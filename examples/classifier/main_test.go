package main

import (
	"slices"
	"testing"
)

func TestBothProposalsRecoverTheTrueProbabilities(t *testing.T) {
	j := job{rows: 200, hidden: 6, chains: 3, warmup: 200, draws: 300}
	points, truth := simulate(2, 300)
	guess := distance(slices.Repeat([]float64{1. / 3}, len(truth)), truth)
	var pooled [][]float64
	for _, move := range moves {
		r, err := j.fit(move, points)
		if err != nil {
			t.Fatal(err)
		}
		miss := distance(r.pooled, truth)
		t.Logf("%s is %.3f from the truth, and a guess %.3f; its chains differ by %.3f", move.Proposal.Name, miss, guess, r.disagreement())
		if !(miss < guess/4 && r.disagreement() < miss/2) {
			t.Fail()
		}
		pooled = append(pooled, r.pooled)
	}
	if d := distance(pooled[0], pooled[1]); !(d < 0.02) {
		t.Errorf("the proposals' predictions differ by %.3f", d)
	}
}
