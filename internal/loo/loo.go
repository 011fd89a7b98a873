// Package loo scores a run by how well it predicts each observation from all the others, with no new fit: by
// Pareto smoothed importance sampling (Vehtari, Gelman and Gabry 2017).
package loo

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"

	"temper.example/temper/internal/parallel"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	"temper.example/temper/framework/psis"
	"temper.example/temper/framework/vec"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/responses"
	"temper.example/temper/internal/store"
)

// fewestDraws leave five in the tail.
const fewestDraws = 25

// heldValues bounds memory. Observations past what fits wait for another pass over the draws. Tests lower it.
var heldValues = 20 << 20

// Score is a run's expected log predictive density.
type Score struct {
	Dir   string
	Draws int
	// ELPD is the sum of Densities, and SE its standard error. Parameters is their effective number.
	ELPD, SE, Parameters float64
	// Densities and Shapes give each observation's log density when it is left out, and its Pareto k.
	Densities, Shapes []float64
	// Limit is the largest k that can be trusted with these draws.
	Limit float64
	// Warnings are the caller's, such as that the run has not converged.
	Warnings []string

	record    store.Record
	stated    []framework.Observed
	responses []responses.Response // those with log likelihoods, in the order of those
	data      *framework.Data
}

// Of scores a run.
func Of(ctx context.Context, source responses.Source) (*Score, error) {
	run := source.Run
	s := &Score{Dir: run.Dir, Draws: run.Series() * run.Rows(store.Kept), record: run.Record}
	switch {
	case run.Record.PriorOnly():
		return nil, framework.Invalid("", "%s holds draws from the prior, so no observation is in it to leave out", run.Dir)
	case s.Draws < fewestDraws:
		return nil, framework.Invalid("", "%s has %d draws, and at least %d are needed; raise draws", run.Dir, s.Draws, fewestDraws)
	}
	s.Limit = min(1-1/math.Log10(float64(s.Draws)), psis.Reliable)
	if err := responses.Open(ctx, source, func(f *responses.Fit) error { return s.measure(ctx, f) }); err != nil {
		return nil, err
	}
	s.ELPD, s.SE = floats.Sum(s.Densities), math.Sqrt(float64(len(s.Densities))*stat.Variance(s.Densities, nil))
	return s, nil
}

func (s *Score) measure(ctx context.Context, f *responses.Fit) error {
	if f.NoPointwise != nil {
		return f.NoPointwise
	}
	if f.Terms < 2 {
		return framework.Invalid("", "the model has one log likelihood for all its data, so nothing would be left to predict it from")
	}
	s.data, s.stated = f.Data, f.Spec.Observed
	s.responses = slices.DeleteFunc(slices.Clone(f.Responses), func(o responses.Response) bool { return o.TermsAt < 0 })
	slices.SortFunc(s.responses, func(a, b responses.Response) int { return a.TermsAt - b.TermsAt })
	workers := runtime.GOMAXPROCS(0)
	efficiency, err := diagnostics.Efficiency(f.Run, diagnostics.Posterior(f.Run.Columns()), workers)
	if err != nil {
		return err
	}
	p := pass{Score: s, fit: f, tail: psis.TailLengthAt(s.Draws, efficiency), workers: workers}
	p.stored = p.storedAt()
	room := psis.Room(p.tail)
	passes := (f.Terms*(room+responses.StretchDraws)-1)/heldValues + 1
	width := (f.Terms-1)/passes + 1
	p.block, p.rooms = make([]float64, width*responses.StretchDraws), make([]float64, width*room)
	s.Densities, s.Shapes = make([]float64, f.Terms), make([]float64, f.Terms)
	leftIn := make([]float64, f.Terms)
	for first := 0; first < f.Terms; first += width {
		if err := p.run(ctx, store.Range{From: first, To: min(first+width, f.Terms)}, leftIn); err != nil {
			return err
		}
	}
	s.Parameters = floats.Sum(leftIn) - floats.Sum(s.Densities)
	return nil
}

// pass goes through the draws once, for some of the observations.
type pass struct {
	*Score
	fit           *responses.Fit
	tail, workers int
	// block holds a stretch of draws, observation by observation. The run has them from the place stored on, if that is not -1.
	stored       int
	block, rooms []float64
}

