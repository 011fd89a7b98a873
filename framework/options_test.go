package framework_test

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"temper.example/temper/framework"
)

type settings struct {
	Count int         `option:"count" min:"1"`
	Rate  *float64    `option:"rate" above:"0" below:"1"`
	Kind  string      `option:"kind" choices:"a,b"`
	Std   []float64   `option:"std"`
	Cov   [][]float64 `option:"cov"`
}

func TestDecodeTakesTOMLAndGoValues(t *testing.T) {
	got := settings{Kind: "a"}
	err := framework.Options{"count": 1e3, "rate": 0.5, "std": int64(2), "cov": []any{[]any{int64(1), 0.5}, []float64{0.5, 1}}}.Decode(&got)
	if want := (settings{1000, new(0.5), "a", []float64{2}, [][]float64{{1, 0.5}, {0.5, 1}}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestDecodeSaysWhatItWants(t *testing.T) {
	for says, options := range map[string]framework.Options{
		`unknown key "cuont"; did you mean "count"?`:           {"cuont": 1},
		"count must be a whole number (at least 1), not 1.5":   {"count": 1.5},
		"count must be a whole number (at least 1), not 0":     {"count": 0},
		"rate must be a number (above 0, below 1), not NaN":    {"rate": math.NaN()},
		`kind must be one of "a", "b", not "c"`:                {"kind": "c"},
		`std must be a list, each a number, not [1, "2"]`:      {"std": []any{1, "2"}},
		"count must be a whole number (at least 1), not <nil>": {"count": nil},
	} {
		if err := options.Decode(&settings{}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %s", err, says)
		}
	}
}
