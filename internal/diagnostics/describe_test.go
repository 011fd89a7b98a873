package diagnostics

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"reflect"
	"slices"
	"testing"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/testenv"
)

var scalar = framework.Column{Variable: framework.Variable{Name: "x"}, Group: framework.GroupPosterior, Type: framework.FloatValues}

// autoregress returns stationary series of unit variance with lag-one correlation rho, passed through f.
func autoregress(seed uint64, series, length int, rho float64, f func(series int, x float64) float64) [][]float64 {
	rng := rand.New(rand.NewPCG(seed, 1))
	all := make([][]float64, series)
	for s := range all {
		x := rng.NormFloat64()
		for range length {
			x = rho*x + math.Sqrt(1-rho*rho)*rng.NormFloat64()
			all[s] = append(all[s], f(s, x))
		}
	}
	return all
}

func plain(_ int, x float64) float64 { return x }

func cauchy(_ int, x float64) float64 { return math.Tan(math.Pi / 2 * math.Erf(x/math.Sqrt2)) }

// sticky repeats the last draw with the given chance, as a rejected jump does.
func sticky(all [][]float64, chance float64) [][]float64 {
	rng := rand.New(rand.NewPCG(7, 7))
	for _, x := range all {
		for i := 1; i < len(x); i++ {
			if rng.Float64() < chance {
				x[i] = x[i-1]
			}
		}
	}
	return all
}

// memory holds draws by value, series and draw.
type memory [][][]float64

func (m memory) Series() int { return len(m[0]) }

func (m memory) Rows(store.Phase) int { return len(m[0][0]) }

func (m memory) ReadStrided(_ store.Phase, series int, rows, columns store.Range, dst []float64, stride int) error {
	for i, value := range m[columns.From:columns.To] {
		copy(dst[i*stride:][:rows.Len()], value[series][rows.From:rows.To])
	}
	return nil
}

func rowsOf(series [][]float64) memory { return memory{series} }

func describeOne(t *testing.T, series [][]float64, column framework.Column, limits Limits) Stats {
	t.Helper()
	stats, err := Describe(rowsOf(series), Posterior(framework.Columns{column}), limits)
	if err != nil {
		t.Fatal(err)
	}
	return stats[0]
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.12g, want %.12g within %.2g", what, got, want, tolerance)
	}
}

