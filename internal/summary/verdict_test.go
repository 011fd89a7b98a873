package summary

import (
	"cmp"
	"math"
	"strings"
	"testing"

	"temper.example/temper/framework"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/testrun"
)

func summarise(t testing.TB, run testrun.Run) *Summary {
	t.Helper()
	s, err := Of(run.Open(t), diagnostics.Thorough)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func usual(variables ...testrun.Variable) testrun.Run {
	return testrun.Run{Chains: 4, Draws: 1000, Variables: append([]testrun.Variable{testrun.Normal("mu")}, variables...)}
}

func edited(run testrun.Run, edit func(*store.Checkpoint)) testrun.Run {
	run.Edit = edit
	return run
}

// correlated gives v the lag-one correlation rho, and so (1 − rho)/(1 + rho) effective draws a draw.
func correlated(v testrun.Variable, rho float64) testrun.Variable {
	last := map[[2]int]float64{}
	return v.As(func(series, entry int, x float64) float64 {
		if before, ok := last[[2]int{series, entry}]; ok {
			x = rho*before + math.Sqrt(1-rho*rho)*x
		}
		last[[2]int{series, entry}] = x
		return x
	})
}

func TestVerdict(t *testing.T) {
	x, derived, integer := testrun.Normal("x"), testrun.Normal("d"), testrun.Normal("k")
	derived.Derived, integer.Type = true, framework.IntValues
	three := func(int, int, float64) float64 { return 3 }
	split := func(_, _ int, x float64) float64 { return x + math.Copysign(10, x) }
	energy := func(bfmi float64) testrun.Variable { return correlated(testrun.Normal("energy").Stat(), 1-bfmi/2) }
	diverge := func(n int) func(*store.Checkpoint) {
		return func(c *store.Checkpoint) { c.Tallies[1].Temperatures[0].Moves[0].Sampling.Divergences = n }
	}
	target := func(ess string) func(*store.Checkpoint) {
		return func(c *store.Checkpoint) { c.Record.Config += "[stop]\ness = " + ess }
	}
	determine := func(c *store.Checkpoint) { c.Tallies[0].Determined, c.Tallies[3].Determined = []int{1}, []int{1} }
	starts := func(starts ...string) func(*store.Checkpoint) {
		return func(c *store.Checkpoint) {
			for i, start := range starts {
				c.Tallies[i].Start = start
			}
		}
	}
	positive := testrun.Normal("s")
	positive.Lower = []float64{0}
	logNormal := func(mean, sd float64) func(int, int, float64) float64 {
		return func(_, _ int, x float64) float64 { return math.Exp(mean + sd*x) }
	}
	improper := func(c *store.Checkpoint) { c.Record.ImproperPrior = true }
	holds := func(lower, upper float64) func(*store.Checkpoint) {
		return func(c *store.Checkpoint) {
			c.Record.Approximations = []framework.Approximation{{Name: "mu", Lower: lower, Upper: upper, Raise: "Widen it."}}
		}
	}
	weight := x.As(func(s, _ int, x float64) float64 { return x + float64(9*s) })
	weight.Unidentified = true
	many := func(chains int, v testrun.Variable) testrun.Run {
		return testrun.Run{Chains: chains, Draws: 300, Variables: []testrun.Variable{v}}
	}
	const careful = "[params]\nmu = 'normal(0, 1)'\n[[proposal]]\nname = 'nuts'\ntarget_acceptance = 0.95"
	for name, c := range map[string]struct {
		run     testrun.Run
		verdict Verdict
		// says is in the first finding. If it is empty there is none.
		says string
	}{
		"healthy":              {usual(energy(1)), Converged, ""},
		"constant derived":     {usual(derived.As(three)), Converged, ""},
		"NaN derived":          {usual(derived.As(func(_, _ int, x float64) float64 { return math.Log(x) })), Converged, "d are NaN or infinite"},
		"stuck integer":        {usual(integer.As(three)), NotConverged, "Every draw of k is the same, though"},
		"determined integer":   {edited(usual(integer.As(three)), determine), Converged, "Every draw of k is the same, and"},
		"one start":            {edited(usual(), starts("a", "a", "a", "a")), NotConverged, "began together, at 1 point"},
		"two starts":           {edited(usual(), starts("a", "b", "a", "b")), NotConverged, "began together, at 2 points"},
		"four starts":          {edited(usual(), starts("a", "b", "c", "d")), Converged, ""},
		"forgotten start":      {edited(usual(), func(c *store.Checkpoint) { starts("a", "a", "a", "a")(c); testrun.Ladder(c, 0.5, 9, 1, 0) }), Converged, ""},
		"to infinity":          {usual(x.As(logNormal(400, 50))), NotConverged, "improper"},
		"to a lower limit":     {edited(usual(positive.As(logNormal(40, 25))), improper), NotConverged, "improper"},
		"to zero":              {edited(usual(positive.As(logNormal(-300, 50))), improper), NotConverged, "improper"},
		"sparse":               {usual(positive.As(logNormal(-300, 50))), Converged, ""},
		"large units":          {edited(usual(positive.As(logNormal(120, 1))), improper), Converged, ""},
		"stuck among NaNs":     {edited(usual(x.As(three)), func(c *store.Checkpoint) { c.Tallies[0].NaNs = 1 }), NotConverged, "Mend the model first"},
		"diverging among NaNs": {edited(usual(energy(1)), func(c *store.Checkpoint) { diverge(40)(c); c.Tallies[0].NaNs = 900 }), NotConverged, "Mend the model first"},
		"flawed model":         {edited(usual(), func(c *store.Checkpoint) { c.Record.Flaws = []string{"a mask is an index"} }), NotConverged, "a mask"},
		"tried 0.95":           {edited(usual(energy(1)), func(c *store.Checkpoint) { diverge(40)(c); c.Record.Config += careful }), NotConverged, "tighten the priors there, or raise target_acceptance (as to 0.99)."},
		"nothing moves":        {testrun.Run{Chains: 4, Draws: 100, Variables: []testrun.Variable{integer.As(three)}}, NotConverged, "Every draw of k"},
		"all stuck":            {usual(x.As(three)), NotConverged, "never moved in x"},
		"one stuck":            {usual(x.As(func(s, _ int, x float64) float64 { return x * float64(min(s, 1)) })), NotConverged, "chain 1 never moved in x"},
		"modes":                {usual(x.As(func(s, _ int, x float64) float64 { return x + float64(s/2*9) })), NotConverged, "parallel-tempering"},
		"one chain astray":     {usual(x.As(func(s, _ int, x float64) float64 { return x + float64(s/3)*0.5 })), NotConverged, "in chain 4, and near"},
		"one chain wider":      {usual(x.As(func(s, _ int, x float64) float64 { return x * (1 + float64(s/3)*0.7) })), NotConverged, "as spread in chain 4"},
		"short":                {testrun.Run{Chains: 4, Draws: 80, Variables: []testrun.Variable{x}}, NotConverged, "draws = "},
		"own lower target":     {testrun.Run{Chains: 4, Draws: 80, Variables: []testrun.Variable{x}, Edit: target("100\nrhat = 1.03")}, Converged, ""},
		"target not met":       {edited(usual(), target("9000")), NotConverged, "target (ESS 9,000"},
		"stray divergence":     {edited(usual(energy(1)), diverge(5)), Converged, "5 of 4,000"},
		"many divergences":     {edited(usual(energy(1)), diverge(40)), NotConverged, "(1%) ended in a divergence"},
		"funnel":               {edited(usual(energy(0.35)), diverge(2)), NotConverged, "Reparameterise"},
		"slow energy":          {usual(energy(0.1)), NotConverged, "E-BFMI"},
		"slow energy for long": {testrun.Run{Chains: 4, Draws: 10_000, Variables: []testrun.Variable{x, energy(0.1)}}, Converged, "for long enough"},
		"rare divergence":      {testrun.Run{Chains: 4, Draws: 10_000, Variables: []testrun.Variable{x, energy(0.35)}, Edit: diverge(1)}, Converged, "1 of 40,000"},
		"one of many astray":   {many(64, x.As(func(s, _ int, x float64) float64 { return x + float64(s/63*50) })), NotConverged, "in chain 64, and near"},
		"one of hundreds":      {many(600, x.As(func(s, _ int, x float64) float64 { return x + float64(s/599*50) })), NotConverged, "in chain 600, and near"},
		"some of many shifted": {many(64, x.As(func(s, _ int, x float64) float64 { return x + float64(s/56)*0.7 })), NotConverged, "disagree about x"},
		"sound approximation":  {edited(usual(), holds(-1, 1)), Converged, ""},
		"poor approximation":   {edited(usual(), holds(-3, -1)), NotConverged, "Widen it."},
		"unidentified":         {usual(weight), Converged, ""},
		"nothing identified":   {many(4, weight), NotKnown, "one by one"},
		"saturated":            {edited(usual(), func(c *store.Checkpoint) { c.Tallies[0].Temperatures[0].Moves[0].Sampling.Saturated = 900 }), Converged, "max_depth"},
		"NaNs":                 {edited(usual(), func(c *store.Checkpoint) { c.Tallies[2].NaNs, c.Tallies[2].NaNPoint = 7, "mu = -1" }), Converged, "7 times, first at mu = -1"},
		"round trips":          {edited(usual(), func(c *store.Checkpoint) { testrun.Ladder(c, 0.5, 9, 1, 0.1, 0) }), Converged, ""},
		"no round trips":       {edited(usual(), func(c *store.Checkpoint) { testrun.Ladder(c, 0.001, 0, 1, 0.1, 0) }), NotConverged, "no round trips"},
		"tempered energy":      {edited(usual(energy(0.1)), func(c *store.Checkpoint) { testrun.Ladder(c, 0.5, 9, 1, 0.1, 0) }), Converged, ""},
		"mixed modes":          {usual(x.As(split), derived.As(split)), Converged, "x fall in separate modes: 50% near -10.67 and 50% near 10.66. So do those of d."},
		"whole numbers":        {usual(integer.As(func(_, _ int, x float64) float64 { return math.Round(1000 * split(0, 0, x)) })), Converged, ""},
		"one chain":            {testrun.Run{Chains: 1, Draws: 2000, Variables: []testrun.Variable{x}}, NotKnown, "One chain"},
		"three draws":          {testrun.Run{Chains: 4, Draws: 3, Variables: []testrun.Variable{x}}, NotKnown, "only 3 draws"},
		"no draws":             {testrun.Run{Chains: 4, Variables: []testrun.Variable{x}}, NotKnown, "no draws yet"},
	} {
		s := summarise(t, c.run)
		if s.Verdict != c.verdict || (c.says == "") != (len(s.Findings) == 0) || c.says != "" && !strings.Contains(s.Findings[0].String(), c.says) {
			t.Errorf("%s: %s, with %v; want %s and %v", name, s.Verdict, s.Findings, c.verdict, c.says)
		}
		if text := textOf(t, s, false); strings.Contains(text, "%!") || strings.Contains(strings.ReplaceAll(text, "NaN or", ""), "NaN") {
			t.Errorf("%s:\n%s", name, text)
		}
		jsonOf(t, s)
	}
}

func TestManyHealthyValuesRaiseNoAlarm(t *testing.T) {
	for seed := range uint64(4) {
		run := usual(correlated(testrun.Normal("z", 400), 0.7)) // an ESS of 700
		run.Seed = seed
		s := summarise(t, run)
		if s.Verdict != Converged {
			t.Errorf("seed %d: %v", seed, s.Findings)
		}
		if params := jsonOf(t, s)["params"].(map[string]any); len(params) != 401 {
			t.Errorf("the JSON has %d values", len(params))
		}
		above := false
		for v := range s.Values() {
			above = above || v.RHat > goodRHat
		}
		if !above {
			t.Errorf("seed %d has no R-hat above %v, so it tests nothing", seed, goodRHat)
		}
	}
}

// Such chains have a large bulk ESS, but their distances from the median are strongly correlated.
func TestSwingingChainsRaiseNoAlarmUnlessOneIsWider(t *testing.T) {
	for seed := range uint64(4) {
		swinging := correlated(testrun.Normal("z", 400), -0.85)
		run := usual(swinging)
		run.Seed = seed
		if s := summarise(t, run); s.Verdict != Converged {
			t.Errorf("seed %d: %v", seed, s.Findings)
		}
	}
	swinging := correlated(testrun.Normal("z", 400), -0.6)
	s := summarise(t, usual(swinging.As(func(series, entry int, x float64) float64 {
		if x = swinging.Draw(series, entry, x); series == 0 && entry == 9 {
			return 1.5 * x
		}
		return x
	})))
	if s.Verdict != NotConverged || !strings.Contains(s.Findings[0].Problem, "disagree about z[10]:") {
		t.Errorf("%v", s.Findings)
	}
}

func TestOneBadValueAmongManyIsFound(t *testing.T) {
	s := summarise(t, usual(testrun.Normal("z", 400).As(func(series, entry int, x float64) float64 {
		if entry == 250 && series == 2 {
			return x + 0.5
		}
		return x
	})))
	if text := textOf(t, s, false); s.Verdict != NotConverged || !strings.Contains(text, "\nz[251] ") || !strings.Contains(text, "disagree about z[251]:") {
		t.Error(text)
	}
}

// Each has about 30 effective draws, so R-hat is near 1.03.
func TestManyShortChainsRaiseNoAlarm(t *testing.T) {
	for seed := range uint64(4) {
		run := testrun.Run{Seed: seed, Chains: 100, Draws: 270, Variables: []testrun.Variable{correlated(testrun.Normal("z", 10), 0.8)}}
		if s := summarise(t, run); s.Verdict != Converged || s.rhat < 1.02 {
			t.Errorf("seed %d, R-hat %v: %v", seed, s.rhat, s.Findings)
		}
	}
}

// Ranks hardly notice a few draws from far away.
func TestDrawsFromTheWayInAreFound(t *testing.T) {
	for start, verdict := range map[float64]Verdict{3: Converged, 300: NotConverged} {
		offsets, last := map[int]float64{}, 0.0
		x := testrun.Normal("x").As(func(series, _ int, x float64) float64 {
			offsets[series] = cmp.Or(offsets[series]/3, start)
			last = x + offsets[series]
			return last
		})
		lp := testrun.Normal("lp").Stat().As(func(int, int, float64) float64 { return -last * last / 2 })
		s := summarise(t, testrun.Run{Chains: 4, Draws: 600, Variables: []testrun.Variable{x, lp}})
		if s.Verdict != verdict || verdict == NotConverged && !strings.Contains(s.Findings[0].Problem, "first draws") || s.NeedsDraws() {
			t.Errorf("from %v: %s, with %v", start, s.Verdict, s.Findings)
		}
	}
}
