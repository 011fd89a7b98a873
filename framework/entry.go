package framework

import "sync"

// Info is what `temper list` shows of a model, proposal or sampler.
type Info struct {
	Name string
	// Help is a sentence that stands alone, which further paragraphs may follow.
	Help    string
	Options []Option
}

// About returns i, for code that handles every kind of entry alike.
func (i Info) About() Info { return i }

// ModelSetup is what a model is built from. Every worker's instance shares it, so it is read-only.
type ModelSetup struct {
	Options Options
	// Params are those of [params], in the config's order, fixed ones included; nil without that table.
	// A likelihood may return them as its Spec.Params, or declare the ones it wants, by name.
	Params Params
	// InPrior writes values of Params at which their prior is above zero, for a likelihood that has to
	// be called before it can describe itself. It is nil without [params].
	InPrior func(rng *Stream, x []float64) error
	// Priors is set for predictions. It holds, by parameter, the priors that a new group's entry can be drawn from.
	Priors map[string]StatedPrior
	// Data is nil if the config names no data file.
	Data *Data
	// Dir is the config's folder, against which a model resolves paths.
	Dir string
	// Pointwise asks for Spec.Pointwise.
	Pointwise bool
	// LeaveOneOut says that those are for leaving observations out, and are not stored. Each pointwise value, and each
	// simulated one, may then be conditional on the other observations, and they need not sum to the likelihood.
	LeaveOneOut bool
	// Seed is the run's, for a model that draws some of its own data.
	Seed uint64
	// Worker counts from 0.
	Worker int
}

// StatedPrior is a prior under [params], as the config gives it. A bound that is not given is nil.
type StatedPrior struct{ Law, Lower, Upper any }

// ModelEntry names a model and builds it. New may be called from several goroutines at once.
type ModelEntry struct {
	Info
	New func(ModelSetup) (Model, error)
	// Compile, if set, does the work that all instances can share, and returns what makes one.
	Compile func(ModelSetup) (func() Model, error)
}

// Instances returns what makes each worker's model, for [SamplerSetup]. It compiles at most once.
func (e ModelEntry) Instances(setup ModelSetup) func(worker int) (Model, error) {
	compile := sync.OnceValues(func() (func() Model, error) { return e.Compile(setup) })
	return func(worker int) (Model, error) {
		if e.Compile == nil {
			own := setup
			own.Worker = worker
			return e.New(own)
		}
		return instantiate(compile())
	}
}

func instantiate(newModel func() Model, err error) (Model, error) {
	if err != nil {
		return nil, err
	}
	return newModel(), nil
}

// DefineCompiledModel is [DefineModel] for a model whose instances share what compile makes.
func DefineCompiledModel[O any](name, help string, defaults O, compile func(O, ModelSetup) (func() Model, error)) ModelEntry {
	e := ModelEntry{Info: Info{Name: name, Help: help, Options: DescribeOptions(defaults)}}
	e.Compile = func(s ModelSetup) (func() Model, error) { return decodeAndBuild(defaults, s.Options, s, compile) }
	e.New = func(s ModelSetup) (Model, error) { return instantiate(e.Compile(s)) }
	return e
}

// DefineModel makes an entry whose options are the tagged fields of defaults; see [Options.Decode].
func DefineModel[O any](name, help string, defaults O, build func(O, ModelSetup) (Model, error)) ModelEntry {
	return ModelEntry{
		Info: Info{Name: name, Help: help, Options: DescribeOptions(defaults)},
		New:  func(s ModelSetup) (Model, error) { return decodeAndBuild(defaults, s.Options, s, build) },
	}
}

// ProposalSetup is what a proposal is built from. It is read-only.
type ProposalSetup struct {
	Options     Options
	Coordinates []Coordinate
	// Peers is the number of walkers that Target.Peer offers: 0 outside an ensemble.
	Peers int
	// Worker counts from 0. Proposals with the same Worker never run at the same time, though
	// others may step while one waits in a method of its Target.
	Worker int
}

// ProposalEntry names a proposal and builds it. New may be called from several goroutines at once.
type ProposalEntry struct {
	Info
	Needs Needs
	// Warmup + WarmupPerCoordinate × coordinates is the number of steps it likes to tune for.
	Warmup, WarmupPerCoordinate int
	New                         func(ProposalSetup) (Proposal, error)
}

// DefineProposal makes an entry whose options are the tagged fields of defaults; see [Options.Decode].
func DefineProposal[O any](name, help string, needs Needs, defaults O, build func(O, ProposalSetup) (Proposal, error)) ProposalEntry {
	return ProposalEntry{
		Info:  Info{Name: name, Help: help, Options: DescribeOptions(defaults)},
		Needs: needs,
		New:   func(s ProposalSetup) (Proposal, error) { return decodeAndBuild(defaults, s.Options, s, build) },
	}
}

// WithWarmup returns e with the warm-up that it likes.
func (e ProposalEntry) WithWarmup(steps, perCoordinate int) ProposalEntry {
	e.Warmup, e.WarmupPerCoordinate = steps, perCoordinate
	return e
}

// SamplerEntry names a sampler and builds it.
type SamplerEntry struct {
	Info
	// New builds the sampler, first running any pilot that the options leave to be run.
	New func(SamplerSetup) (Sampler, error)
	// NewPilot, if set, returns the pilot that New would run, or nil if it would run none. A caller
	// that must be able to stop drives the pilot itself and adds its result to the options.
	NewPilot func(SamplerSetup) (Pilot, error)
	// Suits, if set, offers the sampler as the default for a config that names none. Of the entries
	// that say yes, the last in the registry is taken; if none does, the first entry is.
	Suits func(Spec, SamplerSetup) bool
}

func decodeAndBuild[O, S, T any](defaults O, options Options, setup S, build func(O, S) (T, error)) (built T, err error) {
	if err := options.Decode(&defaults); err != nil {
		return built, err
	}
	return build(defaults, setup)
}
