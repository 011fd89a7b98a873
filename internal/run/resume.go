package run

import (
	"encoding/json"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"

	"temper.example/temper/framework"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/recheck"
	"temper.example/temper/internal/store"
)

// refuse is the error for a resume that would not continue the same chains.
func (s *session) refuse(differences ...string) error {
	const mostShown = 10
	if extra := len(differences) - mostShown; extra > 0 {
		differences = append(differences[:mostShown], fmt.Sprintf("and %d more", extra))
	}
	return framework.Invalid("", "%s holds another run, and was left as it is:\n  %s\nUndo the change, or start a new run with "+
		"`temper run CONFIG -o NEW_DIR` (add --init-from %[1]s to start it from this one).",
		s.job.Dir, strings.Join(differences, "\n  "))
}

// matchRecord refuses a config or data that would not continue the directory's run, if it has one.
func (s *session) matchRecord(r *runState) error {
	if s.previous == nil {
		return nil
	}
	old, now := s.previous.Record, &r.record
	now.Probes = old.Probes
	if old.Plan != nil && (old.Identity["warmup"] == now.Identity["warmup"] || s.config.Warmup == old.Plan.Warmup) {
		// An automatic warm-up keeps the length that it was given, and that may be stated.
		r.setup.Warmup = old.Plan.Warmup
		inherit(now.Identity, old.Identity, "warmup")
	}
	if old.Edition() == 1 && old.Hashes["data"] == now.Hashes["data"] && !s.hasDataTable() {
		// This version may read the file in another way. Whether that changes the model shows in its answers.
		inherit(now.Identity, old.Identity, "model.data")
	}
	differences := config.Identity(now.Identity).Differences(old.Identity)
	if old.TotalChains == now.TotalChains && (old.FirstChain != now.FirstChain || old.Chains != now.Chains) {
		differences = append(differences, fmt.Sprintf("--shard: it holds chains %d to %d, and not %d to %d",
			old.FirstChain+1, old.FirstChain+old.Chains, now.FirstChain+1, now.FirstChain+now.Chains))
	}
	if differences != nil {
		return s.refuse(differences...)
	}
	return nil
}

func inherit(to, from map[string]string, key string) {
	delete(to, key)
	if from[key] != "" {
		to[key] = from[key]
	}
}

// restore loads the stored chains, and makes sure that the model gives their points the same answers.
func (s *session) restore(r *runState) error {
	old := s.previous
	if difference := planDifference(*old.Record.Plan, *r.record.Plan); difference != "" {
		return s.cannotContinue(difference)
	}
	for i, chain := range r.chains {
		if err := framework.Load(chain, old.States[i]); err != nil {
			return s.cannotContinue(fmt.Sprintf("the model or a proposal has changed: %v", err))
		}
		r.starts[i] = old.Tallies[i].Start
	}
	return s.refuseChange(s.comparison().Points(s.halted, r.points(), recheck.Effort{Fewest: 256}))
}

// planDifference names a way in which two plans run or store differently, or is empty.
func planDifference(old, now framework.Plan) string {
	values := func(plan framework.Plan) (labels []string) {
		for _, span := range diagnostics.Posterior(plan.Columns) {
			labels = append(labels, span.Column.Label(span.Width-1))
		}
		return labels
	}
	oldColumns, _ := json.Marshal(old.Columns) // plain data cannot fail
	columns, _ := json.Marshal(now.Columns)
	switch {
	case !slices.Equal(values(old), values(now)):
		return fmt.Sprintf("the model has changed: it stored %s and now gives %s", humanize.List(values(old), 12), humanize.List(values(now), 12))
	case !sameMoves(old, now):
		return "the model has changed, and with it the default proposals"
	case !slices.Equal(oldColumns, columns) || old.Walkers != now.Walkers:
		return "the model has changed, and with it what a draw holds"
	}
	return ""
}

func sameMoves(a, b framework.Plan) bool {
	return slices.EqualFunc(a.Moves, b.Moves, func(a, b framework.PlannedMove) bool { return a.Name == b.Name })
}

// changeNotices tells of changes that leave a valid chain, but perhaps not the same one.
func changeNotices(old *store.Checkpoint, now store.Record) []string {
	const valid = "the chains are still valid, but may not be those that an unbroken run would give"
	var notices []string
	if old.CPU != "" && old.CPU != cpuClass() {
		notices = append(notices, fmt.Sprintf("this run began on %s and continues on %s; %s", old.CPU, cpuClass(), valid))
	}
	if old.Record.Version != now.Version {
		notices = append(notices, fmt.Sprintf("this run began under temper %s and continues under %s; %s", old.Record.Version,
			now.Version, valid))
	}
	for _, table := range slices.Sorted(maps.Keys(now.Hashes)) {
		if before := old.Record.Hashes[table]; table != "data" && before != "" && before != now.Hashes[table] {
			notices = append(notices, fmt.Sprintf("the plugin of %s has been rebuilt or edited since the last checkpoint", table))
		}
	}
	return notices
}

func (s *session) hasDataTable() bool {
	r := s.config.Reading
	return r.DropMissing || r.ImputeMissing || len(r.Columns)+len(r.Categories)+len(r.Joins) > 0
}

// cpuClass names the processors on which math gives the same bits as on this one.
func cpuClass() string {
	if runtime.GOARCH == "amd64" && cpu.X86.HasFMA {
		return "amd64 with FMA"
	}
	return runtime.GOARCH
}
