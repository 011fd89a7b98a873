package main

import (
	"testing"

	"temper.example/temper/internal/testenv"
)

func TestEveryKindOfModelDropsOnlyTheRowsThatItLacks(t *testing.T) {
	const formula, params = "name = 'formula'\nlikelihood = 'y ~ normal(b * x, 1)'", "\n[params]\nb = 'normal(0, 1)'"
	p := newProject(t, "")
	p.write("data.csv", "x,y,unused\n1,NA,1\n2,2,\n3,3,\n,4,1\n5,5,1\n")
	p.write("m.stan", "data { int N; vector[N] x, y; } parameters { real b; } model { y ~ normal(b * x, 1); }")
	p.write("m.py", "def f(b, data):\n    return -((data['y'] - b * data['x']) ** 2).sum()\n")
	models := map[string]string{
		"formula": formula + params,
		"served":  formula + "\nplugin = ['" + p.binary + "', 'plugin', 'serve']" + params,
		"stan":    "stan = 'm.stan'",
		"network": "name = 'network'\ninputs = ['x']\noutput = 'y'",
		"prior":   "name = 'formula'\nlikelihood = 'y ~ normal(b[1], 1)'\n[params]\nb = { prior = 'normal(0, 1)', lower = ['min(x)'], size = 1 }",
	}
	check := func(name, model string) {
		p.write(name+".toml", "draws = 20\nwarmup = 20\n[data]\nmissing = 'drop'\n[model]\ndata = 'data.csv'\n"+model)
		p.expect(0, "run "+name+".toml", "dropped 2 of 5 rows")
	}
	for name, model := range models {
		check(name, model)
	}
	p.expect(0, "predict formula.run", "\ny,2,", "\ny,3,", "\ny,5,")

	p.write("fit.toml", "[data]\nmissing = 'drop'\n[model]\ndata = 'data.csv'\nname = 'formula'\n"+
		"likelihood = 'y ~ normal(b, 1) interval_censored(y + unused)'"+params)
	p.expect(2, "check fit.toml", `interval_censored needs a number for every row, and "unused" lacks some`)
	check("python", "python = 'm.py:f'\ninterpreter = '"+testenv.Python(t, "numpy", "grpc")+"'"+params)
}
