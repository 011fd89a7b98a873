package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"temper.example/temper/framework"
)

func checkRefused(t *testing.T, err error, words string) {
	t.Helper()
	if _, ok := errors.AsType[*framework.InputError](err); !ok || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want an input error with %q", err, words)
	}
}

func TestDrawsDoNotDependOnCheckpoints(t *testing.T) {
	r := recordOf(2, 3, 20, 50)
	for _, every := range []int{1, 13, 20, 70} {
		t.Run(fmt.Sprint(every), func(t *testing.T) { checkFinished(t, finished(t, r, every), r) })
	}
}

func TestFinishFromMemory(t *testing.T) {
	r, dir := recordOf(2, 1, 5, 30), t.TempDir()
	w, err := Create(dir, r)
	must(t, err)
	must(t, finish(w, r, never))
	view, err := w.View()
	must(t, err)
	checkDraws(t, view, 35)
	if w.disk.serial != 1 {
		t.Errorf("%d files of draws were written, want posterior.nc alone", w.disk.serial)
	}
	must(t, w.Close())
	checkFinished(t, dir, r)
}

func TestDraftGivesTheSameRunHoweverItEnds(t *testing.T) {
	const warmup, draws = 400, 2400
	for name, c := range map[string]struct{ draws, every, files int }{
		"as planned":        {draws, never, 1},
		"with a checkpoint": {draws, 1500, 5},
		"with fewer draws":  {draws - 100, never, 2},
		"with more draws":   {draws + 1500, never, 4},
	} {
		t.Run(name, func(t *testing.T) {
			r := recordOf(2, 2, warmup, draws)
			w := begin(t, t.TempDir(), r)
			w.blockValues = 601 * shapeOf(r).values()
			must(t, advance(w, r, 1300, never))
			view, err := w.View()
			must(t, err)
			checkDraws(t, view, 1300)
			r.Draws = c.draws
			must(t, finish(w, r, c.every))
			if w.disk.serial != c.files {
				t.Errorf("%d files of draws were written, want %d", w.disk.serial, c.files)
			}
			must(t, w.Close())
			checkFinished(t, w.dir, r)
		})
	}
}

func TestAnyRangeReadsRight(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(n int) Range {
		from := random.IntN(n + 1)
		return Range{from, from + random.IntN(n-from+1)}
	}
	wide := recordOf(2, 1, 10, 40,
		column(framework.GroupPosterior, "a", framework.FloatValues),
		column(framework.GroupPosterior, "b", framework.FloatValues, 1500),
		column(framework.GroupPosterior, "c", framework.BoolValues, 700))
	for _, r := range []Record{recordOf(2, 2, 600, 1500), wide} {
		rows := r.plannedRows()
		w := begin(t, t.TempDir(), r)
		w.blockValues = rows / 4 * shapeOf(r).values()
		must(t, advance(w, r, rows, rows*3/5))
		view, err := w.View()
		must(t, err)
		for _, run := range []*Run{view, open(t, w.dir), open(t, finished(t, r, never))} {
			for range 60 {
				phase := Phase(random.IntN(2))
				checkRead(t, run, phase, random.IntN(run.Series()), some(run.Rows(phase)), some(run.Columns().Width()))
			}
		}
		if view.Read(Kept, 0, Range{0, r.Draws + 1}, Range{0, 1}, make([]float64, rows)) == nil {
			t.Error("a read past the end gave no error")
		}
	}
}

func TestResumeDropsRowsAfterTheCheckpoint(t *testing.T) {
	r := recordOf(2, 1, 20, 80)
	dir := stopped(t, r, 85, 30)
	if run := open(t, dir); run.Status.State != Stopped || run.Iteration != 60 {
		t.Errorf("the run is %+v", run.Status)
	}
	w := resume(t, dir)
	if last := w.Last(); last.Iteration != 60 || string(last.States[1]) != "chain 1 at 60" || w.Notices() != nil {
		t.Fatalf("resumed from %+v with %q", last, w.Notices())
	}
	must(t, finish(w, r, 30))
	must(t, w.Close())
	checkFinished(t, dir, r)
}