// arviz returns ArviZ's statistics of each case.
func arviz(t *testing.T, cases map[string][][]float64) (reference map[string]map[string][]float64) {
	t.Helper()
	var input bytes.Buffer
	for name, series := range cases {
		fmt.Fprintln(&input, len(series), len(series[0]), name)
		if err := binary.Write(&input, binary.LittleEndian, slices.Concat(series...)); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.Command(testenv.Python(t, "arviz_stats"), "testdata/arviz_reference.py")
	command.Stdin, command.Stderr = &input, t.Output()
	output, err := command.Output()
	if err == nil {
		err = json.Unmarshal(output, &reference)
	}
	if err != nil {
		t.Fatal(err)
	}
	return reference
}

func TestAgreesWithArviZ(t *testing.T) {
	cases := map[string][][]float64{
		"independent": autoregress(1, 4, 1000, 0, plain),
		"odd":         autoregress(2, 3, 777, 0.5, plain),
		"antithetic":  autoregress(3, 4, 1000, -0.8, plain),
		"slow":        autoregress(4, 4, 1000, 0.995, plain),
		"transformed": autoregress(5, 2, 20001, 0.9995, plain),
		"binned":      autoregress(5, 1, 140000, 0.9998, plain),
		"sticky":      sticky(autoregress(6, 4, 1000, 0.3, plain), 0.9),
		"heavy":       autoregress(7, 4, 1000, 0.6, cauchy),
		"decades":     autoregress(8, 4, 500, 0.6, func(_ int, x float64) float64 { return math.Exp(40 * x) }),
		"integers":    autoregress(9, 4, 1001, 0.7, func(_ int, x float64) float64 { return math.Round(2 * x) }),
		"binary":      autoregress(10, 4, 1000, 0.7, func(_ int, x float64) float64 { return float64(bit(x > 1)) }),
		"modes":       autoregress(11, 4, 1000, 0.2, func(s int, x float64) float64 { return x*1e-3 + float64(s%2*2-1)*1e6 }),
		"scales":      autoregress(12, 4, 1000, 0.2, func(s int, x float64) float64 { return x * float64(1+s) }),
		"offset":      autoregress(13, 4, 1000, 0.5, func(_ int, x float64) float64 { return 1e9 + 1e-3*x }),
		"one chain":   autoregress(14, 1, 1000, 0.5, plain),
		"four draws":  autoregress(15, 4, 4, 0, plain),
		"eleven":      autoregress(16, 2, 11, 0.9, plain),
		"angle":       autoregress(17, 4, 1000, 0.5, func(_ int, x float64) float64 { return math.Remainder(3+x/2, 2*math.Pi) }),
	}
	reference := arviz(t, cases)
	for name, series := range cases {
		got, want := describeOne(t, series, scalar, Thorough), reference[name]
		near(t, name+" mean", got.Mean, want["mean"][0], 1e-3*got.SD)
		for i, q := range got.Quantiles {
			near(t, name+" quantile", q, want["quantiles"][i], 1e-12*math.Abs(q)+1e-15*got.SD)
		}
		bfmi, _ := BFMI(rowsOf(series), scalar)
		for what, value := range map[string]float64{"sd": got.SD, "mcse": got.MCSE, "bulk": got.BulkESS, "tail": got.TailESS, "rhat": got.RHat, "bfmi": bfmi[0]} {
			if len(series) > 1 || what != "rhat" {
				near(t, name+" "+what, value, want[what][0], 1e-4*value)
			}
		}
	}

	angle := scalar
	angle.Circle = [][2]float64{{-math.Pi, math.Pi}}
	got := describeOne(t, cases["angle"], angle, Thorough)
	near(t, "circular mean", got.Mean, reference["angle"]["circular"][0], 1e-9)
	near(t, "circular sd", got.SD, reference["angle"]["circular"][1], 1e-9)
}

func TestAnglesDoNotSeeTheSeam(t *testing.T) {
	degrees := scalar
	degrees.Circle = [][2]float64{{0, 360}}
	for _, limits := range []Limits{Thorough, {stream: true}} {
		line := describeOne(t, autoregress(1, 4, 5000, 0.5, func(_ int, x float64) float64 { return 359 + 5*x }), scalar, limits)
		got := describeOne(t, autoregress(1, 4, 5000, 0.5, func(_ int, x float64) float64 { return math.Mod(359+5*x, 360) }), degrees, limits)
		near(t, "mean", got.Mean, line.Mean, 0.01)
		near(t, "sd", got.SD, line.SD, 0.01)
		near(t, "mcse", got.MCSE, line.MCSE, 0.01*line.MCSE)
		near(t, "95%", got.Quantiles[2], line.Quantiles[2]-360, 1e-6)
		near(t, "ESS", got.ESS(), line.ESS(), 1)
	}
}

func TestAnyMagnitude(t *testing.T) {
	for _, limits := range []Limits{Thorough, {stream: true}} {
		unit := describeOne(t, autoregress(1, 4, 2000, 0.5, plain), scalar, limits)
		for _, c := range [][2]float64{{1e9, 1e-3}, {0, 1e-200}, {0, 1e200}} {
			got := describeOne(t, autoregress(1, 4, 2000, 0.5, func(_ int, x float64) float64 { return c[0] + c[1]*x }), scalar, limits)
			near(t, "mean", (got.Mean-c[0])/c[1], unit.Mean, 2e-4)
			near(t, "sd", got.SD/c[1], unit.SD, 1e-5)
			near(t, "mcse", got.MCSE/c[1], unit.MCSE, 1e-5)
		}
	}
}

func TestAutocorrelationLength(t *testing.T) {
	for rho, want := range map[float64]float64{-0.5: 1, 0.45: 3, 0.9: 19} { // (1 + rho)/(1 - rho), rounded up
		near(t, "length", describeOne(t, autoregress(1, 4, 50000, rho, plain), scalar, Thorough).Length, want, want/15)
	}
	drift := make([]float64, 100)
	for i := range drift {
		drift[i] = float64(i)
	}
	if got := describeOne(t, [][]float64{drift}, scalar, Thorough).Length; !math.IsNaN(got) {
		t.Errorf("a drift has the length %v", got)
	}
}

func TestWhatIsNotKnownIsNaN(t *testing.T) {
	if got := describeOne(t, [][]float64{{1, 2, 6}}, scalar, Thorough); got.Mean != 3 || !math.IsNaN(got.RHat) || !math.IsNaN(got.ESS()) || !math.IsNaN(got.MCSE) {
		t.Errorf("three draws: %+v", got)
	}
	if got := describeOne(t, [][]float64{{5}}, scalar, Thorough); got.Mean != 5 || !math.IsNaN(got.SD) || got.Constant {
		t.Errorf("one draw: %+v", got)
	}
	if got := describeOne(t, [][]float64{{}, {}}, scalar, Thorough); !math.IsNaN(got.Mean) {
		t.Errorf("no draws: %+v", got)
	}
	for _, limits := range []Limits{Thorough, {stream: true}} {
		for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
			series := autoregress(1, 2, 9000, 0, plain)
			series[1][4321] = bad
			if got := describeOne(t, series, scalar, limits); !got.NotFinite || !math.IsNaN(got.Mean) {
				t.Errorf("a draw of %v: %+v", bad, got)
			}
		}
		constant := autoregress(1, 2, 9000, 0, func(int, float64) float64 { return 0.1 })
		if got := describeOne(t, constant, scalar, limits); !got.Constant || got.Mean != 0.1 || got.SD != 0 || !math.IsNaN(got.RHat) {
			t.Errorf("a constant: %+v", got)
		}
	}
}

