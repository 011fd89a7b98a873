package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

// command is a row of the table for each way that it serves.
type command struct {
	name     string
	prepare  []string // arguments of the commands that must come first
	args     string   // where MORE stands for one draw more than the job has
	everyWay bool     // the others only read a run, so the first way will do
}

const run = "run job.toml -o job.run --workers 1"

var commands = []command{
	{name: "run", args: run, everyWay: true},
	{name: "check", args: "check job.toml --workers 1", everyWay: true},
	{name: "resume", prepare: []string{run}, args: "resume job.run --workers 1 --set draws=MORE", everyWay: true},
	{name: "status", prepare: []string{run}, args: "status job.run"},
	{name: "summary", prepare: []string{run}, args: "summary job.run"},
	{name: "report", prepare: []string{run}, args: "report job.run"},
	{name: "predict", prepare: []string{run}, args: "predict job.run -o predictions.csv"},
	{name: "export-netcdf", prepare: []string{run}, args: "export job.run --format netcdf -o draws.nc"},
	{name: "export-csv", prepare: []string{run}, args: "export job.run --format csv -o draws.csv"},
	{name: "export-getdist", prepare: []string{run}, args: "export job.run --format getdist -o getdist"},
	{name: "export-tensorboard", prepare: []string{run}, args: "export job.run --format tensorboard -o events"},
	{name: "merge", prepare: []string{"run job.toml --shard 1/2 -o first", "run job.toml --shard 2/2 -o second"}, args: "merge first second -o merged"},
}

// growth measures each command on the usual job, and on that job grown in one size at a time.
type growth struct {
	temper, model string
	factor        int

	scratch string
	costs   map[string]cost // by folder and arguments, so that nothing runs twice
}

// cost is the CPU time of a command and its plugins, and the peak memory of the largest of them.
type cost struct{ seconds, megabytes, calls float64 }

// print writes a Markdown table of the cells that match the pattern, a row at a time.
func (g *growth) print(pattern string) error {
	chosen, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	if g.scratch, err = os.MkdirTemp("", "temper-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(g.scratch)
	g.costs = map[string]cost{}
	fmt.Print("| Command | Way | Usual |")
	for _, size := range sizes {
		fmt.Printf(" %d %s |", *size.of(&usualJob)*g.factor, size.name)
	}
	fmt.Println("\n|" + strings.Repeat("---|", 3+len(sizes)))
	for _, c := range commands {
		for i, w := range ways {
			if i == 0 || c.everyWay {
				if err := g.printRow(chosen, c, w); err != nil {
					return fmt.Errorf("%s/%s: %w", c.name, w.name, err)
				}
			}
		}
	}
	if len(g.costs) == 0 {
		return fmt.Errorf("no cell matches %q; their names are like run/python/rows", pattern)
	}
	return nil
}

func (g *growth) printRow(chosen *regexp.Regexp, c command, w way) error {
	cells := make([]string, 1+len(sizes))
	for i, size := range sizes {
		if !chosen.MatchString(c.name + "/" + w.name + "/" + size.name) {
			continue
		}
		larger := usualJob
		*size.of(&larger) *= g.factor
		usual, err := g.measure(c, w, usualJob)
		if err != nil {
			return err
		}
		grown, err := g.measure(c, w, larger)
		if err != nil {
			return err
		}
		cells[0] = fmt.Sprintf("%.3f s, %.0f MB", usual.seconds, usual.megabytes)
		cells[1+i] = fmt.Sprintf("%.2f s (×%.1f), %.0f MB (×%.1f)", grown.seconds, grown.seconds/usual.seconds, grown.megabytes, grown.megabytes/usual.megabytes)
		if c.args == run {
			cells[0] += fmt.Sprintf(", %.0f calls", usual.calls)
			cells[1+i] += fmt.Sprintf(", calls ×%.1f", grown.calls/usual.calls)
		}
	}
	if cells[0] != "" {
		fmt.Printf("| %s | %s | %s |\n", c.name, w.name, strings.Join(cells, " | "))
	}
	return nil
}

func (g *growth) measure(c command, w way, j job) (spent cost, err error) {
	temper, errTemper := locate(g.temper)
	model, errModel := locate(g.model)
	if w.library {
		temper = model
	}
	folder := filepath.Join(g.scratch, fmt.Sprint(w.name, j))
	if err := errors.Join(errTemper, errModel, os.MkdirAll(folder, 0o700), j.write(folder, w, model)); err != nil {
		return spent, err
	}
	for _, args := range append(c.prepare, strings.ReplaceAll(c.args, "MORE", strconv.Itoa(j.draws+1))) {
		known := false
		if spent, known = g.costs[folder+args]; known {
			continue
		}
		if spent, err = execute(folder, temper, args); err != nil {
			return spent, err
		}
		g.costs[folder+args] = spent
	}
	return spent, nil
}

// locate gives a program a path that holds in any folder.
func locate(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func execute(folder, temper, args string) (cost, error) {
	var log bytes.Buffer
	process := exec.Command(temper, strings.Fields(args)...)
	process.Dir, process.Stderr = folder, &log
	if err := process.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", args, err, &log)
	}
	state := process.ProcessState
	spent := cost{seconds: (state.UserTime() + state.SystemTime()).Seconds(), megabytes: float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
	if args != run {
		return spent, nil
	}
	s, err := summarise(temper, filepath.Join(folder, "job.run"))
	spent.calls = s.Evaluations
	return spent, err
}
