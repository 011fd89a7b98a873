package cli

import (
	"github.com/spf13/cobra"
)

func summaryCommand() *cobra.Command {
	var asJSON, all bool
	command := &cobra.Command{
		Use:   "summary DIR...",
		Short: "Show a run's estimates, diagnostics and verdict",
		Long: `Show each parameter's estimates with their Monte Carlo errors, how the sampler did, the
evidence, and whether the run has converged. DIR may be a live run, which is read as of its last
checkpoint. Several directories, or a folder of shards, are taken as the shards of one run.
The exit code is 0 whatever the verdict.`,
		Example: `  temper summary regression.run
  temper summary regression.run --json | jq '.params["beta[2]"].mean'`,
		Args:              takes(1, unlimited),
		ValidArgsFunction: completeDirectories,
		RunE: func(c *cobra.Command, args []string) error {
			s, err := summarise(args...)
			if err != nil {
				return err
			}
			if asJSON {
				return s.WriteJSON(c.OutOrStdout())
			}
			return s.WriteText(c.OutOrStdout(), all)
		},
	}
	addJSONFlag(command, &asJSON)
	command.Flags().BoolVar(&all, "all", false, "show every entry of long vectors")
	return command
}