func (p *pass) run(ctx context.Context, terms store.Range, leftIn []float64) error {
	estimates, room := make([]psis.LeaveOut, terms.Len()), psis.Room(p.tail)
	for i := range estimates {
		estimates[i] = psis.NewLeaveOut(p.tail, p.rooms[i*room:][:0:room])
	}
	for _, stretch := range responses.Stretches(p.fit.Run) {
		if err := p.fill(ctx, stretch, terms); err != nil {
			return err
		}
		err := p.each(ctx, len(estimates), func(i int, scratch []float64) error {
			logLikes := p.block[i*responses.StretchDraws:][:stretch.Rows.Len()]
			if sum := vec.Sum(logLikes); math.IsNaN(sum) || math.IsInf(sum, 0) {
				return framework.Invalid("", "the log likelihood of %s is %v at a draw of %s; mend the model's pointwise values",
					p.describe(terms.From+i), sum, p.Dir)
			}
			estimates[i].Add(logLikes, scratch)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return p.each(ctx, len(estimates), func(i int, scratch []float64) error {
		at := terms.From + i
		p.Densities[at], leftIn[at], p.Shapes[at] = estimates[i].Finish(scratch)
		return nil
	})
}

// fill reads a stretch into the block if the run has stored it, and else asks the model.
func (p *pass) fill(ctx context.Context, s responses.Stretch, terms store.Range) error {
	run := p.fit.Run
	if at := p.stored; at >= 0 {
		columns := store.Range{From: at + terms.From, To: at + terms.To}
		return run.ReadStrided(store.Kept, s.Series, s.Rows, columns, p.block, responses.StretchDraws)
	}
	return p.fit.Evaluate(ctx, run, s, false, func(b responses.Batch) error {
		for i := range terms.Len() {
			own := p.block[i*responses.StretchDraws+b.First-s.Rows.From:]
			for d, logLikes := range b.LogLikes {
				own[d] = logLikes[terms.From+i]
			}
		}
		return nil
	})
}

// storedAt is the place in a row of the model's pointwise values, or -1 if the run lacks them. A run of the
// first edition may have left some terms out of them.
func (p *pass) storedAt() int {
	stored := slices.DeleteFunc(slices.Clone(p.fit.Run.Columns()), func(c framework.Column) bool {
		return c.Group != framework.GroupPointwise
	})
	same := func(c framework.Column, v framework.Variable) bool {
		return c.Name == v.Name && slices.Equal(c.Shape, v.Shape)
	}
	if p.record.Edition() == 1 || !slices.EqualFunc(stored, p.fit.Spec.Pointwise, same) {
		return -1
	}
	return stored[0].Offset
}

// each shares n observations among the workers, some at a time.
func (p *pass) each(ctx context.Context, n int, work func(i int, scratch []float64) error) error {
	const share = 256
	return parallel.For(ctx, p.workers, (n+share-1)/share, func(_, task int) (err error) {
		scratch := make([]float64, psis.Room(p.tail)+responses.StretchDraws)
		for i := task * share; i < min(n, (task+1)*share) && err == nil; i++ {
			err = work(i, scratch)
		}
		return err
	})
}

// observation says where one is in the data. Row and Line count from 1, and are 0 if they are not known.
type observation struct {
	Name string `json:"name"`
	Row  int    `json:"row,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (s *Score) find(term int) observation {
	i := slices.IndexFunc(s.responses, func(o responses.Response) bool { return term < o.TermsAt+o.Terms.Size() })
	o := s.responses[i]
	found := observation{Name: o.Terms.Label(term - o.TermsAt), Row: 1 + o.Row(o.Terms, term-o.TermsAt)}
	if found.Row > 0 && s.data != nil && found.Row <= len(s.data.Lines) {
		found.Row, found.Line = s.data.RowNumber(found.Row-1), int(s.data.Lines[found.Row-1])
	}
	return found
}

func (s *Score) describe(term int) string {
	o := s.find(term)
	if o.Line == 0 {
		return o.Name
	}
	return fmt.Sprintf("%s (%s:%d)", o.Name, s.data.Source, o.Line)
}
