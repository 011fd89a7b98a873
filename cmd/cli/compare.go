package cli

import (
	"github.com/spf13/cobra"

	"temper.example/temper/internal/summary"
)

func compareCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "compare DIR DIR...",
		Short: "Weigh models against each other by their evidence",
		Long: `Give the Bayes factor, with its error, between each run and the one with the most evidence.
Every run needs the parallel-tempering sampler with a ladder that ends at beta = 0 (the default),
and normalised priors.`,
		Example:           `  temper compare line.run curve.run`,
		Args:              takes(2, unlimited),
		ValidArgsFunction: completeDirectories,
		RunE: func(c *cobra.Command, args []string) error {
			var runs []*summary.Summary
			for _, dir := range args {
				s, err := summarise(dir)
				if err != nil {
					return err
				}
				runs = append(runs, s)
			}
			comparison, err := summary.Compare(runs)
			if err != nil {
				return err
			}
			if asJSON {
				return writeJSON(c, comparison)
			}
			return comparison.WriteText(c.OutOrStdout())
		},
	}
	addJSONFlag(command, &asJSON)
	return command
}
