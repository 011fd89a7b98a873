package samplers

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"temper.example/temper/framework"
	"temper.example/temper/proposals"
	"temper.example/temper/samplers/internal/peaks"
)

// mostDifferenced is the most values for which a search takes differences in place of a gradient.
const mostDifferenced = 40

// seeksPeaks reports whether independent chains would have a warm-up, and the default moves or NUTS alone.
func seeksPeaks(spec framework.Spec, setup framework.SamplerSetup) bool {
	if cmp.Or(setup.Edition, framework.LatestEdition) == 1 || setup.Warmup == 0 {
		return false
	}
	if !spec.Gradient { // a config that sets the warm-up has chosen what to spend
		return len(setup.Moves) == 0 && setup.Warmup == framework.AutoWarmup && spec.Params.Size() <= mostDifferenced
	}
	if len(setup.Moves) == 0 {
		return true
	}
	m := setup.Moves[0]
	return len(setup.Moves) == 1 && m.Proposal.Name == proposals.NUTS.Name && m.Params == nil &&
		m.Options["step_size"] == nil && m.Options["inverse_mass"] == nil
}

// peaksPilot is the search for modes that comes before NUTS.
type peaksPilot struct{ *peaks.Pilot }

// newPeaksPilot returns nil if the run needs none.
func newPeaksPilot(setup framework.SamplerSetup) (framework.Pilot, error) {
	spec, err := validSpec(setup)
	if err != nil || !seeksPeaks(spec, setup) {
		return nil, err
	}
	pilot, err := peaks.NewPilot(setup, framework.NewStream(setup.Seed, searchStream).Uint64())
	return peaksPilot{pilot}, err
}

// Advance goes on for a moment even if n is 0, which is usually all that it needs. The run then has no stage of
// its own for it, and a fault in the chains' setup still shows before anything is written.
func (p peaksPilot) Advance(ctx context.Context, n int) (done bool, err error) {
	for began := time.Now(); n == 0 && !done && err == nil && time.Since(began) < moment; {
		done, err = p.Pilot.Advance(ctx, 1)
	}
	if err != nil {
		return false, err
	}
	return p.Pilot.Advance(ctx, n)
}

func (p peaksPilot) Findings() ([]byte, error) {
	found, err := p.Pilot.Findings()
	if err != nil {
		return nil, err
	}
	return json.Marshal(findings{Peaks: found})
}

// adaptedMoves returns the moves of a run whose search found something.
func adaptedMoves(setup framework.SamplerSetup, found *peaks.Found) []framework.Move {
	move, changed := framework.Move{Proposal: proposals.NUTS}, false
	if len(setup.Moves) > 0 {
		move = setup.Moves[0]
	}
	if move.Proposal, changed = found.Adapted(move.Proposal); changed {
		return []framework.Move{move}
	}
	if jumps := found.Jumps(); jumps != nil && len(setup.Moves) > 0 { // the default moves take it by themselves
		move.Params = jumps.Params
		return []framework.Move{move, *jumps}
	}
	return setup.Moves
}
