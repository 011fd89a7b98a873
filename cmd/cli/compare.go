package cli

import (
	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/internal/run"
	"temper.example/temper/internal/summary"
)

func compareCommand(registry *framework.Registry) *cobra.Command {
	job, asJSON, byLOO := run.Job{Registry: registry}, false, false
	command := &cobra.Command{
		Use:   "compare DIR DIR...",
		Short: "Weigh models against each other by their evidence, or by their predictions",
		Long: `Give the Bayes factor, with its error, between each run and the one with the most evidence.
A run that has no evidence yet is given one, as by "temper evidence". Every run needs normalised
priors. Runs that observe different things are refused.

With --loo, rank the runs by leave-one-out cross-validation instead, which needs no evidence.`,
		Example: `  temper compare line.run curve.run
  temper compare --loo line.run curve.run`,
		RunE: func(c *cobra.Command, args []string) error {
			if byLOO {
				return compareByLOO(c, registry, args, asJSON)
			}
			var runs []*summary.Summary
			for _, dir := range args {
				s, err := summariseWithEvidence(c, job, dir, true)
				if err != nil {
					return err
				}
				runs = append(runs, s)
			}
			comparison, err := summary.Compare(runs)
			if err != nil {
				return err
			}
			return writeResult(c, comparison, asJSON)
		},
	}
	command.Flags().BoolVar(&byLOO, "loo", false, "rank by the score of temper loo")
	addJSONFlag(command, &asJSON)
	addWorkersFlag(command, &job)
	return command
}
