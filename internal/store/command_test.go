package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"temper.example/temper/internal/testenv"
)

// folder is a place to run the real program in.
type folder struct {
	*testing.T
	dir, program string
}

// newFolder holds a copy of the stored runs and their config.
func newFolder(t *testing.T) folder {
	f := folder{t, t.TempDir(), testenv.Build(t, "cmd/temper")}
	must(t, os.CopyFS(f.dir, os.DirFS("testdata/format1")))
	return f
}

// temper runs a command, whose words hold no spaces, and returns its standard output and error.
func (f folder) temper(code int, command string) (stdout, stderr string) {
	f.Helper()
	var out, errs strings.Builder
	c := exec.Command(f.program, strings.Fields(command)...)
	c.Dir, c.Stdout, c.Stderr = f.dir, &out, &errs
	if err := c.Run(); c.ProcessState.ExitCode() != code {
		f.Fatalf("temper %s: %v, want exit code %d\n%s", command, err, code, &errs)
	}
	return out.String(), errs.String()
}

func (f folder) refuses(command, words string) {
	f.Helper()
	if _, said := f.temper(2, command); !strings.Contains(said, words) {
		f.Errorf("temper %s said %q, want %q", command, said, words)
	}
}

func (f folder) draws(run string) string {
	f.Helper()
	text, _ := f.temper(0, "export --format csv -o - "+run)
	return text
}

func (f folder) results(run string) (r struct {
	Params                  map[string]map[string]any
	Acceptance, Evaluations any
	Evidence                map[string]any
},
) {
	f.Helper()
	text, _ := f.temper(0, "summary --json "+run)
	must(f, json.Unmarshal([]byte(text), &r))
	return r
}

// The runs in testdata/format1 stand for users' old ones, so once released they are never regenerated.
func TestStoredRunsOpenAndResume(t *testing.T) {
	f := newFolder(t)
	for name, state := range map[string]State{"finished": Finished, "stopped": Stopped} {
		run := open(t, filepath.Join(f.dir, name))
		if run.Status.State != state || run.Notices != nil || run.Rows(Kept) == 0 {
			t.Fatalf("%s is %+v, with %q", name, run.Status, run.Notices)
		}
		before := strings.Split(f.draws(name), "\n")
		f.temper(0, "resume --set draws=2000 "+name)
		after := strings.Split(f.draws(name), "\n")
		if n := 1 + run.Rows(Kept); len(after) != 2+2*2000 || !slices.Equal(before[:n], after[:n]) {
			t.Errorf("%s has %d lines after a resume, or its first draws changed", name, len(after))
		}
		if mean := f.results(name).Params["y"]["mean"].(float64); mean < 4.7 || mean > 5.3 {
			t.Errorf("the mean of y in %s is %v, want 5", name, mean)
		}
	}
}

func TestStoredTuningResumes(t *testing.T) {
	f := newFolder(t)
	f.temper(0, "resume --set draws=2000 learned")
	// x is nearly the logarithm of a gamma(2) variable, and z has half the mean of a squared normal.
	for name, want := range map[string]float64{"x": 0.423, "z": 0.5} {
		if got := f.results("learned").Params[name]; math.Abs(got["mean"].(float64)-want) > 0.1 || got["ess_bulk"].(float64) < 800 {
			t.Errorf("%s has %v, want the mean %v from well tuned proposals", name, got, want)
		}
	}
}

