package examples_test

import (
	"bytes"
	"math"
	"path/filepath"
	"testing"

	"temper.example/temper/internal/testenv"
)

func TestNotebookRunsInAKernel(t *testing.T) {
	t.Parallel()
	python := testenv.Python(t, "nbclient", "ipykernel", "arviz", "matplotlib", "pandas", "orjson", "grpc", "cloudpickle")
	source, err := filepath.Abs("../plugins/python")
	if err != nil {
		t.Fatal(err)
	}
	execute(t, 0, "env", "PYTHONPATH="+source, "TEMPER_PROGRAM="+testenv.Build(t, "cmd/temper"),
		python, "../scripts/run_notebook.py", "notebook/tour.ipynb")
}

func TestCosmologyUnderMPIHasTheExactPosterior(t *testing.T) {
	t.Parallel()
	type answer struct {
		Params   map[string]struct{ Mean, SD float64 }
		Evidence struct {
			LogZ float64 `json:"log_z"`
		}
		Evaluations int
	}
	python, dir := testenv.Python(t, "mpi4py", "grpc"), t.TempDir()
	execute(t, 0, testenv.OnLoopback(t), testenv.Build(t, "cmd/temper"), "run", "cosmology/run.toml", "-o", dir, "--workers=2",
		"--set=model.pool=mpi", "--set=model.interpreter="+python)
	got, exact := decode[answer](t, temper(t, "summary", dir, "--json")), decode[answer](t, execute(t, 0, python, "cosmology/model.py"))
	for name, want := range exact.Params {
		if p := got.Params[name]; !(math.Abs(p.Mean-want.Mean) < 0.12*want.SD && math.Abs(p.SD/want.SD-1) < 0.1) {
			t.Errorf("%s is %+v, and should be %+v", name, p, want)
		}
	}
	if len(exact.Params) != 6 || !(math.Abs(got.Evidence.LogZ-exact.Evidence.LogZ) < 0.05) {
		t.Errorf("log Z is %v, and should be %+v", got.Evidence.LogZ, exact)
	}
	logs, _ := filepath.Glob(filepath.Join(dir, "logs", "*"))
	slow := 0
	for _, log := range logs {
		slow += bytes.Count(read(t, log), []byte("solving"))
	}
	if slow < 1000 || slow > got.Evaluations/3 {
		t.Errorf("%d of %d calls were slow", slow, got.Evaluations)
	}
	corner := filepath.Join(dir, "corner.svg")
	temper(t, "report", dir, "--figure=corner", "-o", corner)
	if !bytes.Contains(read(t, corner), []byte("Ω")) {
		t.Error("the corner plot lacks its labels")
	}
}
