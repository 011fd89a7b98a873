package run

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"temper.example/temper/framework"
	"temper.example/temper/internal/components"
	"temper.example/temper/internal/pluginhost"
	"temper.example/temper/internal/recheck"
	"temper.example/temper/internal/store"
)

// ErrPlugin is the error for a model that runs as a plugin, when none may start.
var ErrPlugin = errors.New("the model runs as a plugin")

// Reopening says how to build the model of a stored run.
type Reopening struct {
	// Plugins lets the model's plugin start. Without it the registry's model of the same name stands in, if it gives the
	// run's densities, and otherwise the error is [ErrPlugin].
	Plugins bool
	// Recheck refuses a model that no longer gives the run's densities.
	Recheck bool
	// Observations builds the model with its likelihood, even for a run of the prior alone, and with the
	// log likelihoods of single observations if it can give them.
	Observations bool
}

// Reopened is the components of a stored run, less its sampler.
type Reopened struct {
	*components.Set
	// NoPointwise is the model's reason, if it gave one, for having no Spec.Pointwise.
	NoPointwise error
}

// Reopen builds a run's model from its recorded config, whose program and data must not have changed. It keeps any
// plugin running until visit returns or, soon after, ctx ends. It writes no file.
func Reopen(ctx context.Context, job Job, stored *store.Run, how Reopening, visit func(Reopened) error) error {
	return inMemory(ctx, job, stored, func(s *session) error {
		c, m := s.config, Reopened{Set: s.parts}
		c.Proposals, c.Sampler.Name, c.PriorOnly = nil, "", c.PriorOnly && !how.Observations
		standsIn := !how.Plugins && (c.Model.Options["plugin"] != nil || c.Model.Options["python"] != nil)
		if standsIn && !slices.Contains(s.job.Registry.Models.Names(), c.Model.Name) {
			return ErrPlugin
		}
		for i := 0; standsIn && i < len(pluginhost.Keys); i++ {
			delete(c.Model.Options, pluginhost.Keys[i].Name)
		}
		if c.StanProgram() != stored.Record.Identity["model.stan"] {
			return framework.Invalid("", "the Stan program has changed or gone since %s was fitted; restore it, or run again", stored.Dir)
		}
		if err := m.Find(); err != nil {
			return m.Explain(err)
		}
		if err := m.CheckData(stored); err != nil {
			return err
		}
		if how.Observations {
			m.NoPointwise = askForPointwise(m.Set, !stored.Record.PriorOnly())
		}
		if how.Recheck || standsIn {
			if err := s.recheckStored(stored); err != nil && standsIn {
				return ErrPlugin
			} else if err != nil {
				return m.Explain(err)
			}
		}
		return visit(m)
	})
}

// askForPointwise returns the model's reason, if it refuses.
func askForPointwise(p *components.Set, leaveOneOut bool) error {
	p.Setup.Pointwise, p.Setup.LeaveOneOut = true, leaveOneOut
	p.Reset()
	_, refusal := p.Model(0)
	if refusal != nil {
		p.Setup.Pointwise = false
		p.Reset()
	}
	return p.Explain(refusal)
}

func (s *session) recheckStored(stored *store.Run) (err error) {
	if _, err := s.parts.Model(0); err != nil {
		return err
	}
	if s.hashes, err = s.parts.Hashes(); err != nil {
		return err
	}
	c, effort := s.comparison(), recheck.Effort{Fewest: 8, Most: 64, Time: 2 * time.Second}
	c.Densities = 2
	if stored.Record.PriorOnly() {
		c.Densities = 1
	}
	if s.codeChanged() {
		effort.Fewest = 256
	}
	difference := "its parameters have other names, shapes or bounds"
	if s.parts.HasParamsOf(stored.Record) {
		difference, err = c.Run(s.halted, stored, effort)
	}
	if difference != "" {
		return framework.Invalid("", "the model has changed since %s was fitted: %s; restore it, or run again", stored.Dir, difference)
	}
	return err
}

// Observed says what the likelihood of a run is a density of, or gives nil if its model does not, or is not at hand.
// It is for runs that have no record of that.
func Observed(ctx context.Context, job Job, stored *store.Run) (observed []framework.Observed, err error) {
	if name := strings.Trim(stored.Record.Identity["model.name"], `"`); !slices.Contains(job.Registry.Models.Names(), name) {
		return nil, nil
	}
	err = Reopen(ctx, job, stored, Reopening{}, func(m Reopened) error {
		_, err := m.Model(0)
		if err == nil {
			observed = m.Spec().Observed
		}
		return m.Explain(err)
	})
	if errors.Is(err, ErrPlugin) {
		return nil, nil
	}
	return observed, err
}