func TestMergeIsTheSingleRun(t *testing.T) {
	for name, sampler := range map[string]string{
		"tempered": "[sampler]\nname = 'parallel-tempering'\n[output]\nhot = true\nwarmup = true\nthin = 2",
		"ensemble": "[sampler]\nname = 'ensemble'",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			config, _, _ := strings.Cut(string(readFile(t, f.dir, "fit.toml")), "[[proposal]]")
			must(t, os.WriteFile(filepath.Join(f.dir, "fit.toml"), []byte(strings.Replace(config, "chains = 2", "chains = 5", 1)+sampler), 0o644))
			for i := range 3 {
				f.refuses("merge fit.run -o all", []string{"no temper run", "missing", "missing"}[i])
				f.temper(0, fmt.Sprintf("run fit.toml --shard %d/3", i+1))
				f.temper(0, "status fit.run")
			}
			f.temper(0, "run fit.toml -o single")
			want := f.results("single")
			if (want.Evidence["log_z"] != nil) != (name == "tempered") || !reflect.DeepEqual(f.results("fit.run"), want) {
				t.Errorf("the shards' summary differs from %v", want)
			}
			f.temper(0, "merge fit.run -o fit.run")
			for _, step := range []string{"merged", "extended"} {
				if !reflect.DeepEqual(f.results("fit.run"), f.results("single")) ||
					!slices.Equal(readFile(t, f.dir, "fit.run", PosteriorName), readFile(t, f.dir, "single", PosteriorName)) {
					t.Errorf("the %s run differs from the single one", step)
				}
				f.temper(0, "resume fit.run --set draws=250")
				f.temper(0, "resume single --set draws=250")
			}
			f.temper(0, "run fit.toml --shard 3/3 --set model.mean=[0,0] -o other")
			f.refuses("merge fit.run/shard-1-of-3 fit.run/shard-2-of-3 other -o all", "model.mean")
		})
	}
}

func TestExportCommand(t *testing.T) {
	f := newFolder(t)
	f.temper(0, "run fit.toml --set draws=5000 --set proposal.std=0.5")
	text, said := f.temper(0, "export fit.run --format csv -o - --independent")
	if lines := strings.Count(text, "\n"); lines < 2*5000/250 || lines > 2*5000/15 {
		t.Errorf("%d lines are independent draws of a chain with small steps: %s", lines, said)
	}
	f.temper(0, "run fit.toml -o few --set draws=3")
	f.refuses("export few --format csv -o x --independent", "not known")
	f.refuses("export fit.run --format cvs -o x", "choose from")
	f.refuses("export fit.run --format csv -o fit.toml", "own files")
	f.refuses("export fit.run --format netcdf -o finished/posterior.nc", "own files")
	f.refuses("export . --format csv -o x", "no temper run")
	must(t, errors.Join(os.Remove(filepath.Join(f.dir, "stopped", checkpointName)), os.Remove(filepath.Join(f.dir, "stopped", previousName))))
	f.refuses("export stopped --format csv -o x", "no draws yet")
}

func TestSubmitCommand(t *testing.T) {
	f := newFolder(t)
	unseeded := strings.Replace(string(readFile(t, f.dir, "fit.toml")), "seed = 1", "", 1)
	must(t, os.WriteFile(filepath.Join(f.dir, "fit.toml"), []byte(unseeded), 0o644))
	if script, _ := f.temper(0, "submit fit.toml --dry-run -- --mem=1G"); !strings.Contains(script, "--array=1-2\n") ||
		!strings.Contains(script, "--set seed=") || !strings.Contains(script, " --mem=1G") || exists(f.dir, "fit.run") {
		t.Errorf("the script is\n%s", script)
	}
	f.temper(0, "run fit.toml --shard 2/2 --set seed=77")
	if script, _ := f.temper(0, "submit fit.toml --dry-run"); !strings.Contains(script, "--set seed=77 ") {
		t.Errorf("the shards' seed is not kept:\n%s", script)
	}
	f.refuses("submit fit.toml --dry-run --shards 1", "split into 2")
	f.refuses("submit fit.toml --dry-run --shards 3 -o new", "cannot fill")
	f.refuses("submit fit.toml --dry-run --set stop.ess=100", "needs all the chains")
	f.refuses("submit fit.toml --dry-run -o finished", "has no shards")
	f.refuses("submit fit.toml --dry-run -o .", "not a temper run")
}
