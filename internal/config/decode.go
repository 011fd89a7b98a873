package config

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"temper.example/temper/framework"
	"temper.example/temper/internal/humanize"
)

// MaxDraws is the most draws that a chain may keep.
const MaxDraws = 1_000_000_000_000

const (
	defaultChains = 4
	defaultDraws  = 1000
	defaultRHat   = 1.01
	// leastESS is the target when only rhat or log_z is set: below it those figures are themselves unreliable.
	leastESS     = 400
	maxProposals = 10_000
)

type topKeys struct {
	Seed      *int64 `option:"seed" min:"0"`
	Chains    int    `option:"chains" min:"1" max:"10000"`
	Warmup    int    `option:"warmup" min:"0" max:"1000000000000"`
	Draws     int    `option:"draws" min:"1" max:"1000000000000"`
	PriorOnly bool   `option:"prior_only"`
}

type modelKeys struct {
	Name string `option:"name"`
	Data string `option:"data"`
}

type priorKeys struct {
	Constraints any `option:"constraints"`
	Extra       any `option:"extra"`
}

type samplerKeys struct {
	Name string `option:"name"`
}

type proposalKeys struct {
	Name   string   `option:"name"`
	Params []string `option:"params"`
	Weight float64  `option:"weight" above:"0" max:"1000000"`
	Every  int      `option:"every" min:"1" max:"1000000000"`
	Joint  string   `option:"joint"`
}

type stopKeys struct {
	ESS  float64 `option:"ess" above:"0"`
	RHat float64 `option:"rhat" above:"1"`
	LogZ float64 `option:"log_z" above:"0"`
	Time any     `option:"time"`
}

type checkpointKeys struct {
	Every any `option:"every"`
}

// tables lists the config's tables in their usual order, each with the struct of its own keys.
var tables = []struct {
	name string
	keys any
}{
	{"model", modelKeys{}},
	{"data", dataKeys{}},
	{"params", struct{}{}},
	{"prior", priorKeys{}},
	{"sampler", samplerKeys{}},
	{"proposal", proposalKeys{}},
	{"stop", stopKeys{}},
	{"checkpoint", checkpointKeys{}},
	{"output", Output{}},
	{"labels", struct{}{}},
}

func optionNames(options []framework.Option) []string {
	names := make([]string, len(options))
	for i, option := range options {
		names[i] = option.Name
	}
	return names
}

func keyNames(keys any) []string { return optionNames(framework.DescribeOptions(keys)) }

// ownKeys lists the keys of a table, or of the top level if its name is empty.
func ownKeys(table string) []string {
	names := keyNames(topKeys{})
	for _, t := range tables {
		if t.name == table {
			return keyNames(t.keys)
		}
		names = append(names, t.name)
	}
	return names
}

// UnknownKey reports the first key of options that is neither one of the named table's own nor one
// of the given options, with the nearest that is. It returns nil if there is no such key.
func UnknownKey(table string, options framework.Options, declared ...framework.Option) error {
	valid := append(ownKeys(table), optionNames(declared)...)
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if !slices.Contains(valid, key) {
			return framework.Invalid(key, "unknown key %q%s; %s", key, inTable(table), remedy(key, table, valid))
		}
	}
	return nil
}

func inTable(table string) string {
	switch table {
	case "":
		return ""
	case "proposal":
		return " in [[proposal]]"
	}
	return " in [" + table + "]"
}

// Misplaced returns an error if a parameter that nothing uses is named like a top-level key. TOML
// puts a line that is added at the end of the file into the last table.
func Misplaced(unused []string) error {
	for _, key := range keyNames(topKeys{}) {
		if slices.Contains(unused, key) {
			return framework.Within(framework.Invalid(key, "the model has no parameter %q; %s", key, remedy(key, "params", nil)),
				"params")
		}
	}
	return nil
}

// remedy sends a key that stands in the wrong table to the right one.
func remedy(key, table string, valid []string) string {
	switch {
	case key == "workers":
		return "the number of workers is set on the command line, with --workers"
	case slices.Contains(keyNames(topKeys{}), key):
		return "it belongs at the top of the file, above the first table"
	}
	for _, t := range tables {
		if t.name != table && key != "name" && key != "every" && slices.Contains(keyNames(t.keys), key) {
			return "it belongs" + inTable(t.name)
		}
	}
	return framework.Suggest(key, valid)
}

// split decodes a table's own keys into the struct that keys points to, and returns the rest.
func split[K any](table map[string]any, keys *K) (rest framework.Options, err error) {
	own, rest := framework.Options{}, framework.Options{}
	names := keyNames(*keys)
	for key, value := range table {
		if slices.Contains(names, key) {
			own[key] = value
		} else {
			rest[key] = value
		}
	}
	return rest, own.Decode(keys)
}

func (c *Config) table(name string) map[string]any {
	table, _ := c.tree[name].(map[string]any)
	return table
}

// closed decodes a table that takes no keys but its own.
func (c *Config) closed(name string, keys any) error {
	if err := UnknownKey(name, c.table(name)); err != nil {
		return framework.Within(err, name)
	}
	return framework.Within(framework.Options(c.table(name)).Decode(keys), name)
}

func (c *Config) decode() error {
	if err := cmp.Or(UnknownKey("", c.tree), c.checkTables()); err != nil {
		return err
	}
	c.decodeParams()
	c.Output.Thin = 1
	// The stop rule comes before the top level, whose default for draws depends on it.
	return cmp.Or(c.decodeStop(), c.decodeTop(), c.decodeParts(), c.decodeData(), c.decodeProposals(), c.decodeCheckpoint(),
		c.closed("output", &c.Output), c.decodeLabels(), c.decodePrior())
}