func TestFinishedRunExtends(t *testing.T) {
	dir := finished(t, recordOf(2, 2, 10, 30), never)
	before := open(t, dir)
	for _, draws := range []int{45, 100} {
		r := recordOf(2, 2, 10, draws)
		w := resume(t, dir)
		must(t, w.SetRecord(r))
		must(t, finish(w, r, 25))
		must(t, w.Close())
		checkFinished(t, dir, r)
	}
	checkDraws(t, before, 40)
}

func TestCheckpointDuringPilot(t *testing.T) {
	r, dir := recordOf(1, 1, 0, 10), t.TempDir()
	unplanned := r
	unplanned.Plan = nil
	w, err := Create(dir, unplanned)
	must(t, err)
	must(t, w.Checkpoint(Checkpoint{Record: unplanned, Pilot: []byte{1, 2}, State: Stopped, Reason: "signal"}))
	must(t, w.Close())
	if run := open(t, dir); run.Rows(Kept) != 0 || run.Status.Message != "signal" {
		t.Errorf("the run is %+v", run)
	}
	w = resume(t, dir)
	if last := w.Last(); !slices.Equal(last.Pilot, []byte{1, 2}) || last.States != nil {
		t.Errorf("resumed from %+v", last)
	}
	must(t, w.SetRecord(r))
	must(t, finish(w, r, never))
	must(t, w.Close())
	checkFinished(t, dir, r)
}

func TestCancelledFinishLeavesAStoppedRun(t *testing.T) {
	r := recordOf(2, 1, 0, 90)
	w := begin(t, t.TempDir(), r)
	must(t, advance(w, r, 90, never))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := w.Finish(ctx, checkpointAt(r, 90)); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	must(t, w.Close())
	run := open(t, w.dir)
	if checkDraws(t, run, 90); run.Status.State != Stopped {
		t.Errorf("the run is %s", run.Status.State)
	}
}

func TestFilesStayFewAndReadersAreNeverUpset(t *testing.T) {
	const rows = 300
	r := recordOf(2, 1, 0, rows)
	w := begin(t, t.TempDir(), r)
	writing := start(func() error { return finish(w, r, 1) })
	for seen := 0; writing.busy(); {
		run, err := Open(w.dir)
		must(t, err)
		if run.Notices != nil || run.Iteration < seen || run.Status.State != Running && run.Iteration < rows {
			t.Fatalf("after iteration %d the reader got %+v, %q", seen, run.Status, run.Notices)
		}
		if len(run.files) > mostSegments+1 {
			t.Fatalf("%d files hold %d rows", len(run.files), run.rows)
		}
		seen = run.Iteration
		checkDraws(t, run, seen)
		must(t, run.Close())
	}
	must(t, writing.wait())
	must(t, w.Close())
	checkFinished(t, w.dir, r)
}

func TestMergingCopiesEachRowFewTimes(t *testing.T) {
	const checkpoints = 100_000
	var files []*drawsFile
	copied, most := 0, 0
	for range checkpoints {
		files = append(files, &drawsFile{fileEntry: fileEntry{Rows: 1, BlockRows: 1}})
		most = max(most, len(files))
		if first := firstToMerge(files); first >= 0 {
			for _, f := range files[first+1:] {
				files[first].Rows += f.Rows
			}
			files, copied = files[:first+1], copied+files[first].Rows
		}
	}
	if most > mostSegments || copied > 8*checkpoints {
		t.Errorf("there were up to %d segments, and each row was copied %d times", most, copied/checkpoints)
	}
}

