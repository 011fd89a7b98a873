package plugins_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"temper.example/temper/internal/testenv"
)

// project is a user's folder, in which the real temper runs.
type project struct {
	t      *testing.T
	dir    string
	temper string
	env    []string
}

func newProject(t *testing.T, files map[string]string) *project {
	t.Parallel()
	p := &project{t: t, dir: filepath.Join(t.TempDir(), "my project"), temper: testenv.Build(t, "cmd/temper")}
	python := filepath.Dir(testenv.Python(t, "numpy", "grpc", "google"))
	p.env = append(os.Environ(), fmt.Sprintf("PATH=%s:%s:%s", filepath.Dir(p.temper), python, os.Getenv("PATH")))
	if err := os.Mkdir(p.dir, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		p.write(name, text)
	}
	return p
}

func (p *project) write(name, text string) {
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644); err != nil {
		p.t.Fatal(err)
	}
}

// read returns nothing for a file that is absent.
func (p *project) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(text)
}

func (p *project) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = p.dir, p.env
	return command
}

// run runs temper, which must exit with the code, and returns all that it printed.
func (p *project) run(code int, args ...string) string {
	p.t.Helper()
	command := p.command(p.temper, args...)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code {
		p.t.Fatalf("temper %q: %v, where the exit code should be %d\n%s", args, err, code, output)
	}
	return string(output)
}

func (p *project) draws(dir string) string {
	p.t.Helper()
	p.run(0, "export", dir, "--format", "csv", "-o", dir+".csv")
	return p.read(dir + ".csv")
}

func (p *project) sameDraws(want, got string) {
	p.t.Helper()
	if draws := p.draws(want); draws == "" || draws != p.draws(got) {
		p.t.Errorf("%s and %s hold different draws", want, got)
	}
}

// near checks that the posterior mean of each name is within some standard deviations of a value.
func (p *project) near(dir string, sds float64, values map[string]float64) {
	p.t.Helper()
	var summary struct {
		Params map[string]struct{ Mean, SD float64 }
	}
	if err := json.Unmarshal([]byte(p.run(0, "summary", dir, "--json")), &summary); err != nil {
		p.t.Fatal(err)
	}
	for name, value := range values {
		if got := summary.Params[name]; !(math.Abs(got.Mean-value) < sds*got.SD) {
			p.t.Errorf("%s is %v ± %v, not %v", name, got.Mean, got.SD, value)
		}
	}
}

func (p *project) await(what string, done func() bool) {
	p.t.Helper()
	for began := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			p.t.Fatalf("waited in vain for %s", what)
		}
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
