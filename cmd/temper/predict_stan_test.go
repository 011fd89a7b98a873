package main

import (
	"math"
	"testing"
)

func TestAStanProgramPredictsForNewData(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.write("groups.stan", `data { int N; array[N] int group; vector[N] y; }
parameters { vector[2] level; }
transformed parameters { vector[N] mu = level[group]; }
model { y ~ normal(mu, 1); }
generated quantities { vector[N] expected = mu; array[N] real y_rep = normal_rng(mu, 1); }`)
	p.write("data.csv", "group,y,remark\nant,1,a\nant,3,b\nbee,10,c\nbee,14,d\n")
	p.expect(0, "run groups.stan --data data.csv -o fit")

	// The only group of this file is the fit's second, and the program does not read the new remark.
	p.write("new.csv", "group,y,remark\nbee,0,e\n")
	for i, sd := range []float64{math.Sqrt(0.5), math.Sqrt(1.5)} {
		line := p.predictions("--data new.csv", 2)[i]
		if math.Abs(line.number("new_mean")-12) > 0.08 || math.Abs(line.number("new_sd")-sd) > 0.06 {
			t.Errorf("got %v, want 12 with the sd %.2f", line, sd)
		}
	}
	if line := p.predictions("", 8)[1]; line["variable"] != "expected" || math.Abs(line.number("new_mean")-2) > 0.05 {
		t.Errorf("the fit's second row has %v", line)
	}
	p.expect(0, "predict fit --data new.csv --format netcdf -o new.nc")

	p.write("new.csv", "group,y\nbee,0\nwasp,0\n")
	p.expect(2, "predict fit --data new.csv", `"wasp", which the fit never saw`)
	p.write("new.csv", "group\nbee\n")
	p.expect(2, "predict fit --data new.csv", `has no "y"`)

	p.write("rows.stan", "data { int N; } parameters { vector[N] z; } model { z ~ std_normal(); } generated quantities { real total = sum(z); }")
	p.write("two.json", `{"N": 2}`)
	p.write("three.json", `{"N": 3}`)
	p.expect(0, "run rows.stan --data two.json --set draws=10")
	p.expect(2, "predict rows.run --data three.json", "the parameter z")
}
