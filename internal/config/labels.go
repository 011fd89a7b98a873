package config

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"temper.example/temper/framework"
	"temper.example/temper/internal/latex"
)

const maxLabelBytes = 200

// Label says how figures show a variable or an entry. Text and Unit may hold LaTeX between dollar signs.
type Label struct {
	Text, Unit string
	// Truth holds no value, one for all entries, or one for each.
	Truth []float64
}

// Labels is the [labels] table, by names such as "beta", "beta[2]" and "level[Kent]". It is no part
// of a run's [Identity].
type Labels map[string]Label

type labelKeys struct {
	Text  string    `option:"label"`
	Unit  string    `option:"unit"`
	Truth []float64 `option:"truth"`
}

func (c *Config) decodeLabels() error {
	for _, p := range c.Params {
		table, _ := p.Value.(map[string]any)
		for _, key := range keyNames(labelKeys{}) {
			if table[key] != nil {
				return framework.Within(framework.Invalid(key, "%s belongs in [labels], as in %s = { %s = %s }",
					key, p.Name, key, brief(table[key])), "params", p.Name)
			}
		}
	}
	c.Labels = Labels{}
	for _, name := range slices.Sorted(maps.Keys(c.table("labels"))) {
		label, err := decodeLabel(c.table("labels")[name])
		if err != nil {
			return framework.Within(err, "labels", name)
		}
		c.Labels[name] = label
	}
	return nil
}

func decodeLabel(value any) (Label, error) {
	var keys labelKeys
	switch value := value.(type) {
	case string:
		keys.Text = value
	case map[string]any:
		if err := framework.Options(value).Decode(&keys); err != nil {
			return Label{}, err
		}
	default:
		return Label{}, framework.Invalid("", `a label is a text, or a table such as { label = "mass", unit = "kg", truth = 1.4 }`)
	}
	for _, text := range []string{keys.Text, keys.Unit} {
		switch err := latex.Check(text); {
		case len(text) > maxLabelBytes:
			return Label{}, framework.Invalid("", "a label or unit may be at most %d bytes long", maxLabelBytes)
		case strings.ContainsFunc(text, unicode.IsControl):
			return Label{}, framework.Invalid("", `%q holds a control character; put LaTeX in single quotes, as in '$\beta$'`, text)
		case err != nil:
			return Label{}, framework.Invalid("", "%s: %v", text, err)
		}
	}
	if slices.ContainsFunc(keys.Truth, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
		return Label{}, framework.Invalid("truth", "a truth must be finite")
	}
	return Label(keys), nil
}

// CheckLabels returns an error if a label fits none of the given variables, nor a fixed parameter.
// category names an entry's category, or gives "".
func (c *Config) CheckLabels(variables []framework.Variable, category func(v framework.Variable, entry int) string) error {
	for _, name := range slices.Sorted(maps.Keys(c.Labels)) {
		base, _, isEntry := strings.Cut(name, "[")
		var known []string
		size := 1
		for _, v := range variables {
			known = append(known, v.Name)
			if v.Name == name {
				size = v.Size()
			}
			for i := 0; isEntry && v.Name == base && i < v.Size(); i++ {
				known = append(known, entryNames(v, i, category(v, i))...)
			}
		}
		fixed := !slices.Contains(known, base) && slices.ContainsFunc(c.Params, func(p Param) bool { return p.Name == base })
		var err error
		switch truths := len(c.Labels[name].Truth); {
		case fixed:
		case !slices.Contains(known, name):
			err = framework.Invalid("", "there is no stored value %q to label; %s", name, framework.Suggest(name, known))
		case truths > 1 && truths != size:
			err = framework.Invalid("truth", "%s has %d truths, and needs %d", name, truths, size)
		}
		if err != nil {
			return framework.Within(err, "labels", name)
		}
	}
	return nil
}

// PassesForIndex reports whether a category is also the number of an entry of v, and so cannot name its own.
func PassesForIndex(v framework.Variable, category string) bool {
	number, err := strconv.Atoi(category)
	return err == nil && 1 <= number && number <= v.Size()
}

// entryNames lists the names of an entry, the weakest claim first.
func entryNames(v framework.Variable, entry int, category string) []string {
	if category == "" || PassesForIndex(v, category) {
		return []string{v.Label(entry)}
	}
	return []string{v.Name + "[" + category + "]", v.Label(entry)}
}

// Of gives an entry's label, with at most one truth. own is false if the text is that of the whole variable.
func (ls Labels) Of(v framework.Variable, entry int, category string) (label Label, own bool) {
	label, own = ls[v.Name], len(v.Shape) == 0
	if len(label.Truth) > 1 {
		label.Truth = label.Truth[min(entry, len(label.Truth)):min(entry+1, len(label.Truth))]
	}
	for _, name := range entryNames(v, entry, category) {
		l := ls[name]
		label.Text, label.Unit, own = cmp.Or(l.Text, label.Text), cmp.Or(l.Unit, label.Unit), own || l.Text != ""
		if len(l.Truth) == 1 {
			label.Truth = l.Truth
		}
	}
	return label, own
}

// ReadLabels reads a file that has a [labels] table, and may be a whole config.
func ReadLabels(path string) (*Config, error) {
	text, err := readText(path)
	if err != nil {
		return nil, framework.Invalid("", "cannot read the labels: %v", err)
	}
	c, err := parseTree(path, path, text)
	if err != nil {
		return nil, err
	}
	if c.table("labels") == nil {
		return nil, framework.Invalid("", "%s has no [labels] table", path)
	}
	c.decodeParams()
	return c, c.Explain(c.decodeLabels())
}
