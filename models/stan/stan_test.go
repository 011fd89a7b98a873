package stan

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	"temper.example/temper/framework/datafile"
	"temper.example/temper/framework/stanlang"
	"temper.example/temper/framework/transform"
)

// loadText loads model.stan, with data.json if there is any data, in a folder of its own.
func loadText(t testing.TB, program, json string) (*posterior, error) {
	t.Chdir(t.TempDir())
	var data *framework.Data
	err := os.WriteFile("model.stan", []byte(program), 0o600)
	if err == nil && json != "" {
		if err = os.WriteFile("data.json", []byte(json), 0o600); err == nil {
			data, err = datafile.Read("data.json")
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return load(options{Stan: "model.stan"}, data)
}

func mustLoad(t testing.TB, program, json string) *instance {
	p, err := loadText(t, program, json)
	if err != nil {
		t.Fatal(err)
	}
	return p.newInstance()
}

func evaluate(t testing.TB, m *instance, x ...float64) *framework.Point {
	p := framework.NewPoint(m.spec)
	p.X, p.WantDerived, p.WantGradient = x, true, true
	if err := m.Evaluate(p); err != nil {
		t.Fatal(err)
	}
	return p
}

// matchPlainArithmetic compares the graph and its gradient with the machine, run on known numbers.
func matchPlainArithmetic(t *testing.T, m *instance, x ...float64) {
	t.Helper()
	plain := func(i int, step float64) float64 {
		shifted := slices.Clone(x)
		if shifted[i] += step; m.replay(shifted) != nil {
			t.Fatal(m.Explain(shifted))
		}
		return m.machine.target.Plain()
	}
	p := evaluate(t, m, x...)
	if got, want := p.LogLike+p.LogPrior, plain(0, 0); !near(got, want, 1e-11) {
		t.Errorf("the log density is %v, want %v", got, want)
	}
	for i := range x {
		if got, want := p.LikeGradient[i]+p.PriorGradient[i], (plain(i, 1e-5)-plain(i, -1e-5))/2e-5; !near(got, want, 1e-4) {
			t.Errorf("slope %d is %v, want %v", i, got, want)
		}
	}
}

const oneParameter = "parameters { real x; }\n"

func TestFaultsHaveTheirPlace(t *testing.T) {
	model := func(body string) string { return oneParameter + "model { " + body + " }" }
	for _, c := range []struct{ program, data, want string }{
		{model("x ~ normal(0, 1)"), "", "model.stan:2:26: expected \";\" to end the statement, not \"}\"\n    model { x ~ normal(0, 1) }\n" + strings.Repeat(" ", 29) + "^"},
		{model("x ~ normel(0, 1);"), "", `2:13: the distribution normel is neither defined in the program nor supported; did you mean "normal"?`},
		{model("target += fft([x]')[1];"), "", "2:19: Stan's function fft is not supported"},
		{model("complex z;"), "", "2:9: the type complex is not supported"},
		{model("x = 1;"), "", "2:9: x cannot be assigned to outside the parameters block"},
		{model("int n = x;"), "", "2:17: the value of n must be of type int, not real"},
		{model("vector[2] v; target += v * v;"), "", "2:34: the operator * cannot take (vector, vector)"},
		{model("x ~ poisson(1);"), "", "poisson_lpmf cannot take (real, int)"},
		{model("target += normal_lpdf(x, 0, 1);"), "", `needs "|" after its first argument`},
		{model("target += normal_rng(0, 1);"), "", "normal_rng is only for transformed data"},
		{model("vector[2] v; for (i in 1:3) v[i] = x;"), "", "2:39: the index 3 is out of range: it must be from 1 to 2"},
		{model("vector[2] v = rep_vector(x, 3);"), "", "2:19: the left side has the size [2], and the right side [3]"},
		{model("[1, 2] ~ normal([x, x, x], 1);"), "", "2:18: the sizes [2] and [3] do not match"},
		{model("x ~ normal(0, -1);"), "", "2:13: sd of normal must be positive, not -1"},
		{model("matrix[100000, 100000] m;"), "", "more than the limit of 100000000 numbers"},
		{model("vector[2] v; while (x > -9) v[3] = x;"), "", "2:39: the index 3 is out of range"},
		{model("target += " + strings.Repeat("(", 5000)), "", "nested deeper than the limit"},
		{oneParameter + "generated quantities { array[1] real y; y[2] = x; }", "", "2:43: the index 2 is out of range"},
		{"functions { real f(real x) { return f(x); } }\n" + model("target += f(x);"), "", "deeper than the limit of 5000"},
		{"functions { real f(real x) { if (x > 0) return 1; } }", "", "1:18: f can reach its end without returning"},
		{"functions { real f(data real x) { return x; } }\n" + model("target += f(x);"), "", "3:21: the argument x of f must be data"},
		{"functions { real f(real x) { return " + strings.Repeat("-", 1900) + "f(x); } }\n" + model("target += f(x);"), "", "deeper than the limit"},
		{oneParameter + "generated quantities { vector[20000000] y; }", "", "2:41: y would hold more than the limit"},
		{"functions { real square(real x) { return x; } }", "", "1:18: square(real) is a built-in function already"},
		{"functions { real f(real x) { while (1) { if (x > 0) break; return 1; } } }", "", "1:18: f can reach its end"},
		{model("int n = to_int(x);"), "", "2:24: argument 1 of to_int must be data"},
		{model("array[2] int k; k[k[1]] = 1;"), "", "2:27: k is assigned to here, so it cannot be read"},
		{model("tuple(real, real) t; (t.1, t) = (1, (2, 3));"), "", "2:36: t is assigned to twice"},
		{model("real jacobian;"), "", "2:14: jacobian is a reserved word"},
		{model("target += corr_matrix_constrain([x]', 3)[1, 1];"), "", "2:19: the left side has the size [3], and the right side [1]"},
		{"#include model.stan", "", "1:1: model.stan includes itself"},
		{"parameters { int n; }", "", "1:14: a variable of the parameters block cannot be an int"},
		{"parameters { real<lower=1, upper=0> x; }", "", "1:37: x has the lower bound 1"},
		{"data { int N; }", "", "1:12: the program needs the data N"},
		{"data { int N; }", `{"n": 1}`, `1:12: data.json has no "N"`},
		{"data { int N; }", `{"N": 1.5}`, "1:12: data.json: N is 1.5, which is not an int"},
		{"data { vector[3] y; }", `{"y": [1, 2]}`, "y is declared as an array of size [3], but data.json gives an array of size [2]"},
		{"data { array[2] int<lower=0> y; }", `{"y": [1, -2]}`, "y[2] is -2, but must be at least 0"},
		{"data { array[2] simplex[2] p; }", `{"p": [[1, 0], [0.5, 0.6]]}`, "p[2] is not a simplex"},
		{"data { cov_matrix[2] s; }", `{"s": [[1, 2], [2, 1]]}`, "s is not symmetric and positive definite"},
		{`transformed data { reject("no ", [12345678, 2.5]); }`, "", "1:20: no [12345678,2.5]"},
		{"", "", "the program has no parameters"},
	} {
		if _, err := loadText(t, c.program, c.data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80s\ngave %v\nwant %s", c.program, err, c.want)
		}
	}
}

func TestRejectionsHaveTheirMessage(t *testing.T) {
	m := mustLoad(t, `functions {
  real climb(real x) { real y = x; while (y < 0) y += 1; if (x < -5) reject("low: ", x); return y; }
}
parameters { real x; }
transformed parameters { real<upper=20> twice = 2 * x; }
model {
  if (x > 5 && x < 6) reject("x is ", x);
  target += log_mix(0.5, exponential_lpdf(1 | 8 - x), climb(x)) + gamma_lccdf(abs(x - 3) - 0.5 | 2, 1);
}`, "")
	for x, want := range map[float64]string{
		1: "", 5.5: "model.stan:7:23: x is 5.5", 11: "model.stan:5:26: twice is 22, but must be at most 20",
		3:  "model.stan:8:67: -0.5 is outside the support of gamma",
		-7: "model.stan:2:70: low: -7", 9: "model.stan:8:26: rate of exponential must be positive, not -1",
	} {
		if got := m.Explain([]float64{x}); got != want {
			t.Errorf("at %v the message is %q, want %q", x, got, want)
		}
		if got := evaluate(t, m, x).LogLike; math.IsNaN(got) != (want != "") {
			t.Errorf("at %v the log likelihood is %v", x, got)
		}
	}
}

func TestInvalidValuesRejectWhereTheTargetWouldHideThem(t *testing.T) {
	mixed := func(density string) string { return "model { target += log_sum_exp(0, " + density + "); }" }
	for _, program := range []string{
		"transformed parameters { real<lower=0> s = 2 * sqrt(x); }", "transformed parameters { real z = inv_Phi(x); }",
		mixed("dirichlet_lpdf([0.5, 0.5]' | [1, x]')"), mixed("categorical_lpmf(1 | [0.5, abs(x)]')"),
		mixed("ordered_logistic_lpmf(1 | 0, [0, x]')"), mixed("uniform_lpdf(1 | 0, x)"), mixed("binomial_lpmf(1 | x > 0, 0.5)"),
	} {
		m := mustLoad(t, oneParameter+program, "")
		if valid, invalid := evaluate(t, m, 0.5).LogLike, evaluate(t, m, -0.25).LogLike; valid-valid != 0 || !math.IsNaN(invalid) {
			t.Errorf("%s gave %v, and where it is not valid %v", program, valid, invalid)
		}
	}
}

func TestFatalErrorStopsTheRun(t *testing.T) {
	m := mustLoad(t, oneParameter+`model { if (x > 1) fatal_error("at ", x); if (x < -1) reject("low"); }`, "")
	if got := evaluate(t, m, -2).LogLike; !math.IsNaN(got) {
		t.Errorf("a rejection gave %v", got)
	}
	if err := m.Evaluate(&framework.Point{X: []float64{2}}); err == nil || !strings.Contains(err.Error(), "2:20: at 2") {
		t.Errorf("the error is %v", err)
	}
}

func TestBranchNotTakenIsNotRun(t *testing.T) {
	m := mustLoad(t, `functions { real doubled(real x) { real y = x; while (y < 1) y *= 2; return y; } }`+
		oneParameter+`model { if (x > 0) target += doubled(x); else target += sqrt(-x); }`, "")
	for x, want := range map[float64][2]float64{0.375: {1.5, 4}, -4: {2, -0.25}} {
		if p := evaluate(t, m, x); p.LogLike != want[0] || p.LikeGradient[0] != want[1] {
			t.Errorf("at %v the point is %+v, want %v", x, p, want)
		}
	}
}

func TestComparisonWithNaNIsFalse(t *testing.T) {
	m := mustLoad(t, oneParameter+"model { if (sqrt(x) >= 0) target += 1; }", "")
	if defined, undefined := evaluate(t, m, 1).LogLike, evaluate(t, m, -1).LogLike; defined != 1 || undefined != 0 {
		t.Errorf("the log likelihoods are %v and %v", defined, undefined)
	}
}

func TestDataMayBeNaNOrInfinite(t *testing.T) {
	m := mustLoad(t, `data { vector[3] y; real top; } parameters { real<upper=top> x; }
model { for (entry in y) if (!is_nan(entry)) target += x * entry; }`, `{"y": [1, "NaN", 2], "top": "Inf"}`)
	if p := evaluate(t, m, 2); p.LogLike != 6 {
		t.Errorf("the log likelihood is %v", p.LogLike)
	}
}

func TestPriorAndJacobianAreNotTempered(t *testing.T) {
	m := mustLoad(t, `functions { real scaled_jacobian(real u) { jacobian += u; return exp(u); } }
data { real y[2]; }
parameters { real u; }
transformed parameters { real s = scaled_jacobian(u); }
model { u ~ std_normal(); y ~ exponential(s); }`, `{"y": [1, 2]}`)
	p := evaluate(t, m, 0.5)
	if want := 0.5 - 0.125 - math.Log(2*math.Pi)/2; !near(p.LogPrior, want, 1e-12) {
		t.Errorf("the log prior is %v, want %v", p.LogPrior, want)
	}
	if want := 1 - 3*math.Exp(0.5); !near(p.LogLike, want, 1e-12) {
		t.Errorf("the log likelihood is %v, want %v", p.LogLike, want)
	}
}

func TestLoopThatEndsWithAParameter(t *testing.T) {
	m := mustLoad(t, oneParameter+`transformed parameters { real y = x; for (i in 1:9) { if (y > 3) break; y *= 2; } row_vector[2] v = [x, y]; }
model { int n = 2; for (i in 1:n) { n = 3; target += -y; } }`, "")
	if p := evaluate(t, m, 0.5); p.LogLike != -12 || p.LikeGradient[0] != -24 || !slices.Equal(p.Derived, []float64{4, 0.5, 4}) {
		t.Errorf("the point is %+v", p)
	}
}

func TestGeneratedQuantitiesAreSeededDraws(t *testing.T) {
	m := mustLoad(t, oneParameter+`generated quantities {
  array[2] real y = normal_rng({x, x + 5}, 2);
  int k = categorical_rng([0.25, 0.75]');
  real angle = von_mises_rng(x - 1, 400);
  real late = x > 0.5 ? exponential_rng(-1) : 0;
}`, "")
	const n = 4000
	var columns [4][]float64
	still := evaluate(t, m, 0)
	for still.Seed = range n {
		if err := m.Evaluate(still); err != nil || !m.spec.RandomDerived {
			t.Fatal(err, m.spec.RandomDerived)
		}
		for k, y := range still.Derived[:4] {
			columns[k] = append(columns[k], y)
		}
	}
	for k, want := range [][2]float64{{0, 2}, {5, 2}, {1.75, math.Sqrt(3) / 4}, {2*math.Pi - 1, 0.05}} {
		mean, sd := stat.MeanStdDev(columns[k], nil)
		lagged := stat.Correlation(columns[k][1:], columns[k][:n-1], nil)
		if math.Abs(mean-want[0]) > 4*want[1]/math.Sqrt(n) || !near(sd/want[1], 1, 0.05) || math.Abs(lagged) > 4/math.Sqrt(n) {
			t.Errorf("column %d has the mean %v, sd %v and autocorrelation %v; want %v", k, mean, sd, lagged, want)
		}
	}
	if a, b := evaluate(t, m, 0.25).Derived, evaluate(t, m.newInstance(), 0.25).Derived; !slices.Equal(a, b) {
		t.Errorf("one point gave %v and %v", a, b)
	}
	if rejected := evaluate(t, m, 1); !math.IsNaN(rejected.Derived[0]) || rejected.LogLike != 0 {
		t.Errorf("a rejection in the generated quantities gave %+v", rejected)
	}
}

func TestPrintShowsItsFirstLines(t *testing.T) {
	m := mustLoad(t, `functions { void show(real x) { if (x > 0) print("x is ", x); } }
parameters { real<lower=-9> x; } model { show(x); } generated quantities { real y = 2 * x; print([y, 1]); }`, "")
	var shown strings.Builder
	m.startPrinting(&shown)
	evaluate(t, m, -1)
	for range 2 * mostPrinted {
		evaluate(t, m, 3)
	}
	if got := shown.String(); !strings.HasPrefix(got, "[-2,1]\nx is 3\n[6,1]\n") || strings.Count(got, "\n") != 2*(mostPrinted+1) {
		t.Errorf("it printed %d lines, beginning %.40q", strings.Count(got, "\n"), got)
	}
}

func TestProgramMayOnlySimulate(t *testing.T) {
	m := mustLoad(t, "generated quantities { real y = normal_rng(0, 1); }", "")
	if a, b := evaluate(t, m, 1), evaluate(t, m, 2); a.Derived[0] == b.Derived[0] || a.LogPrior != -0.5 {
		t.Errorf("two points gave %+v and %+v", a, b)
	}
}

func TestOffsetAndMultiplierSetTheStartAndTheCoordinates(t *testing.T) {
	m := mustLoad(t, `parameters { real<offset=1e6, multiplier=1e-3> a; real<lower=0> s; vector<offset=a, multiplier=s * [1, 2]'>[2] x; }
model { x ~ normal(a, s * [1, 2]'); }`, "")
	free, x, u := transform.Whole(m.spec.Params), make([]float64, 4), make([]float64, 4)
	for seed := range uint64(20) {
		if err := m.Start(framework.NewStream(seed), x); err != nil {
			t.Fatal(err)
		}
		logJacobian := free.Inverse(x, u)
		if math.Abs(x[0]-1e6) > 2e-3 || math.Abs(u[2]) > 2 || math.Abs(u[3]) > 2 {
			t.Errorf("a chain starts at %v", x)
		}
		p := evaluate(t, m, x...)
		if want := u[1] - (u[2]*u[2]+u[3]*u[3])/2 - math.Log(2*math.Pi); !near(p.LogPrior+logJacobian, want, 1e-9) {
			t.Errorf("the log density of %v is %v, want %v", u, p.LogPrior+logJacobian, want)
		}
	}
}

func longProgram(rows int, body string) string {
	return fmt.Sprintf(`transformed data { int N = %d; vector[N] t = linspaced_vector(N, 0, 1); vector[N] y = sin(1e4 * t); }
parameters { real a; real b; real<lower=0> s; }
model { %s }`, rows, body)
}

const (
	regression = "for (n in 1:N) y[n] ~ normal(a + b * t[n], s);"
	recurrence = "real e = 0; for (n in 1:N) { e = y[n] - a - b * tanh(e); e ~ normal(0, s); }"
)

// Neither a loop nor a recurrence may cost a node of the graph, and so some allocations, for each turn.
func TestLoopsAreNotUnrolled(t *testing.T) {
	const rows = 20_000
	for _, body := range []string{regression, recurrence} {
		if made := testing.AllocsPerRun(1, func() { mustLoad(t, longProgram(rows, body), "") }); made > rows {
			t.Errorf("loading %s made %v allocations", body, made)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for name, program := range map[string]string{"loop": longProgram(1_000_000, regression), "recurrence": longProgram(100_000, recurrence)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				mustLoad(b, program, "")
			}
		})
	}
}

// FuzzCompile gives any text to the parser, the checker and the compiler, none of which may panic or hang.
func FuzzCompile(f *testing.F) {
	programs, _ := filepath.Glob("testdata/reference/*.stan")
	for _, path := range programs {
		text, _ := os.ReadFile(path)
		f.Add(string(text))
	}
	f.Add("functions { real f(real[] x); real f(real[] x) { return x[1]; } } data { int<lower=0> n[2, 3], m; }")
	f.Fuzz(func(t *testing.T, text string) {
		tree, err := stanlang.Parse(&stanlang.File{Name: "model.stan", Text: text}, func(name string, _ *stanlang.File) (*stanlang.File, error) {
			return &stanlang.File{Name: name, Text: "real twice(real x) { return x; } vector twice(vector x) { return x; }"}, nil
		})
		if err == nil {
			_, err = compile(tree)
		}
		if err != nil && !strings.HasSuffix(err.Error(), "^") {
			t.Errorf("the error has no caret: %v", err)
		}
	})
}
