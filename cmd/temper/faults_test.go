package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"temper.example/temper/internal/store"
	"temper.example/temper/internal/testenv"
)

// The model does what the file "orders" says, from its 200th call on.
const obedientModel = `import os, pathlib, time
here, calls = pathlib.Path(__file__).parent, 0

def loglike(x):
    global calls
    calls += 1
    if calls >= 200 and (here / "orders").exists():
        order = (here / "orders").read_text()
        (here / "pid.tmp").write_text(str(os.getpid()))
        (here / "pid.tmp").rename(here / "pid")
        if order == "hang":
            time.sleep(600)
        raise ValueError("the detector is off")
    return -0.5 * x * x
`

func obedientProject(t *testing.T, order string) project {
	p := newProject(t, fmt.Sprintf(`seed = 1
chains = 1
warmup = 100
draws = 200
model = { python = "model.py:loglike", interpreter = %q }
params.x = "normal(0, 3)"
proposal = [{ name = "adaptive-normal" }]
`, testenv.Python(t, "numpy", "grpc")))
	p.write("model.py", obedientModel)
	p.expect(0, "run fit.toml -o whole")
	p.write("orders", order)
	return p
}

// resumesToTheSameBits also checks that the first turn had saved something.
func (p project) resumesToTheSameBits() {
	p.Helper()
	if p.open("fit.run").Iteration == 0 {
		p.Error("no iteration was saved")
	}
	p.must(os.RemoveAll(p.path("orders")))
	p.expect(0, "run fit.toml")
	p.same("whole", "fit.run")
}

func TestStopsInMidCall(t *testing.T) {
	for name, signal := range map[string]os.Signal{"term": syscall.SIGTERM, "int": syscall.SIGINT, "usr1": syscall.SIGUSR1, "time": nil} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := obedientProject(t, "hang")
			const limit = 4 * time.Second
			asked, line := time.Now().Add(limit), "run fit.toml"
			if signal == nil {
				line += " --set stop.time=" + limit.String()
			}
			c := p.start(line)
			p.awaitFile("pid")
			if signal != nil {
				p.expect(0, "status fit.run --json", `"state": "running"`)
				asked = time.Now()
				p.must(c.Process.Signal(signal))
			}
			p.ends(c, 85, "run the same command again")
			if took := time.Since(asked); took > 5*time.Second {
				t.Errorf("stopping took %v", took)
			}
			pid, err := os.ReadFile(p.path("pid"))
			p.must(err)
			if state, err := os.ReadFile("/proc/" + string(pid) + "/stat"); err == nil && !strings.Contains(string(state), ") Z") {
				t.Errorf("the plugin is still there: %s", state)
			}
			p.expect(0, "status fit.run", "stopped")
			p.resumesToTheSameBits()
		})
	}
}

func TestPluginErrorLeavesAGoodCheckpoint(t *testing.T) {
	t.Parallel()
	p := obedientProject(t, "fail")
	p.expect(1, "run fit.toml", "the detector is off", "x = ", "is saved at iteration")
	p.expect(0, "status fit.run", "failed", "the detector is off")
	p.resumesToTheSameBits()
	p.expect(0, "status fit.run", "finished")
}

func TestLiveDirectoryIsRefused(t *testing.T) {
	t.Parallel()
	p := obedientProject(t, "hang")
	c := p.start("run fit.toml --set checkpoint.every=20")
	p.awaitFile("pid")
	p.expect(2, "run fit.toml", "in use")
	p.expect(2, "resume fit.run", "in use")
	p.expect(0, "summary fit.run")
	p.must(c.Process.Kill())
	c.wait()
	p.expect(0, "status fit.run", "stopped")
	p.resumesToTheSameBits()
}

var longer = strings.Replace(tempered, "draws = 20", "draws = 400", 1)

func TestFailedWrites(t *testing.T) {
	t.Parallel()
	p := newProject(t, longer)
	p.expect(0, "run fit.toml -o whole")
	// The limits, in blocks of 512 bytes, stop the record, a checkpoint and the final assembly.
	for _, blocks := range []int{0, 8, 400} {
		script := fmt.Sprintf(`ulimit -f %d && exec "$0" run fit.toml --set checkpoint.every=200`, blocks)
		p.ends(p.launch("sh", "-c", script, p.binary), 1, "file too large")
	}
	p.expect(0, "status fit.run", "failed")
	p.resumesToTheSameBits()
}

func TestDamageIsRecomputed(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"flipped":   func(b []byte) []byte { b[len(b)*2/3] ^= 4; return b },
		"truncated": func(b []byte) []byte { return b[:len(b)/2] },
	} {
		for _, files := range []string{"checkpoint.h5", "checkpoint*.h5", "segment-*.h5", "posterior.nc"} {
			t.Run(name+" "+files, func(t *testing.T) {
				t.Parallel()
				p := newProject(t, longer)
				p.expect(0, "run fit.toml -o whole")
				p.expect(0, "run fit.toml --set draws=100")
				for range 4 {
					p.expect(85, "run fit.toml --set stop.time=1ns")
				}
				paths, _ := filepath.Glob(p.path("fit.run", files))
				if paths == nil {
					t.Fatalf("the run has no %s", files)
				}
				for _, path := range paths {
					content, err := os.ReadFile(path)
					p.must(err)
					p.must(os.WriteFile(path, damage(content), 0o644))
				}
				p.expect(0, "run fit.toml", "going back")
				p.same("whole", "fit.run")
			})
		}
	}
}

func TestOpenReaderDisturbsNothing(t *testing.T) {
	t.Parallel()
	python := testenv.Python(t, "h5py")
	p := newProject(t, longer)
	p.expect(0, "run fit.toml -o whole")
	p.expect(0, "run fit.toml --set draws=100")
	const reader = `import h5py, subprocess, sys
with h5py.File("fit.run/posterior.nc") as draws, h5py.File("fit.run/checkpoint.h5"):
    before = draws["posterior/a"][...]
    subprocess.run([sys.argv[1], "run", "fit.toml"], check=True)
    assert (draws["posterior/a"][...] == before).all()
`
	p.ends(p.launch(python, "-c", reader, p.binary), 0)
	p.same("whole", "fit.run")
}

func TestFinishedRunIsLeftAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, tempered)
	p.expect(0, "run fit.toml")
	listing := func() (files []string) {
		entries, err := os.ReadDir(p.path("fit.run"))
		p.must(err)
		for _, entry := range entries {
			info, err := entry.Info()
			p.must(err)
			files = append(files, fmt.Sprint(info.Name(), info.Size(), info.ModTime()))
		}
		return files
	}
	before := fmt.Sprint(listing())
	p.expect(0, "run fit.toml", "finished already", "scale")
	p.expect(0, "resume fit.run --set draws=3 --set checkpoint.every=1")
	p.expect(2, "run fit.toml --set seed=9", "seed was 3 and is now 9")
	if after := fmt.Sprint(listing()); after != before || p.open("fit.run").Rows(store.Kept) != 20 {
		t.Errorf("the files were\n%s\nand are now\n%s", before, after)
	}
}
