package diagnostics

import (
	"math"
	"slices"

	"temper.example/temper/framework"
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
