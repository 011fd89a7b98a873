// Package examples_test runs short forms of the examples through the real program.
package examples_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"temper.example/temper/internal/testenv"
)

// execute runs a program, checks its exit code, and returns its standard output.
func execute(t *testing.T, code int, program string, args ...string) []byte {
	t.Helper()
	var log bytes.Buffer
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env, command.Stderr = append(command.Environ(), "OMP_NUM_THREADS=1"), &log
	output, err := command.Output()
	if command.ProcessState.ExitCode() != code {
		t.Fatalf("%s: want exit code %d, got %v\n%s%s", command, code, err, output, &log)
	}
	return output
}

func temper(t *testing.T, args ...string) []byte {
	t.Helper()
	return execute(t, 0, testenv.Build(t, "cmd/temper"), args...)
}

// set turns each KEY=VALUE among the words of line into a --set flag.
func set(line string) (flags []string) {
	for _, setting := range strings.Fields(line) {
		flags = append(flags, "--set="+setting)
	}
	return flags
}

// fit runs a config with some settings, and returns the run's directory.
func fit(t *testing.T, config string, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	temper(t, append([]string{"run", config, "-o", dir}, flags...)...)
	return dir
}

func decode[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return value
}

type summary struct {
	Params map[string]struct {
		SD, Median float64
		Modes      []struct{ Median, Share float64 }
	}
	StopReason string `json:"stop_reason"`
}

func summarise(t *testing.T, dir string) summary {
	t.Helper()
	return decode[summary](t, temper(t, "summary", dir, "--json"))
}

// truth is a parameter's true value, and the widest posterior that would count as having found it.
type truth struct{ value, widest float64 }

// recovers checks that each truth is within three standard deviations of its median.
func (s summary) recovers(t *testing.T, truths map[string]truth) {
	t.Helper()
	for name, want := range truths {
		if p := s.Params[name]; !(math.Abs(p.Median-want.value) < 3*p.SD && p.SD < want.widest) {
			t.Errorf("%s is %v ± %.2g; want %v, with an sd under %v", name, p.Median, p.SD, want.value, want.widest)
		}
	}
}

// column reads the numbers under a name in a CSV table.
func column(t *testing.T, table []byte, name string) (values []float64) {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(table)).ReadAll()
	if err != nil || len(rows) < 2 || !slices.Contains(rows[0], name) {
		t.Fatalf("no column %s (%v) in\n%.300s", name, err, table)
	}
	for _, row := range rows[1:] {
		value, err := strconv.ParseFloat(row[slices.Index(rows[0], name)], 64)
		if err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	return values
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return content
}
