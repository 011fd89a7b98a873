package framework_test

import (
	"math"
	"reflect"
	"testing"

	"temper.example/temper/framework"
)

type everything struct {
	x            float64
	n            int
	flag         bool
	fixed, grown []float64
	blob         []byte
	rng          *framework.Stream
}

func (e *everything) State(a *framework.Archive) {
	a.Float(&e.x)
	a.Int(&e.n)
	a.Bool(&e.flag)
	a.Floats(e.fixed)
	a.Growing(&e.grown)
	a.Bytes(&e.blob)
	e.rng.State(a)
}

func blank() *everything { return &everything{fixed: make([]float64, 2), rng: framework.NewStream(0)} }

func TestArchiveKeepsEverythingAndRefusesOtherLengths(t *testing.T) {
	want := &everything{math.Inf(-1), -7, true, []float64{1, 5e-324}, []float64{3}, []byte("abc"), framework.NewStream(1, 2)}
	state, err := framework.Save(want)
	got := blank()
	if err != nil || framework.Load(got, state) != nil || !reflect.DeepEqual(got, want) || got.rng.Uint64() != want.rng.Uint64() {
		t.Fatalf("got %+v, want %+v", got, want)
	}
	for n := range len(state) {
		if framework.Load(blank(), state[:n]) == nil {
			t.Errorf("%d of %d bytes were accepted", n, len(state))
		}
	}
	if framework.Load(blank(), append(state, 0)) == nil {
		t.Error("a trailing byte was accepted")
	}
}
