package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"temper.example/temper/framework"
	"temper.example/temper/internal/testenv"
)

// prediction is one line of predict's output, by column.
type prediction map[string]string

func (p prediction) number(column string) float64 {
	x, err := strconv.ParseFloat(p[column], 64)
	if err != nil {
		return math.Inf(1) // which is near nothing
	}
	return x
}

// predictions predicts twice from the run "fit", which must give the same file.
func (p project) predictions(flags string, lines int) (predictions []prediction) {
	p.Helper()
	var texts [2][]byte
	for i := range texts {
		p.expect(0, "predict fit -o out.csv "+flags)
		texts[i], _ = os.ReadFile(p.path("out.csv"))
	}
	rows, err := csv.NewReader(strings.NewReader(string(texts[0]))).ReadAll()
	if p.must(err); len(rows) != lines+1 || string(texts[0]) != string(texts[1]) {
		p.Fatalf("want %d lines twice over, and got\n%s\n%s", lines, texts[0], texts[1])
	}
	for _, row := range rows[1:] {
		line := prediction{}
		for i, cell := range row {
			line[rows[0][i]] = cell
		}
		predictions = append(predictions, line)
	}
	return predictions
}

// fit writes a table of simulated rows, and runs a model of it into "fit".
func fit(t *testing.T, config, header string, rows int, row func(rng *framework.Stream) string) project {
	t.Parallel()
	p, rng := newProject(t, ""), framework.NewStream(1)
	for range rows {
		header += "\n" + row(rng)
	}
	p.write("data.csv", header)
	p.write("fit.toml", "seed = 1\n"+config)
	p.expect(0, "run fit.toml -o fit")
	return p
}

const shortNetworkRun = `chains = 2
warmup = 200
draws = 150
[model]
name = "network"
data = "data.csv"
hidden = [5]
prior_sd = 2
`

func TestNetworkRecoversACurve(t *testing.T) {
	curve := func(x float64) float64 { return 100 + 10*math.Sin(x/10) }
	p := fit(t, shortNetworkRun+"inputs = 'x'\noutput = 'y'", "x,y", 120, func(rng *framework.Stream) string {
		x := 60 * rng.Float64()
		return fmt.Sprint(x, ",", curve(x)+rng.NormFloat64())
	})
	const rows = 2500 // more than are predicted at once
	grid := "X"
	for i := range rows {
		grid += fmt.Sprint("\n", 5+float64(i)/50)
	}
	p.write("new.csv", grid)
	covered := 0
	for i, line := range p.predictions("--data new.csv --interval 0.99", rows) {
		want := curve(5 + float64(i)/50)
		if line["row"] != fmt.Sprint(i+1) || math.Abs(line.number("mean")-want) > 0.8 || math.Abs(line.number("new_sd")-1) > 0.4 {
			t.Fatalf("got %v; want the mean %v and noise of 1", line, want)
		}
		if line.number("lower") < want && want < line.number("upper") {
			covered++
		}
	}
	if covered < 0.85*rows {
		t.Errorf("the intervals cover %d points of %d", covered, rows)
	}
	p.write("wrong.csv", "z\n1\n")
	p.expect(2, "predict fit --data wrong.csv", `wrong.csv has no "x"`)
	p.expect(2, "predict fit --data new.csv -o new.csv", "new.csv is an input")
	p.expect(2, "predict fit --interval 90", "between 0 and 1")
	p.write("data.csv", "x,y\n1,2\n3,4\n")
	p.expect(2, "predict fit", "data.csv has changed")
}

func TestNetworkSeparatesClasses(t *testing.T) {
	p := fit(t, shortNetworkRun+"inputs = ['u', 'v']\noutput = 'kind'\ntask = 'classification'", "u,v,kind", 150, func(rng *framework.Stream) string {
		u, v, kind := 4*rng.Float64()-2, 4*rng.Float64()-2, "=inside"
		if math.Hypot(u, v) > 1.3 {
			kind = map[bool]string{true: "left", false: "right"}[u < 0]
		}
		return fmt.Sprint(u, ",", v, ",", kind)
	})
	p.write("new.csv", "v,u\n0,0\n1.5,-1.5\n-1.5,1.5\n")
	lines := p.predictions("--data new.csv", 9)
	for row, class := range []string{"'=inside", "left", "right"} {
		total := lines[3*row].number("mean") + lines[3*row+1].number("mean") + lines[3*row+2].number("mean")
		if line := lines[4*row]; line["class"] != class || line.number("mean") < 0.9 || math.Abs(total-1) > 1e-9 {
			t.Errorf("got %v among a total of %v; want %s to be likely", line, total, class)
		}
	}
}

