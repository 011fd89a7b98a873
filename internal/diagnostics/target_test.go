package diagnostics

import (
	"math"
	"testing"

	"temper.example/temper/framework"
)

func TestTarget(t *testing.T) {
	draws := func(rho float64, f func(int, float64) float64) [][]float64 { return autoregress(3, 4, 2000, rho, f) }
	constant := draws(0, func(int, float64) float64 { return 2 })
	oneStuck := draws(0, plain)
	oneStuck[2] = draws(0, func(int, float64) float64 { return 0.6 })[0]
	derived := func(c *framework.Column) { c.Derived = true }
	integer := func(c *framework.Column) { c.Type = framework.IntValues }
	for name, c := range map[string]struct {
		value [][]float64
		kind  func(*framework.Column)
		met   bool
	}{
		"healthy":                {draws(0.3, plain), nil, true},
		"slow":                   {draws(0.98, plain), nil, false},
		"modes":                  {draws(0, func(s int, x float64) float64 { return x + float64(s/3*8) }), nil, false},
		"all stuck":              {constant, nil, false},
		"one stuck":              {oneStuck, nil, false},
		"constant derived value": {constant, derived, true},
		"NaN derived value":      {draws(0, func(_ int, x float64) float64 { return math.Log(x) }), derived, true},
		"constant integer":       {constant, integer, true},
		"integers stuck apart":   {draws(0, func(s int, _ float64) float64 { return float64(s) }), integer, false},
	} {
		rows, columns := table([][][]float64{autoregress(1, 4, 2000, 0, plain), c.value})
		if c.kind != nil {
			c.kind(&columns[1])
		}
		target := Target{ESS: 1000, RHat: 1.01}
		if got, err := target.Check(rows, columns); err != nil || got.Met != c.met || !c.met && got.worst != 1 {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
		for suspect := range 2 {
			if got, err := (&Monitor{Target: target, suspect: suspect}).Check(rows, columns); err != nil || got.Met != c.met {
				t.Errorf("%s, suspect %d: %+v, %v", name, suspect, got, err)
			}
		}
	}
	count := scalar
	integer(&count)
	for name, series := range map[string][][]float64{"nothing moves": constant, "three draws": {{1, 2, 3}}} {
		if got, _ := (Target{ESS: 1}).Check(rowsOf(series), framework.Columns{count}); got.Met {
			t.Errorf("%s meets the target", name)
		}
	}
}

func TestCurrentESS(t *testing.T) {
	got, err := CurrentESS(rowsOf(autoregress(1, 4, 100000, 0.5, plain)), framework.Columns{scalar})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "ESS", got, 400000.0/3, 10000)
}
