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

	"gonum.org/v1/plot/plotter"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/testrun"
)

const markup = `<img src=x onerror="document.title='run'">θ`

func open(t *testing.T, run testrun.Run, names ...string) *Report {
	t.Helper()
	r, err := New(run.Open(t), names)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func pageOf(t *testing.T, r *Report) string {
	t.Helper()
	var page strings.Builder
	if err := r.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

// withEnergy adds the one figure that a tempered run lacks, so that a single report has them all.
func withEnergy(t *testing.T, r *Report) *Report {
	if len(r.energies().panels) > 0 {
		t.Error("a tempered run shows its energy")
	}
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
	r := withEnergy(t, open(t, complete(2, 100, testrun.Normal("x"))))
	for _, name := range Figures() {
		for _, format := range []string{"svg", "png", "pdf"} {
			var file bytes.Buffer
			err := r.WriteFigure(&file, name, format)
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
			page := pageOf(t, withEnergy(t, open(t, complete(shape[0], shape[1], awkward...), names...)))
			if broken.MatchString(page) || strings.Contains(page, `id="traces"`) != (shape[1] > 0) {
				t.Errorf("%v: a figure is broken or missing: %s", shape, broken.FindString(page))
			}
			if shape[1] == 500 && (!strings.Contains(page, "tiny / 1e-21") || !strings.Contains(page, "precise − ")) {
				t.Error("the labels do not carry the scale and the offset")
			}
		}
	}
}

func TestAnglesAreDrawnAboutTheirMean(t *testing.T) {
	angle := testrun.Normal("angle").As(func(_, _ int, x float64) float64 { return math.Mod(350+10*x, 360) })
	angle.Circle = [][2]float64{{0, 360}}
	if low, high := open(t, complete(2, 500, angle), "angle").values[0].window(); low < 300 || high > 400 || high < 370 {
		t.Errorf("the axis runs from %v to %v", low, high)
	}
}

func TestLargestPageIsUnderFiveMegabytes(t *testing.T) {
	run := complete(30, 4200, testrun.Normal("x", mostValues))
	edit := run.Edit
	run.Edit = func(c *store.Checkpoint) {
		edit(c)
		c.Record.Config += strings.Repeat("<", 1<<20)
		testrun.Ladder(c, 0.5, 1, slices.Repeat([]float64{0.5}, 64)...)
	}
	if size := len(pageOf(t, open(t, run, "x"))); size > 4_500_000 {
		t.Errorf("the page has %d bytes", size)
	}
}

func TestChoiceOfValues(t *testing.T) {
	run := complete(4, 200, testrun.Normal("a"), testrun.Normal("w", 10, 10).As(func(series, entry int, x float64) float64 {
		if entry == 71 {
			return x + float64(series)
		}
		return x
	}))
	if r := open(t, run); len(r.values) != usualValues || r.values[0].label != "w[8,2]" || r.values[1].label != "a" {
		t.Errorf("the choice begins %s, %s", r.values[0].label, r.values[1].label)
	}
	if r := open(t, run, "w[2, 3]", "a"); len(r.values) != 2 || r.values[0].label != "w[2,3]" {
		t.Errorf("named values begin %s", r.values[0].label)
	}
	for name, want := range map[string]string{"w": "at most 24 values", "w[11,1]": "no value", "aa": `did you mean "a"`} {
		if _, err := New(run.Open(t), []string{name}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestCategoriesNameTheirEntries(t *testing.T) {
	r := open(t, complete(2, 100, testrun.Normal("x", 2)), "x[Kent]")
	if page := pageOf(t, r); len(r.values) != 1 || !strings.Contains(page, ">x[Kent]<") || !strings.Contains(page, ">x[2] (Kent)<") || strings.Contains(page, "<img") {
		t.Error(page)
	}
}

func TestAwkwardCategories(t *testing.T) {
	run := testrun.Run{Chains: 2, Draws: 100, Variables: []testrun.Variable{testrun.Normal("x", 2)}, Edit: func(c *store.Checkpoint) {
		c.Record.Labels = store.Labels{IndexedBy: map[string][]string{"x": {"site"}}, Categories: map[string][]string{"site": {"Ålesund", "東京"}}}
	}}
	if r := open(t, run, "x[Ålesund]", "x[東京]"); r.values[0].label != "x[Ålesund]" || r.values[1].label != "x[2]" {
		t.Errorf("the panels are %q and %q, in a font with no Japanese", r.values[0].label, r.values[1].label)
	}
	if _, err := New(run.Open(t), []string{"x[alesund]"}); err == nil || !strings.Contains(err.Error(), `did you mean "x[Ålesund]"`) {
		t.Error(err)
	}
}

func TestSampleSpansTheRunAndKeepsRareDivergences(t *testing.T) {
	const draws = 3*blockDraws + 5
	var clock, flags float64
	run := testrun.Run{Chains: 1, Draws: draws, Variables: []testrun.Variable{
		testrun.Normal("draw").As(func(int, int, float64) float64 { clock++; return (clock - 1) / 1000 }),
		testrun.Normal("diverging").Stat().As(func(int, int, float64) float64 { flags++; return max(1-math.Abs(flags-70_002), 0) }),
	}, Edit: func(c *store.Checkpoint) { c.Tallies[0].Temperatures[0].Moves[0].Sampling.Divergences = 1 }}
	r := open(t, run)
	v := r.values[0]
	if !slices.Equal(v.divergent, []float64{70.001}) || len(v.tail[0]) != seriesDraws || v.tail[0][seriesDraws-1] != (draws-1)/1000.0 {
		t.Errorf("divergent %v, and a tail of %d", v.divergent, len(v.tail[0]))
	}
	for i, x := range v.trace[0] {
		if x != float64(i*r.step)/1000 || len(v.trace[0]) != ceilDiv(draws, r.step) {
			t.Fatalf("point %d of the trace is draw %v", i, 1000*x)
		}
	}
}

func TestRegionsHaveTheAreaOfTheirEllipses(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, rho := range []float64{0, 0.9} {
		xys := make(points, 20000)
		for i := range xys {
			x := rng.NormFloat64()
			xys[i] = plotter.XY{X: x, Y: rho*x + math.Sqrt(1-rho*rho)*rng.NormFloat64()}
		}
		for _, share := range []float64{0.68, 0.95} {
			area := 0.0
			for _, polygon := range newDensity(xys, -3.5, 3.5, -3.5, 3.5).region(share) {
				for i, a := range polygon {
					b := polygon[(i+1)%len(polygon)]
					area += (a.X*b.Y - b.X*a.Y) / 2
				}
			}
			if want := -2 * math.Pi * math.Log(1-share) * math.Sqrt(1-rho*rho); math.Abs(area/want-1) > 0.04 {
				t.Errorf("correlation %v: the %v region has the area %v, want %v", rho, share, area, want)
			}
		}
	}
}
