package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/internal/humanize"
)

func listCommand(registry *framework.Registry) *cobra.Command {
	return &cobra.Command{
		Use:   "list [NAME]",
		Short: "List the models, proposals, samplers and distributions",
		Long:  "List what a config can name. With NAME, show that entry's options and their defaults.",
		Example: `  temper list
  temper list nuts`,
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return entryNames(shelves(registry)), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listAll(c.OutOrStdout(), shelves(registry))
			}
			return describeEntry(c.OutOrStdout(), shelves(registry), args[0])
		},
	}
}

// shelf holds the entries of one kind.
type shelf struct {
	kind    string
	entries []framework.Info
}

func shelves(registry *framework.Registry) []shelf {
	return []shelf{
		shelve("model", registry.Models),
		shelve("proposal", registry.Proposals),
		shelve("sampler", registry.Samplers),
		shelve("distribution", dist.All()),
	}
}

func shelve[E interface{ About() framework.Info }](kind string, entries []E) shelf {
	s := shelf{kind: kind}
	for _, entry := range entries {
		s.entries = append(s.entries, entry.About())
	}
	return s
}

func (s shelf) title() string { return strings.ToUpper(s.kind[:1]) + s.kind[1:] + "s" }

func entryNames(all []shelf) []string {
	var names []string
	for _, s := range all {
		for _, entry := range s.entries {
			names = append(names, entry.Name)
		}
	}
	return names
}

func listAll(out io.Writer, all []shelf) error {
	var page strings.Builder
	width := len(slices.MaxFunc(entryNames(all), func(a, b string) int { return len(a) - len(b) }))
	for _, s := range all {
		page.WriteString(s.title() + "\n")
		for _, entry := range s.entries {
			first, _, _ := strings.Cut(entry.Help, "\n\n")
			humanize.Paragraph(&page, fmt.Sprintf("  %-*s  ", width, entry.Name), first)
		}
		page.WriteString("\n")
	}
	_, err := fmt.Fprintf(out, "%s`temper list NAME` shows an entry's options.\n", &page)
	return err
}

// describeEntry shows every entry with the name: "normal" is both a proposal and a distribution.
func describeEntry(out io.Writer, all []shelf, name string) error {
	var pages []string
	for _, s := range all {
		for _, entry := range s.entries {
			if entry.Name == name {
				pages = append(pages, entryPage(s.kind, entry))
			}
		}
	}
	if pages == nil {
		return framework.Invalid("", "nothing is called %q; %s", name, framework.Suggest(name, entryNames(all)))
	}
	_, err := io.WriteString(out, strings.Join(pages, "\n"))
	return err
}

func entryPage(kind string, entry framework.Info) string {
	var page strings.Builder
	fmt.Fprintf(&page, "%s (%s)\n\n", entry.Name, kind)
	for line := range strings.Lines(strings.TrimSpace(entry.Help)) {
		humanize.Paragraph(&page, "", line)
	}
	if len(entry.Options) > 0 {
		page.WriteString("\nOptions\n")
	}
	for _, option := range entry.Options {
		fmt.Fprintf(&page, "  %s: %s", option.Name, option.Type)
		if option.Default != "" {
			fmt.Fprintf(&page, "; default %s", option.Default)
		}
		page.WriteString("\n")
		humanize.Paragraph(&page, "      ", option.Help)
	}
	return page.String()
}
