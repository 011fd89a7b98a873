package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/internal/derive"
	"temper.example/temper/internal/summary"
)

func deriveCommand(registry *framework.Registry) *cobra.Command {
	var shown showing
	command := &cobra.Command{
		Use:   "derive DIR DEFINITION...",
		Short: "Summarise new quantities from a run's draws",
		Long: `Work out new quantities from each draw, and summarise them as parameters are. A definition is
written as in a formula. It may use the run's parameters, derived values and data, and earlier
definitions. The mean of a comparison is its probability. A category may be given by its name.`,
		Example: `  temper derive fit.run "d = b[2] - b[1]" "rises = d > 0"
  temper derive fit.run 'gap = u["Kent"] - u["Essex"]' --interval 0.95`,
		RunE: func(c *cobra.Command, args []string) error {
			run, err := openWithDraws(c, args[0])
			if err != nil {
				return err
			}
			defer run.Close()
			ctx, stop := untilSignal(c)
			derived, err := derive.Of(ctx, registry, run, strings.Join(args[1:], "\n"))
			stop()
			if err != nil {
				return err
			}
			s, err := summary.OfDerived(run, derived.Columns, derived.Draws)
			if err != nil {
				return err
			}
			return shown.show(c, s, run, derived.Draws)
		},
	}
	shown.addFlags(command)
	return command
}
