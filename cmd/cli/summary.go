package cli

import (
	"io"

	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/store/shards"
	"temper.example/temper/internal/summary"
)

func summaryCommand() *cobra.Command {
	var shown showing
	command := &cobra.Command{
		Use:   "summary DIR...",
		Short: "Show a run's estimates, diagnostics and verdict",
		Long: `Show each parameter's estimates with their Monte Carlo errors, how the sampler did, the
evidence, and whether the run has converged. DIR may be a live run, which is read as of its last
checkpoint. Several directories, or a folder of shards, are taken as the shards of one run.
The exit code is 0 whatever the verdict.`,
		Example: `  temper summary regression.run
  temper summary regression.run --json | jq '.params["beta[2]"].mean'`,
		RunE: func(c *cobra.Command, args []string) error {
			run, err := shards.Open(args...)
			if err != nil {
				return err
			}
			defer run.Close()
			s, err := summary.Of(run, diagnostics.Thorough)
			if err != nil {
				return err
			}
			return shown.show(c, s, run, run)
		},
	}
	shown.addFlags(command)
	return command
}

// showing is the flags that say what to show of some values.
type showing struct {
	asJSON, all, sensitivity bool
	interval                 float64
}

func (o *showing) addFlags(command *cobra.Command) {
	addJSONFlag(command, &o.asJSON)
	flags := command.Flags()
	flags.BoolVar(&o.all, "all", false, "show every entry of long vectors")
	flags.Float64Var(&o.interval, "interval", 0.9, "the `PROBABILITY` inside each central interval")
	flags.BoolVar(&o.sensitivity, "sensitivity", false, "show how much each value depends on the prior and on the likelihood")
	command.PreRunE = func(*cobra.Command, []string) error { return checkInterval(o.interval) }
}

func checkInterval(probability float64) error {
	if probability > 0 && probability < 1 {
		return nil
	}
	return framework.Invalid("", "--interval is a probability between 0 and 1, such as 0.9, not %v", probability)
}

// showable is a summary, of a run or of quantities derived from it.
type showable interface {
	SetInterval(diagnostics.Draws, float64) error
	SetSensitivity(*store.Run, diagnostics.Draws) error
	WriteText(out io.Writer, all bool) error
	WriteJSON(io.Writer) error
}

func (o *showing) show(c *cobra.Command, s showable, run *store.Run, draws diagnostics.Draws) (err error) {
	if c.Flags().Changed("interval") {
		err = s.SetInterval(draws, o.interval)
	}
	if err == nil && o.sensitivity {
		err = s.SetSensitivity(run, draws)
	}
	switch {
	case err != nil:
		return err
	case o.asJSON:
		return s.WriteJSON(c.OutOrStdout())
	}
	return s.WriteText(c.OutOrStdout(), o.all)
}
