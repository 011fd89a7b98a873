package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"temper.example/temper/framework"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/responses"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/testrun"
)

const markup = `<img src=x onerror="document.title='run'">θ`

func open(t *testing.T, run testrun.Run, names ...string) *Report {
	t.Helper()
	r, err := New(Options{Names: names}, run.Open(t))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func titles(quantities []*quantity) string {
	var all []string
	for _, q := range quantities {
		all = append(all, q.title)
	}
	return strings.Join(all, ", ")
}

func pageOf(t *testing.T, r *Report) string {
	t.Helper()
	var page strings.Builder
	if err := r.Write(&page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

// withAllFigures adds a fit, and the one figure that a tempered run lacks, so that a single report has them all.
func withAllFigures(t *testing.T, r *Report) *Report {
	if len(r.energies().panels) > 0 {
		t.Error("a tempered run shows its energy")
	}
	r.CheckFit([]responses.Sampled{simulate(rand.New(rand.NewPCG(1, 1)), 50, line, line, markup)})
	r.BFMI = slices.Repeat([]float64{1}, r.Record.Series())
	return r
}

// complete has something for every figure, and markup wherever a user's text can stand.
func complete(chains, draws int, variables ...testrun.Variable) testrun.Run {
	diverging := testrun.Normal("diverging").Stat().As(func(_, _ int, x float64) float64 { return math.Floor(min(max(x/2, 0), 1)) })
	variables = append(variables, testrun.Normal(markup), testrun.Normal("lp").Stat(), testrun.Normal("energy").Stat(), diverging)
	return testrun.Run{Chains: chains, Draws: draws, Variables: variables, Edit: func(c *store.Checkpoint) {
		c.Record.Config += "# </pre>" + markup
		c.Record.Warnings, c.Reason, c.Record.Plan.Warmup = []string{markup}, markup, 3
		c.Record.Labels = store.Labels{IndexedBy: map[string][]string{"x": {"site"}}, Categories: map[string][]string{"site": {markup, "Kent"}}}
		for _, chain := range c.Tallies {
			move := &chain.Temperatures[0].Moves[0]
			move.Name, move.StepSizes, move.Sampling.Divergences = markup, []float64{1, 0.1, 0.3}, draws/44
		}
		testrun.Ladder(c, 0.6, 5, 1, 0.1, 0)
	}}
}

func TestFiguresInEveryFormat(t *testing.T) {
	r := withAllFigures(t, open(t, complete(2, 100, testrun.Normal("x", 2))))
	r.Labels = config.Labels{"x": {Text: `$\theta_a$`, Truth: []float64{0}}}
	for _, name := range Figures() {
		for _, format := range []string{"svg", "png", "pdf"} {
			var file bytes.Buffer
			r.Figure, r.Format = name, format
			err := r.Write(&file)
			switch {
			case err != nil:
			case format == "png":
				_, err = png.Decode(&file)
			case format == "pdf" && !bytes.HasPrefix(file.Bytes(), []byte("%PDF")):
				err = errors.New("it is no PDF")
			case format == "svg":
				for decoder := xml.NewDecoder(&file); err == nil; {
					_, err = decoder.Token()
				}
			}
			if err != nil && !errors.Is(err, io.EOF) {
				t.Errorf("%s.%s: %v", name, format, err)
			}
		}
	}
}

func TestAwkwardRunsAreDrawn(t *testing.T) {
	as := func(name string, f func(x float64) float64) testrun.Variable {
		return testrun.Normal(name).As(func(_, _ int, x float64) float64 { return f(x) })
	}
	count := as("count", math.Round)
	count.Type = framework.IntValues
	awkward := []testrun.Variable{
		as("constant", func(float64) float64 { return 1e20 }), as("zero", func(float64) float64 { return 0 }), count,
		as("precise", func(x float64) float64 { return 1e9 + 1e-3*x }), as("tiny", func(x float64) float64 { return 1e-21 * x }),
		as("huge", func(x float64) float64 { return 1e300 * x }), as("decades", func(x float64) float64 { return math.Exp(60 * x) }),
		as("rare", func(x float64) float64 { return max(x-2.9, 0) * 1e9 }), as("NaN or", math.Log), testrun.Normal("two\nlines" + strings.Repeat("g", 99)),
	}
	broken := regexp.MustCompile(`(d|x|y)="[^"]*(NaN|Inf)`)
	for _, shape := range [][2]int{{4, 0}, {1, 1}, {4, 3}, {1, 5}, {3, 500}} {
		for _, names := range [][]string{nil, {"huge", "decades", "rare", "precise", "tiny", "count"}} {
			page := pageOf(t, withAllFigures(t, open(t, complete(shape[0], shape[1], awkward...), names...)))
			if broken.MatchString(page) || strings.Contains(page, `id="traces"`) != (shape[1] > 0) {
				t.Errorf("%v: a figure is broken or missing: %s", shape, broken.FindString(page))
			}
			if shape[1] == 500 && (!strings.Contains(page, "tiny (in units of 10<") || !strings.Contains(page, ">−21<") || !strings.Contains(page, "precise − ")) {
				t.Error("the labels do not carry the scale and the offset")
			}
		}
	}
}

func TestAnglesAreDrawnAboutTheirMean(t *testing.T) {
	angle := testrun.Normal("angle").As(func(_, _ int, x float64) float64 { return math.Mod(350+10*x, 360) })
	angle.Circle = [][2]float64{{0, 360}}
	if low, high := open(t, complete(2, 500, angle), "angle").quantities[0].window(); low < 300 || high > 400 || high < 370 {
		t.Errorf("the axis runs from %v to %v", low, high)
	}
}

func TestLargestPageIsUnderFiveMegabytes(t *testing.T) {
	run := complete(2, 60, testrun.Normal("wide", 40_000), testrun.Normal("x", mostValues).As(func(_, _ int, x float64) float64 { return math.Round(2*x) + x/10 }))
	edit := run.Edit
	run.Edit = func(c *store.Checkpoint) {
		edit(c)
		c.Record.Config += strings.Repeat("<", 1<<20)
		testrun.Ladder(c, 0.5, 1, slices.Repeat([]float64{0.5}, 64)...)
	}
	page := pageOf(t, open(t, run, "x"))
	if len(page) > 5_000_000 || !strings.Contains(page, "later entries of the longest vectors") || !strings.Contains(page, ">wide[9000]<") {
		t.Errorf("the page has %d bytes, or does not list as many values as it can", len(page))
	}
}

func TestChoiceOfValues(t *testing.T) {
	run := complete(4, 200, testrun.Normal("a"), testrun.Normal("w", 10, 10).As(func(series, entry int, x float64) float64 {
		if entry == 71 {
			return x + float64(series)
		}
		return x
	}))
	if r := open(t, run); len(r.quantities) != usualValues || !strings.HasPrefix(titles(r.cornerQuantities()), "a, w[1,1]") ||
		!strings.Contains(titles(r.cornerQuantities()), "w[8,2]") {
		t.Errorf("the choice is %s", titles(r.quantities))
	}
	if r := open(t, run, "w[2, 3]", "a"); titles(r.quantities) != "w[2,3], a" {
		t.Errorf("the named values are %s", titles(r.quantities))
	}
	for name, want := range map[string]string{"w": "at most 24 values", "w[11,1]": "no value", "aa": `did you mean "a"`} {
		if _, err := New(Options{Names: []string{name}}, run.Open(t)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestCategoriesNameTheirEntries(t *testing.T) {
	r := open(t, complete(2, 100, testrun.Normal("x", 2)), "x[Kent]")
	if page := pageOf(t, r); len(r.quantities) != 1 || !strings.Contains(page, ">x[Kent]<") || !strings.Contains(page, ">x[2] (Kent)<") || strings.Contains(page, "<img") {
		t.Error(page)
	}
}

func withCategories(names ...string) testrun.Run {
	return testrun.Run{Chains: 2, Draws: 100, Variables: []testrun.Variable{testrun.Normal("x", len(names))}, Edit: func(c *store.Checkpoint) {
		c.Record.Labels = store.Labels{IndexedBy: map[string][]string{"x": {"site"}}, Categories: map[string][]string{"site": names}}
	}}
}

func TestAwkwardCategories(t *testing.T) {
	long := func(middle string) string {
		return "Department of Agriculture and Rural Affairs, " + middle + " regional office, second survey"
	}
	run := withCategories("Ålesund", "東京", "2019", "1", long("northern"), long("southern"))
	want := "x[Ålesund], x[東京], x[2019], x[4: 1], x[5: Department …irs, northern regional …], x[6: Department …irs, southern regional …]"
	if got := titles(open(t, run).quantities); got != want {
		t.Errorf("the panels are %s", got)
	}
	if got := titles(open(t, run, "x[2019]", "x[1]", "x[東京]").quantities); got != "x[2019], x[Ålesund], x[東京]" {
		t.Errorf("the named panels are %s", got)
	}
	if _, err := New(Options{Names: []string{"x[alesund]"}}, run.Open(t)); !strings.Contains(fmt.Sprint(err), `did you mean "x[Ålesund]"`) {
		t.Error(err)
	}
	t.Setenv("PATH", "") // so that no font is found
	r, err := New(Options{Figure: "marginals", Format: "pdf"}, withCategories("\U00016A70", "b").Open(t))
	if err != nil || titles(r.quantities) != "x[1], x[b]" || len(r.Notices) == 0 {
		t.Errorf("with no font, the panels are %s: %v", titles(r.quantities), err)
	}
}

func TestNumbersAreShownAsTheyAre(t *testing.T) {
	theta := testrun.Normal("theta").As(func(_, _ int, x float64) float64 { return 1.041 + 3e-4*x })
	r := open(t, testrun.Run{Chains: 2, Draws: 300, Variables: []testrun.Variable{theta}})
	if page := pageOf(t, r); titles(r.quantities) != "theta" || !strings.Contains(page, ">1.0410</text>") {
		t.Errorf("the axis of %s has no 1.0410", titles(r.quantities))
	}
}

func TestStrayChainIsTraced(t *testing.T) {
	for name, stray := range map[string]func(float64) float64{
		"shifted": func(x float64) float64 { return x + 1 }, "narrow": func(x float64) float64 { return x / 3 },
		"stuck": func(float64) float64 { return 0 },
	} {
		x := testrun.Normal("x", 3).As(func(series, entry int, x float64) float64 {
			if series == 37 && entry == 1 {
				return stray(x)
			}
			return x
		})
		r := open(t, testrun.Run{Chains: 40, Draws: 200, Variables: []testrun.Variable{x}})
		if !slices.Contains(r.traces().key, "38") || len(r.series) != mostSeries {
			t.Errorf("%s: the traces are of %v", name, r.traces().key)
		}
	}
}

func TestKeptValuesStandForAuxiliaryOnes(t *testing.T) {
	var z [30]float64
	level := testrun.Normal("level", 30).As(func(_, entry int, _ float64) float64 { return 5 + 2*z[entry] })
	level.Derived = true
	r := open(t, testrun.Run{Chains: 4, Draws: 500, Variables: []testrun.Variable{
		testrun.Normal("z", 30).As(func(_, entry int, x float64) float64 { z[entry] = x; return x }), testrun.Normal("u", 30), level,
	}})
	if got := titles(r.quantities); strings.Contains(got, "z[") || !strings.Contains(got, "level[") || len(r.forests().stack) != 2 {
		t.Errorf("the figures show %s, and %d vectors", got, len(r.forests().stack))
	}
}

func TestTableOfTooManyValuesKeepsTheMarkedOnes(t *testing.T) {
	w := testrun.Normal("w", 500).As(func(series, entry int, x float64) float64 { return x + float64(series*(entry/499)) })
	table := open(t, testrun.Run{Chains: 4, Draws: 1000, Variables: []testrun.Variable{w, testrun.Normal("last")}}).estimates(10_000)
	rows := string(table.Rows)
	if len(rows) > 10_000 || table.Omitted+strings.Count(rows, "<tr>") != 501 || !strings.Contains(rows, "last") ||
		!strings.Contains(rows, "w[500]") || strings.Count(rows, `"bad"`) != 3 {
		t.Errorf("%d are left out of %s", table.Omitted, rows)
	}
}

func TestCornerOfSeveralRuns(t *testing.T) {
	first, second := withCategories("a", "b", "c"), withCategories("b", "c")
	second.Variables[0] = second.Variables[0].As(func(_, entry int, x float64) float64 { return x + 100*float64(entry+1) })
	second.Variables = append(second.Variables, testrun.Normal("many", 17))
	options := Options{Figure: "corner", Format: "svg", Names: []string{"x", "many"}, Legend: []string{"old", "new"},
		Labels: config.Labels{"x[c]": {Text: "depth", Unit: "km", Truth: []float64{300}}}}
	r, err := New(options, first.Open(t), second.Open(t))
	if err != nil {
		t.Fatal(err)
	}
	a, c := r.quantities[0], r.quantities[2]
	if _, high := c.window(); a.runs[1] != nil || math.Abs(c.runs[1].sorted[100]-200) > 1 || high < 300 {
		t.Errorf("entries are not matched by their categories, or the truth lies beyond %v", high)
	}
	svg := pageOf(t, r)
	// The truth crosses its own row and column.
	if truths := strings.Count(svg, "stroke-dasharray"); truths != 20 || !strings.Contains(svg, ">depth (km)<") ||
		!strings.Contains(svg, ">many[17]<") || !strings.Contains(svg, ">new<") {
		t.Errorf("the figure has %d lines of truth, or lacks a label", truths)
	}
}

func TestFigureSaysWhatItLeavesOut(t *testing.T) {
	for size, want := range map[int]string{20: "", 21: "14 of the 21 values"} {
		run := testrun.Run{Chains: 1, Draws: 50, Variables: []testrun.Variable{testrun.Normal("x", size)}}
		r, err := New(Options{Figure: "corner", Format: "svg"}, run.Open(t))
		if err != nil {
			t.Fatal(err)
		}
		pageOf(t, r)
		if got := regexp.MustCompile(`\d+ of the \d+ values`).FindString(fmt.Sprint(r.Notices)); got != want {
			t.Errorf("%d values give %q", size, r.Notices)
		}
	}
}

func TestRunStoppedInItsWarmUp(t *testing.T) {
	run := testrun.Run{Chains: 2, Variables: []testrun.Variable{testrun.Normal("x")}, Edit: func(c *store.Checkpoint) {
		c.Record.Plan.Warmup, c.Iteration = 1000, 120
	}}
	if page := pageOf(t, open(t, run)); !strings.Contains(page, "120 iterations into a warm-up of 1,000") {
		t.Error(page)
	}
}

func TestSampleSpansTheRunAndKeepsRareDivergences(t *testing.T) {
	const draws = 3<<16 + 5
	var clock, flags float64
	run := testrun.Run{Chains: 1, Draws: draws, Variables: []testrun.Variable{
		testrun.Normal("draw").As(func(int, int, float64) float64 { clock++; return (clock - 1) / 1000 }),
		testrun.Normal("diverging").Stat().As(func(int, int, float64) float64 { flags++; return max(1-math.Abs(flags-70_002), 0) }),
	}, Edit: func(c *store.Checkpoint) { c.Tallies[0].Temperatures[0].Moves[0].Sampling.Divergences = 1 }}
	r := open(t, run)
	v := r.quantities[0].runs[0]
	if !slices.Equal(v.divergent, []float64{70.001}) || len(v.tail[0]) != seriesDraws || v.tail[0][seriesDraws-1] != (draws-1)/1000.0 {
		t.Errorf("divergent %v, and a tail of %d", v.divergent, len(v.tail[0]))
	}
	for i, x := range v.trace[0] {
		if x != float64(i*r.step)/1000 || len(v.trace[0]) != ceilDiv(draws, r.step) {
			t.Fatalf("point %d of the trace is draw %v", i, 1000*x)
		}
	}
}

func TestCornerOfManyValuesKeepsToTheScalars(t *testing.T) {
	run := testrun.Run{Chains: 4, Draws: 500, Variables: []testrun.Variable{testrun.Normal("nuisance", 20)}}
	for _, name := range []string{"a", "b", "c", "d"} {
		run.Variables = append(run.Variables, testrun.Normal(name))
	}
	if got := titles(open(t, run).cornerQuantities()); got != "a, b, c, d" {
		t.Errorf("the corner has %s", got)
	}
}
