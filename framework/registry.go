package framework

import "slices"

// Registry holds what a config can name. Build one in main; the zero value is empty.
type Registry struct {
	Models    Catalogue[ModelEntry]
	Proposals Catalogue[ProposalEntry]
	Samplers  Catalogue[SamplerEntry]
}

// Catalogue is a list of entries with distinct names.
type Catalogue[E interface{ About() Info }] []E

// Add appends entries, each in place of any that has its name.
func (c *Catalogue[E]) Add(entries ...E) {
	for _, entry := range entries {
		if i := slices.Index(c.Names(), entry.About().Name); i >= 0 {
			(*c)[i] = entry
		} else {
			*c = append(*c, entry)
		}
	}
}

// Names lists the entries' names in order.
func (c *Catalogue[E]) Names() []string {
	names := make([]string, len(*c))
	for i, entry := range *c {
		names[i] = entry.About().Name
	}
	return names
}

// Find returns the named entry, or an [InputError] about the key "name". kind, such as "model", is
// for the message.
func (c *Catalogue[E]) Find(kind, name string) (entry E, err error) {
	names := c.Names()
	i := slices.Index(names, name)
	if i < 0 {
		return entry, Invalid("name", "unknown %s %q; %s", kind, name, Suggest(name, names))
	}
	return (*c)[i], nil
}
