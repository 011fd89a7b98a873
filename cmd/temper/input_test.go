package main

import (
	"os"
	"strings"
	"testing"

	"temper.example/temper/internal/testenv"
)

// plain has 7 lines, so what a case adds starts at line 8.
const plain = `seed = 1
[model]
name = "gaussian"

[params]
x = "normal(0, 1)"
y = "normal(0, 1)"
`

func formula(likelihood string) string {
	return "[params]\nmu = 'normal(0, 1)'\n[model]\nname = 'formula'\ndata = 'data.csv'\nlikelihood = '''\n" + likelihood + "\n'''\n"
}

func TestBadInputWritesNothing(t *testing.T) {
	const proposal, ladder = plain + "[[proposal]]\n", plain + "[sampler]\nname = 'parallel-tempering'\n"
	model := func(line string) string { return strings.Replace(plain, "\n\n", "\n"+line+"\n", 1) }
	for name, test := range map[string]struct {
		config, flags string
		want          []string
	}{
		"unknown key":           {"drwas = 5\n" + plain, "", []string{"fit.toml:1:", `did you mean "draws"`}},
		"unknown model option":  {model("meen = [1, 2]"), "", []string{"fit.toml:4:", `did you mean "mean"`}},
		"unknown table key":     {model("dat = 'data.csv'"), "", []string{"fit.toml:4:", `did you mean "data"`}},
		"misspelt plugin":       {"[model]\nplugn = './model'", "", []string{"fit.toml:2:", `did you mean "plugin"`}},
		"no name":               {"[model]\nlikelihood = ''", "", []string{"fit.toml:1:", "no name", "formula"}},
		"top key in a table":    {model("draws = 5"), "", []string{"fit.toml:4:", "at the top"}},
		"top key under params":  {strings.Replace(formula("loglike += -mu ^ 2"), "[model]", "draws = 5\n[model]", 1), "", []string{"fit.toml:3:", "at the top"}},
		"Stan's bar":            {formula("loglike += normal_lpdf(1 | mu, 1)"), "", []string{"fit.toml:7:", "put a comma"}},
		"Stan's product":        {formula("loglike += pow(mu, 2) .* mu"), "", []string{"fit.toml:7:", "* works entry by entry"}},
		"unknown proposal key":  {proposal + "name = 'slice'\n[[proposal]]\nname = 'normal'\nwieght = 2", "", []string{"fit.toml:12:", `did you mean "weight"`}},
		"wrong type":            {proposal + "name = 'normal'\nstd = 'wide'", "", []string{"fit.toml:10:", "std must be"}},
		"wrong type by --set":   {proposal + "name = 'normal'", "--set proposal.std=wide", []string{"--set proposal.std=wide: std must be"}},
		"unknown model":         {strings.Replace(plain, "gaussian", "gausian", 1), "", []string{"fit.toml:3:", `did you mean "gaussian"`}},
		"unknown proposal":      {proposal + "name = 'nut'", "", []string{"fit.toml:9:", `did you mean "nuts"`}},
		"unknown sampler":       {plain + "[sampler]\nname = 'ensembel'", "", []string{"fit.toml:9:", `did you mean "ensemble"`}},
		"unknown distribution":  {plain + "z = 'nromal(0, 1)'", "", []string{"fit.toml:8:", `"normal"`, "^"}},
		"model's covariance":    {model("cov = [[1, 2], [2, 1]]"), "", []string{"fit.toml:4:", "not positive definite"}},
		"proposal's covariance": {proposal + "name = 'normal'\ncov = [[1, 2], [2, 1]]", "", []string{"fit.toml:10:", "positive definite"}},
		"before a pilot":        {ladder + "[[proposal]]\nname = 'normal'\nstd = [1, 2, 3]", "", []string{"fit.toml:12:", "std"}},
		"missing plugin":        {model("plugin = './absent'"), "", []string{"fit.toml:4:", "absent"}},
		"missing data":          {model("data = 'absent.csv'"), "", []string{"fit.toml:4:", "absent.csv"}},
		"no priors":             {"[model]\nname = 'formula'\nlikelihood = 'loglike += -x ^ 2'", "", []string{"fit.toml:3:", "[params]"}},
		"unmoved parameter":     {proposal + "name = 'nuts'\nparams = ['x']", "", []string{"fit.toml:10:", "no proposal moves y"}},
		"betas out of order":    {ladder + "betas = [1, 0.1, 0.5]", "", []string{"fit.toml:10:", "betas"}},
		"too few walkers":       {plain + "z = 'normal(0, 1)'\n[sampler]\nname = 'ensemble'\nwalkers = 4", "", []string{"fit.toml:11:", "at least 6"}},
		"gradient on integer":   {plain + "k = 'discrete_uniform(1, 3)'\n[[proposal]]\nname = 'nuts'", "", []string{"fit.toml:10:", "integer k"}},
		"name in a formula":     {formula("a = mu\ny ~ normal(a, sigm)"), "", []string{"fit.toml:8:", "y ~ normal(a, sigm)\n" + strings.Repeat(" ", 18) + "^"}},
		"empty cell":            {formula("gappy ~ normal(mu, 1)"), "", []string{"data.csv:3", "gappy"}},
		"pointwise without":     {plain + "[output]\npointwise = true", "", []string{"fit.toml:9:", "pointwise"}},
		"shard without a seed":  {strings.TrimPrefix(plain, "seed = 1"), "--shard 1/2", []string{"seed = 1"}},
		"shard with a target":   {plain + "[stop]\ness = 100", "--shard 1/2", []string{"fit.toml:9:", "merge"}},
		"too many shards":       {plain, "--shard 1/5", []string{"4 chains cannot fill 5 shards"}},
		"shard from 0":          {plain, "--shard 0/2", []string{"from 1 to N"}},
		"no workers":            {plain, "--workers 0", []string{"at least 1"}},
		"unknown flag":          {plain, "--wrokers 2", []string{"unknown flag", "temper run --help"}},
		"origin is no run":      {plain, "--init-from absent", []string{"absent holds no temper run"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, test.config)
			p.write("data.csv", "y,gappy\n1,1\n2,\n3,3\n")
			p.refused(2, test.flags, test.want...)
		})
	}
}

func (p project) refused(code int, flags string, want ...string) {
	p.Helper()
	p.expect(code, "run fit.toml "+flags, want...)
	if _, err := os.Stat(p.path("fit.run")); err == nil {
		p.Error("the run's directory was made")
	}
}

func TestNUTSNeedsAGradient(t *testing.T) {
	t.Parallel()
	p := newProject(t, "model.python = 'model.py:loglike'\nparams.x = 'normal(0, 1)'\n[[proposal]]\nname = 'nuts'")
	p.write("model.py", "def loglike(x): return -x * x")
	p.refused(2, "--set model.interpreter="+testenv.Python(t, "numpy", "grpc"), "fit.toml:4:", "needs a gradient", "mixture")
}

func TestNoStartingPoint(t *testing.T) {
	t.Parallel()
	p := newProject(t, formula("loglike += log(-1 - mu ^ 2)"))
	p.write("data.csv", "y\n1\n")
	p.refused(1, "", "no starting point", "mu = ")
}

func TestNaNsAndUnusedParametersAreReported(t *testing.T) {
	t.Parallel()
	p := newProject(t, formula("loglike += log(mu)"))
	p.write("data.csv", "y\n1\n")
	p.expect(0, "run fit.toml --set params.spare=normal(0,1) --set proposal.name=adaptive-normal", "NaN", "mu = -", "nothing uses the parameter spare")
}
