package cli

import (
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/internal/scaffold"
	"temper.example/temper/plugins"
)

func pluginCommand(registry *framework.Registry) *cobra.Command {
	command := &cobra.Command{
		Use:   "plugin",
		Short: "Write, check or serve a plugin",
		Long:  "A plugin is a program that serves models or proposals. temper starts and stops it by itself.",
		Example: `  temper plugin new --lang python --kind model my-model
  temper plugin test my-model`,
		Args: cobra.NoArgs,
		RunE: showHelp,
	}
	command.AddCommand(pluginNewCommand(), pluginTestCommand(registry), pluginServeCommand(registry))
	return command
}

func pluginNewCommand() *cobra.Command {
	languages, kinds := []string{"go", "python"}, []string{"model", "proposal"}
	var language, kind string
	command := &cobra.Command{
		Use:   "new DIR",
		Short: "Write a plugin that runs as it is",
		Long: `Write a small plugin, and a config that uses it, into a new or empty folder. A Go plugin comes
with a copy of the SDK, and builds with ` + "`go build`" + ` alone.`,
		Example: `  temper plugin new --lang go --kind model my-model
  temper plugin new --lang python --kind proposal my-jump`,
		Args: takes(1, 1),
		RunE: func(c *cobra.Command, args []string) error {
			if !slices.Contains(languages, language) {
				return framework.Invalid("", "--lang must be go or python, not %q; any other language can use the protocol directly", language)
			}
			if !slices.Contains(kinds, kind) {
				return framework.Invalid("", "--kind must be model or proposal, not %q", kind)
			}
			if err := scaffold.Write(args[0], language, kind); err != nil {
				return err
			}
			build := ""
			if language == "go" {
				build = "  go build\n"
			}
			_, err := fmt.Fprintf(c.OutOrStdout(), "Wrote a %s in %s. Next:\n  cd %s\n%s  temper plugin test %s\n  temper run %[5]s\n",
				kind, args[0], shellescape.Quote(args[0]), build, scaffold.Config)
			return err
		},
	}
	command.Flags().StringVar(&language, "lang", "python", "the plugin's `LANGUAGE`: go or python")
	command.Flags().StringVar(&kind, "kind", "model", "the `KIND` of plugin: model or proposal")
	completeFlag(command, "lang", languages)
	completeFlag(command, "kind", kinds)
	return command
}

func pluginServeCommand(registry *framework.Registry) *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Serve the built-in models and proposals as a plugin",
		Long:  "Serve every built-in model and proposal to another temper. Name this command in a config; do not run it yourself.",
		Example: `  [[proposal]]
  plugin = ["temper", "plugin", "serve"]
  name = "adaptive-normal"`,
		Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			var entries []plugins.Entry
			for _, model := range registry.Models {
				entries = append(entries, model)
			}
			for _, proposal := range registry.Proposals {
				entries = append(entries, proposal)
			}
			plugins.Serve(entries...)
		},
	}
}
