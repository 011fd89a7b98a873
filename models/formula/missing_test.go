package formula_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"temper.example/temper/framework"
	"temper.example/temper/framework/datafile"
	"temper.example/temper/framework/priors"
	"temper.example/temper/models/formula"
)

// imputing gives a likelihood, and the same with its priors.
func imputing(t *testing.T, likelihood string, params ...string) (alone, whole framework.Model, err error) {
	path := filepath.Join(t.TempDir(), "d.csv")
	if err := os.WriteFile(path, []byte("x,y,k,g,typo\nNA,1,0,a,1\n2,,1,b,\n3,4,NA,a,3o\n,NA,2,b,4\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = datafile.Settings{ImputeMissing: true}.Read(path, func(data *framework.Data) error {
		compiled, err := priors.CompileImputing(declared(append(params, "b normal(0, 1)")...), data, likelihood)
		if err != nil {
			return err
		}
		setup := framework.ModelSetup{Options: framework.Options{"likelihood": likelihood}, Params: compiled.Params(), Data: data, Pointwise: true}
		if alone, err = formula.Entry.New(setup); err == nil {
			whole, err = compiled.Wrap(alone)
		}
		return err
	})
	return alone, whole, err
}

func TestMissingValuesFollowTheirStatements(t *testing.T) {
	alone, model, err := imputing(t, "m = b * x + (g == 'b') + len(y) - 4; y ~ normal(m, 2); x ~ normal(b, 3) T[0, ]")
	if err != nil {
		t.Fatal(err)
	}
	if spec := model.Spec(); !slices.Equal(spec.Params.Names(), []string{"b", "x_missing", "y_missing"}) || spec.Prior != framework.NormalisedPrior {
		t.Fatalf("got %v with the prior %v", spec.Params, spec.Prior)
	}
	point := framework.NewPoint(model.Spec())
	copy(point.X, []float64{0.5, 1.5, 7, -1, 6})
	point.WantDerived, point.WantGradient = true, true
	evaluate(t, model, point)
	ofY := func(y, mean float64) float64 { return distuv.Normal{Mu: mean, Sigma: 2}.LogProb(y) }
	ofX := func(x float64) float64 {
		law := distuv.Normal{Mu: 0.5, Sigma: 3}
		return law.LogProb(x) - math.Log(law.Survival(0))
	}
	prior := distuv.UnitNormal.LogProb(0.5) + ofX(1.5) + ofX(7) + ofY(-1, 2) + ofY(6, 4.5)
	if want := []float64{ofY(1, 0.75), ofY(4, 1.5), ofX(2), ofX(3)}; !allClose(point.Derived, want, 1e-12) || math.Abs(point.LogPrior-prior) > 1e-12 {
		t.Errorf("got %v and the prior %v, want %v and %v", point.Derived, point.LogPrior, want, prior)
	}
	checkGradient(t, model, point)

	predictions, err := framework.AbilitiesOf(alone).Predictor.Predictions(table(t, "x,g\n10,b\n"))
	if err != nil {
		t.Fatal(err)
	}
	if means, _ := predict(t, predictions, framework.NewStream(1), []float64{0.5, 1.5, 7, -1, 6}); !slices.Equal(means, []float64{6}) {
		t.Errorf("a new row is predicted as %v", means)
	}
	if predictions, err = framework.AbilitiesOf(alone).Predictor.Predictions(nil); err != nil {
		t.Fatal(err)
	}
	means, _ := predict(t, predictions, framework.NewStream(1), []float64{0.5, 1.5, 7, -1, 6})
	if !allClose(means[:4], []float64{0.75, 2, 1.5, 4.5}, 1e-12) {
		t.Errorf("the fit's own rows are predicted as %v", means)
	}
	if spec := model.Spec(); !slices.Equal(spec.Categories[spec.IndexedBy["y_missing"][0]], []string{"row 2", "row 4"}) {
		t.Errorf("the imputed values are labelled %v", spec.Categories)
	}
}

func TestWhatCanBeImputed(t *testing.T) {
	for _, c := range [][]string{
		{"k ~ poisson(exp(b))", ""},
		{"k ~ hurdle_lognormal(0.5, b, 1)", ""},
		{"y ~ mixture(columns(g == 'a', g == 'b'), normal(b, 1), normal(g == 'a', 2)) weighted(1 + (g == 'a'))", ""},
		{"k ~ hurdle_lognormal(0.5, b, 1); y ~ normal(b * k, 1)", `"k" is missing`},
		{"y ~ normal(b * (x - mean(x)), 1)", "", "x_missing normal(0, 1); sum(missing(x))"},
		{"y ~ normal(b * x + z, 1); x ~ normal(0, 1)", "", "z normal(x, 1); len(y)"},
		{"y ~ normal(b * x, 1)", `row 1, column "x" is missing; to impute it`},
		{"x ~ normal(b, 1)", "two distributions", "x_missing flat; 2"},
		{"x ~ normal(b, 1); x ~ normal(b, 2)", "two distributions"},
		{"x ~ normal(b * y, 1); y ~ normal(b * x, 1)", "cycle"},
		{"x ~ normal(mean(x), 1)", "uses that column itself"},
		{"log(x) ~ normal(b, 1)", "must stand alone"},
		{"x ~ normal(b, 1) right_censored(g == 'a')", "censored column cannot"},
		{"x ~ normal(c, 1)", `"c" is not data`},
		{"typo ~ normal(b, 1)", "typo"},
		{"y ~ normal(b * x, 1)", "has 2 missing values", "x_missing normal(0, 1); 3"},
	} {
		_, _, err := imputing(t, c[0], c[2:]...)
		if (err == nil) != (c[1] == "") || err != nil && !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: got %v", c, err)
		}
	}
}
