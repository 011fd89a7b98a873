package components

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/internal/config"
)

// placeUnder puts an input error in a table, unless it names a table of the config already.
func placeUnder(err error, table string) error {
	if fault, ok := errors.AsType[*framework.InputError](err); ok && len(fault.Key) > 0 &&
		slices.Contains([]string{"model", "params", "output"}, fault.Key[0]) {
		return err
	}
	return framework.Within(err, table)
}

// Explain gives an input error its place in the config. An entry that refuses a key knows only its
// own options, so the suggestion is made again with its table's keys too.
func (p *Set) Explain(err error) error {
	fault, ok := errors.AsType[*framework.InputError](err)
	if !ok || len(fault.Key) < 2 {
		return p.Config.Explain(err)
	}
	path, key := fault.Key[:len(fault.Key)-1], fault.Key[len(fault.Key)-1]
	table := strings.Join(path, ".")
	if i, notNumber := strconv.Atoi(strings.TrimPrefix(table, "proposal.")); notNumber == nil {
		table = proposalTable(i)
	}
	if entry := p.tables[table]; entry.Given[key] != nil {
		unknown := config.UnknownKey(path[0], framework.Options{key: entry.Given[key]}, entry.Options...)
		err = cmp.Or(framework.Within(unknown, path...), err)
	}
	return p.Config.Explain(err)
}

// ExplainModel is Explain for an error from the model itself.
func (p *Set) ExplainModel(err error) error {
	if fault, ok := errors.AsType[*framework.InputError](err); ok && len(fault.Key) > 0 {
		return p.Explain(placeUnder(err, "model"))
	}
	return err
}
