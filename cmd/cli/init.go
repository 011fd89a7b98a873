package cli

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"temper.example/temper/framework"
)

// examples has a folder for each example. NAME.toml in it starts with a line that describes it.
//
//go:embed examples
var examples embed.FS

const defaultExample = "regression"

func initCommand() *cobra.Command {
	names := fileNames("examples")
	var help strings.Builder
	help.WriteString("Write a commented, runnable example into the working directory. No file is ever\noverwritten. " +
		"EXAMPLE is one of:\n")
	for _, name := range names {
		text, _ := examples.ReadFile(path.Join("examples", name, name+".toml"))
		first, _, _ := strings.Cut(string(text), "\n")
		fmt.Fprintf(&help, "\n  %-12s%s", name, strings.TrimPrefix(first, "# "))
	}
	help.WriteString("\n\nThe default is " + defaultExample + ".")
	return &cobra.Command{
		Use:   "init [EXAMPLE]",
		Short: "Write a commented, runnable example",
		Long:  help.String(),
		Example: `  temper init
  temper init python`,
		ValidArgs: names,
		RunE: func(c *cobra.Command, args []string) error {
			name := append(args, defaultExample)[0]
			if !slices.Contains(names, name) {
				return framework.Invalid("", "there is no example %q; %s", name, framework.Suggest(name, names))
			}
			return writeExample(c.OutOrStdout(), name)
		},
	}
}

func fileNames(folder string) []string {
	entries, _ := examples.ReadDir(folder) // it is embedded, so it is there
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func writeExample(out io.Writer, name string) error {
	folder := path.Join("examples", name)
	files := fileNames(folder)
	for _, file := range files {
		if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
			return framework.Invalid("", "%s exists already, so nothing was written; move it, "+
				"or run `temper init` in another folder", file)
		}
	}
	example, err := fs.Sub(examples, folder)
	if err != nil {
		return err
	}
	if err := os.CopyFS(".", example); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "Wrote %s. Next:\n  temper run %s.toml\n", strings.Join(files, ", "), name)
	return err
}
