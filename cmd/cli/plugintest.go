package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/framework/frameworktest"
	"temper.example/temper/internal/components"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/pluginhost"
	"temper.example/temper/internal/run"
)

func pluginTestCommand(registry *framework.Registry) *cobra.Command {
	job := run.Job{Registry: registry}
	var name, interpreter string
	command := &cobra.Command{
		Use:   "test CONFIG | DIR | FILE.py:NAME | [--] PROGRAM [ARGUMENT...]",
		Short: "Check a plugin's models and proposals",
		Long: `Check that a model gives the same answer twice and in any order, that its gradient is right, and
that its prior draws follow its prior; and that a proposal leaves its target invariant, draws only
from temper's randomness, and saves all its state. The exit code is 1 if a check fails.

Given a config, or a folder that holds one, this checks the model and the plugins' proposals with
the config's options, data and priors. Given a plugin, it checks all that the plugin serves, with
the default options.`,
		Example: `  temper plugin test fit.toml
  temper plugin test ./my-proposals --name leap
  temper plugin test model.py:Line
  temper plugin test -- node model.js`,
		Args: takes(1, unlimited),
		RunE: func(c *cobra.Command, args []string) (err error) {
			if job.Config, err = configToTest(args); err != nil {
				return err
			}
			v := &verdicts{out: c.OutOrStdout()}
			switch job.Log = c.ErrOrStderr(); {
			case job.Config != "" && name+interpreter != "":
				return framework.Invalid("", "--name and --interpreter go with a plugin; with a config, use --set")
			case job.Config != "":
				err = run.Open(c.Context(), job, func(*config.Config) error { return nil }, v.testParts)
			case job.Set != nil:
				return framework.Invalid("", "--set goes with a config; write one that names the plugin, and test that")
			default:
				err = testPlugin(pluginOptions(args, interpreter), name, v)
			}
			if err != nil {
				return err
			}
			return v.conclude()
		},
	}
	command.Flags().StringVar(&name, "name", "", "check only the model or proposal with this `NAME`")
	command.Flags().StringVar(&interpreter, "interpreter", "", "the `PYTHON` for FILE.py:NAME (default: the python3 on PATH)")
	addSetFlag(command, &job.Set)
	return command
}

// configToTest returns the config that the arguments name, or nothing if they name a plugin.
func configToTest(args []string) (string, error) {
	if len(args) == 1 && strings.EqualFold(filepath.Ext(args[0]), ".toml") {
		return args[0], nil
	}
	entries, err := os.ReadDir(args[0])
	if len(args) > 1 || err != nil {
		return "", nil
	}
	var configs []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".toml" && entry.Name() != "pyproject.toml" {
			configs = append(configs, filepath.Join(args[0], entry.Name()))
		}
	}
	if len(configs) != 1 {
		return "", framework.Invalid("", "%s holds %d configs; name the config, or the plugin, to check", args[0], len(configs))
	}
	return configs[0], nil
}

// withoutPriorDraws hides the draws from [params]. They are not the plugin's, and checking them would
// call its likelihood thousands of times.
type withoutPriorDraws struct{ framework.Model }

func (m withoutPriorDraws) Abilities() framework.Abilities {
	can := framework.AbilitiesOf(m.Model)
	can.PriorSampler = nil
	return can
}

func (v *verdicts) testParts(parts *components.Set) error {
	model := parts.First()
	if parts.Priors != nil {
		model = withoutPriorDraws{model}
	}
	second, _ := parts.Model(1) // a model may allow only one instance
	v.report("model "+parts.Entry.Name, frameworktest.CheckModel(model, second))
	for _, move := range parts.PluginMoves() {
		v.report("proposal "+move.Proposal.Name, frameworktest.CheckProposal(move.Proposal, move.Options))
	}
	return nil
}

func pluginOptions(args []string, interpreter string) framework.Options {
	options := framework.Options{"plugin": args}
	if len(args) == 1 && (strings.Contains(args[0], ".py:") || strings.HasSuffix(args[0], ".py") && !isExecutable(args[0])) {
		options = framework.Options{"python": args[0]}
	}
	if interpreter != "" {
		options["interpreter"] = interpreter
	}
	return options
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o111 != 0
}

func testPlugin(options framework.Options, only string, v *verdicts) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	source, _, err := pluginhost.Split(options, dir)
	if err != nil {
		return err
	}
	plugins := pluginhost.New()
	defer plugins.Close()
	models, proposals, err := plugins.Serves(source)
	if err != nil {
		return err
	}
	if all := slices.Concat(models, proposals); only != "" && !slices.Contains(all, only) {
		return framework.Invalid("", "%s serves nothing called %q; %s", source, only, framework.Suggest(only, all))
	}
	unwanted := func(name string) bool { return only != "" && name != only }
	for _, name := range slices.DeleteFunc(models, unwanted) {
		entry, err := plugins.Model(source, name)
		if err != nil {
			return err
		}
		v.report("model "+name, testModel(entry, dir))
	}
	for _, name := range slices.DeleteFunc(proposals, unwanted) {
		entry, err := plugins.Proposal(source, name)
		if err != nil {
			return err
		}
		v.report("proposal "+name, frameworktest.CheckProposal(entry, nil))
	}
	return nil
}

func testModel(entry framework.ModelEntry, dir string) frameworktest.Results {
	model, err := entry.New(framework.ModelSetup{Dir: dir})
	if err == nil {
		err = model.Spec().Validate()
	}
	if _, needsConfig := errors.AsType[*framework.InputError](err); needsConfig {
		return frameworktest.Results{{Name: "every check", Skipped: "the model needs a config: " + err.Error()}}
	} else if err != nil {
		return frameworktest.Results{{Name: "construction", Err: err}}
	}
	second, _ := entry.New(framework.ModelSetup{Dir: dir, Worker: 1}) // a model may allow only one instance
	return frameworktest.CheckModel(model, second)
}

// verdicts prints the results of checks, and counts them.
type verdicts struct {
	out            io.Writer
	passed, failed int
}

func (v *verdicts) report(subject string, results frameworktest.Results) {
	fmt.Fprintln(v.out, subject)
	for _, r := range results {
		switch {
		case r.Err != nil:
			v.failed++
			fmt.Fprintf(v.out, "  FAILED   %s: %v\n", r.Name, r.Err)
		case r.Skipped != "":
			fmt.Fprintf(v.out, "  skipped  %s: %s\n", r.Name, r.Skipped)
		default:
			v.passed++
			fmt.Fprintf(v.out, "  ok       %s\n", r.Name)
		}
	}
}

func (v *verdicts) conclude() error {
	switch {
	case v.failed > 0:
		return fmt.Errorf("%d of %d checks failed", v.failed, v.failed+v.passed)
	case v.passed == 0:
		return framework.Invalid("", "nothing could be checked; write a config that gives the plugin what it needs, and test that")
	}
	_, err := fmt.Fprintf(v.out, "\nAll %d checks passed.\n", v.passed)
	return err
}
