package check

import (
	"fmt"

	"temper.example/temper/internal/config"
	"temper.example/temper/internal/humanize"
)

func (r rehearsal) describeData(list *checklist) {
	data := r.Data
	size := humanize.Count(len(data.Arrays), "array")
	if len(data.Lines) > 0 {
		size = humanize.Count(len(data.Lines), "row") + " of " + humanize.Count(len(data.Arrays), "column")
	}
	list.add("data", "%s: %s", data.Source, size)
	for _, note := range data.Notes {
		list.add("", "%s", note)
	}
	for _, a := range data.Arrays {
		if a.Days != nil {
			list.add("", "%s, as a number, counts days since 1970-01-01", humanize.Printable(a.Name))
		}
	}
}

func (r rehearsal) describePlan(list *checklist) {
	c, plan, spec, add := r.Config, r.Record.Plan, r.Spec(), list.add
	model := r.Entry.Name
	if r.ModelIsPlugin() {
		model += ", in a plugin" + r.Delegation(r.SamplerSetup(0, r.Config.Chains)).Describe()
	}
	add("model", "%s", model)
	if r.Data != nil {
		r.describeData(list)
	}
	var sampled, derived []string
	for _, p := range spec.Params {
		sampled = append(sampled, p.Label(p.Size()-1))
	}
	for _, v := range spec.Derived {
		derived = append(derived, v.Label(v.Size()-1))
	}
	add("parameters", "%s (%s)", listed(sampled), humanize.Count(spec.Params.Size(), "value"))
	if derived != nil {
		add("derived", "%s", listed(derived))
	}
	layout := humanize.Count(c.Chains, "chain")
	switch {
	case plan.Search != nil, r.Piloted && plan.Temperatures == 1:
		layout += ", after a search for modes"
	case r.Piloted:
		layout += ", after a pilot"
	case plan.Temperatures > 1:
		layout += " of " + humanize.Count(plan.Temperatures, "temperature")
	}
	if plan.Walkers > 1 {
		layout += ", " + humanize.Count(plan.Walkers, "walker") + " each"
	}
	add("sampler", "%s: %s, on %s", r.Sampler.Name, layout, humanize.Count(plan.Workers, "worker"))
	for _, move := range plan.Moves {
		schedule := ""
		if move.Weight != 1 || move.Every != 1 {
			schedule = fmt.Sprintf(" (weight %g, every %d)", move.Weight, move.Every)
		}
		add("proposal", "%s on %s%s", move.Name, listed(move.Params), schedule)
	}
	add("warm-up", "%s", humanize.Count(plan.Warmup, "iteration"))
	add("draws", "%s", describeDraws(c, 8*r.Record.Series()*plan.Columns.Width()))
	switch why := spec.WhyNoEvidence(); {
	case why != "":
		add("evidence", "none: %s", why)
	case plan.NoEvidence != "":
		add("evidence", "afterwards, from `temper evidence`")
	default:
		add("evidence", "log Z, with its error")
	}
	add("memory", "about %s, besides any plugin's own", r.Memory)
}

func describeDraws(c *config.Config, bytesEach int) string {
	text := fmt.Sprintf("%d for each chain, taking %.1f MB", c.Draws, float64(c.Draws)*float64(bytesEach)/1e6)
	if c.Stop.ESS > 0 {
		target := fmt.Sprintf("until ESS is at least %g and R-hat is under %g", c.Stop.ESS, c.Stop.RHat)
		if c.Stop.LogZ > 0 {
			target += fmt.Sprintf(", and the error of log Z is under %g", c.Stop.LogZ)
		}
		text = target + "; at most " + text
		if c.Draws == config.MaxDraws {
			text = target
		}
	}
	if c.Output.Thin > 1 {
		text += fmt.Sprintf("; one is kept in %d iterations", c.Output.Thin)
	}
	return text
}

func listed(names []string) string { return humanize.List(names, 12) }
