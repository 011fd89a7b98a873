package stan

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/datafile"
	"temper.example/temper/framework/transform"
)

// readReference reads what the C++ of Stan 2.39 gave for a program: a line of names, and then for each
// point the log density, with only the Jacobians that the program adds, and the named values. The density has its constants,
// unless the program has ~ in a branch on a parameter, or calls target().
func readReference(t *testing.T, path string) (points []map[string]float64) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	names := strings.Fields("lp__ " + lines[0])
	for i, name := range names { // list.3:2.1, which is member 2 of tuple 3, becomes list.2.3.1
		var members, indices []string
		for part := range strings.SplitSeq(name, ":") {
			fields := strings.Split(part, ".")
			members, indices = append(members, fields[0]), append(indices, fields[1:]...)
		}
		names[i] = strings.Join(append(members, indices...), ".")
	}
	for _, line := range lines[1:] {
		point := map[string]float64{}
		for i, field := range strings.Fields(line) {
			if point[names[i]], err = strconv.ParseFloat(field, 64); err != nil {
				t.Fatal(err)
			}
		}
		points = append(points, point)
	}
	return points
}

func stanNames(variables ...framework.Variable) (names []string) {
	dotted := strings.NewReplacer("[", ".", ",", ".", "]", "")
	for _, v := range variables {
		for i := range v.Size() {
			names = append(names, dotted.Replace(v.Label(i)))
		}
	}
	return names
}

func near(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*max(1, math.Abs(want))
}

// onTape returns the same posterior, computed afresh at each point.
func onTape(t *testing.T, traced *posterior) *posterior {
	p, model := *traced, ad.NewModel()
	p.traced = false
	p.addTerms(p.deferDensity(model), model)
	var err error
	if p.compiled, err = model.Compile(); err != nil {
		t.Fatal(err)
	}
	return &p
}

func TestProgramsMatchStan(t *testing.T) {
	programs, _ := filepath.Glob("testdata/reference/*.stan")
	if len(programs) == 0 {
		t.Fatal("no programs")
	}
	for _, path := range programs {
		stem := strings.TrimSuffix(path, ".stan")
		t.Run(filepath.Base(stem), func(t *testing.T) {
			data, _ := datafile.Read(stem + ".json") // most have none
			p, err := load(options{Stan: path}, data)
			if err != nil {
				t.Fatal(err)
			}
			if !p.traced {
				t.Error("the program was not recorded")
			}
			var gaps [2][]float64
			for _, point := range readReference(t, stem+".txt") {
				for i, m := range []*posterior{p, onTape(t, p)} {
					gaps[i] = append(gaps[i], matchPoint(t, m.newInstance(), point))
				}
			}
			// A tape drops all the constants that Stan does, and a graph only those that may matter.
			level := func(gaps []float64) bool { return slices.Max(gaps)-slices.Min(gaps) < 1e-8 }
			if !level(gaps[0]) || !level(gaps[1]) || min(math.Abs(gaps[0][0]), math.Abs(gaps[1][0])) > 1e-8 {
				t.Errorf("the log density exceeds Stan's by %v, and on a tape by %v", gaps[0], gaps[1])
			}
		})
	}
}

// matchPoint returns how far the log density exceeds Stan's.
func matchPoint(t *testing.T, m *instance, want map[string]float64) float64 {
	p, compared := framework.NewPoint(m.spec), 1
	for _, param := range m.spec.Params {
		for _, name := range stanNames(param.Variable) {
			p.X[compared-1], compared = want[name], compared+1
		}
	}
	p.WantDerived = true
	if err := m.Evaluate(p); err != nil {
		t.Fatal(err)
	}
	for i, name := range stanNames(slices.Concat(m.spec.Derived, m.spec.Pointwise)...) {
		if !near(p.Derived[i], want[name], 1e-9) {
			t.Errorf("traced %v: %s is %v, want %v", m.traced, name, p.Derived[i], want[name])
		}
	}
	if compared += len(stanNames(m.spec.Derived...)); compared != len(want) {
		t.Errorf("%d values are stored, want %d", compared, len(want))
	}
	checkGradient(t, m, p.X)
	if m.readsTarget { // whose reference has the declared Jacobians
		m.replay(p.X)
		p.LogPrior += m.machine.declared
	}
	return p.LogPrior + p.LogLike - want["lp__"]
}

// checkGradient compares with differences in the free coordinates, and so tests the supports too.
func checkGradient(t *testing.T, m framework.Model, x []float64) {
	params, p := m.Spec().Params, framework.NewPoint(m.Spec())
	block := make([]int, len(params))
	for i := range block {
		block[i] = i
	}
	free := transform.Free(params, block)
	u, gradient := make([]float64, free.Size()), make([]float64, free.Size())
	logJacobian := free.Inverse(x, u)
	height := func() float64 {
		logJacobian := free.Forward(u, p.X)
		if err := m.Evaluate(p); err != nil {
			t.Fatal(err)
		}
		return logJacobian + p.LogPrior + p.LogLike
	}
	if again := free.Forward(u, p.X); !near(again, logJacobian, 1e-8) || !free.Contains(p.X) ||
		!slices.EqualFunc(p.X, x, func(a, b float64) bool { return near(a, b, 1e-8) }) {
		t.Fatalf("the transform does not return to %v, but %v", x, p.X)
	}
	p.WantGradient = true
	height()
	for i, slope := range p.PriorGradient {
		p.LikeGradient[i] += slope
	}
	free.Pullback(p.X, p.LikeGradient, gradient)
	p.WantGradient = false
	for i, centre := range u {
		const step = 1e-6
		u[i] = centre + step
		above := height()
		u[i] = centre - step
		if want := (above - height()) / (2 * step); !near(gradient[i], want, 2e-5) {
			t.Errorf("the slope in %s is %v, want %v", free.Coordinates()[i].Name, gradient[i], want)
		}
		u[i] = centre
	}
}
