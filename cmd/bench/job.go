package main

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// job is the size of a logistic regression with a level for each group, and of its run.
type job struct{ rows, parameters, chains, temperatures, draws int }

func (w way) usualJob() job {
	return job{rows: 1000, parameters: cmp.Or(w.parameters, 30), chains: 4, temperatures: 1, draws: 1000}
}

// sizes are the ways in which a job grows.
var sizes = []struct {
	name string
	of   func(*job) *int
}{
	{"rows", func(j *job) *int { return &j.rows }},
	{"parameters", func(j *job) *int { return &j.parameters }},
	{"chains", func(j *job) *int { return &j.chains }},
	{"temperatures", func(j *job) *int { return &j.temperatures }},
	{"draws", func(j *job) *int { return &j.draws }},
}

// way is a way of giving the model.
type way struct {
	name       string
	table      string   // its keys under [model], where LEVELS stands for the levels and PROGRAM for the Go model
	scalars    bool     // each level is a parameter of its own
	library    bool     // the Go model's program takes temper's place
	stan       bool     // the program has its own priors
	pooled     bool     // the levels have a mean and a spread of their own
	importance bool     // it takes the place of Markov chains
	fromPython bool     // temper.sample takes the command line's place
	parameters int      // in the usual job, if not 30
	fixed      []string // sizes that are not grown
}

const formula = "name = 'formula'\nlikelihood = 'y ~ bernoulli_logit(LEVELS[group] + slope * x)'"

var ways = []way{
	{name: "formula", table: formula},
	{name: "formula-scalars", table: formula, scalars: true},
	{name: "hierarchy", table: formula, pooled: true, fixed: []string{"temperatures"}},
	{name: "importance", table: formula, importance: true, parameters: 3, fixed: []string{"temperatures"}},
	{name: "sample", table: formula, fromPython: true, fixed: []string{"temperatures"}},
	{name: "stan", table: "stan = 'model.stan'", stan: true},
	{name: "library", table: "name = 'groups'", library: true},
	{name: "plugin", table: "plugin = 'PROGRAM'"},
	{name: "python", table: "python = 'model.py:Groups'"},
	{name: "python-scalars", table: "python = 'model.py:Scalars'", scalars: true},
	{name: "python-vectorised", table: "python = 'model.py:Batches'"},
}

var (
	//go:embed model.py
	pythonModel []byte
	//go:embed sample.py
	pythonCall []byte
)

// stanProgram takes the numbers of rows and of levels. It has a loop, as programs written by hand do.
const stanProgram = `data { array[%[1]d] int group; vector[%[1]d] x; array[%[1]d] int y; }
parameters { real slope; vector[%[2]d] level; }
model {
  slope ~ normal(0, 1);
  level ~ normal(0, 1);
  for (n in 1:%[1]d) y[n] ~ bernoulli_logit(level[group[n]] + slope * x[n]);
}
`

// write puts the job's config, data and models in a folder.
func (j job) write(folder string, w way, program string) error {
	return errors.Join(
		os.WriteFile(filepath.Join(folder, "job.toml"), []byte(j.config(w, program)), 0o600),
		os.WriteFile(filepath.Join(folder, "data.csv"), j.data(), 0o600),
		os.WriteFile(filepath.Join(folder, "model.stan"), fmt.Appendf(nil, stanProgram, j.rows, j.parameters-1), 0o600),
		os.WriteFile(filepath.Join(folder, "sample.py"), pythonCall, 0o600),
		os.WriteFile(filepath.Join(folder, "model.py"), pythonModel, 0o600))
}

func (j job) config(w way, program string) string {
	levels, priors := "level", fmt.Sprintf("level = { prior = 'normal(0, 1)', size = %d }", j.parameters-1)
	if w.pooled {
		priors = "mu = 'normal(0, 1)'\ntau = 'half_normal(1)'\n" + strings.Replace(priors, "0, 1", "mu, tau", 1)
	}
	if w.scalars {
		names := make([]string, j.parameters-1)
		for i := range names {
			names[i] = fmt.Sprint("level", i+1)
		}
		levels, priors = "["+strings.Join(names, ", ")+"]", strings.Join(append(names, ""), " = 'normal(0, 1)'\n")
	}
	config := fmt.Sprintf("seed = 1\nchains = %d\ndraws = %d\n", j.chains, j.draws)
	if w.importance {
		config += "sampler.name = 'importance'\n"
	} else {
		// Without a gradient the default warm-up lengthens with the parameters, and would be all that is measured.
		config += "warmup = 500\n"
	}
	config += "[model]\ndata = 'data.csv'\n" + strings.NewReplacer("LEVELS", levels, "PROGRAM", program).Replace(w.table) + "\n"
	if !w.stan {
		config += "[params]\nslope = 'normal(0, 1)'\n" + priors + "\n"
	}
	if j.temperatures > 1 {
		config += fmt.Sprintf("[sampler]\nname = 'parallel-tempering'\ntemperatures = %d\n", j.temperatures)
	}
	return config
}

func (j job) data() []byte {
	rng, table := rand.New(rand.NewPCG(1, 2)), []byte("group,x,y\n")
	for range j.rows {
		group, x, y := 1+rng.IntN(j.parameters-1), rng.NormFloat64(), 0
		if rng.Float64()*(1+math.Exp(-math.Sin(float64(group))-x/2)) < 1 {
			y = 1
		}
		table = fmt.Appendf(table, "%d,%.4f,%d\n", group, x, y)
	}
	return table
}
