package run

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/store/shards"
)

// warmStartKey is the entry of a run's identity that says which run it started from.
const warmStartKey = "--init-from"

// warmStart is an earlier run that a new one starts from.
type warmStart struct {
	dir string
	old store.Checkpoint
	// lastDraws holds the last stored row of each series; it is empty if there are no draws.
	lastDraws [][]float64
	notice    func(...string)
}

// findWarmStart opens the run named by InitFrom, unless the new run has started already.
func (s *session) findWarmStart() (*warmStart, error) {
	if s.previous != nil && s.previous.Record.Identity[warmStartKey] != "" {
		if s.resumes() {
			return nil, nil
		}
		if s.job.InitFrom == "" {
			return nil, framework.Invalid("", "%s was to start from another run, and has not got that far; "+
				"run the same command again, with --init-from", s.job.Dir)
		}
	}
	if s.job.InitFrom == "" {
		return nil, nil
	}
	old, err := shards.Open(s.job.InitFrom)
	if err != nil {
		return nil, err
	}
	defer old.Close()
	if len(old.States) == 0 {
		return nil, framework.Invalid("", "%s has no checkpoint of its chains to start from; resume it first", s.job.InitFrom)
	}
	if old.Record.Sharded() && (s.own.first < old.Record.FirstChain ||
		s.own.first+s.own.count > old.Record.FirstChain+old.Record.Chains) {
		return nil, framework.Invalid("", "%s holds only some of its run's chains; merge its shards first", s.job.InitFrom)
	}
	o := &warmStart{dir: s.job.InitFrom, old: old.Checkpoint, notice: s.notice}
	rows, width := old.Rows(store.Kept), old.Columns().Width()
	for series := 0; series < old.Series() && rows > 0; series++ {
		row := make([]float64, width)
		if err := old.Read(store.Kept, series, store.Range{From: rows - 1, To: rows}, store.Range{To: width}, row); err != nil {
			return nil, framework.Invalid("", "cannot start from %s: %v; resume it first", s.job.InitFrom, err)
		}
		o.lastDraws = append(o.lastDraws, row)
	}
	return o, nil
}

// setAlike reports whether the new run has the old one's sampler and proposals, so that what they
// have learned can carry over.
func (o *warmStart) setAlike(record store.Record) bool {
	settings := func(identity map[string]string) map[string]string {
		identity = maps.Clone(identity)
		maps.DeleteFunc(identity, func(key, _ string) bool {
			return !strings.HasPrefix(key, "sampler.") && !strings.HasPrefix(key, "proposal.")
		})
		return identity
	}
	return maps.Equal(settings(o.old.Record.Identity), settings(record.Identity))
}

// sources returns the place of the old chain that each new one starts from. Further chains are left
// out, to find scattered starts of their own; only without a warm-up do they go round the old ones again.
func (o *warmStart) sources(record store.Record) (places []int) {
	for i := range record.Chains {
		place := record.FirstChain + i - o.old.Record.FirstChain
		if place < len(o.old.States) || record.Plan.Warmup == 0 {
			places = append(places, place%len(o.old.States))
		}
	}
	return places
}

// start puts the new chains where the old ones stand, with their tuning if that fits.
func (o *warmStart) start(r *runState) error {
	params := r.parts.Spec().Params
	var columns, sampled framework.Columns
	for _, column := range o.old.Record.Columns() {
		if column.Group == framework.GroupPosterior && !column.Derived {
			sampled = append(sampled, column)
		}
	}
	for _, p := range params {
		column, found := sampled.Find(framework.GroupPosterior, p.Name)
		if !found || !slices.Equal(column.Shape, p.Shape) {
			return framework.Invalid("", "%s has no parameter %s of that shape, so this run cannot start from it; "+
				"leave out --init-from", o.dir, p.Label(p.Size()-1))
		}
		columns = append(columns, column)
	}
	for i, source := range o.sources(r.record) {
		// Chains that descend from one start have no more than one start between them.
		r.starts[i] = cmp.Or(o.old.Tallies[source].Start, fmt.Sprint("chain ", source))
	}
	sameOrder := slices.EqualFunc(columns, sampled, func(a, b framework.Column) bool { return a.Name == b.Name })
	if o.setAlike(r.record) && sameOrder && sameMoves(*o.old.Record.Plan, *r.record.Plan) {
		if o.loadStates(r) {
			return nil
		}
		if err := r.newSampler(); err != nil { // some chains are half loaded
			return err
		}
	}
	if o.lastDraws == nil {
		return framework.Invalid("", "%s has no draws yet, and its tuning does not fit this run's model, sampler and proposals; "+
			"resume it first, or leave out --init-from", o.dir)
	}
	o.notice(fmt.Sprintf("the tuning of %s does not fit this run's model, sampler and proposals, so only its positions are used",
		o.dir))
	return o.copyPositions(r, columns)
}

// loadStates reports whether every state fitted the model.
func (o *warmStart) loadStates(r *runState) bool {
	for i, source := range o.sources(r.record) {
		if framework.Load(r.chains[i], o.old.States[source]) != nil || r.chains[i].Rewind() != nil {
			return false
		}
	}
	return true
}

// copyPositions starts cold walkers at the old ones' last draws. Walkers beyond the old number find
// their own points, since an ensemble that starts at one point could never spread.
func (o *warmStart) copyPositions(r *runState, columns framework.Columns) error {
	walkers := o.old.Record.Walkers()
	for i, source := range o.sources(r.record) {
		for walker := range min(walkers, r.record.Plan.Walkers) {
			row := o.lastDraws[source*walkers+walker]
			var x []float64
			for _, column := range columns {
				x = append(x, row[column.Offset:][:column.Size()]...)
			}
			if err := r.chains[i].SetPosition(0, walker, x); err != nil {
				return framework.Invalid("", "cannot start from %s: %v; leave out --init-from", o.dir, err)
			}
		}
	}
	return nil
}
