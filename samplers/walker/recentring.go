package walker

import (
	"temper.example/temper/framework"
	"temper.example/temper/samplers/internal/centring"
)

// Recentring maps coordinates in which a hierarchy has no funnel to a model's free ones.
type Recentring = centring.Map

// LearnRecentring fits one to draws in the free coordinates of a model that has a gradient. It gives nil if none helps.
func LearnRecentring(model framework.Model, draws [][]float64) *Recentring {
	all := make([]int, len(model.Spec().Params))
	for i := range all {
		all[i] = i
	}
	hierarchy, gradients := Survey(model, all)
	if hierarchy == nil {
		return nil
	}
	return hierarchy.Fit(gradients, draws)
}
