package stan

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// Draws that are recorded go side by side. Each must keep its own arguments, and be independent of the others.
func TestRecordedDrawsFollowTheirOwnLaws(t *testing.T) {
	m := mustLoad(t, oneParameter+`generated quantities {
  array[20] int kind, grade, second;
  array[20] vector[2] pair;
  array[20] real walk;
  for (i in 1:20) {
    array[2] vector[2] moves = {[1, 0]', [0.5 + x, 0.5 - x]'};
    kind[i] = categorical_rng([1 - i / 21.0, i / 21.0 + x]');
    grade[i] = ordered_logistic_rng(x + i / 10.0, [1]');
    second[i] = categorical_rng(moves[kind[i]]);
    pair[i] = multi_normal_rng([x + i, -i]', [[1, 0], [0, 1]]);
    walk[i] = normal_rng(i == 1 ? x : walk[i - 1], 1);
  }
}`, "")
	if m.generated == nil {
		t.Fatal("the generated quantities were not recorded")
	}
	const n = 3000
	point := evaluate(t, m, 0)
	columns := make([][]float64, len(point.Derived))
	for point.Seed = range n {
		if err := m.Evaluate(point); err != nil {
			t.Fatal(err)
		}
		for k, y := range point.Derived {
			columns[k] = append(columns[k], y)
		}
	}
	check := func(column int, mean, variance float64) {
		if m, v := stat.MeanVariance(columns[column], nil); math.Abs(m-mean) > 4*math.Sqrt(variance/n) || math.Abs(v/variance-1) > 0.4 {
			t.Errorf("column %d has the mean %v and variance %v, want %v and %v", column, m, v, mean, variance)
		}
	}
	for i := range 20 {
		at := float64(i + 1)
		for k, p := range []float64{at / 21, 1 / (1 + math.Exp(1-at/10)), at / 42} {
			check(20*k+i, 1+p, p*(1-p))
		}
		check(60+2*i, at, 1)
		check(61+2*i, -at, 1)
		check(100+i, 0, at)
	}
	for _, pair := range [][2]int{{9, 10}, {9, 29}, {60, 61}, {60, 62}, {60, 100}} {
		if r := stat.Correlation(columns[pair[0]], columns[pair[1]], nil); math.Abs(r) > 4/math.Sqrt(n) {
			t.Errorf("columns %v have the correlation %v", pair, r)
		}
	}
}

func TestAFailedCheckGivesNoSecondDraw(t *testing.T) {
	const halving = "functions { real f(real x) { real y = abs(x); while (y > 1) y /= 2; return x > 0 ? y : not_a_number(); } }"
	for _, rest := range []string{"real w = square(sqrt(z));", "real w = f(z);", `real w = z; if (z < 0) reject("no");`} {
		m := mustLoad(t, halving+oneParameter+`generated quantities {
  real unused = x > 0 ? normal_rng(9, 1) : 0;
  real z = normal_rng(0, 1);`+rest+"}", "")
		const n = 2000
		point, undefined := evaluate(t, m, 0), 0.0
		for point.Seed = range n {
			if err := m.Evaluate(point); err != nil || m.generated == nil {
				t.Fatal(err, m.generated)
			}
			undefined += truth(math.IsNaN(point.Derived[2]))
		}
		if math.Abs(undefined/n-0.5) > 2/math.Sqrt(n) {
			t.Errorf("%s is NaN in %v of %d draws, want half", rest, undefined, n)
		}
	}
}
