package dist

import (
	"math"

	ad "temper.example/temper/framework/autodiff"
)

// Domain is the set of values that an argument may take.
type Domain int

// The domains.
const (
	Real Domain = iota
	Positive
	Scale // positive, and the density is undefined otherwise without a check
	NonNegative
	Probability
	Count
	Whole
	LogOdds // real or infinite
)

var domains = [...]struct {
	words        string
	lower, upper float64
	whole        bool
}{
	Real:        {"finite", -math.MaxFloat64, math.MaxFloat64, false},
	Positive:    {"positive", math.SmallestNonzeroFloat64, math.MaxFloat64, false},
	Scale:       {"positive", math.SmallestNonzeroFloat64, math.MaxFloat64, false},
	NonNegative: {"0 or more", 0, math.MaxFloat64, false},
	Probability: {"between 0 and 1", 0, 1, false},
	Count:       {"whole and 0 or more", 0, 1 << 53, true},
	Whole:       {"whole", -1 << 53, 1 << 53, true},
	LogOdds:     {"a number", -inf, inf, false},
}

func (d Domain) String() string { return domains[d].words }

// Ends returns the least and the greatest number in d.
func (d Domain) Ends() (least, most float64) { return domains[d].lower, domains[d].upper }

// Holds reports whether x is in d.
func (d Domain) Holds(x float64) bool {
	return domains[d].lower <= x && x <= domains[d].upper && (!domains[d].whole || x == math.Floor(x))
}

// roughlyHolds is the condition that a is not negative, nor for a probability above 1.
func (d Domain) roughlyHolds(a ad.Value) ad.Value {
	g := a.Graph()
	if d == Probability {
		return between(g.Const(0), a, g.Const(1))
	}
	return between(g.Const(0), a, g.Const(inf))
}
