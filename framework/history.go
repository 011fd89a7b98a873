package framework

// History holds a chain's stored draws as rows of Plan.Columns, laid end to end. Each stored
// iteration adds one row for each walker, in order. A phase of n iterations stores n/Thin of them,
// rounded up: its first, and every Thin-th after.
type History struct {
	Warmup, Draws []float64
}

// The groups that a column can belong to, named as in the output file.
const (
	GroupPosterior = "posterior"      // parameters and derived values
	GroupStats     = "sample_stats"   // lp, loglike, logprior, acceptance_rate and the moves' statistics
	GroupPointwise = "log_likelihood" // Spec.Pointwise
	GroupTempered  = "tempered"       // parameters, derived values, loglike and logprior; the first axis is temperature
)

// ValueType is how a column's numbers are meant. A row holds them all as float64.
type ValueType string

// The types of column.
const (
	FloatValues ValueType = "float"
	IntValues   ValueType = "int"
	BoolValues  ValueType = "bool"
)

// Column is a variable's place in a row of the history.
type Column struct {
	Variable
	Group  string    `json:"group"`
	Offset int       `json:"offset"`
	Type   ValueType `json:"type"`
	// Derived tells a derived value from a parameter.
	Derived bool `json:"derived,omitempty"`
	// Structured says that some entries of a parameter are 0 or 1 by its kind, as in a Cholesky factor.
	Structured bool `json:"structured,omitempty"`
	// Unidentified marks a parameter that [Spec.Unidentified] names.
	Unidentified bool `json:"unidentified,omitempty"`
	// Circle holds the lower and upper bound of each entry of a periodic parameter.
	Circle [][2]float64 `json:"circle,omitempty"`
	// Lower and Upper are a parameter's fixed bounds, as in [Param] but with ±MaxFloat64 for infinity.
	Lower []float64 `json:"lower,omitempty"`
	Upper []float64 `json:"upper,omitempty"`
}

// Columns describes a row, without gaps and in order of offset.
type Columns []Column

// Width is the length of a row.
func (cs Columns) Width() int {
	if len(cs) == 0 {
		return 0
	}
	last := cs[len(cs)-1]
	return last.Offset + last.Size()
}

// Add appends a column to the row, in a group.
func (cs *Columns) Add(group string, c Column) {
	c.Group, c.Offset = group, cs.Width()
	*cs = append(*cs, c)
}

// Find returns the column with the given group and name.
func (cs Columns) Find(group, name string) (Column, bool) {
	for _, c := range cs {
		if c.Group == group && c.Name == name {
			return c, true
		}
	}
	return Column{}, false
}

// Values copies one variable out of rows of a history: its values in the first row, then in the
// second, and so on. It returns nil if there is no such column.
func (cs Columns) Values(rows []float64, group, name string) (values []float64) {
	if c, ok := cs.Find(group, name); ok {
		for width := cs.Width(); len(rows) > 0; rows = rows[width:] {
			values = append(values, rows[c.Offset:c.Offset+c.Size()]...)
		}
	}
	return values
}
