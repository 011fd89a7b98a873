package diagnostics

import (
	"math"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// Monitor tells when a growing run has met a target, for a small part of the cost of sampling.
//
// Whether it has depends on the draws alone. The monitor remembers only which value failed last, and
// begins with that, so that a check that fails is short.
type Monitor struct {
	Target
	suspect int
	recent  describer
}

// Check says how the run stands. Unless the target is Met, the figures may be rough and of one value.
func (m *Monitor) Check(draws Draws, columns framework.Columns) (Standing, error) {
	values := Posterior(columns)
	if standing, err := m.checkRecent(draws, values); err != nil || !standing.Met {
		return standing, err
	}
	if values.Size() > 1 {
		if standing, err := m.check(draws, values.Slice(m.suspect, m.suspect+1)); err != nil || !standing.Met && standing.worst >= 0 {
			return Standing{ESS: standing.ESS, RHat: standing.RHat}, err
		}
	}
	standing, err := m.check(draws, values)
	m.suspect = max(standing.worst, 0)
	return standing, err
}

// checkRecent tests whether each value's latest draws leave it a chance of meeting the target. Without it,
// the checks of a quick model with few values would be 42% of its instructions, and not 11%.
func (m *Monitor) checkRecent(draws Draws, values Spans) (Standing, error) {
	const fewValues, leastDraws, leastRows, partOfRun = 16, 2048, 128, 64
	series, length := shape(draws)
	window := max(leastDraws/series, length/partOfRun, leastRows)
	if values.Size() > fewValues || 2*window > length {
		return Standing{Met: true}, nil
	}
	m.recent.draws, m.recent.limits = latest{draws, length - window}, Brisk
	for i := range values.Size() {
		v := (m.suspect + i) % values.Size()
		value := values.Slice(v, v+1)
		stats, err := m.recent.describe(value)
		if err != nil {
			return Standing{}, err
		}
		// An ESS has a relative error of about 2/√ESS, and is given two of them.
		ess := stats[0].ESS() * float64(length) / float64(window)
		if RoleOf(value[0].Column, &stats[0]) == Judged && ess*(1.05+4/math.Sqrt(stats[0].ESS())) < m.ESS {
			m.suspect = v
			return Standing{ESS: ess}, nil
		}
	}
	return Standing{Met: true}, nil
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
