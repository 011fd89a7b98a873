package samplers

import (
	"math"

	"temper.example/temper/framework"
)

func (c *chain) Tally() framework.Tally {
	t := framework.Tally{Chain: c.number, Iterations: c.iteration, RoundTrips: c.ladder.roundTrips}
	for _, w := range c.all {
		t.Evaluations += w.evaluations
		if t.NaNs += w.nans; t.NaNPoint == "" && w.nans > 0 {
			t.NaNPoint = c.spec.Params.Format(w.nanPoint)
		}
	}
	for temperature, beta := range c.ladder.betas {
		rung := framework.TemperatureTally{Beta: beta}
		if temperature < len(c.ladder.pairs) {
			pair := c.ladder.pairs[temperature]
			rung.Swaps, rung.SwapRate = pair.tries, pair.accepted/float64(max(pair.tries, 1))
		}
		walkers := c.all[temperature*c.walkers:][:c.walkers]
		for i, first := range walkers[0].movers {
			move := framework.MoveTally{Name: first.move.Name, Tuning: tuningOf(first.proposal), StepSizes: finiteCopy(first.stepSizes)}
			for _, w := range walkers {
				move.Warmup.Add(w.movers[i].warmup)
				move.Sampling.Add(w.movers[i].sampling)
			}
			move.Warmup.Acceptance, move.Sampling.Acceptance = finite(move.Warmup.Acceptance), finite(move.Sampling.Acceptance)
			rung.Moves = append(rung.Moves, move)
		}
		t.Temperatures = append(t.Temperatures, rung)
	}
	if c.noEvidence() == "" {
		t.Evidence = c.stones.estimate(c.ladder.betas)
	}
	return t
}

func tuningOf(p framework.Proposal) map[string][]float64 {
	const longest = 1000
	tuned, ok := framework.As[framework.Tuned](p)
	if !ok {
		return nil
	}
	shown := map[string][]float64{}
	for name, values := range tuned.Tuning() {
		if len(values) <= longest {
			shown[name] = finiteCopy(values)
		}
	}
	return shown
}

// finite makes a number fit for JSON.
func finite(x float64) float64 {
	const huge = 1e300
	if math.IsNaN(x) {
		return 0
	}
	return max(-huge, min(x, huge))
}

func finiteCopy(values []float64) []float64 {
	copied := append([]float64(nil), values...)
	for i, x := range copied {
		copied[i] = finite(x)
	}
	return copied
}