// table lays out values of the same shape as one scalar and one vector.
func table(values memory) (memory, framework.Columns) {
	vector := scalar
	vector.Variable, vector.Offset = framework.Variable{Name: "v", Shape: []int{len(values) - 1}}, 1
	return values, framework.Columns{scalar, vector}
}

func TestMemoryAndLayoutChangeNothing(t *testing.T) {
	var values [][][]float64
	for seed := range uint64(12) {
		values = append(values, autoregress(seed, 4, 3001, 0.5, plain))
	}
	rows, columns := table(values)
	for _, limits := range []Limits{Thorough, {memory: 1}, {memory: 1 << 20}, {stream: true, memory: 4 << 20}} {
		stats, _ := Describe(rows, Posterior(columns), limits)
		for v, got := range stats {
			if want := describeOne(t, values[v], scalar, Limits{stream: limits.stream, memory: 1 << 30}); !reflect.DeepEqual(got, want) {
				t.Errorf("%v, value %d: %+v, want %+v", limits, v, got, want)
			}
		}
	}
}

func TestSortMatchesTheLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var s sorter
	for range 200 {
		x := make([]float64, 1+rng.IntN(300))
		for i := range x {
			x[i] = []float64{0, math.Copysign(0, -1), rng.NormFloat64(), 1 + 1e-12*rng.Float64(), -math.MaxFloat64, 5e-324}[rng.IntN(6)]
		}
		if !s.sort(x) || !slices.Equal(s.sorted, slices.Sorted(slices.Values(x))) {
			t.Fatalf("sorting %v gave %v", x, s.sorted)
		}
	}
}
