package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"temper.example/temper/framework"
)

// override is one --set. Its key counts proposals from 0, as errors do.
type override struct {
	text string
	key  []string
}

// apply makes one KEY=VALUE change.
func (c *Config) apply(set string) error {
	keyText, valueText, found := strings.Cut(set, "=")
	named, fault := parseTOML(keyText + "= 0")
	if !found || fault != nil || len(named.order) != 1 {
		return errors.New("write KEY=VALUE with a dotted key, such as draws=2000 or proposal.1.std=0.5")
	}
	key := []string(named.order[0])
	value, inner, err := parseValue(strings.TrimSpace(valueText))
	if err != nil {
		return err
	}
	table, rest := c.tree, key
	if key[0] == "proposal" && len(key) > 1 {
		if key, table, err = c.pickProposal(key); err != nil {
			return err
		}
		rest = key[2:]
	}
	for i, name := range rest[:len(rest)-1] {
		if prior, ok := table[name].(string); ok && key[0] == "params" && i == 1 {
			table[name] = map[string]any{"prior": prior}
		} else if table[name] == nil {
			table[name] = map[string]any{}
		}
		table, found = table[name].(map[string]any)
		if !found {
			return fmt.Errorf("%s is not a table, so it has no key %q", name, rest[i+1])
		}
	}
	table[rest[len(rest)-1]] = mapPaths(key, value, c.fromConfig)
	c.overrides, c.order = append(c.overrides, override{set, key}), append(c.order, key)
	for _, k := range inner {
		c.order = append(c.order, slices.Concat(key, k[1:]))
	}
	return nil
}

// parseValue reads a TOML value, or else takes the text as a string. It also returns the keys
// inside the value, each under one extra leading name.
func parseValue(text string) (any, []toml.Key, error) {
	d, fault := parseTOML("value = " + text)
	_, isTime := d.tree["value"].(time.Time)
	switch {
	case text == "":
		return nil, nil, framework.Invalid("", "the value is missing after =")
	case fault == nil && len(d.tree) == 1 && !isTime:
		return d.tree["value"], d.order, nil
	case strings.ContainsAny(text[:1], `"'[{`):
		return nil, nil, framework.Invalid("",
			`that is not a TOML value; strings in a list or table need quotes, as in --set 'model.keep=["a", "b"]'`)
	}
	return text, nil, nil
}

// pickProposal finds, or adds, the table that proposal.N.KEY or proposal.KEY means.
func (c *Config) pickProposal(key []string) (resolved []string, table map[string]any, err error) {
	list := c.proposalTables()
	rest := key[2:]
	n, err := strconv.Atoi(key[1])
	switch {
	case err != nil && len(list) > 1:
		return nil, nil, framework.Invalid("", "the config has %d proposals; say which, as in proposal.1.%s", len(list), key[1])
	case err != nil:
		n, rest = 1, key[1:]
	case n < 1 || n > len(list)+1:
		return nil, nil, framework.Invalid("", "proposals count from 1, and the config has %d; number %d adds one",
			len(list), len(list)+1)
	case len(rest) == 0:
		return nil, nil, framework.Invalid("", "name one of the proposal's keys, as in proposal.%d.name", n)
	}
	if n > len(list) {
		list = append(list, map[string]any{})
		c.tree["proposal"] = list
	}
	table, ok := list[n-1].(map[string]any)
	if !ok {
		return nil, nil, framework.Invalid("", "proposal %d of the config is not a table", n)
	}
	return slices.Concat([]string{"proposal", strconv.Itoa(n - 1)}, rest), table, nil
}
