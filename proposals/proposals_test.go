package proposals_test

import (
	"fmt"
	"testing"

	"temper.example/temper/framework"
	"temper.example/temper/framework/frameworktest"
	"temper.example/temper/proposals"
)

// variants are the settings that each proposal is checked under, besides its defaults.
var variants = map[string][]framework.Options{
	"normal":              {{"cov": [][]float64{{1, 0.5}, {0.5, 1}}}, {"std": 0.7, "bounds": "truncate"}},
	"adaptive-normal":     {{"rule": "sivia-skilling"}, {"rule": "andrieu-thoms"}, {"rule": "haario", "bounds": "truncate"}},
	"adaptive-covariance": {{"rule": "andrieu-thoms"}, {"rule": "sivia-skilling"}},
	"eigenvector":         {{"rule": "none", "cov": [][]float64{{1, 0.5}, {0.5, 1}}}},
	"hamiltonian":         {{"step_size": 0.4, "steps": 3}, {"step_size": 1.5, "max_length": 4, "max_halvings": 3}, {"steps": 2, "inverse_mass": [][]float64{{1, 0.5}, {0.5, 2}}}},
	"nuts":                {{"metric": "diagonal", "max_depth": 2}, {"step_size": 0.9, "inverse_mass": []float64{0.2, 1}, "max_energy_error": 0.5}, {"step_size": 0.1}, {"step_size": 1.5, "max_halvings": 3}},
	"slice":               {{"max_steps": 2}},
}

func TestEveryProposalIsInvariantAndResumes(t *testing.T) {
	var registry framework.Registry
	proposals.Register(&registry)
	for _, entry := range registry.Proposals {
		for _, options := range append(variants[entry.Name], nil) {
			t.Run(fmt.Sprint(entry.Name, options), func(t *testing.T) {
				t.Parallel()
				if err := frameworktest.CheckProposal(entry, options).Err(); err != nil {
					t.Error(err)
				}
			})
		}
	}
}
