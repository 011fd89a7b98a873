package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"temper.example/temper/framework"
)

const whole = `seed = 9007199254740993
chains = 2 # a comment with [brackets] and "quotes
draws = 1e3

[model]
name = "formula"
data = "données.csv"
likelihood = """
level = mu + \
    tau * z
y ~ normal(\u00e9, sigm)
"""

[params]
zeta = "normal(0, 5)"
alpha = { prior = 'normal(0, oops)', lower = 0 }
mid.prior = "flat"
"a b" = 0.5

[[proposal]]
name = "normal"
std = [1, 2.5]

[[proposal]]
name = "nuts"
params = "zeta"
weight = 0.5
std = 3

[stop]
time = "1d 12h"

[checkpoint]
every = 50
`

func parse(t *testing.T, text string, sets ...string) *Config {
	t.Helper()
	c, err := Parse("fit.toml", "/project/fit.toml", text, sets)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestWholeConfig(t *testing.T) {
	c := parse(t, whole)
	var names []string
	for _, p := range c.Params {
		names = append(names, p.Name)
	}
	got := []any{*c.Seed, c.Chains, c.Warmup, c.Draws, c.Data, names, c.Sampler.Name, c.Proposals[1], c.Stop, c.Checkpoint}
	want := []any{
		int64(9007199254740993), 2, framework.AutoWarmup, 1000, "données.csv", []string{"zeta", "alpha", "mid", "a b"}, "",
		Proposal{Part{"nuts", framework.Options{"std": int64(3)}}, []string{"zeta"}, 0.5, 1, ""},
		Stop{RHat: 1.01, Time: 36 * time.Hour},
		Interval{Iterations: 50},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestTargetLiftsTheDefaultDraws(t *testing.T) {
	if c := parse(t, "[model]"); c.Draws != 1000 || c.Chains != 4 || c.Checkpoint.Time != time.Minute || c.Seed != nil {
		t.Errorf("defaults: %+v", c)
	}
	if c := parse(t, "[model]", "stop.rhat=1.005"); c.Draws != MaxDraws || c.Stop.ESS != 400 {
		t.Errorf("with a target: %+v", c)
	}
}

func TestSavedFormsReadAlike(t *testing.T) {
	windows := strings.ReplaceAll(whole, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, text := range []string{windows, strings.ReplaceAll(whole, "\n", "\r"), "\ufeff" + whole, wide} {
		path := filepath.Join(t.TempDir(), "fit.toml")
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if c, err := Read(path, nil); err != nil || c.Resolved(1) != parse(t, whole).Resolved(1) {
			t.Errorf("%.20q reads differently: %v", text, err)
		}
	}
}

func TestExplain(t *testing.T) {
	likelihood := parse(t, whole).Model.Options["likelihood"].(string)
	for _, test := range []struct {
		key    string
		offset int
		sets   []string
		want   string
	}{
		{key: "proposal/0/std", want: "fit.toml:22: wrong"},
		{key: "proposal/1/std", want: "fit.toml:28: wrong"},
		{key: "proposal/1/absent", want: "fit.toml:24: wrong"},
		{key: "params/mid", want: "fit.toml:17: wrong"},
		{key: "params/a b", want: "fit.toml:18: wrong"},
		{key: "sampler/betas", want: "fit.toml: wrong"},
		{key: "params/alpha/prior", offset: 11, want: "fit.toml:16: wrong\n    alpha = { prior = 'normal(0, oops)', lower = 0 }\n" + strings.Repeat(" ", 33) + "^"},
		{key: "model/likelihood", offset: strings.Index(likelihood, "tau") + 1, want: "fit.toml:10: wrong\n        tau * z\n        ^"},
		{key: "model/likelihood", offset: strings.Index(likelihood, "sigm") + 1, want: "fit.toml:11: wrong\n    y ~ normal(\\u00e9, sigm)\n" + strings.Repeat(" ", 23) + "^"},
		{key: "proposal/1/std", sets: []string{"proposal.2.std=-1"}, want: "--set proposal.2.std=-1: wrong"},
		{key: "proposal/0/std", sets: []string{"proposal.2.std=-1"}, want: "fit.toml:22: wrong"},
		{key: "proposal/2", sets: []string{"proposal.3.name=slice"}, want: "--set proposal.3.name=slice: wrong"},
		{key: "params/zeta", offset: 3, sets: []string{"params.zeta=a(b)"}, want: "--set params.zeta=a(b): wrong\n    a(b)\n      ^"},
	} {
		fault := &framework.InputError{Key: strings.Split(test.key, "/"), Offset: test.offset, Message: "wrong"}
		if got := parse(t, whole, test.sets...).Explain(fault).Error(); got != test.want {
			t.Errorf("%s %v: got\n%s\nwant\n%s", test.key, test.sets, got, test.want)
		}
	}
}

func TestBadConfigs(t *testing.T) {
	for _, test := range []struct{ text, set, want string }{
		{"", "", "fit.toml: there is no [model] table"},
		{"\nchain = 2\n[model]", "", `fit.toml:2: unknown key "chain"; did you mean "chains"?`},
		{"[modle]", "", `fit.toml:1: unknown key "modle"; did you mean "model"?`},
		{"thin = 2\n[model]", "", "it belongs in [output]"},
		{"[model]\n[stop]\ndraws = 5", "", "fit.toml:3: unknown key \"draws\" in [stop]; it belongs at the top"},
		{"chains = 'four'\n[model]", "", `fit.toml:1: chains must be a whole number (at least 1, at most 10000), not "four"`},
		{"model = 'gaussian'", "", "fit.toml:1: model must be one table"},
		{"[model]\nname = gaussian", "", "fit.toml:2: this is not valid TOML"},
		{"[model]\nname = “gaussian”", "", "use straight quotes"},
		{"[model]\n[stop]\ntime = 60", "", "fit.toml:3: time must be a time above zero with its unit"},
		{"[model]\n[checkpoint]\nevery = 0", "", "fit.toml:3: every must be a whole number of iterations, or a time"},
		{"[model]\n[proposal]\n\nweight = 0", "", "fit.toml:4: weight must be"},
		{"proposal = [{name = 'a'},\n {every = 0}]\n[model]", "", "fit.toml:2: every must be"},
		{"proposal = 'nuts'\n[model]", "", "fit.toml:1: a proposal must be a table"},
		{"\na = " + strings.Repeat("[", 17) + strings.Repeat("]", 17), "", "fit.toml:2: keys and lists may nest at most 16 deep"},
		{"a = " + strings.Repeat("[", 1e6), "", "levels deep"},
		{"[model]\nname = formula", "", "TOML: text needs quotes"},
		{"[model]\nkeep = ['a', tau]", "", "TOML: text needs quotes"},
		{"[params]\nmu = normal(0, 1)", "", "TOML: text needs quotes"},
		{"[params]\nσ = 1", "", "TOML: a key needs quotes"},
		{"[model]\ndata = \"C:\\data.csv\"", "", "fit.toml:2: this is not valid TOML"},
		{"[model]\nname = 'a'\nname = 'b'", "", "fit.toml:3: this is not valid TOML"},
		{"[model]\nname = ", "", "fit.toml:2: this is not valid TOML"},
		{strings.Repeat("a.", 1e6) + "a = 1", "", "nest at most 16 deep"},
		{"[model]", "draws", "--set draws: write KEY=VALUE"},
		{"[model]", "drwas=1", `--set drwas=1: unknown key "drwas"; did you mean "draws"?`},
		{"[model]", "stpo.ess=1", `--set stpo.ess=1: unknown key "stpo"`},
		{"[model]", "model.keep=[a]", "need quotes"},
		{whole, "proposal.std=1", "say which"},
		{whole, "proposal.0.std=1", "count from 1"},
		{whole, "seed.x=1", "seed is not a table"},
	} {
		_, err := Parse("fit.toml", "/", test.text, strings.Fields(test.set))
		if _, ok := errors.AsType[*framework.InputError](err); !ok || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.40q %s: got %v, want %s", test.text, test.set, err, test.want)
		}
	}
}

func TestSet(t *testing.T) {
	here := t.TempDir()
	t.Chdir(here)
	c := parse(t, "[model]\n[params]\nb = 'flat'", "proposal.name=slice", "model.data=d.csv", "model.python=m.py:f",
		"model.interpreter=python3", "params.b.lower=0", "params.a=normal(0, 1)")
	got := []any{c.Proposals[0].Name, c.Path(c.Data), c.Model.Options, c.Params}
	want := []any{
		"slice", "d.csv",
		framework.Options{"python": here + "/m.py:f", "interpreter": "python3"},
		[]Param{{"b", map[string]any{"prior": "flat", "lower": int64(0)}}, {"a", "normal(0, 1)"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func identity(c *Config) Identity {
	entry := func(p Part) Entry {
		return Entry{framework.Info{Name: p.Name, Options: []framework.Option{{Name: "max_depth", Default: "10"}}}, p.Options}
	}
	var proposals []Entry
	for _, p := range c.Proposals {
		proposals = append(proposals, entry(p.Part))
	}
	return c.Identity(entry(c.Model), entry(c.Sampler), proposals)
}

func TestDifferences(t *testing.T) {
	for set, want := range map[string]string{
		"draws=5":                   "",
		"stop.ess=5":                "",
		"output.thin=1":             "",
		"proposal.1.std=[1.0, 2.5]": "",
		"proposal.2.max_depth=10":   "",
		"params.zeta=normal( 0,5 )": "",
		"params.mid=flat":           "",
		"proposal.2.max_depth=9":    "proposal.2.max_depth was not set and is now 9",
		"params.zeta=normal(0, 6)":  `params.zeta was "normal(0,5)" and is now "normal(0,6)"`,
		"params.extra=1":            "params.extra was not set and is now 1",
		"output.thin=2":             "output.thin was not set and is now 2",
		"proposal.3.name=slice":     `proposal.3.name was not set and is now "slice"`,
		"sampler.name=ensemble":     `sampler.name was not set and is now "ensemble"`,
		"proposal.1.params=['mid']": `proposal.1.params was not set and is now ["mid"]`,
		"model.likelihood=a = mu":   `model.likelihood was "level=mu+tau*z\ny~normal(é,sigm)" and is now "a=mu"`,

		"model.likelihood=# why\nlevel=mu+tau*z # how\n\ny ~ normal(é, sigm)": "",
	} {
		if got := strings.Join(identity(parse(t, whole, set)).Differences(identity(parse(t, whole))), "; "); got != want {
			t.Errorf("%s: got %q, want %q", set, got, want)
		}
	}
	forward, backward := parse(t, "[model]\n[params]\na = 1\nb = 2"), parse(t, "[model]\n[params]\nb = 2\na = 1")
	if found := identity(forward).Differences(identity(backward)); len(found) != 1 {
		t.Errorf("another order of parameters gives %v", found)
	}
}

// Whatever parses must come back from its resolved text unchanged, and nothing may panic.
func FuzzParse(f *testing.F) {
	f.Add(whole, "proposal.2.std={a = [1, nan, 'x']}")
	f.Add("[model]\na = '''\n'x'\n'''\n[[model.b]]\nc = 1979-05-27", "params.'k.1'=1e300")
	f.Fuzz(func(t *testing.T, text, set string) {
		c, err := Parse("fit.toml", "/", strings.ToValidUTF8(text, ""), []string{strings.ToValidUTF8(set, "")})
		if err != nil {
			return
		}
		again, err := Parse("fit.toml", "/", c.Resolved(1), nil)
		if err != nil {
			t.Fatalf("%v in\n%s", err, c.Resolved(1))
		}
		if found := identity(again).Differences(identity(c)); found != nil {
			t.Errorf("%v in\n%s", found, c.Resolved(1))
		}
	})
}
