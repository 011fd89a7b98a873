package network_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"temper.example/temper/framework"
	"temper.example/temper/framework/frameworktest"
	"temper.example/temper/framework/vec"
	"temper.example/temper/models/network"
)

func array(name string, draw func() float64, shape ...int) *framework.Array {
	a := &framework.Array{Variable: framework.Variable{Name: name, Shape: shape}}
	for range a.Size() {
		a.Values = append(a.Values, draw())
	}
	return a
}

// simulate makes inputs X, outputs y and Y, classes k, and categories g.
func simulate(rows, inputs int) *framework.Data {
	rng := framework.NewStream(1)
	class := func() float64 { return float64(1 + rng.IntN(3)) }
	g := array("g", class, rows)
	g.Levels, g.NotNumbers = []string{"a", "b", "c"}, "g is text"
	return &framework.Data{Source: "d.json", Arrays: []*framework.Array{
		array("X", rng.NormFloat64, rows, inputs), array("y", rng.NormFloat64, rows), array("Y", rng.NormFloat64, rows, 2), array("k", class, rows), g,
	}}
}

func setup(data *framework.Data, options framework.Options) framework.ModelSetup {
	all := framework.Options{"inputs": "X", "output": "y"}
	maps.Copy(all, options)
	return framework.ModelSetup{Options: all, Data: data}
}

func build(t testing.TB, data *framework.Data, options framework.Options) (framework.Model, *framework.Point) {
	model, err := network.Entry.New(setup(data, options))
	if err != nil {
		t.Fatal(err)
	}
	p := framework.NewPoint(model.Spec())
	if err := errors.Join(framework.AbilitiesOf(model).Starter.Start(framework.NewStream(2), p.X), model.Evaluate(p)); err != nil {
		t.Fatal(err)
	}
	return model, p
}

func TestEveryKindPassesTheModelChecks(t *testing.T) {
	for _, options := range []framework.Options{
		{"hidden": []int{}},
		{"hidden": []int{5, 3}, "prior_mean": 0.2, "prior_sd": 0.5, "noise_scale": 2},
		{"hidden": 1, "activation": "logistic", "precision": 4},
		{"hidden": []int{4, 4}, "activation": "relu", "output": "Y"},
		{"task": "classification", "output": "k", "inputs": []string{"X", "g"}},
		{"task": "classification", "output": "g", "hidden": 2},
	} {
		for _, rows := range []int{9, 230} {
			model, p := build(t, simulate(rows, 2), options)
			if err := frameworktest.CheckModel(model).Err(); err != nil {
				t.Errorf("%v with %d rows: %v", options, rows, err)
			}
			p.WantGradient = true
			if testing.AllocsPerRun(2, func() { _ = model.Evaluate(p) }) > 0 {
				t.Errorf("%v allocates", options)
			}
		}
	}
}

// reference is a tanh network written with gonum.
func reference(data *framework.Data, x []float64, widths ...int) *mat.Dense {
	inputs := data.Arrays[0]
	h := mat.NewDense(inputs.Shape[0], inputs.Shape[1], inputs.Values)
	for l, width := range widths {
		_, from := h.Dims()
		var z mat.Dense
		z.Mul(h, mat.NewDense(from, width, x[:from*width]))
		z.Apply(func(_, j int, v float64) float64 {
			if v += x[from*width+j]; l+1 < len(widths) {
				return math.Tanh(v)
			}
			return v
		}, &z)
		h, x = &z, x[(from+1)*width:]
	}
	return h
}

func TestDensitiesAgreeWithAPlainNetwork(t *testing.T) {
	const rows = 500
	data := simulate(rows, 3)
	_, p := build(t, data, framework.Options{"hidden": []int{7, 4}, "standardise": false, "prior_mean": 0.1, "prior_sd": 2, "noise_scale": 3})
	sigma, mean := p.X[len(p.X)-1], reference(data, p.X, 7, 4, 1)
	like, prior := 0.0, math.Ln2+distuv.Normal{Sigma: 3}.LogProb(sigma)
	for i, y := range data.Arrays[1].Values {
		like += distuv.Normal{Mu: mean.At(i, 0), Sigma: sigma}.LogProb(y)
	}
	for _, w := range p.X[:len(p.X)-1] {
		prior += distuv.Normal{Mu: 0.1, Sigma: 2}.LogProb(w)
	}
	if math.Abs(p.LogLike-like) > 1e-9 || math.Abs(p.LogPrior-prior) > 1e-9 {
		t.Errorf("regression gave %v and %v; want %v and %v", p.LogLike, p.LogPrior, like, prior)
	}

	_, p = build(t, data, framework.Options{"task": "classification", "output": "k", "standardise": false})
	logits, like := reference(data, p.X, 10, 3), 0.0
	for i, k := range data.Arrays[3].Values {
		like += logits.At(i, int(k)-1) - floats.LogSumExp(logits.RawRowView(i))
	}
	if math.Abs(p.LogLike-like) > 1e-9 {
		t.Errorf("classification gave %v; want %v", p.LogLike, like)
	}
}

