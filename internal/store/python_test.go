package store

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"temper.example/temper/framework"
	"temper.example/temper/internal/testenv"
)

func TestArviZReads(t *testing.T) {
	python := testenv.Python(t, "arviz", "h5py", "h5netcdf", "netCDF4")
	r := recordOf(2, 2, 10, 30,
		column(framework.GroupPosterior, "chain", framework.FloatValues),
		column(framework.GroupPosterior, "x", framework.FloatValues, 2, 3),
		column(framework.GroupPosterior, "x_dim_0", framework.FloatValues),
		column(framework.GroupPosterior, "chain_", framework.FloatValues),
		column(framework.GroupPosterior, "k", framework.IntValues, 2),
		column(framework.GroupPosterior, "=σ", framework.FloatValues),
		column(framework.GroupPosterior, "temperature", framework.FloatValues),
		column(framework.GroupStats, "diverging", framework.BoolValues),
		column(framework.GroupTempered, "temperature", framework.FloatValues, 2),
		column(framework.GroupTempered, "x", framework.FloatValues, 2, 2, 3))
	r.Config = strings.Repeat("# é\n", 20_000)
	posterior, segment := filepath.Join(finished(t, r, 25), PosteriorName), filepath.Join(stopped(t, r, 25, 25), segmentName(1))
	if output, err := exec.Command(python, "testdata/read_posterior.py", posterior, segment).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestReaderInH5pyNeverDisturbsTheWriter(t *testing.T) {
	const hold = `import h5py, sys
f = h5py.File(sys.argv[1]); print("open", flush=True); sys.stdin.read()
assert f["posterior/mu"][:].shape == (2, 20)`
	dir := finished(t, recordOf(2, 1, 0, 20), never)
	reader := exec.Command(testenv.Python(t, "h5py"), "-c", hold, filepath.Join(dir, PosteriorName))
	release, err := reader.StdinPipe()
	must(t, err)
	defer release.Close()
	out, err := reader.StdoutPipe()
	must(t, err)
	must(t, reader.Start())
	if !bufio.NewScanner(out).Scan() {
		t.Fatal("h5py could not open the file")
	}
	r, w := recordOf(2, 1, 0, 50), resume(t, dir)
	must(t, finish(w, r, 10))
	must(t, w.Close())
	checkFinished(t, dir, r)
	must(t, release.Close())
	must(t, reader.Wait())
}