// With flat priors and known noise, each group's level is normal about the mean of its rows.
func TestFormulaPredictionsAreTheExactOnes(t *testing.T) {
	row := 0
	p := fit(t, `[model]
name = "formula"
data = "data.csv"
likelihood = "y ~ normal(level[group], sigma)"
[params]
sigma = 2.0
level = { prior = "flat", size = 2 }`, "group,y", 8, func(*framework.Stream) string {
		row++
		return fmt.Sprint([]string{"a", "b"}[(row-1)/4], ",", row)
	})
	p.predictions("", 8)
	p.write("new.csv", "group\nb\n")
	line := p.predictions("--data new.csv", 1)[0]
	for prefix, sd := range map[string]float64{"": 1, "new_": math.Sqrt(5)} {
		for column, want := range map[string]float64{"mean": 6.5, "sd": sd, "lower": 6.5 - 1.645*sd, "upper": 6.5 + 1.645*sd} {
			if got := line.number(prefix + column); math.Abs(got-want) > 0.13*sd {
				t.Errorf("%s%s is %v; want %v", prefix, column, got, want)
			}
		}
	}
	p.write("new.csv", "Plots\n\nid;group;mean;sown;;note\n007;b;1,5;2026-03-01;;=1+1\n\n008;a;-2,5;\x1b[2J;;\"a;\nb\"\n")
	lines := p.predictions("--data new.csv", 2)
	for i, want := range []prediction{
		{"id": "007", "group": "b", "mean_": "1.5", "sown": "2026-03-01", "note": "'=1+1"},
		{"id": "008", "group": "a", "mean_": "-2.5", "sown": `"\x1b[2J"`, "note": "a;\nb"},
	} {
		for column, cell := range want {
			if lines[i][column] != cell || math.Abs(lines[i].number("mean")-6.5+4*float64(i)) > 0.2 {
				t.Errorf("got %q; want %s to be %q", lines[i], column, cell)
			}
		}
	}
	p.write("new.csv", "group\nc\n")
	p.expect(2, "predict fit --data new.csv", "new.csv:2")
}

// Three of one class and one of the other, under a uniform prior, give the probabilities ⅔ and ⅓.
func TestFormulaPredictsClasses(t *testing.T) {
	row := 0
	p := fit(t, "[model]\nname = 'formula'\ndata = 'data.csv'\nlikelihood = 'kind ~ categorical(share)'\n[params]\nshare = 'dirichlet([1, 1])'",
		"kind", 4, func(*framework.Stream) string {
			row++
			return []string{"cat", "dog"}[row/4]
		})
	if line := p.predictions("", 8)[1]; line["class"] != "dog" || line["kind"] != "cat" ||
		math.Abs(line.number("mean")-1.0/3) > 0.02 || math.Abs(line.number("sd")-math.Sqrt(2.0/63)) > 0.02 {
		t.Errorf("got %v", line)
	}
	p.expect(0, "init shells")
	p.expect(0, "run shells.toml --set draws=10")
	p.expect(2, "predict shells.run", "cannot predict a table")
}

func TestRowsStandOnlyBesideTheirOwnPredictions(t *testing.T) {
	row := 0
	p := fit(t, `[model]
name = "formula"
data = "data.csv"
likelihood = "y[[3, 2, 1]] ~ normal(mu, 1); y ~ normal(mu, 1); columns(y, z) ~ normal(mu, 1)"
[params]
mu = "flat"`, "y,z", 3, func(*framework.Stream) string {
		row++
		return fmt.Sprint(row, ",0")
	})
	var got []string
	for _, line := range p.predictions("", 12) {
		got = append(got, line["y"])
	}
	if want := ",,,1,2,3,1,1,2,2,3,3"; strings.Join(got, ",") != want {
		t.Errorf("got %q; want %s", got, want)
	}
}

func TestAServedFormulaIsNamedAndPredictsAsOneInProcess(t *testing.T) {
	p := fit(t, "[model]\nname = 'formula'\ndata = 'data.csv'\nlikelihood = 'y ~ normal(mu[site], 1)'\n[params]\nmu = { prior = 'normal(0, 1)', size = 1 }",
		"site,y", 3, func(rng *framework.Stream) string { return fmt.Sprint("Kent,", rng.NormFloat64()) })
	want := p.predictions("", 3)
	p.must(os.RemoveAll(p.path("fit")))
	p.expect(0, "run fit.toml -o fit --set model.plugin=['"+p.binary+"','plugin','serve']", "mu[1] (Kent)")
	if got := p.predictions("", 3); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v; want %v", got, want)
	}

	p.write("other.py", "def formula(mu, likelihood):\n    return -mu @ mu\n")
	p.expect(0, "run fit.toml -o other --set warmup=50 --set draws=5 --set model.python=other.py:formula --set model.interpreter="+testenv.Python(t, "numpy", "grpc"))
	p.expect(2, "predict other", "is not temper's own")
}

func TestNoOutputReplacesTheRunsInputs(t *testing.T) {
	p := fit(t, "[model]\nname = 'formula'\ndata = 'data.csv'\nlikelihood = 'y ~ normal(mu, 1)'\n[params]\nmu = 'flat'",
		"y", 1, func(*framework.Stream) string { return "1" })
	refused := func(folder string) {
		for _, input := range []string{"data.csv", "fit.toml"} {
			p.expect(2, "predict "+folder+"fit -o "+folder+input, "one of a run's own files")
			p.expect(2, "export "+folder+"fit --format csv -o "+folder+input, "one of a run's own files")
		}
	}
	refused("")
	p.must(os.Mkdir(p.path("moved"), 0o755))
	for _, name := range []string{"data.csv", "fit.toml", "fit"} {
		p.must(os.Rename(p.path(name), p.path("moved", name)))
	}
	refused("moved/")
}
