package report

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"temper.example/temper/framework"
	"temper.example/temper/internal/responses"
	"temper.example/temper/internal/testrun"
)

// law draws an outcome at x, which lies between -1 and 1.
type law func(rng *rand.Rand, x float64) float64

func line(rng *rand.Rand, x float64) float64 { return 3*x + rng.NormFloat64() }

func counts(rng *rand.Rand, x float64) float64 {
	return distuv.Poisson{Lambda: math.Exp(1.5 + x), Src: rng}.Rand()
}

func coin(rng *rand.Rand, x float64) float64 { return math.Floor(rng.Float64() + 0.5 + 0.3*x) }

func heavy(rng *rand.Rand, x float64) float64 { return x + rng.NormFloat64()/rng.NormFloat64() }

// simulate draws data from one law and replicates from another, which has no parameters to fit.
func simulate(rng *rand.Rand, n int, truth, model law, name string) responses.Sampled {
	xs := &framework.Array{Variable: framework.Variable{Name: "x", Shape: []int{n}}}
	s := responses.Sampled{Name: name, Total: n, Data: &framework.Data{Arrays: []*framework.Array{xs}}, Whole: true}
	for i := range n {
		x, replicates := 2*rng.Float64()-1, make([]float64, FitDraws)
		for draw := range replicates {
			replicates[draw] = model(rng, x)
		}
		xs.Values, s.Data.Lines, s.Index = append(xs.Values, x), append(s.Data.Lines, int32(i+2)), append(s.Index, i)
		s.Observed, s.Replicates = append(s.Observed, truth(rng, x)), append(s.Replicates, replicates)
		s.LogLike, s.Whole = append(s.LogLike, make([]float64, FitDraws)), s.Whole && replicates[0] == math.Round(replicates[0])
	}
	s.Rows = s.Index
	return s
}

func plainReport(t *testing.T) *Report {
	return open(t, testrun.Run{Chains: 4, Draws: 500, Variables: []testrun.Variable{testrun.Normal("a")}})
}

func TestAnOutcomeKeepsItsNameBesideACopy(t *testing.T) {
	s := simulate(rand.New(rand.NewPCG(1, 1)), 50, line, line, "y")
	for _, name := range []string{"y", "copy"} {
		s.Data.Arrays = append(s.Data.Arrays, &framework.Array{Variable: framework.Variable{Name: name, Shape: []int{50}}, Values: s.Observed})
	}
	r := newResponse(s, false)
	if r.keepPredictors([]*response{r}, "y ~ normal(x, 1)"); r.Name != "y" {
		t.Errorf("y is called %s", r.Name)
	}
}

func TestMisfitsAreNamed(t *testing.T) {
	rng, r := rand.New(rand.NewPCG(1, 1)), plainReport(t)
	plus := func(extra law) law {
		return func(rng *rand.Rand, x float64) float64 { return line(rng, x) + extra(rng, x) }
	}
	noise := func(f law) law { return func(rng *rand.Rand, x float64) float64 { return 3*x + f(rng, x) } }
	rows := 0
	for _, c := range []struct {
		want         string
		truth, model law
	}{
		{"above its predictions where x is low or high", plus(func(_ *rand.Rand, x float64) float64 { return 3*x*x - 1 }), line},
		{"below its predictions where x is low or high", plus(func(_ *rand.Rand, x float64) float64 { return 1 - 3*x*x }), line},
		{"below its predictions where x is low, and above", plus(func(_ *rand.Rand, x float64) float64 { return x }), line},
		{"swings", plus(func(_ *rand.Rand, x float64) float64 { return math.Sin(8 * x) }), line},
		{"y lies above its predictions.", plus(func(*rand.Rand, float64) float64 { return 0.7 }), line},
		{"varies more", plus(func(rng *rand.Rand, _ float64) float64 { return rng.NormFloat64() }), line},
		{"varies less", noise(func(rng *rand.Rand, _ float64) float64 { return rng.NormFloat64() / 2 }), line},
		{"scatter of y grows with x", noise(func(rng *rand.Rand, x float64) float64 { return (0.9 + 0.7*x) * rng.NormFloat64() }), line},
		{"lopsided", noise(func(rng *rand.Rand, _ float64) float64 { return -math.Log(0.02+rng.Float64())*1.1 - 1 }), line},
		{"two groups", noise(func(rng *rand.Rand, _ float64) float64 { return float64(2*rng.IntN(2)-1) + rng.NormFloat64()/4 }), line},
		{"outliers: line 43 ", plus(func(*rand.Rand, float64) float64 { rows++; return 9 * max(1-math.Abs(float64(rows-42)), 0) }), line},
		{"zeros", func(rng *rand.Rand, x float64) float64 { return counts(rng, x) * min(float64(rng.IntN(9)), 1) }, counts},
		{"misses a curve", func(rng *rand.Rand, x float64) float64 { return math.Floor(rng.Float64() + 0.2 + 0.8*x*x) },
			func(rng *rand.Rand, _ float64) float64 { return coin(rng, 0) }},
	} {
		r.CheckFit([]responses.Sampled{simulate(rng, 300, c.truth, c.model, "y")})
		if r.Fit.Verdict != "misfit" || !strings.Contains(r.Fit.Findings[0].Problem, c.want) {
			t.Errorf("want %q, and got %v", c.want, r.Fit.Findings)
		}
	}
}

