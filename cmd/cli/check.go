package cli

import (
	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/internal/check"
	"temper.example/temper/internal/run"
)

func checkCommand(registry *framework.Registry) *cobra.Command {
	job := run.Job{Registry: registry}
	command := &cobra.Command{
		Use:   "check CONFIG",
		Short: "Check a config and print its plan",
		Long: `Validate the config and its data, start the plugins, find starting points, test that the model
repeats itself and that its gradient is right, time one evaluation, and print the plan with the
memory that it needs. Nothing is written.`,
		Example: `  temper check fit.toml
  temper check model.stan --data data.json`,
		RunE: func(c *cobra.Command, args []string) error {
			ctx, stop := untilSignal(c)
			defer stop()
			job.Config, job.Log = args[0], c.ErrOrStderr()
			return check.Run(ctx, job, c.OutOrStdout())
		},
	}
	addConfigFlags(command, &job)
	return command
}