func (c *Config) checkTables() error {
	if c.tree["model"] == nil {
		return framework.Invalid("", "there is no [model] table; `temper init` writes an example")
	}
	if _, isPath := c.tree["data"].(string); isPath {
		return framework.Invalid("data", "the data file's name belongs in [model]")
	}
	for _, t := range tables {
		if value := c.tree[t.name]; t.name != "proposal" && value != nil && c.table(t.name) == nil {
			return framework.Invalid(t.name, "%s must be one table; write [%s] on a line of its own, with its keys below it",
				t.name, t.name)
		}
	}
	return nil
}

func (c *Config) decodeTop() error {
	top := topKeys{Chains: defaultChains, Warmup: framework.AutoWarmup, Draws: defaultDraws}
	if c.Stop.ESS > 0 {
		top.Draws = MaxDraws
	}
	_, err := split(c.tree, &top)
	c.Seed, c.Chains, c.Warmup, c.Draws = top.Seed, top.Chains, top.Warmup, top.Draws
	c.PriorOnly = top.PriorOnly
	return err
}

func (c *Config) decodeParams() {
	left := maps.Clone(c.table("params"))
	for _, key := range c.order {
		if len(key) > 1 && key[0] == "params" && left[key[1]] != nil {
			c.Params = append(c.Params, Param{Name: key[1], Value: left[key[1]]})
			delete(left, key[1])
		}
	}
}

func (c *Config) decodeParts() (err error) {
	var model modelKeys
	if c.Model.Options, err = split(c.table("model"), &model); err != nil {
		return framework.Within(err, "model")
	}
	sampler := samplerKeys{}
	c.Sampler.Options, err = split(c.table("sampler"), &sampler)
	c.Model.Name, c.Data, c.Sampler.Name = model.Name, model.Data, sampler.Name
	if c.Model.Name == "" && c.Model.Options[stanKey] != nil {
		c.Model.Name = stanKey
	}
	return framework.Within(err, "sampler")
}

// proposalTables returns the [[proposal]] tables. A lone [proposal] can mean only one thing.
func (c *Config) proposalTables() []any {
	list, isList := c.tree["proposal"].([]any)
	if value := c.tree["proposal"]; value != nil && !isList {
		list = []any{value}
		c.tree["proposal"] = list
	}
	return list
}

func (c *Config) decodeProposals() error {
	list := c.proposalTables()
	if len(list) > maxProposals {
		return framework.Invalid("proposal", "there are %d proposals; the limit is %d", len(list), maxProposals)
	}
	for i, item := range list {
		table, ok := item.(map[string]any)
		if !ok {
			return framework.Invalid("proposal",
				`a proposal must be a table; write [[proposal]] on a line of its own, with name = "..." below it`)
		}
		keys := proposalKeys{Weight: 1, Every: 1}
		options, err := split(table, &keys)
		if err == nil && keys.Params != nil && len(keys.Params) == 0 {
			err = framework.Invalid("params", "params is empty; name a parameter, or leave the key out to move all the rest")
		}
		if err != nil {
			return framework.Within(err, "proposal", strconv.Itoa(i))
		}
		c.Proposals = append(c.Proposals, Proposal{Part{keys.Name, options}, keys.Params, keys.Weight, keys.Every, keys.Joint})
	}
	return nil
}

func (c *Config) decodePrior() error {
	c.Prior = c.table("prior")
	if len(c.Prior) > 0 && len(c.Params) == 0 {
		return framework.Invalid("prior", "[prior] adds to the priors of [params], and there are none; "+
			"a model that has its own prior must hold any constraints itself")
	}
	return c.closed("prior", &priorKeys{})
}

func (c *Config) decodeStop() (err error) {
	var keys stopKeys
	if err := c.closed("stop", &keys); err != nil {
		return err
	}
	c.Stop = Stop{ESS: keys.ESS, RHat: cmp.Or(keys.RHat, defaultRHat), LogZ: keys.LogZ}
	if (keys.RHat > 0 || keys.LogZ > 0) && keys.ESS == 0 {
		c.Stop.ESS = leastESS
	}
	if keys.Time != nil {
		c.Stop.Time, err = duration("time", keys.Time, "")
	}
	return framework.Within(err, "stop")
}

func (c *Config) decodeCheckpoint() (err error) {
	keys := checkpointKeys{Every: "1m"}
	if err := c.closed("checkpoint", &keys); err != nil {
		return err
	}
	var count struct {
		Every int `option:"every" min:"1"`
	}
	if framework.Options(map[string]any{"every": keys.Every}).Decode(&count) == nil {
		c.Checkpoint.Iterations = count.Every
		return nil
	}
	c.Checkpoint.Time, err = duration("every", keys.Every, "a whole number of iterations, or ")
	return framework.Within(err, "checkpoint")
}

// duration reads a time as Go writes it, which a number of days may lead: "90s", "1h30m", "2d 12h".
func duration(key string, value any, alternative string) (time.Duration, error) {
	text, _ := value.(string)
	d, ok := humanize.ParseDuration(text)
	if !ok {
		return 0, framework.Invalid(key, "%s must be %s%s, not %s", key, alternative, humanize.DurationForm, brief(value))
	}
	return d, nil
}
