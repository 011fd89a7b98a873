package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"temper.example/temper/internal/config"
)

const unlimited = math.MaxInt

// takes checks the number of a command's arguments, and shows its form if that is wrong.
func takes(least, most int) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		form := c.Parent().CommandPath() + " " + c.Use
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing; write `%s`", form)
		case len(args) > most:
			return fmt.Errorf("the argument %q is one too many; write `%s`", args[most], form)
		}
		return nil
	}
}

// followUsage makes a command's line of usage the rule for the number of its arguments, and for their completion.
func followUsage(command *cobra.Command) {
	operands, _, _ := strings.Cut(strings.ReplaceAll(command.Use, "[-", "-"), " -")
	words, most := strings.Fields(operands)[1:], unlimited
	if !strings.HasSuffix(operands, "...") {
		most = len(words)
	}
	if command.Args == nil {
		command.Args = takes(len(words)-strings.Count(operands, "["), most)
	}
	switch append(words, "")[0] {
	case "CONFIG":
		command.ValidArgsFunction = cobra.FixedCompletions([]string{"toml", "stan"}, cobra.ShellCompDirectiveFilterFileExt)
	case "DIR", "DIR...":
		command.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	}
}

func addSetFlag(command *cobra.Command, sets *[]string) {
	command.Flags().Func("set", "override a config key, as `KEY=VALUE`; may be repeated", func(set string) error {
		*sets = append(*sets, set)
		return nil
	})
}

// addDataFlag adds --data, which stands for a --set.
func addDataFlag(command *cobra.Command, sets *[]string) {
	command.Flags().Func("data", "read the model's data from `FILE`", func(path string) error {
		*sets = append(*sets, config.SetData(path))
		return nil
	})
}

func addJSONFlag(command *cobra.Command, asJSON *bool) {
	command.Flags().BoolVar(asJSON, "json", false, "write JSON, with every value at full precision")
}

func writeJSON(c *cobra.Command, value any) error {
	encoder := json.NewEncoder(c.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func completeFlag(command *cobra.Command, flag string, choices []string) {
	// It fails only if there is no such flag.
	_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

// showHelp is the work of a command that only holds others. Without one, cobra accepts any argument.
func showHelp(c *cobra.Command, _ []string) error { return c.Help() }
