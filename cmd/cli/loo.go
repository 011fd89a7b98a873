package cli

import (
	"io"

	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/internal/loo"
	"temper.example/temper/internal/responses"
	"temper.example/temper/internal/summary"
)

func looCommand(registry *framework.Registry) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "loo DIR",
		Short: "Score a run by leave-one-out cross-validation",
		Long: `Estimate how well the model predicts each observation from all the others, with no new fit. The
sum is elpd, by which ` + "`temper compare --loo`" + ` ranks runs. Observations whose Pareto k is too large
for the estimate to be trusted are listed. The exit code is 0 even then.`,
		Example: `  temper loo fit.run`,
		RunE: func(c *cobra.Command, args []string) error {
			score, err := scoreOf(c, registry, args[0])
			if err != nil {
				return err
			}
			return writeResult(c, score, asJSON)
		},
	}
	addJSONFlag(command, &asJSON)
	return command
}

func scoreOf(c *cobra.Command, registry *framework.Registry, dir string) (*loo.Score, error) {
	run, err := openWithDraws(c, dir)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	ctx, stop := untilSignal(c)
	defer stop()
	score, err := loo.Of(ctx, responses.Source{Registry: registry, Run: run, Plugins: true})
	if err == nil {
		score.Warnings, err = summary.Doubts(run)
	}
	return score, err
}

func compareByLOO(c *cobra.Command, registry *framework.Registry, dirs []string, asJSON bool) error {
	var scores []*loo.Score
	for _, dir := range dirs {
		score, err := scoreOf(c, registry, dir)
		if err != nil {
			return err
		}
		scores = append(scores, score)
	}
	comparison, err := loo.Compare(scores)
	if err != nil {
		return err
	}
	return writeResult(c, comparison, asJSON)
}

func writeResult(c *cobra.Command, result interface{ WriteText(io.Writer) error }, asJSON bool) error {
	if asJSON {
		return writeJSON(c, result)
	}
	return result.WriteText(c.OutOrStdout())
}
