package summary

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"temper.example/temper/internal/store"
	"temper.example/temper/internal/testenv"
	"temper.example/temper/internal/testrun"
)

// command runs temper, and returns its peak memory in MB.
func command(b *testing.B, program string, args ...string) float64 {
	b.Helper()
	c := exec.Command(program, args...)
	if c.Stderr = b.Output(); c.Run() != nil {
		b.Fatalf("temper %v failed", args)
	}
	return float64(c.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

// BenchmarkAgainstArviZ times the whole command on 4 chains of 1,000 draws of 1,000 parameters.
func BenchmarkAgainstArviZ(b *testing.B) {
	python, program := testenv.Python(b, "arviz"), testenv.Build(b, "cmd/temper")
	dir := testrun.Run{Chains: 4, Draws: 1000, Variables: []testrun.Variable{correlated(testrun.Normal("x", 1000), 0.3)}}.Write(b)
	for b.Loop() {
		command(b, program, "summary", dir, "--json")
	}
	output, err := exec.Command(python, "testdata/time_arviz.py", filepath.Join(dir, store.PosteriorName)).Output()
	if err != nil {
		b.Fatal(err)
	}
	seconds, err := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(seconds, "arviz-s")
	b.ReportMetric(seconds/b.Elapsed().Seconds()*float64(b.N), "times-faster")
}

// BenchmarkLargeRun measures summary and report on runs of TEMPER_LARGE_MB megabytes (default 200).
func BenchmarkLargeRun(b *testing.B) {
	megabytes, err := strconv.Atoi(os.Getenv("TEMPER_LARGE_MB"))
	if err != nil {
		megabytes = 200
	}
	program, values := testenv.Build(b, "cmd/temper"), megabytes*1_000_000/8
	for _, c := range []struct {
		name  string
		draws int
	}{{"wide", 1000}, {"square", 500_000}, {"long", values / 4 / 2}} {
		b.Run(c.name, func(b *testing.B) {
			dir := testrun.Run{Chains: 4, Draws: c.draws, Variables: []testrun.Variable{testrun.Normal("x", max(values/4/c.draws, 1))}}.Write(b)
			for b.Loop() {
				b.ReportMetric(command(b, program, "summary", dir, "--json"), "summary-MB")
				b.ReportMetric(command(b, program, "report", dir), "report-MB")
			}
			page, err := os.Stat(filepath.Join(dir, "report.html"))
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(page.Size())/1e6, "page-MB")
		})
	}
}