// A plugin may give replicates, but neither columns nor log likelihoods.
func TestCurveIsFoundFromReplicatesAlone(t *testing.T) {
	bent := func(rng *rand.Rand, x float64) float64 { return 3*x + 3*x*x - 1 + rng.NormFloat64()/3 }
	s := simulate(rand.New(rand.NewPCG(1, 1)), 60, bent, line, "y")
	s.Data, s.Rows, s.LogLike = nil, nil, nil
	if findings, _ := newResponse(s, false).judge(); findings == nil || !strings.Contains(findings[0].Problem, "misses a curve") {
		t.Error(findings)
	}
}

func TestTrueModelsAreSeldomFaulted(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	var faults []string
	for i := range 120 {
		truth := []law{line, counts, coin, heavy}[i%4]
		if findings, _ := newResponse(simulate(rng, []int{10, 40, 150}[i%3], truth, truth, "y"), false).judge(); findings != nil {
			faults = append(faults, findings[0].Problem)
		}
	}
	if len(faults) > 3 {
		t.Errorf("%d of 120 are faulted: %q", len(faults), faults)
	}
}

func TestEveryKindOfResponseIsDrawn(t *testing.T) {
	rng, r := rand.New(rand.NewPCG(3, 3)), plainReport(t)
	class := func(rng *rand.Rand, x float64) float64 { return 1 + coin(rng, x) + coin(rng, x) }
	angle := func(rng *rand.Rand, _ float64) float64 { return math.Mod(360+10*rng.NormFloat64(), 360) }
	constant := func(*rand.Rand, float64) float64 { return 7 }
	huge := func(rng *rand.Rand, _ float64) float64 { return math.Exp(500 * rng.NormFloat64()) }
	broken := regexp.MustCompile(`(d|x|y)="[^"]*(NaN|Inf)`)
	for _, n := range []int{1, 60} {
		for _, c := range []struct {
			want         string
			truth, model law
			edit         func(*responses.Sampled)
		}{
			{">setosa<", class, class, func(s *responses.Sampled) { s.Classes = []string{"setosa", "b", "c"} }},
			{">Calibration<", coin, coin, nil},
			{">Residuals<", angle, angle, func(s *responses.Sampled) { s.Period = 360 }},
			{">log density of y<", line, line, func(s *responses.Sampled) { s.Observed, s.Replicates = nil, nil }},
			{">entry 1<", constant, constant, func(s *responses.Sampled) { s.Data, s.Rows, s.LogLike = nil, nil, nil }},
			{">Residuals<", line, huge, nil},
		} {
			s := simulate(rng, n, c.truth, c.model, "y")
			if c.edit != nil {
				c.edit(&s)
			}
			r.CheckFit([]responses.Sampled{s})
			var html strings.Builder
			if err := r.fit().writeHTML(&html); err != nil {
				t.Fatal(err)
			}
			page := html.String() + ">" + r.Fit.Worst[0].Rows[0][0] + "<"
			if broken.MatchString(page) || !strings.Contains(page, c.want) || c.edit != nil && r.Fit.Verdict == "misfit" {
				t.Errorf("%d values lack %s, are broken at %q, or have %v", n, c.want, broken.FindString(page), r.Fit.Findings)
			}
		}
	}
}
