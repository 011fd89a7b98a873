// A home-made proposal for positive parameters, and a wrong one for the checks to catch.
package main

import (
	"math"

	"temper.example/temper/framework"
	"temper.example/temper/plugins"
)

func main() {
	plugins.Serve(
		define("multiply", "Multiplies each value by a random factor.", 1),
		define("multiply-wrongly", "The same with its Hastings ratio upside down, so it gives a wrong posterior.", -1),
	)
}

func define(name, help string, sign float64) framework.ProposalEntry {
	build := func(_ struct{}, setup framework.ProposalSetup) (framework.Proposal, error) {
		for _, c := range setup.Coordinates {
			if c.Lower < 0 || c.Periodic {
				return nil, framework.Invalid("params", "%s is not a positive size; give it another proposal", c.Name)
			}
		}
		return framework.Metropolis(&multiply{sign: sign}), nil
	}
	return framework.DefineProposal(name, help, framework.Needs{Continuous: true}, struct{}{}, build).WithWarmup(300, 0)
}

// multiply is a random walk in the logarithms, made on the natural scale.
type multiply struct {
	sign     float64 // 1, or -1 for the wrong variant
	logWidth float64
}

// Propose draws to = from × exp(width × normal), for which q(from | to) / q(to | from) = to / from.
func (m *multiply) Propose(s *framework.Step, from, to []float64) (logHastings float64, err error) {
	for i, x := range from {
		logFactor := math.Exp(m.logWidth) * s.Rand.NormFloat64()
		to[i] = x * math.Exp(logFactor)
		logHastings += m.sign * logFactor
	}
	return logHastings, nil
}

// Adapt steers the acceptance rate towards 0.35.
func (m *multiply) Adapt(s *framework.Step, _ []float64) error {
	m.logWidth += (s.Outcome.Probability - 0.35) / math.Sqrt(float64(s.Index+10))
	return nil
}

// State names every field that changes.
func (m *multiply) State(a *framework.Archive) { a.Float(&m.logWidth) }
