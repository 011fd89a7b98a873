package cli

import (
	"github.com/spf13/cobra"
)

// addCompletion adds cobra's own completion and help commands, with the examples that they lack.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	loaders := map[string]string{
		"bash":       "source <(temper completion bash)",
		"zsh":        "source <(temper completion zsh)",
		"fish":       "temper completion fish | source",
		"powershell": "temper completion powershell | Out-String | Invoke-Expression",
	}
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Example = "  temper help run"
			command.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			command.Short, command.Example = "Print a shell's completion script", "  "+loaders["bash"]
			command.RunE = showHelp
			for _, shell := range command.Commands() {
				shell.Example = "  " + loaders[shell.Name()]
			}
		}
	}
}
