package run

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"temper.example/temper/framework"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/store"
	"temper.example/temper/proposals"
	"temper.example/temper/samplers"
)

// bowl is a standard normal likelihood that a test can tamper with.
type bowl struct {
	tamper  func(*framework.Point)
	derived []framework.Variable
	made    atomic.Int32
	closed  atomic.Int32
}

func (b *bowl) Spec() framework.Spec {
	return framework.Spec{Params: framework.Params{framework.Real("x")}, Derived: b.derived, Gradient: true}
}

func (b *bowl) Evaluate(p *framework.Point) error {
	x := p.X[0]
	if p.LogLike = -x * x / 2; p.WantGradient {
		p.LikeGradient[0] = -x
	}
	for i := range p.Derived {
		p.Derived[i] = 7
	}
	if b.tamper != nil {
		b.tamper(p)
	}
	return nil
}

func (b *bowl) Close() error {
	b.closed.Add(1)
	return nil
}

// after calls act at the nth evaluation.
func after(n int32, act func()) func(*framework.Point) {
	var calls atomic.Int32
	return func(*framework.Point) {
		if calls.Add(1) == n {
			act()
		}
	}
}

type fixture struct {
	*testing.T
	folder string
}

func newFixture(t *testing.T) fixture {
	f := fixture{t, t.TempDir()}
	const text = "seed = 1\nchains = 2\nwarmup = 200\ndraws = 300\nmodel.name = 'bowl'\nparams.x = 'normal(0, 10)'"
	if err := os.WriteFile(filepath.Join(f.folder, "fit.toml"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f fixture) job(model *bowl, dir string, sets ...string) Job {
	registry := &framework.Registry{}
	proposals.Register(registry)
	samplers.Register(registry)
	registry.Models.Add(framework.DefineModel("bowl", "", struct{}{}, func(struct{}, framework.ModelSetup) (framework.Model, error) {
		model.made.Add(1)
		return model, nil
	}))
	return Job{Registry: registry, Config: filepath.Join(f.folder, "fit.toml"), Dir: filepath.Join(f.folder, dir), Set: sets, Workers: 2}
}

// run also returns what the run logged.
func (f fixture) run(job Job) (*Result, string) {
	f.Helper()
	var log strings.Builder
	job.Log = &log
	result, err := Run(f.Context(), job)
	if err != nil {
		f.Fatal(err)
	}
	return result, log.String()
}

func (f fixture) fails(job Job, want string) error {
	f.Helper()
	_, err := Run(f.Context(), job)
	if err == nil || !strings.Contains(err.Error(), want) {
		f.Fatalf("got %v, want an error with %q", err, want)
	}
	return err
}

func (f fixture) open(dir string) *store.Run {
	f.Helper()
	run, err := store.Open(filepath.Join(f.folder, dir))
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { run.Close() })
	return run
}

func (f fixture) endsLikeAnUnbrokenRun(dir string, sets ...string) {
	f.Helper()
	f.run(f.job(&bowl{}, dir, sets...))
	f.run(f.job(&bowl{}, "unbroken", sets...))
	if !reflect.DeepEqual(f.open(dir).States, f.open("unbroken").States) {
		f.Error("the run ends in another state than an unbroken one")
	}
}

func TestHungModelIsAbandoned(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	model := &bowl{tamper: after(1500, func() {
		cancel()
		<-t.Context().Done()
	})}
	if _, err := Run(ctx, f.job(model, "run")); !errors.Is(err, ErrStopped) || model.closed.Load() > 0 {
		t.Fatalf("got %v, and %d models were closed in mid-call", err, model.closed.Load())
	}
	if run := f.open("run"); run.State != store.Stopped || run.Iteration == 0 {
		t.Errorf("the run is %s at iteration %d", run.State, run.Iteration)
	}
	f.endsLikeAnUnbrokenRun("run")
}

func TestPanicsAreErrors(t *testing.T) {
	f := newFixture(t)
	job := f.job(&bowl{}, "run")
	job.Registry.Models[0].New = func(framework.ModelSetup) (framework.Model, error) { panic("while building") }
	_ = f.fails(job, "while building")
	_ = f.fails(f.job(&bowl{tamper: after(1500, func() { panic("in mid-run") })}, "run"), "in mid-run")
	if status := f.open("run").Status; status.State != store.Failed || status.Iteration == 0 {
		t.Errorf("the status is %+v", status)
	}
	f.endsLikeAnUnbrokenRun("run")
}

func TestPilotIsResumedAndRunOnce(t *testing.T) {
	f := newFixture(t)
	const tempered = "sampler.name=parallel-tempering"
	_ = f.fails(f.job(&bowl{tamper: after(5000, func() { panic("in the pilot") })}, "run", tempered), "saved at the pilot")
	f.endsLikeAnUnbrokenRun("run", tempered)

	var calls atomic.Int32
	f.run(f.job(&bowl{tamper: func(*framework.Point) { calls.Add(1) }}, "run", tempered))
	if points := 2 * f.open("run").Record.Plan.Temperatures; int(calls.Load()) != points {
		t.Errorf("opening a finished run took %d calls for %d stored points", calls.Load(), points)
	}
}

func TestInstancesAreMadeOnceAndClosed(t *testing.T) {
	f := newFixture(t)
	model := &bowl{}
	job := f.job(model, "run")
	job.Workers = 7
	f.run(job)
	if made, closed := model.made.Load(), model.closed.Load(); made != 2 || closed != 2 {
		t.Errorf("two chains made %d models and closed %d", made, closed)
	}
}

func TestChangedModelIsRefused(t *testing.T) {
	f := newFixture(t)
	stored := []framework.Variable{{Name: "seven"}}
	f.run(f.job(&bowl{derived: stored}, "run"))
	for want, model := range map[string]*bowl{
		"its log likelihood was":                 {derived: stored, tamper: func(p *framework.Point) { p.LogLike += 0.01 }},
		"is now NaN":                             {derived: stored, tamper: func(p *framework.Point) { p.LogLike = math.NaN() }},
		"its value of seven was 7 and is now 8":  {derived: stored, tamper: func(p *framework.Point) { p.Derived[0]++ }},
		"it stored x, seven and now gives x, y[": {derived: []framework.Variable{{Name: "y", Shape: []int{2}}}},
	} {
		if _, refused := errors.AsType[*framework.InputError](f.fails(f.job(model, "run", "draws=400"), want)); !refused {
			t.Errorf("%s: not an input error", want)
		}
	}
	f.run(f.job(&bowl{derived: stored, tamper: func(p *framework.Point) { p.LogLike *= 1 + 1e-15 }}, "run", "draws=400"))
}

func TestAnotherProcessorContinuesWithANotice(t *testing.T) {
	f := newFixture(t)
	job := f.job(&bowl{}, "run", "stop.time=1ns")
	_ = f.fails(job, "time limit")
	writer, err := store.Resume(job.Dir)
	if err != nil {
		t.Fatal(err)
	}
	moved := writer.Last()
	moved.CPU = "abacus"
	if err := errors.Join(writer.Checkpoint(moved), writer.Close()); err != nil {
		t.Fatal(err)
	}
	if _, log := f.run(f.job(&bowl{}, "run")); !strings.Contains(log, "began on abacus") {
		t.Errorf("the log is %q", log)
	}
}

func TestInitFrom(t *testing.T) {
	f := newFixture(t)
	old, _ := f.run(f.job(&bowl{}, "old"))
	from := func(dir string, sets ...string) Job {
		job := f.job(&bowl{}, dir, append(sets, "warmup=0", "seed=2", "chains=3")...)
		job.InitFrom = old.Dir
		return job
	}
	tuning := func(r *Result, chain int) any { return r.Tallies[chain].Temperatures[0].Moves[0].Tuning }
	tuned, _ := f.run(from("tuned", "params.x=normal(0, 5)"))
	for chain, origin := range []int{0, 1, 0} {
		if !reflect.DeepEqual(tuning(tuned, chain), tuning(old, origin)) || tuned.Tallies[chain].Iterations != 300 {
			t.Errorf("chain %d has the tuning %v, want %v", chain, tuning(tuned, chain), tuning(old, origin))
		}
	}

	// A resume needs the old run no longer.
	_ = f.fails(from("stopped", "params.x=normal(0, 5)", "stop.time=1ns"), "time limit")
	if _, err := Resume(t.Context(), f.job(&bowl{}, "stopped", "stop.time=1h")); err != nil || !reflect.DeepEqual(f.open("stopped").States, f.open("tuned").States) {
		t.Errorf("a stopped run ends differently: %v", err)
	}

	if _, log := f.run(from("placed", "proposal.name=normal", "proposal.std=1e-9")); !strings.Contains(log, "only its positions") {
		t.Errorf("the log is %q", log)
	}
	draw := func(dir string, row int) float64 {
		x := make([]float64, 1)
		if err := f.open(dir).Read(store.Kept, 1, store.Range{From: row, To: row + 1}, store.Range{To: 1}, x); err != nil {
			t.Fatal(err)
		}
		return x[0]
	}
	if last, first := draw("old", 299), draw("placed", 0); math.Abs(first-last) > 1e-7 {
		t.Errorf("the old run ended at %v, and the new one began at %v", last, first)
	}

	_ = f.fails(from("wider", "params.y=flat"), "has no parameter y")
	same := f.job(&bowl{}, "old")
	same.InitFrom = tuned.Dir
	_ = f.fails(same, "--init-from was not set")
}

func TestChainsFromOneChainAreScatteredOrNotConverged(t *testing.T) {
	f := newFixture(t)
	one, _ := f.run(f.job(&bowl{}, "one", "chains=1"))
	for warmup, together := range map[string]bool{"0": true, "200": false} {
		var summary strings.Builder
		job := f.job(&bowl{}, "four"+warmup, "chains=4", "warmup="+warmup, "draws=5000", "stop.ess=500", "stop.time=1ns")
		job.InitFrom, job.Summary = one.Dir, &summary
		_ = f.fails(job, "time limit") // the starts must outlive a stop
		job.Set = job.Set[:len(job.Set)-1]
		result, _ := f.run(job)
		if strings.Contains(summary.String(), "began together") != together || strings.HasPrefix(result.Reason, "reached") == together {
			t.Errorf("with a warm-up of %s:\n%s", warmup, &summary)
		}
	}
}

func TestStopTarget(t *testing.T) {
	f := newFixture(t)
	constant := &bowl{derived: []framework.Variable{{Name: "seven"}}}
	if r, _ := f.run(f.job(constant, "run", "stop.ess=500", "draws=100000", "output.thin=2")); r.Draws != nextCheck(r.Draws) || !strings.HasPrefix(r.Reason, "reached") {
		t.Errorf("%d draws: %s", r.Draws, r.Reason)
	}
	if r, _ := f.run(f.job(&bowl{}, "stuck", "stop.ess=5", "proposal.name=normal", "proposal.std=1e30")); r.Draws != 300 || !strings.Contains(r.Reason, "without reaching") {
		t.Errorf("stuck chains stopped at %d draws: %s", r.Draws, r.Reason)
	}
}

func TestTensorBoardFollowsResumes(t *testing.T) {
	f := newFixture(t)
	f.run(f.job(&bowl{}, "whole", "output.tensorboard=true"))
	f.run(f.job(&bowl{}, "parts", "draws=100"))
	f.run(f.job(&bowl{}, "parts", "output.tensorboard=true"))
	sizes := func(dir string) (found []int64) {
		paths, _ := filepath.Glob(filepath.Join(f.folder, dir, "*", "*", "*tfevents*"))
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil {
				found = append(found, info.Size())
			}
		}
		return found
	}
	if whole, parts := sizes("whole"), sizes("parts"); len(whole) != 2 || whole[0] < 300*8 || !slices.Equal(whole, parts) {
		t.Errorf("the event files have the sizes %v and %v", whole, parts)
	}
}