func TestSecondWriterIsRefused(t *testing.T) {
	r := recordOf(1, 1, 0, 10)
	w := begin(t, t.TempDir(), r)
	must(t, w.SetStatus(Status{Phase: "warm-up", Iteration: 3}))
	_, err := Resume(w.dir)
	checkRefused(t, err, "in use")
	if s := open(t, w.dir).Status; !Live(w.dir) || s.State != Running || s.Iteration != 3 {
		t.Errorf("the live run is %+v", s)
	}
	must(t, w.SetStatus(Status{State: Failed, Message: "boom"}))
	must(t, w.Close())
	if s := open(t, w.dir).Status; Live(w.dir) || s.State != Failed || s.Message != "boom" {
		t.Errorf("the failed run is %+v", s)
	}
	_, err = Create(w.dir, r)
	checkRefused(t, err, "holds a run already")

	w = resume(t, w.dir)
	must(t, errors.Join(w.Checkpoint(Checkpoint{Record: r, State: Stopped}), w.Close()))
	if s := open(t, w.dir).Status; s.State != Stopped {
		t.Errorf("the old failure still shows: %+v", s)
	}
}

func TestUsersFilesInARunAreKept(t *testing.T) {
	r := recordOf(1, 1, 0, 50)
	dir, names := stopped(t, r, 20, 10), []string{segmentName(1) + ".bak", "segment-1.h5", "notes.tmp"}
	for _, name := range names {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
	}
	w := resume(t, dir)
	must(t, errors.Join(finish(w, r, 10), w.Close()))
	for _, name := range names {
		must(t, os.Remove(filepath.Join(dir, name)))
	}
	checkFinished(t, dir, r)
}

func TestOtherDirectoriesAreNeverTouched(t *testing.T) {
	for _, name := range []string{"notes.txt", checkpointName, recordName, PosteriorName, ".hidden"} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o644))
		_, err := Resume(dir)
		checkRefused(t, err, "is not a temper run")
		_, err = Create(dir, recordOf(1, 1, 0, 1))
		checkRefused(t, err, "is not a temper run")
		_, err = Open(dir)
		checkRefused(t, err, "holds no temper run")
		_, err = Create(filepath.Join(dir, name), recordOf(1, 1, 0, 1))
		checkRefused(t, err, "is not a directory")
		if names := listing(t, dir); len(names) != 1 || string(readFile(t, dir, name)) != "mine" {
			t.Errorf("the directory now holds %v", names)
		}
	}
	absent := filepath.Join(t.TempDir(), "absent")
	if _, err := Resume(absent); !errors.Is(err, ErrNoRun) || exists(absent, "") {
		t.Errorf("resuming an absent directory gave %v", err)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	dir := finished(t, recordOf(1, 1, 0, 5), never)
	text := strings.Replace(string(readFile(t, dir, recordName)), `"format": 1`, `"format": 2`, 1)
	must(t, os.WriteFile(filepath.Join(dir, recordName), []byte(text), 0o644))
	_, err := Open(dir)
	checkRefused(t, err, "use a newer temper")
	_, err = Resume(dir)
	checkRefused(t, err, "use a newer temper")
}

func TestWideRunIsAssembledInTiles(t *testing.T) {
	r := recordOf(2, 1, 3, 290, append(scalars(150), column(framework.GroupPosterior, "v", framework.FloatValues, 4000))...)
	checkDraws(t, open(t, finished(t, r, 200)), 293)
}

func TestLargePilotStaysWithTheFinishedRun(t *testing.T) {
	r := recordOf(1, 1, 0, 5)
	w, c := begin(t, t.TempDir(), r), checkpointAt(r, 5)
	c.Pilot = bytes.Repeat([]byte("a pilot "), 6<<20)
	must(t, errors.Join(advance(w, r, 5, never), w.Finish(t.Context(), c), w.Close()))
	if !bytes.Equal(open(t, w.dir).Pilot, c.Pilot) {
		t.Error("the pilot's state has changed")
	}
}
