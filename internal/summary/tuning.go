package summary

import "temper.example/temper/internal/diagnostics"

// The limits of the verdict.
const (
	enoughESS = 400 // below this R-hat and the ESS are themselves unreliable (Vehtari et al. 2021)
	leastESS  = 100 // a lower [stop] target lowers the standard this far

	goodRHat, worstRHat = diagnostics.GoodRHat, 1.05
	// Past this the chains are not mixing slowly, but are in different places.
	driftingRHat = 1.2
	// Centring hides the slowest part of a short series, so its own ESS may be this many times too high.
	withinOptimism = 1.5

	// Sound models diverge now and then. A greater share than strayDivergences means a region that the chains miss.
	// So does one of funnelDivergences beside the low E-BFMI of a funnel, whose neck the chains seldom reach.
	strayDivergences, funnelDivergences = 0.004, 0.0002
	funnelBFMI                          = 0.5
	// The first is Stan's limit, and the second its earlier one.
	lowBFMI, badBFMI  = 0.3, 0.2
	notableSaturation = 0.01

	// Under exponential tails, one run in 100,000 has a settled chain begin leastTransient below the lowest of its log densities.
	// A mean shortfall of notableTransient adds 1% to a Gaussian's variance, and more under heavier tails.
	leastTransient, notableTransient = 5, 0.005
)

// A peak lies above the mean log density by half a nat for each value if it is normal, and by 1.4 if it is Cauchy.
// A point that is far higher still lies in a spike of little mass, such as the neck of a funnel.
const spikeForEach, spikeMargin = 1.5, 5
