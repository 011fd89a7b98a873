package stan

import (
	"math"
	"os"
	"strconv"
	"strings"
	"testing"
)

// testdata/dropped.txt has what the C++ of Stan 2.39 gave for some calls, with this data and x = 1.
const droppedData = `transformed data {
  array[2] int n = {3, 2};
  vector[2] u = [0.4, -0.9]', v = [0.6, 1.7]', p = [0.25, 0.75]';
  matrix[2, 2] X = [[0.5, -1], [0.8, 0.3]], S = [[2, 0.6], [0.6, 1.5]], R = [[1, 0.6], [0.6, 1]];
  matrix[2, 2] L = cholesky_decompose(S), C = cholesky_decompose(R);
}
`

func TestEveryDensityDropsWhatStanDrops(t *testing.T) {
	text, err := os.ReadFile("testdata/dropped.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range wholeLibrary().Names() {
		unnormalised := strings.NewReplacer("_lpdf", "_lupdf", "_lpmf", "_lupmf").Replace(name)
		if unnormalised != name && !strings.Contains("\n"+string(text), "\n"+unnormalised+"(") {
			t.Errorf("nothing shows what Stan drops from %s", name)
		}
	}
	for line := range strings.Lines(string(text)) {
		call, number, _ := strings.Cut(strings.TrimSpace(line), " = ")
		want, _ := strconv.ParseFloat(number, 64)
		p := evaluate(t, mustLoad(t, droppedData+oneParameter+"model { target += "+call+"; }", ""), 1)
		if got := p.LogLike + p.LogPrior; !near(got, want, 1e-9) {
			t.Errorf("%s gave %v, want %v", call, got, want)
		}
	}
}

func TestOnlyStatementsThatAreAlwaysReachedKeepTheirConstants(t *testing.T) {
	kept := -math.Log(2*math.Pi)/2 - math.Ln2
	for body, want := range map[string]float64{
		"x ~ normal(0, 2);":                          -0.125 + kept,
		"if (1 > 0) x ~ normal(0, 2);":               -0.125 + kept,
		"if (x > 0) x ~ normal(0, 2);":               -0.125,
		"for (i in 1:(x > 0)) x ~ normal(0, 2);":     -0.125,
		"int s = 1 + (x > 0); x ~ normal(0, s);":     -0.125,
		"x ~ normal(0, 1 + (x > 0));":                -0.125 + kept,
		"if (x > 0) x ~ normal(0, x > 0 ? 2.0 : 3);": -0.125 - math.Ln2,
		"3 ~ uniform(0, 2);":                         0,
	} {
		p := evaluate(t, mustLoad(t, oneParameter+"model { "+body+" }", ""), 1)
		if got := p.LogLike + p.LogPrior; !near(got, want, 1e-12) {
			t.Errorf("%s gave %v, want %v", body, got, want)
		}
	}
}
