package models_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"temper.example/temper/framework"
	"temper.example/temper/framework/frameworktest"
	"temper.example/temper/models"
)

var threeValues = framework.Params{framework.Real("a"), framework.Real("b", 2)}

// build returns a model's log posterior too.
func build(t testing.TB, entry framework.ModelEntry, options framework.Options, params framework.Params) (framework.Model, func(...float64) float64) {
	model, err := entry.New(framework.ModelSetup{Options: options, Params: params})
	if err != nil {
		t.Fatal(err)
	}
	p := framework.NewPoint(model.Spec())
	return model, func(x ...float64) float64 {
		copy(p.X, x)
		if err := model.Evaluate(p); err != nil {
			t.Fatal(err)
		}
		return p.LogPrior + p.LogLike
	}
}

func TestDensitiesPassTheModelChecks(t *testing.T) {
	for _, entry := range []framework.ModelEntry{models.Funnel, models.Rosenbrock, models.EggBox, models.Shells} {
		for _, params := range []framework.Params{nil, threeValues} {
			model, _ := build(t, entry, nil, params)
			if err := frameworktest.CheckModel(model).Err(); err != nil {
				t.Errorf("%s: %v", entry.Name, err)
			}
			_, draws := model.(framework.PriorSampler)
			if own := params == nil; draws != own || (model.Spec().Prior == framework.NormalisedPrior) != own {
				t.Errorf("%s with %v has the wrong kind of prior", entry.Name, params.Names())
			}
		}
	}
}

func TestEvidenceByQuadrature(t *testing.T) {
	const cells = 700
	for _, c := range []struct {
		entry      framework.ModelEntry
		dimensions int
		want       float64
	}{{models.EggBox, 2, 235.856}, {models.Shells, 2, -1.746}, {models.Shells, 5, -5.674}, {models.Rosenbrock, 2, -5.804}} {
		model, logDensity := build(t, c.entry, framework.Options{"dimensions": c.dimensions}, nil)
		lower, upper := model.Spec().Params[0].Bounds(0)
		step, terms := (upper-lower)/cells, []float64(nil)
		for i := range cells * cells {
			x, y := lower+step*(float64(i/cells)+0.5), lower+step*(float64(i%cells)+0.5)
			term := logDensity(x, y)
			if c.dimensions == 5 { // y is a radius in the other four, where a sphere has the area 2π²y³, counted twice
				term += math.Log(math.Pi * math.Pi * math.Abs(y*y*y))
			}
			terms = append(terms, term)
		}
		if got := floats.LogSumExp(terms) + 2*math.Log(step); math.Abs(got-c.want) > 0.001 {
			t.Errorf("%s in %d dimensions has log Z = %v; want %v", c.entry.Name, c.dimensions, got, c.want)
		}
	}
}

func TestFunnelDensity(t *testing.T) {
	_, logDensity := build(t, models.Funnel, nil, threeValues)
	neck := distuv.Normal{Sigma: math.Exp(-1)}
	if got, want := logDensity(-2, 0.3, -1), (distuv.Normal{Sigma: 3}).LogProb(-2)+neck.LogProb(0.3)+neck.LogProb(-1); math.Abs(got-want) > 1e-12 {
		t.Errorf("got %v; want %v", got, want)
	}
}

func TestGaussianAgreesWithGonum(t *testing.T) {
	rng := framework.NewStream(1)
	for _, n := range []int{1, 2, 4, 5, 13} {
		mean, x, rows, cov := make([]float64, n), make([]float64, n), make([][]float64, n), mat.NewSymDense(n, nil)
		for i := range n {
			mean[i], x[i], rows[i] = rng.NormFloat64(), rng.NormFloat64(), make([]float64, n)
			for j := range n {
				rows[i][j] = float64((i+1)*(j+1)) * math.Pow(0.7, math.Abs(float64(i-j)))
				cov.SetSym(i, j, rows[i][j])
			}
		}
		model, logDensity := build(t, models.Gaussian, framework.Options{"mean": mean, "cov": rows}, nil)
		reference, _ := distmv.NewNormal(mean, cov, nil)
		if got, want := logDensity(x...), reference.LogProb(x); math.Abs(got-want) > 1e-11 {
			t.Errorf("%d dimensions gave %v; want %v", n, got, want)
		}
		if err := frameworktest.CheckModel(model).Err(); err != nil {
			t.Error(err)
		}
	}
	_, standard := build(t, models.Gaussian, nil, threeValues)
	if got, want := standard(1, 2, 2), -4.5-1.5*math.Log(2*math.Pi); math.Abs(got-want) > 1e-14 {
		t.Errorf("the standard normal gave %v; want %v", got, want)
	}
}

func TestBadOptions(t *testing.T) {
	for _, c := range []struct {
		entry   framework.ModelEntry
		options framework.Options
		params  framework.Params
		want    string
	}{
		{models.Gaussian, nil, nil, "has no size"},
		{models.Gaussian, framework.Options{"mean": []float64{1, 2}}, threeValues, "[params] declares 3"},
		{models.Gaussian, framework.Options{"cov": [][]float64{{1, 0}, {0}}}, nil, "2 rows of 2"},
		{models.Gaussian, framework.Options{"cov": [][]float64{{1, 0.5}, {0.4, 1}}}, nil, "not symmetric"},
		{models.Gaussian, framework.Options{"cov": [][]float64{{1, 2}, {2, 1}}}, nil, "not positive definite"},
		{models.Gaussian, framework.Options{"cov": [][]float64{{2, 2}, {2, 2}}}, nil, "not positive definite"},
		{models.Gaussian, framework.Options{"cov": [][]float64{{1, 0}, {0, 0}}}, nil, "not positive definite"},
		{models.Shells, framework.Options{"dimensions": 2}, threeValues, "remove dimensions"},
		{models.Funnel, framework.Options{"dimensions": 1}, nil, "at least 2"},
	} {
		_, err := c.entry.New(framework.ModelSetup{Options: c.options, Params: c.params})
		if _, ok := errors.AsType[*framework.InputError](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %v gave %v; want %q", c.entry.Name, c.options, err, c.want)
		}
	}
}

func BenchmarkGaussian(b *testing.B) {
	model, _ := build(b, models.Gaussian, framework.Options{"cov": [][]float64{{1, 0}, {0, 2}}}, framework.Params{framework.Real("x", 2)})
	for p := framework.NewPoint(model.Spec()); b.Loop(); {
		_ = model.Evaluate(p)
	}
}
