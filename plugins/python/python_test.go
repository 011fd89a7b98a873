package python

import (
	"os"
	"os/exec"
	"testing"

	"temper.example/temper/internal/testenv"
)

func TestPythonPackage(t *testing.T) {
	for _, folder := range []string{"temper", "tests"} {
		if _, err := os.ReadDir(folder); err != nil { // which also tells Go's test cache to watch it
			t.Fatal(err)
		}
	}
	for file, needs := range map[string][]string{
		"test_code":   {"numpy"},
		"test_models": {"numpy", "google"},
		"test_inputs": {"pandas", "polars", "scipy", "arviz", "cloudpickle", "orjson"},
		"test_sample": {"grpc", "pandas", "arviz", "cloudpickle", "orjson"},
		"test_pools":  {"grpc", "cloudpickle", "mpi4py", "distributed", "psutil", "orjson"},
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			test := exec.Command(testenv.OnLoopback(t), testenv.Python(t, needs...),
				"-B", "-m", "unittest", "discover", "-p", file+".py", "tests")
			test.Env = append(os.Environ(), "TEMPER_PROGRAM="+testenv.Build(t, "cmd/temper"))
			if output, err := test.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}
