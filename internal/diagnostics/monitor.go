package diagnostics

import (
	"cmp"
	"math"
	"runtime"
	"slices"

	"temper.example/temper/framework"
)

// manyValues is the number past which one exact test costs a run less than screening them all.
const manyValues = 32

// Monitor tells when a growing run has met a target, for a small part of the cost of sampling.
//
// A run has met it if every value passes a glance at its latest draws, a screen of them all (unless
// the values are many), and the exact test. That depends on the draws alone. The monitor remembers
// only which values are likeliest to fail, and begins with them, so that a check that fails is short.
type Monitor struct {
	Target
	order  []int // the values' numbers
	ranked bool  // by screens, at some time
	screen screen
}

// Check says how the run stands. Unless the target is Met, the figures may be rough and of one value.
func (m *Monitor) Check(draws Draws, columns framework.Columns) (Standing, error) {
	if _, length := shape(draws); length < FewestDraws {
		return hopeless(nil), nil
	}
	values := Posterior(columns)
	n := values.Size()
	for len(m.order) < n {
		m.order = append(m.order, len(m.order))
	}
	e := &examiner{Target: m.Target, describer: describer{draws: draws, limits: Brisk}, values: values, stats: make([]Stats, n)}
	standing, err := m.findFailure(e)
	if err == nil && standing.Met {
		return m.judge(values, e.stats), nil
	}
	at := slices.Index(m.order, standing.worst)
	copy(m.order[1:], m.order[:at])
	m.order[0] = standing.worst
	return standing, err
}

// findFailure returns the first test that a value fails. If there is none, all have been described.
func (m *Monitor) findFailure(e *examiner) (standing Standing, err error) {
	n, rest := len(m.order), m.order
	// An exact test that fails is dear if the values are few. If they are many, the worst of their
	// rough figures is worse than the worst of the exact ones.
	slack := math.Pow(max(float64(n)/2, 1), 1.0/16)
	distances := make([]float64, n)
	for i, v := range m.order {
		standing, err = m.glance(e, v, slack)
		if err == nil && standing.Met && n <= manyValues {
			standing, distances[v], err = m.measure(e, v, slack)
		} else if err == nil && standing.Met && i == 0 {
			standing, err = e.examine(rest[:1])
			rest = rest[1:]
		}
		if err != nil || !standing.Met {
			return standing, err
		}
	}
	for i := 0; n > manyValues && !m.ranked && i < len(rest); i++ {
		if standing, distances[rest[i]], err = m.measure(e, rest[i], slack); err != nil {
			return standing, err
		}
	}
	m.ranked, standing = true, Standing{Met: true}
	slices.SortStableFunc(rest, func(a, b int) int { return cmp.Compare(distances[b], distances[a]) })
	for more := runtime.GOMAXPROCS(0); len(rest) > 0 && standing.Met && err == nil; more *= 2 {
		more = min(more, len(rest))
		standing, err = e.examine(rest[:more])
		rest = rest[more:]
	}
	return standing, err
}

// glance tests whether a value's latest draws leave it a chance of meeting the target.
func (m *Monitor) glance(e *examiner, v int, slack float64) (Standing, error) {
	const leastDraws, leastRows, partOfRun = 1 << 12, 128, 32
	series, length := shape(e.draws)
	window := min(length, max(leastDraws/series, length/partOfRun, leastRows))
	if window == length && len(m.order) <= manyValues {
		return Standing{Met: true}, nil // it would cost as much as the screen
	}
	ess, _, err := m.screen.estimate(e.draws, e.values.Slice(v, v+1), window, 1<<9)
	// The error of an ESS falls with its square root, down to that of the batches.
	slack *= 1.15 + 5/math.Sqrt(ess)
	ess *= float64(length) / float64(window)
	return Standing{Met: !(ess*slack < m.ESS), ESS: ess, worst: v}, err
}

// measure screens all of a value's draws, and also gives its distance from the target.
func (m *Monitor) measure(e *examiner, v int, slack float64) (Standing, float64, error) {
	const rhatSlack = 1.1 // its excess over 1 is the rougher figure
	series, length := shape(e.draws)
	ess, rhat, err := m.screen.estimate(e.draws, e.values.Slice(v, v+1), length, min(max(series*length/16, 1<<9), 1<<14))
	distance := m.distance(ess, 1+(rhat-1)/rhatSlack)
	return Standing{Met: !(distance > slack), ESS: ess, RHat: rhat, worst: v}, distance, err
}

// examiner describes a run's values a few at a time.
type examiner struct {
	Target
	describer
	values Spans
	stats  []Stats
}

// examine describes the numbered values. They meet the target unless one of them fails it.
func (e *examiner) examine(numbers []int) (Standing, error) {
	numbers = slices.Sorted(slices.Values(numbers))
	var some Spans
	for i := 0; i < len(numbers); {
		first := i
		for i++; i < len(numbers) && numbers[i] == numbers[i-1]+1; {
			i++
		}
		some = append(some, e.values.Slice(numbers[first], numbers[i-1]+1)...)
	}
	stats, err := e.describe(some)
	if err != nil {
		return Standing{}, err
	}
	for i, v := range numbers {
		e.stats[v] = stats[i]
	}
	standing := e.judge(some, stats)
	standing.Met, standing.Stats = standing.Met || standing.worst < 0, nil
	standing.worst = numbers[max(standing.worst, 0)]
	return standing, nil
}
