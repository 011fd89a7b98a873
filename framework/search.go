package framework

// Search reports a search for modes, and the proposal that was then fitted to them.
type Search struct {
	// Draws were made from the prior, or from the starting points if FromStarts says that it cannot be drawn from.
	Draws      int  `json:"draws"`
	FromStarts bool `json:"from_starts,omitempty"`
	// Possible counts the draws of any density, and Flat says that their likelihoods were all the same, and not 1.
	Possible int  `json:"possible"`
	Flat     bool `json:"flat,omitempty"`
	// Climbs ended at Optima distinct points.
	Climbs int `json:"climbs"`
	Optima int `json:"optima"`
	// Unfinished says that it reached a limit while it was still finding modes that matter.
	Unfinished bool `json:"unfinished,omitempty"`
	// Modes are the separate regions that hold a share of the mass, heaviest first.
	Modes []Mode `json:"modes"`
	// Efficiency is the fitted proposal's effective draws for each call. Unless it is Good, chains add Markov moves.
	Efficiency float64 `json:"efficiency"`
	Good       bool    `json:"good"`
	// AtBounds is the share of the posterior, if it matters, that lies within rounding of a bound and so cannot be proposed.
	AtBounds float64 `json:"at_bounds,omitempty"`
	// PriorReachesBounds says that draws from the prior land there often enough for a ladder to count it.
	PriorReachesBounds bool `json:"prior_reaches_bounds,omitempty"`
	// Best is the point of highest log prior plus log likelihood that was evaluated, in the parameters' own values.
	Best         []float64 `json:"best,omitempty"`
	BestLogPrior float64   `json:"best_logprior"`
	BestLogLike  float64   `json:"best_loglike"`
	// NaNs counts the calls that gave NaN or +Inf, and NaNPoint shows the first.
	NaNs     int    `json:"nans"`
	NaNPoint string `json:"nan_point,omitempty"`
}

// Mode is a separate region of the posterior.
type Mode struct {
	Share float64 `json:"share"`
	// Near is a typical point, from [Params.Format].
	Near string `json:"near"`
}

// Weights describes a chain's importance weights.
type Weights struct {
	Count int `json:"count"`
	// Sum and Tail are in one unit for all chains. Tail has the logs of the greatest weights, in rising order.
	Sum  float64   `json:"sum"`
	Tail []float64 `json:"tail"`
}

// Peaks reports climbs along the gradient that ended at more than one optimum.
type Peaks struct {
	Climbs int `json:"climbs"`
	Optima int `json:"optima"`
	// Modes are those that may hold a share of the mass, heaviest first. The chains start in them.
	Modes []Mode `json:"modes"`
	// Jumps says that the chains also jump between them, and Copies that some are alike in height and mass, as relabellings are.
	Jumps  bool `json:"jumps"`
	Copies bool `json:"copies,omitempty"`
	// Unfinished says that the search reached its limit with a mode that it had seldom reached, so that others are likely.
	Unfinished bool `json:"unfinished,omitempty"`
}

// OneCopy reports whether the chains were all started in one of several relabellings, and keep to it.
func (p *Peaks) OneCopy() bool { return p != nil && p.Copies && len(p.Modes) == 1 }
