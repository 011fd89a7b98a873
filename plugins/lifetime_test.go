package plugins_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const config = `seed = 1
chains = 2
warmup = 200
draws = 200
[model]
python = "model.py:loglike"
[params]
x = "uniform(-5, 5)"
[checkpoint]
every = 50
`

// model waits, or crashes, at its 500th call and after, if a file tells it to.
const model = `import os, subprocess, time
print("hello from the model")
calls = 0
def loglike(x):
    global calls
    calls += 1
    if calls >= 500 and os.path.exists("crash"):
        open("broken", "w").close()
    if os.path.exists("broken"):
        print("giving up")
        os.abort()
    if calls == 500 and os.path.exists("wait"):
        child = subprocess.Popen(["sleep", "100"])
        open("pids", "w").write(f"{os.getpid()} {child.pid}\n")
        while os.path.exists("wait"):
            time.sleep(0.01)
    return -x * x / 2, {"square": x * x}
`

// start runs temper in a process group of its own, until a plugin has written its processes' ids.
func (p *project) start(args ...string) (command *exec.Cmd, pids []int) {
	command = p.command(p.temper, args...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = command.Process.Kill() })
	p.await("the plugin", func() bool { return strings.HasSuffix(p.read("pids"), "\n") })
	for field := range strings.FieldsSeq(p.read("pids")) {
		pid, _ := strconv.Atoi(field)
		pids = append(pids, pid)
	}
	return command, pids
}

func (p *project) remove(names ...string) {
	for _, name := range names {
		if err := os.Remove(filepath.Join(p.dir, name)); err != nil {
			p.t.Fatal(err)
		}
	}
}

func (p *project) awaitEnd(pids []int) {
	p.t.Helper()
	for _, pid := range pids {
		p.await(fmt.Sprintf("the end of process %d", pid), func() bool {
			stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

func TestNothingOutlivesAKill(t *testing.T) {
	for name, set := range map[string]string{
		"in a call":      "model.lane=true",
		"over gRPC":      "model.lane=false",
		"while starting": `model.interpreter=["sh", "-c", "sleep 100 & echo $$ $! > pids; wait"]`,
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, map[string]string{"run.toml": config, "model.py": model, "wait": ""})
			temporary, err := os.MkdirTemp("/tmp", "short")
			if err != nil {
				t.Fatal(err)
			}
			defer os.RemoveAll(temporary)
			p.env = append(p.env, "TMPDIR="+temporary)
			left := func() int {
				entries, _ := os.ReadDir(temporary)
				return len(entries)
			}
			temper, pids := p.start("run", "run.toml", "--workers", "1", "--set", set)
			if starting := name == "while starting"; starting != (left() > 0) {
				t.Errorf("the temporary folder has %d entries; a socket should be there only until temper connects", left())
			}
			_ = syscall.Kill(-temper.Process.Pid, syscall.SIGKILL)
			_ = temper.Wait()
			p.awaitEnd(pids)
			p.await("an empty temporary folder", func() bool { return left() == 0 })
		})
	}
}

func TestSignalsGiveACleanCheckpoint(t *testing.T) {
	p := newProject(t, map[string]string{"run.toml": config, "model.py": model})
	p.run(0, "run", "run.toml", "-o", "calm")
	// Ctrl-C goes to temper's group. A scheduler signals every process of the job.
	for dir, signal := range map[string]syscall.Signal{"keyboard": syscall.SIGINT, "scheduler": syscall.SIGTERM} {
		p.write("wait", "")
		temper, pids := p.start("run", "run.toml", "--workers", "1", "-o", dir)
		_ = syscall.Kill(-temper.Process.Pid, signal)
		if dir == "scheduler" {
			_ = syscall.Kill(pids[0], signal)
		}
		if _ = temper.Wait(); temper.ProcessState.ExitCode() != 85 {
			t.Errorf("after the %s's signal: %v", dir, temper.ProcessState)
		}
		p.awaitEnd(pids)
		p.remove("wait", "pids")
		p.run(0, "resume", dir)
		p.sameDraws("calm", dir)
	}
}

func TestRepeatedFailureLeavesAGoodCheckpoint(t *testing.T) {
	p := newProject(t, map[string]string{"run.toml": config, "model.py": model})
	p.run(0, "run", "run.toml", "-o", "calm")
	p.write("crash", "")
	contains(t, p.run(1, "run", "run.toml", "--workers", "1"), "the model failed at x = ", "giving up", "in loglike", "is saved at iteration")
	contains(t, p.read("run.run/logs/model.py.0.log"), "hello from the model", "giving up", "died of signal 6")
	p.remove("crash", "broken")
	p.run(0, "run", "run.toml")

	p.write("model.py", `open("started", "w").write("yes")`)
	p.sameDraws("calm", "run.run")
	p.run(0, "summary", "run.run")
	p.run(0, "report", "run.run")
	if p.read("started") != "" {
		t.Error("reading a run started its plugin")
	}
}
