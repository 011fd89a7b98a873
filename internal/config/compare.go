package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"temper.example/temper/framework"
)

// Leeway says which differences between the options of two configs are none.
type Leeway struct {
	// Ignored are the keys of [model] and [[proposal]] that say only where a part runs.
	Ignored []framework.Option
	// The rest are the options that the parts declare. To state a default changes nothing.
	Model, Sampler []framework.Option
	Proposals      [][]framework.Option
}

// Differences describes each way in which c would draw or store differently from old. The seed,
// the length of the warm-up and the data are left to the caller, who knows what they came to.
func (c *Config) Differences(old *Config, leeway Leeway) []string {
	var d differences
	d.value("chains", old.Chains, c.Chains)
	d.part("model", old.Model, c.Model, leeway.Model, leeway.Ignored)
	d.params(old.Params, c.Params)
	d.part("sampler", old.Sampler, c.Sampler, leeway.Sampler, nil)
	d.value("the number of proposals", len(old.Proposals), len(c.Proposals))
	for i := range min(len(old.Proposals), len(c.Proposals)) {
		name, was, is := fmt.Sprintf("proposal.%d", i+1), old.Proposals[i], c.Proposals[i]
		d.part(name, was.Part, is.Part, leeway.Proposals[i], leeway.Ignored)
		d.value(name+".params", was.Params, is.Params)
		d.value(name+".weight", was.Weight, is.Weight)
		d.value(name+".every", was.Every, is.Every)
		d.value(name+".joint", was.Joint, is.Joint)
	}
	d.value("output.thin", old.Output.Thin, c.Output.Thin)
	d.value("output.warmup", old.Output.Warmup, c.Output.Warmup)
	d.value("output.hot", old.Output.Hot, c.Output.Hot)
	d.value("output.pointwise", old.Output.Pointwise, c.Output.Pointwise)
	return d
}

type differences []string

func (d *differences) value(key string, was, is any) {
	if !reflect.DeepEqual(essence(was, false), essence(is, false)) {
		d.add(key, was, is)
	}
}

func (d *differences) add(key string, was, is any) {
	show := func(value any) string {
		if names, isList := value.([]string); value == nil || isList && names == nil {
			return "not set"
		}
		return brief(value)
	}
	*d = append(*d, fmt.Sprintf("%s was %s and is now %s", key, show(was), show(is)))
}

func (d *differences) part(table string, was, is Part, declared, ignored []framework.Option) {
	// A plugin that serves one entry need not name it.
	if was.Name != is.Name && was.Name != "" && is.Name != "" {
		d.add(table+".name", was.Name, is.Name)
		return
	}
	all := maps.Clone(was.Options)
	maps.Copy(all, is.Options)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		before, after := withDefault(was.Options, key, declared), withDefault(is.Options, key, declared)
		formula := key == "likelihood"
		if slices.Contains(optionNames(ignored), key) || reflect.DeepEqual(essence(before, formula), essence(after, formula)) {
			continue
		}
		before, after = firstDifferentLine(before, after)
		d.add(table+"."+key, before, after)
	}
}

func withDefault(options framework.Options, key string, declared []framework.Option) any {
	i := slices.Index(optionNames(declared), key)
	if options[key] != nil || i < 0 {
		return options[key]
	}
	value, _, _ := parseValue(declared[i].Default) // nil if there is none
	return value
}

// firstDifferentLine cuts two texts down to where they part. Other values pass through.
func firstDifferentLine(was, is any) (any, any) {
	before, wasText := was.(string)
	after, isText := is.(string)
	for wasText && isText {
		lineBefore, restBefore, moreBefore := strings.Cut(before, "\n")
		lineAfter, restAfter, moreAfter := strings.Cut(after, "\n")
		if lineBefore != lineAfter || !moreBefore || !moreAfter {
			return before, after
		}
		before, after = restBefore, restAfter
	}
	return was, is
}

func (d *differences) params(was, is []Param) {
	index := func(params []Param) (names []string, values map[string]any) {
		values = map[string]any{}
		for _, p := range params {
			names, values[p.Name] = append(names, p.Name), p.Value
		}
		return names, values
	}
	oldNames, before := index(was)
	newNames, after := index(is)
	found := len(*d)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(oldNames, newNames)))) {
		if !reflect.DeepEqual(priorEssence(before[name]), priorEssence(after[name])) {
			d.add("params."+name, before[name], after[name])
		}
	}
	if len(*d) == found {
		d.value("the order of [params]", oldNames, newNames)
	}
}

func priorEssence(value any) any {
	if prior, ok := value.(string); ok {
		value = map[string]any{"prior": prior}
	}
	return essence(value, true)
}

// essence drops what does not change a value's meaning: whether a number has a decimal point and,
// in formulas, spaces, comments and empty lines.
func essence(value any, formula bool) any {
	switch v := value.(type) {
	case int64:
		if int64(float64(v)) == v {
			return float64(v)
		}
	case float64:
		if v != v {
			return "nan"
		}
	case string:
		if formula {
			return bareFormula(v)
		}
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = essence(item, formula)
		}
		return list
	case map[string]any:
		table := map[string]any{}
		for key, item := range v {
			table[key] = essence(item, formula)
		}
		return table
	}
	return value
}

func bareFormula(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		// A # may be part of a quoted name, so a line with quotes before it is kept whole.
		if code, _, _ := strings.Cut(line, "#"); !strings.ContainsAny(code, "`\"'") {
			line = strings.Join(strings.Fields(code), "")
		}
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
