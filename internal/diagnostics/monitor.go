package diagnostics

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// Monitor tells when a growing run has met a target, for a small part of the cost of sampling.
//
// Whether it has depends on the draws alone. The monitor remembers only which values failed last, and
// begins with them, so that a check that fails is short.
type Monitor struct {
	Target
	order  []int // the values' numbers
	recent describer
}

// Check says how the run stands. Unless the target is Met, the figures may be rough and of one value.
func (m *Monitor) Check(draws Draws, columns framework.Columns) (Standing, error) {
	if _, length := shape(draws); length < FewestDraws {
		return unmoved(nil, -1), nil
	}
	values := Posterior(columns)
	for len(m.order) < values.Size() {
		m.order = append(m.order, len(m.order))
	}
	standing, err := m.checkRecent(draws, values)
	if err == nil && standing.Met {
		standing, err = m.checkWhole(draws, values)
	}
	if at := slices.Index(m.order, standing.worst); at > 0 {
		m.order = slices.Insert(slices.Delete(m.order, at, at+1), 0, standing.worst)
	}
	return standing, err
}

// checkRecent tests whether each value's latest draws leave it a chance of meeting the target. Without it,
// the checks of a quick model with few values would be 42% of its instructions, and not 11%.
func (m *Monitor) checkRecent(draws Draws, values Spans) (Standing, error) {
	const fewValues, leastDraws, leastRows, partOfRun = 16, 2048, 128, 64
	series, length := shape(draws)
	window := max(leastDraws/series, length/partOfRun, leastRows)
	if len(m.order) > fewValues || 2*window > length {
		return Standing{Met: true}, nil
	}
	m.recent.draws, m.recent.limits = latest{draws, length - window}, Brisk
	for _, v := range m.order {
		value := values.Slice(v, v+1)
		stats, err := m.recent.describe(value)
		if err != nil {
			return Standing{}, err
		}
		// An ESS has a relative error of about 2/√ESS, and is given two of them.
		ess := stats[0].ESS() * float64(length) / float64(window)
		if RoleOf(value[0].Column, &stats[0]) == Judged && ess*(1.05+4/math.Sqrt(stats[0].ESS())) < m.ESS {
			return Standing{ESS: ess, worst: v}, nil
		}
	}
	return Standing{Met: true}, nil
}

// checkWhole describes the values in batches that double, until one fails.
func (m *Monitor) checkWhole(draws Draws, values Spans) (Standing, error) {
	whole, stats := describer{draws: draws, limits: Brisk}, make([]Stats, len(m.order))
	for done := 0; done < len(m.order); {
		end := min(2*done+1, len(m.order))
		batch := slices.Sorted(slices.Values(m.order[done:end]))
		some := values.pick(batch)
		described, err := whole.describe(some)
		if err != nil {
			return Standing{}, err
		}
		if standing := m.judge(some, described); !standing.Met && standing.worst >= 0 {
			return Standing{ESS: standing.ESS, RHat: standing.RHat, worst: batch[standing.worst]}, nil
		}
		for i, v := range batch {
			stats[v] = described[i]
		}
		done = end
	}
	return m.judge(values, stats), nil
}

// CurrentESS is a quick figure for a progress display: the smallest ESS of a few values spread over
// the posterior, scaled up from the latest draws. It is 0 while it is not known.
func CurrentESS(draws Draws, columns framework.Columns) (float64, error) {
	const mostValues, mostDraws = 8, 1 << 16
	series, length := shape(draws)
	if series == 0 || length < FewestDraws {
		return 0, nil
	}
	values := Posterior(columns)
	var few Spans
	for i, n := 0, min(values.Size(), mostValues); i < n; i++ {
		v := i * values.Size() / n
		few = append(few, values.Slice(v, v+1)...)
	}
	recent := latest{draws, max(length-max(mostDraws/series, 256), 0)}
	standing, err := Target{}.check(recent, few)
	return standing.ESS * float64(length) / float64(length-recent.skipped), err
}

// latest leaves out the first draws of each series.
type latest struct {
	Draws
	skipped int
}

func (l latest) Rows(phase store.Phase) int { return l.Draws.Rows(phase) - l.skipped }

func (l latest) ReadStrided(phase store.Phase, series int, rows, columns store.Range, dst []float64, stride int) error {
	rows.From, rows.To = rows.From+l.skipped, rows.To+l.skipped
	return l.Draws.ReadStrided(phase, series, rows, columns, dst, stride)
}
