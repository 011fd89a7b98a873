// Package cli is temper's command line. A program that registers its own models, proposals or
// samplers and then calls [Main] has every command, with those parts in process.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/internal/run"
)

// Main runs the command that the process's arguments name, and exits.
func Main(registry *framework.Registry) {
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	os.Exit(Run(registry, os.Args[1:], os.Stdout, serveCaller()))
}

// Run runs one command and returns its exit code: 0 if it finished, 1 if it failed, 2 for bad usage
// or input, and 85 if a run stopped at a checkpoint.
func Run(registry *framework.Registry, args []string, stdout, stderr io.Writer) (code int) {
	defer func() {
		if fault := recover(); fault != nil {
			fmt.Fprintf(stderr, "temper: internal error: %v\nThis is a fault in temper; please report it. "+
				"TEMPER_DEBUG=1 shows where it arose.\n", fault)
			if os.Getenv("TEMPER_DEBUG") != "" {
				fmt.Fprintf(stderr, "%s", debug.Stack())
			}
			code = exitFailed
		}
	}()
	if slices.Equal(args, []string{"--version"}) {
		args = []string{"version"}
	}
	root := rootCommand(registry)
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean the process's arguments
	root.SetOut(stdout)
	root.SetErr(stderr)
	started := false
	markStart(root, &started)
	command, err := root.ExecuteC()
	if err == nil {
		return exitFinished
	}
	printError(stderr, err)
	if !started {
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", command.CommandPath())
		return exitBadInput
	}
	return exitCode(err)
}

const (
	exitFinished = 0
	exitFailed   = 1
	exitBadInput = 2
	exitStopped  = 85
)

func exitCode(err error) int {
	if errors.Is(err, run.ErrStopped) {
		return exitStopped
	}
	if _, ok := errors.AsType[*framework.InputError](err); ok {
		return exitBadInput
	}
	return exitFailed
}

// markStart notes when a command's own code begins, since any error before that is one of usage.
func markStart(command *cobra.Command, started *bool) {
	if run := command.RunE; run != nil {
		command.RunE = func(c *cobra.Command, args []string) error {
			*started = true
			return run(c, args)
		}
	}
	for _, child := range command.Commands() {
		markStart(child, started)
	}
}

func rootCommand(registry *framework.Registry) *cobra.Command {
	root := &cobra.Command{
		Use:   "temper",
		Short: "Sample Bayesian posteriors, in runs that resume to the same bits",
		Long: `temper samples a Bayesian posterior. Bring a likelihood (a formula, a Python function or a
plugin) and describe the run in a TOML file.

Exit codes: 0 finished; 1 the run failed; 2 bad usage, config or data, or a refused
resume; 85 stopped at a checkpoint (run the same command again to continue).`,
		Example: `  temper init
  temper run regression.toml
  temper report regression.run`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		initCommand(), listCommand(registry), checkCommand(registry), runCommand(registry), resumeCommand(registry), statusCommand(),
		summaryCommand(), reportCommand(registry), evidenceCommand(registry), compareCommand(registry), predictCommand(registry),
		looCommand(registry), deriveCommand(registry), calibrateCommand(registry),
		exportCommand(), submitCommand(), mergeCommand(), pluginCommand(registry), versionCommand(),
	)
	for _, command := range root.Commands() {
		followUsage(command)
	}
	addCompletion(root)
	return root
}
