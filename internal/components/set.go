// Package components finds and builds what a config names: its data, priors, model, proposals and sampler.
// It knows them only through a registry and the plugin host.
package components

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/framework/priors"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/pluginhost"
	"temper.example/temper/internal/pluginhost/delegation"
)

// Set is the components of one config. Fill in the first group of fields, and call [Set.Find].
type Set struct {
	Config   *config.Config
	Registry *framework.Registry
	Plugins  *pluginhost.Host
	Seed     uint64
	// Edition is that of the defaults that the run began with.
	Edition int
	// Workers is the most model instances to use at once. Find makes it 1 for a pool, which has its own.
	Workers int

	// Data is nil if the config names none.
	Data    *framework.Data
	Sampler framework.SamplerEntry
	Instances

	options framework.Options // of the model
	moves   []framework.Move
	// declarations are the priors, and priorTables identifies the values of their files, by config key.
	declarations []priors.Declaration
	priorTables  map[string]string
	// sources holds the parts that run as plugins, by their table.
	sources map[string]*pluginhost.Source
	// tables holds, by the key of its table, each entry that declares the options that it takes.
	tables map[string]config.Entry
}

// Find resolves the names first, so that a misspelling shows before a large file is read. Give its errors,
// and those of the other methods, to [Set.Explain].
func (p *Set) Find() (err error) {
	c := p.Config
	p.sources, p.tables = map[string]*pluginhost.Source{}, map[string]config.Entry{}
	if c.Sampler.Name != "" {
		if err := p.findSampler(c.Sampler.Name); err != nil {
			return err
		}
	}
	for i, proposal := range c.Proposals {
		entry, options, err := findEntry(p, proposalTable(i), proposal.Part, &p.Registry.Proposals, p.Plugins.Proposal)
		if err != nil {
			return framework.Within(err, "proposal", strconv.Itoa(i))
		}
		p.moves = append(p.moves, framework.Move{
			Proposal: entry, Options: options, Params: proposal.Params, Weight: proposal.Weight, Every: proposal.Every,
			Joint: proposal.Joint,
		})
	}
	p.Entry, p.options, err = findEntry(p, "model", c.Model, &p.Registry.Models, p.Plugins.Model)
	if err != nil {
		return framework.Within(err, "model")
	}
	if p.sources["model"].Pooled() {
		p.Workers = 1
	}
	if err := p.declarePriors(); err != nil {
		return err
	}
	p.priorOnly, c.Reading.FirstEdition = c.PriorOnly, p.Edition == 1
	p.Data, err = c.ReadData(func(data *framework.Data) error {
		if data != nil {
			data.FirstEdition = p.Edition == 1
		}
		return p.setUpModel(framework.ModelSetup{Options: p.options, Data: data, Dir: c.Dir, Seed: p.Seed, Pointwise: c.Output.Pointwise})
	})
	if err == nil && c.PriorOnly {
		err = p.samplePrior(0)
	}
	return err
}

// setUpModel compiles the priors. If rows may be dropped it also builds the model, which shows the columns that are used.
func (p *Set) setUpModel(setup framework.ModelSetup) (err error) {
	if len(p.declarations) > 0 {
		if likelihood, ok := setup.Options["likelihood"].(string); ok && p.Config.Reading.ImputeMissing {
			p.Priors, err = priors.CompileImputing(p.declarations, setup.Data, likelihood)
		} else {
			p.Priors, err = priors.Compile(p.declarations, setup.Data)
		}
		if err != nil {
			return err
		}
		setup.Params, setup.InPrior = p.Priors.Params(), p.Priors.InPrior
	}
	p.Setup = setup
	p.Reset()
	if p.Config.Reading.DropMissing {
		_, err = p.Model(0)
	}
	return err
}

func (p *Set) findSampler(name string) (err error) {
	p.Sampler, err = p.Registry.Samplers.Find("sampler", name)
	if p.Sampler.Options != nil {
		p.tables["sampler"] = config.Entry{Info: p.Sampler.Info, Given: p.Config.Sampler.Options}
	}
	return framework.Within(err, "sampler")
}

// ChooseSampler serves a config that names none. It takes the given name or, if that is empty, the
// last of the registry's samplers that suits the setup, or else the first.
func (p *Set) ChooseSampler(name string, setup framework.SamplerSetup) error {
	if p.Config.Sampler.Name != "" {
		return nil
	}
	for i, entry := range slices.Backward(p.Registry.Samplers) {
		if name == "" && (i == 0 || entry.Suits != nil && entry.Suits(p.Spec(), setup)) {
			name = entry.Name
		}
	}
	return p.findSampler(name)
}

// ModelIsPlugin reports whether a plugin serves the model.
func (p *Set) ModelIsPlugin() bool { return p.sources["model"] != nil }

// PluginMoves lists the moves whose proposals a plugin serves.
func (p *Set) PluginMoves() (moves []framework.Move) {
	for i, move := range p.moves {
		if p.sources[proposalTable(i)] != nil {
			moves = append(moves, move)
		}
	}
	return moves
}

// findEntry finds a table's model or proposal, among the built-ins or from the plugin that it names.
func findEntry[E interface{ About() framework.Info }](p *Set, table string, part config.Part,
	builtins *framework.Catalogue[E], served func(*pluginhost.Source, string) (E, error),
) (entry E, options framework.Options, err error) {
	kind, _, _ := strings.Cut(table, ".")
	source, options, err := pluginhost.Split(part.Options, p.Config.Dir)
	if err != nil {
		return entry, nil, err
	}
	switch {
	case source != nil:
		p.sources[table] = source
		entry, err = served(source, part.Name)
	case part.Name != "":
		entry, err = builtins.Find(kind, part.Name)
	default:
		// The name, or the plugin, may be there but misspelt.
		known := slices.Clone(pluginhost.Keys)
		for _, builtin := range *builtins {
			known = append(known, builtin.About().Options...)
		}
		err = cmp.Or(config.UnknownKey(kind, options, known...), framework.Invalid("",
			"the %s has no name; set plugin to a program that serves it, "+
				"or name to one of %s", kind, humanize.List(builtins.Names(), 20)))
	}
	if info := entry.About(); source == nil || info.Options != nil {
		info.Options = slices.Concat(info.Options, pluginhost.Keys)
		p.tables[table] = config.Entry{Info: info, Given: options}
	}
	return entry, options, err
}

// proposalTable names a [[proposal]] table, given its place from 0.
func proposalTable(i int) string { return "proposal." + strconv.Itoa(i+1) }

// SamplerSetup describes the sampler for so many chains, from the one numbered first.
func (p *Set) SamplerSetup(first, chains int) framework.SamplerSetup {
	c := p.Config
	return framework.SamplerSetup{
		Options: maps.Clone(c.Sampler.Options), Model: p.Model, Moves: p.moves, Proposals: p.Registry.Proposals, Edition: p.Edition,
		Seed: p.Seed, Chains: chains, FirstChain: first, Warmup: c.Warmup, Workers: p.Workers,
		Thin: c.Output.Thin, KeepWarmup: c.Output.Warmup, KeepHot: c.Output.Hot, LogEvery: c.Output.LogEvery,
	}
}

// Delegation is what the model's plugin, if it has one, needs to run the chains itself.
func (p *Set) Delegation(setup framework.SamplerSetup) delegation.Spec {
	return delegation.Spec{
		Sampler: p.Sampler, Setup: setup, Priors: p.Priors, PluginProposals: len(p.sources) > 1, Likelihood: p.Likelihood,
	}
}