func TestStandardisingMakesUnitsIrrelevant(t *testing.T) {
	const rows = 50
	data := simulate(rows, 2)
	_, before := build(t, data, nil)
	for _, a := range data.Arrays[:2] {
		vec.Affine(a.Values, 1000, a.Values, 7e4)
	}
	if _, after := build(t, data, nil); math.Abs(after.LogLike+rows*math.Log(1000)-before.LogLike) > 1e-8 {
		t.Errorf("the log likelihood went from %v to %v", before.LogLike, after.LogLike)
	}
}

func TestFittedValuesStandInForTheWeights(t *testing.T) {
	data := simulate(40, 2)
	model, p := build(t, data, framework.Options{"hidden": 3, "standardise": false})
	p.WantDerived = true
	if err := model.Evaluate(p); err != nil {
		t.Fatal(err)
	}
	if names := model.Spec().Unidentified; !slices.Equal(names, []string{"w1", "b1", "w2", "b2"}) || len(p.Derived) != 20 {
		t.Fatalf("%v are unidentified, and %d values are fitted", names, len(p.Derived))
	}
	outputs := reference(data, p.X, 3, 1)
	for i, fitted := range p.Derived {
		if !(math.Abs(fitted-outputs.At(2*i, 0)) < 1e-12) {
			t.Errorf("fitted[%d] is %v, and row %d predicts %v", i+1, fitted, 2*i+1, outputs.At(2*i, 0))
		}
	}
	if linear, _ := build(t, data, framework.Options{"hidden": []int{}}); linear.Spec().Unidentified != nil {
		t.Error("a linear model's weights should be judged")
	}
}

func TestBadInput(t *testing.T) {
	for want, options := range map[string]framework.Options{
		"needs to know its data":      {"inputs": []string{}},
		`has no "z"`:                  {"inputs": "z"},
		"cannot be an input too":      {"inputs": []string{"X", "y"}},
		`set task = "classification"`: {"output": "g"},
		"which is not a class":        {"task": "classification"},
		"remove precision":            {"task": "classification", "precision": 1},
		"remove noise_scale":          {"precision": 1, "noise_scale": 1},
		"make it narrower":            {"hidden": []int{9000, 9000}},
	} {
		_, err := network.Entry.New(setup(simulate(20, 2), options))
		if _, ok := errors.AsType[*framework.InputError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v; want %q", options, err, want)
		}
	}
}

// BenchmarkLeapfrog times one gradient of the log posterior, with the step that follows it.
func BenchmarkLeapfrog(b *testing.B) {
	for _, c := range []struct {
		rows, inputs int
		hidden       []int
		outputs      int
		activation   string
	}{
		{100, 1, []int{10, 10}, 1, "tanh"}, {500, 13, []int{50}, 1, "tanh"}, {2000, 8, []int{64, 64}, 1, "tanh"},
		{333, 7, []int{37, 11}, 1, "tanh"}, {9, 5, []int{101, 33}, 1, "tanh"}, {300, 6, []int{21}, 17, "tanh"},
		{500, 13, []int{50}, 1, "relu"}, {700, 30, []int{45, 45}, 3, "relu"}, {500, 13, []int{50}, 1, "logistic"},
	} {
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			data := simulate(c.rows, c.inputs)
			if c.outputs > 1 {
				data.Arrays[1] = array("y", framework.NewStream(3).NormFloat64, c.rows, c.outputs)
			}
			model, p := build(b, data, framework.Options{"hidden": c.hidden, "activation": c.activation, "precision": 1})
			momentum := append([]float64(nil), p.X...)
			for p.WantGradient = true; b.Loop(); {
				if err := model.Evaluate(p); err != nil {
					b.Fatal(err)
				}
				vec.Axpy(momentum, 1e-4, p.LikeGradient)
				vec.Axpy(momentum, 1e-4, p.PriorGradient)
				vec.Axpy(p.X, 1e-4, momentum)
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "gradients/s")
		})
	}
}
