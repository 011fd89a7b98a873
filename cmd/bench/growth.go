package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"temper.example/temper/plugins/python"
)

// command is a row of the table for each way that it serves.
type command struct {
	name    string
	prepare []string // arguments of the commands that must come first
	args    string   // where MORE stands for one draw more than the job has
	ways    string   // a pattern for the ways that it serves
	fixed   []string // sizes that mean nothing to it
}

const run = "run job.toml -o job.run --workers 1"

// A command that only reads a run costs the same however the model was given.
const reads, callsModel = "^formula$", "^(formula|library|plugin|stan|python)$"

var ran = []string{run}

// Whatever a command writes goes in the folder out, which is emptied after it.
var commands = []command{
	{name: "run", args: run},
	{name: "check", args: "check job.toml --workers 1", ways: callsModel + "|scalars"},
	{name: "evidence", prepare: ran, args: "evidence job.run --workers 1", ways: "^(formula|library|plugin)$", fixed: []string{"temperatures"}},
	{name: "resume", prepare: ran, args: "resume job.run --workers 1 --set draws=MORE", ways: callsModel + "|hierarchy|importance"},
	{name: "calibrate", args: "calibrate job.toml --runs 20 --workers 1", ways: reads, fixed: []string{"chains", "temperatures", "draws"}},
	{name: "status", prepare: ran, args: "status job.run", ways: reads},
	{name: "summary", prepare: ran, args: "summary job.run", ways: reads},
	{name: "derive", prepare: ran, args: "derive job.run odds=exp(level+slope)", ways: reads},
	{name: "loo", prepare: ran, args: "loo job.run", ways: reads},
	{name: "report", prepare: ran, args: "report job.run", ways: reads},
	{name: "predict", prepare: ran, args: "predict job.run -o out/predictions.csv", ways: reads},
	{name: "predict-netcdf", prepare: ran, args: "predict job.run --format netcdf -o out/checks.nc", ways: reads},
	{name: "export-netcdf", prepare: ran, args: "export job.run --format netcdf -o out/draws.nc", ways: reads},
	{name: "export-csv", prepare: ran, args: "export job.run --format csv -o out/draws.csv", ways: reads},
	{name: "export-stan-csv", prepare: ran, args: "export job.run --format stan-csv -o out/stan", ways: "^stan$"},
	{name: "export-getdist", prepare: ran, args: "export job.run --format getdist -o out/getdist", ways: reads},
	{name: "export-tensorboard", prepare: ran, args: "export job.run --format tensorboard -o out/events", ways: reads},
	{
		name: "merge", prepare: []string{"run job.toml --shard 1/2 -o first", "run job.toml --shard 2/2 -o second"},
		args: "merge first second -o out/merged", ways: reads,
	},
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
	if err := os.CopyFS(filepath.Join(g.scratch, "package"), python.Source); err != nil {
		return err
	}
	g.costs = map[string]cost{}
	fmt.Print("| Command | Way | Usual |")
	for _, size := range sizes {
		fmt.Printf(" %s ×%d |", size.name, g.factor)
	}
	fmt.Println("\n|" + strings.Repeat("---|", 3+len(sizes)))
	for _, c := range commands {
		for _, w := range ways {
			if regexp.MustCompile(c.ways).MatchString(w.name) {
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
		if !chosen.MatchString(c.name+"/"+w.name+"/"+size.name) || slices.Contains(slices.Concat(c.fixed, w.fixed), size.name) {
			continue
		}
		larger := w.usualJob()
		*size.of(&larger) *= g.factor
		usual, err := g.measure(c, w, w.usualJob())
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
		process := exec.Command(temper, strings.Fields(args)...)
		if w.fromPython {
			process = exec.Command("python3", "sample.py")
			process.Env = append(os.Environ(), "TEMPER_PROGRAM="+temper, "PYTHONPATH="+filepath.Join(g.scratch, "package"))
		}
		if spent, err = execute(folder, process); err != nil {
			return spent, err
		}
		if args == run {
			s, err := summarise(temper, filepath.Join(folder, "job.run"))
			if err != nil {
				return spent, err
			}
			spent.calls = s.Evaluations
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

func execute(folder string, process *exec.Cmd) (cost, error) {
	out := filepath.Join(folder, "out")
	if err := os.Mkdir(out, 0o700); err != nil {
		return cost{}, err
	}
	defer os.RemoveAll(out)
	var log bytes.Buffer
	process.Dir, process.Stderr = folder, &log
	if err := process.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", process, err, &log)
	}
	state := process.ProcessState
	return cost{seconds: (state.UserTime() + state.SystemTime()).Seconds(), megabytes: float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}, nil
}
