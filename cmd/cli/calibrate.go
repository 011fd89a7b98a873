package cli

import (
	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/internal/calibrate"
	"temper.example/temper/internal/run"
)

func calibrateCommand(registry *framework.Registry) *cobra.Command {
	job := run.Job{Registry: registry}
	var runs int
	var asJSON bool
	command := &cobra.Command{
		Use:   "calibrate CONFIG",
		Short: "Test a model and its sampler on data simulated from the prior",
		Long: `Draw parameters from the prior and data from them, sample the posterior as CONFIG says, and rank the
true values among the draws. Over many such runs the ranks are uniform, unless the sampler or the
likelihood is wrong. Each run has one chain, which goes on until it has mixed. No file is written,
and the exit code is 0 whatever the verdict.`,
		Example: `  temper calibrate fit.toml --runs 1000`,
		RunE: func(c *cobra.Command, args []string) error {
			if runs < calibrate.FewestRuns || runs > calibrate.MostRuns {
				return framework.Invalid("", "--runs must be from %d to %d, not %d", calibrate.FewestRuns, calibrate.MostRuns, runs)
			}
			ctx, stop := untilSignal(c)
			defer stop()
			job.Config, job.Log, job.Quiet = args[0], c.ErrOrStderr(), true
			result, err := calibrate.Run(ctx, job, runs)
			if err != nil {
				return err
			}
			return writeResult(c, result, asJSON)
		},
	}
	command.Flags().IntVar(&runs, "runs", 200, "simulate and fit `N` sets of data")
	addConfigFlags(command, &job)
	addJSONFlag(command, &asJSON)
	return command
}
