package cli

import (
	"github.com/spf13/cobra"

	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/summary"
)

func summaryCommand() *cobra.Command {
	var asJSON, all bool
	command := &cobra.Command{
		Use:   "summary DIR",
		Short: "Show a run's estimates, diagnostics and verdict",
		Long: `Show each parameter's estimates with their Monte Carlo errors, how the sampler did, the
evidence, and whether the run has converged. DIR may be a live run, which is read as of its last
checkpoint, or a folder of shards. The exit code is 0 whatever the verdict.`,
		Example: `  temper summary regression.run
  temper summary regression.run --json | jq '.params["beta[2]"].mean'`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeDirectories,
		RunE: func(command *cobra.Command, args []string) error {
			s, err := summarise(args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return s.WriteJSON(command.OutOrStdout())
			}
			return s.WriteText(command.OutOrStdout(), all)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "write JSON, with every value at full precision")
	command.Flags().BoolVar(&all, "all", false, "show every entry of long vectors")
	return command
}

func summarise(dir string) (*summary.Summary, error) {
	run, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	return summary.Of(run, diagnostics.Thorough)
}

func completeDirectories(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}