func TestSchedule(t *testing.T) {
	now := time.Now()
	minute := config.Interval{Time: time.Minute}
	for name, test := range map[string]struct {
		schedule
		want int
	}{
		"first":           {schedule{every: minute}, 1},
		"growing":         {schedule{every: minute, length: 16, iteration: time.Microsecond}, 256},
		"steady":          {schedule{every: minute, length: 500, iteration: time.Millisecond}, 500},
		"slow":            {schedule{every: minute, length: 16, iteration: 100 * time.Millisecond}, 50},
		"glacial":         {schedule{every: minute, length: 1, iteration: time.Hour}, 1},
		"short interval":  {schedule{every: config.Interval{Time: time.Second}, length: 16, iteration: 100 * time.Millisecond}, 10},
		"near the limit":  {schedule{every: minute, length: 500, iteration: time.Millisecond, deadline: now.Add(30 * time.Millisecond)}, 30},
		"on a checkpoint": {schedule{every: config.Interval{Iterations: 100}, length: 500, iteration: time.Microsecond}, 77},
	} {
		test.lastSaved = now
		if got := test.next(123, now); got != test.want {
			t.Errorf("%s: %d iterations, want %d", name, got, test.want)
		}
	}
}

func TestRunThatCannotFitIsRefused(t *testing.T) {
	f := newFixture(t)
	job := f.job(&bowl{}, "run", "params.y={ prior = 'normal(0, 1)', size = 100000 }", "sampler.name=ensemble") // 400,000 walkers
	if _, refused := errors.AsType[*framework.InputError](f.fails(job, "GB of memory")); !refused {
		t.Error("not an input error")
	}
}
