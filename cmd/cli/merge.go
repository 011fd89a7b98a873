package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store/shards"
)

func mergeCommand() *cobra.Command {
	var out string
	var samePlugins bool
	command := &cobra.Command{
		Use:   "merge DIR... -o DIR",
		Short: "Join finished shards into one run",
		Long: `Join the finished shards of a run into a run with exactly the draws that one machine would
have made. It can be summarised and extended like any other. The shards are left as they are.

A DIR that holds shard-I-of-N folders stands for all of them, and may also be the output.`,
		Example: `  temper merge fit.run -o fit.run
  temper merge first.run second.run -o fit.run`,
		RunE: func(c *cobra.Command, dirs []string) error {
			if out == "" {
				return framework.Invalid("", "merge needs a directory for the joined run; give -o DIR")
			}
			notices, err := shards.Merge(c.Context(), out, samePlugins, dirs...)
			if err != nil {
				return err
			}
			showNotices(c, notices)
			_, err = fmt.Fprintf(c.OutOrStdout(), "Merged the shards into %s.\n", out)
			return err
		},
	}
	command.Flags().StringVarP(&out, "output", "o", "", "the `DIR` of the joined run")
	command.Flags().BoolVar(&samePlugins, "same-plugins", false,
		"accept shards whose plugins differ, as after a rebuild that changed no answer")
	return command
}
