package samplers

import (
	"temper.example/temper/framework"
	"temper.example/temper/samplers/internal/ladder"
	"temper.example/temper/samplers/internal/learn"
	"temper.example/temper/samplers/internal/peaks"
)

// maxWalkers limits chains × temperatures × walkers.
const maxWalkers = 1 << 20

// samplerOptions give the shape of a chain.
type samplerOptions struct {
	ladder.Options
	learn.SearchOptions
	Walkers int `option:"walkers" min:"1" max:"65536" help:"Walkers at each temperature: 1, or an even number for an ensemble. The ensemble sampler's default is 4 for each coordinate."`

	plain, tempered, ensemble bool
	// weighted draws come straight from the learned proposal, if that is good enough.
	weighted bool
	learned  *learn.Learned
	found    *peaks.Found
}

// Independent runs plain chains.
var Independent = framework.SamplerEntry{
	Info: framework.Info{Name: "independent", Help: "Independent chains at one temperature."},
	New: func(setup framework.SamplerSetup) (framework.Sampler, error) {
		if err := refuseOptions(setup.Options); err != nil {
			return nil, err
		}
		return newSamplerAfterPilot(setup, samplerOptions{plain: true})
	},
	NewPilot: func(setup framework.SamplerSetup) (framework.Pilot, error) {
		if err := refuseOptions(setup.Options); err != nil {
			return nil, err
		}
		return newPeaksPilot(setup)
	},
}

func refuseOptions(options framework.Options) error {
	err := options.Decode(&struct{}{})
	if err == nil {
		return nil
	}
	key := err.(*framework.InputError).Key[0] //nolint:errorlint // Decode returns nothing else
	return framework.Within(framework.Invalid(key,
		`unknown key %q; the independent sampler has no options, so remove it or set name = "parallel-tempering" or "ensemble"`,
		key), "sampler")
}

// ParallelTempering runs a ladder of temperatures in each chain.
var ParallelTempering = ladderEntry("parallel-tempering",
	"A ladder of temperatures in each chain, for posteriors with several modes and for the evidence.", false)

// Ensemble runs a set of walkers in each chain.
var Ensemble = ladderEntry("ensemble",
	"A set of walkers in each chain, for moves that use peers. It is tempered if any ladder option is set.", true)

func ladderEntry(name, help string, ensemble bool) framework.SamplerEntry {
	defaults := samplerOptions{Options: ladder.Options{SwapInterval: 1}, SearchOptions: learn.Defaults, ensemble: ensemble}
	decode := func(options framework.Options) (samplerOptions, error) {
		o := defaults
		err := options.Decode(&o)
		o.tempered = !ensemble || o.Temperatures > 0 || o.Ladder != "" || o.Betas != nil || o.MaxTemperature > 0
		return o, framework.Within(err, "sampler")
	}
	return framework.SamplerEntry{
		Info: framework.Info{Name: name, Help: help, Options: framework.DescribeOptions(defaults)},
		New: func(setup framework.SamplerSetup) (framework.Sampler, error) {
			o, err := decode(setup.Options)
			if err != nil {
				return nil, err
			}
			return newSamplerAfterPilot(setup, o)
		},
		NewPilot: func(setup framework.SamplerSetup) (framework.Pilot, error) {
			o, err := decode(setup.Options)
			if err != nil {
				return nil, err
			}
			return newPilot(setup, o)
		},
	}
}

// sizesLadder reports whether the number of temperatures is left to a pilot.
func (o *samplerOptions) sizesLadder() bool {
	return o.tempered && o.Temperatures == 0 && o.Betas == nil && o.Ladder != "geometric"
}

// walkerCount resolves the number of walkers at each temperature.
func (o *samplerOptions) walkerCount(params framework.Params) (int, error) {
	switch {
	case o.Walkers == 0 && o.ensemble:
		return max(fewestWalkers, walkersPerCoordinate*params.Size()), nil
	case o.Walkers <= 1 && !o.ensemble:
		return 1, nil
	case o.Walkers%2 != 0 || o.Walkers < 4:
		return 0, framework.Within(framework.Invalid("walkers",
			"an ensemble moves in two halves, so %d walkers will not do; use an even number, at least %d",
			o.Walkers, max(4, 2*params.Size())), "sampler")
	}
	return o.Walkers, nil
}
