package loo

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"temper.example/temper/framework"
	"temper.example/temper/internal/responses"
	"temper.example/temper/internal/run"
	"temper.example/temper/internal/store"
	"temper.example/temper/models"
	"temper.example/temper/samplers"
)

func TestSeveralPassesGiveTheSameScore(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	registry, dir := &framework.Registry{}, t.TempDir()
	models.Register(registry)
	samplers.Register(registry)
	config := filepath.Join(dir, "fit.toml")
	must(os.WriteFile(filepath.Join(dir, "data.csv"), []byte("y\n1\n3\n2\n7\n4\n0\n5\n"), 0o644))
	must(os.WriteFile(config, []byte(`seed = 1
draws = 300
model = { name = "formula", data = "data.csv", likelihood = "y ~ normal(mu, 2)" }
params = { mu = "normal(0, 5)" }`), 0o644))
	result, err := run.Run(t.Context(), run.Job{Registry: registry, Config: config})
	must(err)
	stored, err := store.Open(result.Dir)
	must(err)
	defer stored.Close()
	defer func(usual int) { heldValues = usual }(heldValues)
	var scores []*Score
	for _, heldValues = range []int{heldValues, 1000} {
		score, err := Of(t.Context(), responses.Source{Registry: registry, Run: stored})
		must(err)
		scores = append(scores, score)
	}
	if !slices.Equal(scores[0].Densities, scores[1].Densities) || scores[0].Parameters != scores[1].Parameters {
		t.Errorf("one pass gives %v, and several %v", scores[0].Densities, scores[1].Densities)
	}
}
