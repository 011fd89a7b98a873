package export

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const warmupRows, keptRows = 5, 200

func testRecord() store.Record {
	var columns framework.Columns
	add := func(group, name string, shape ...int) *framework.Column {
		columns = append(columns, framework.Column{
			Variable: framework.Variable{Name: name, Shape: shape}, Group: group, Offset: columns.Width(), Type: framework.FloatValues,
		})
		return &columns[len(columns)-1]
	}
	add(framework.GroupPosterior, "=1+1")
	add(framework.GroupPosterior, "phase").Circle = [][2]float64{{0, 6.5}}
	add(framework.GroupPosterior, "w", 2, 2).Lower = []float64{0, 0, -1, -math.MaxFloat64}
	add(framework.GroupPosterior, "lp").Derived = true
	add(framework.GroupPointwise, "y", 3)
	for _, name := range []string{"lp", "acceptance_rate", "energy", "potential_energy"} {
		add(framework.GroupStats, name)
	}
	add(framework.GroupStats, "tree_depth").Type = framework.IntValues
	return store.Record{
		TotalChains: 2, Chains: 2, Draws: keptRows, Thin: 2, KeepWarmup: true,
		Plan: &framework.Plan{Warmup: 2 * warmupRows, Walkers: 2, Columns: columns},
	}
}

// sample opens the run in dir as a runner would, and adds rows with their live events.
func sample(t *testing.T, dir string, until int) *store.Writer {
	t.Helper()
	r := testRecord()
	w, err := store.Resume(dir)
	if errors.Is(err, store.ErrNoRun) {
		w, err = store.Create(dir, r)
	}
	must(t, err)
	t.Cleanup(func() { w.Close() })
	var board Board
	update := func() {
		view, err := w.View()
		must(t, err)
		must(t, board.Update(t.Context(), view))
	}
	update()
	random := rand.New(rand.NewPCG(1, uint64(until)))
	for row := w.Last().Iteration; row < until; row++ {
		chains := make([]framework.History, r.Chains)
		for i := range chains {
			var values []float64
			for range r.Walkers() {
				for range r.Columns().Width() - 1 {
					values = append(values, random.Float64())
				}
				values = append(values, float64(random.IntN(10)))
			}
			if chains[i].Draws = values; row < warmupRows {
				chains[i] = framework.History{Warmup: values}
			}
		}
		must(t, w.Append(chains))
		update()
		if row%50 == 2 {
			must(t, w.Checkpoint(store.Checkpoint{Record: r, Iteration: row + 1}))
		}
	}
	return w
}

// finishedRun is made in several sittings, each of which loses its last rows, and some their events.
func finishedRun(t *testing.T, folder string) *store.Run {
	t.Helper()
	dir := filepath.Join(folder, "a.run")
	for _, until := range []int{2, 30, 140} {
		must(t, sample(t, dir, until).Close())
	}
	events := func(series int) string { return eventsPath(filepath.Join(dir, boardFolder), testRecord(), series) }
	must(t, errors.Join(os.Remove(events(1)), os.Truncate(events(2), 3000), os.WriteFile(events(3), make([]byte, 50_000), 0o644)))
	w := sample(t, dir, warmupRows+keptRows)
	must(t, errors.Join(w.Finish(t.Context(), store.Checkpoint{Record: testRecord()}), w.Close()))
	run, err := store.Open(dir)
	must(t, err)
	t.Cleanup(func() { run.Close() })
	return run
}

func TestRealReaders(t *testing.T) {
	python, folder := testenv.Python(t, "getdist", "pandas", "tensorboard", "xarray"), t.TempDir()
	run := finishedRun(t, folder)
	for _, format := range Formats {
		for _, step := range []int{1, 3} {
			_, err := format.Write(t.Context(), Job{Run: run, Path: filepath.Join(folder, fmt.Sprint(format.Name, step)), Step: step})
			must(t, err)
		}
	}
	if output, err := exec.Command(python, "testdata/read_exports.py", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestLiveRunExportsItsLastCheckpoint(t *testing.T) {
	dir := t.TempDir()
	must(t, sample(t, dir, 70).Flush())
	run, err := store.Open(dir)
	must(t, err)
	defer run.Close()
	var text strings.Builder
	_, err = writeCSV(t.Context(), Job{Run: run, Path: "-", Step: 1, Stdout: &text})
	if must(t, err); strings.Count(text.String(), "\n") != 1+4*(53-warmupRows) {
		t.Errorf("the CSV has %d lines", strings.Count(text.String(), "\n"))
	}
	if _, err := writeTensorBoard(t.Context(), Job{Run: run, Path: filepath.Join(dir, boardFolder), Step: 1}); err == nil {
		t.Error("the live run's own events were replaced")
	}
}

func TestRefusedPathsAreLeftAlone(t *testing.T) {
	folder := t.TempDir()
	run, data := finishedRun(t, folder), filepath.Join(folder, "data.txt")
	must(t, errors.Join(os.WriteFile(data, []byte("y\n1\n"), 0o644), os.Symlink(run.Dir, filepath.Join(folder, "link"))))
	for format, paths := range map[int][]string{
		0: {"a.run/posterior.nc", "link/checkpoint.h5", "a.run/segment-000009.h5", "a.run"},
		1: {"a.run/temper.json", "data.txt", "new/"},
		2: {"data"},
		3: {"data.txt"},
	} {
		for _, path := range paths {
			path = folder + "/" + path
			before, _ := os.ReadFile(path)
			_, err := Formats[format].Write(t.Context(), Job{Run: run, Path: path, Step: 2, Inputs: []string{data}})
			after, _ := os.ReadFile(path)
			if _, refused := errors.AsType[*framework.InputError](err); !refused || !slices.Equal(before, after) {
				t.Errorf("%s to %s gave %v", Formats[format].Name, path, err)
			}
		}
	}
}

func TestNumbersReadBackExactly(t *testing.T) {
	for _, v := range []float64{0, math.Copysign(0, -1), 1e6, -3, 1 << 53, 1e300, 5e-324, 0.1 + 0.2, math.Inf(1), math.Inf(-1), math.NaN()} {
		text := string(appendNumber(nil, v))
		if back, err := strconv.ParseFloat(text, 64); err != nil || math.Float64bits(back) != math.Float64bits(v) {
			t.Errorf("%v was written as %s", v, text)
		}
	}
}

func TestDistinctKeepsEveryNameThatItCan(t *testing.T) {
	if got := distinct([]string{"a", "a", "a_", "a"}); !slices.Equal(got, []string{"a", "a__", "a_", "a___"}) {
		t.Errorf("got %q", got)
	}
}
