package cli

import (
	"fmt"
	"io"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"temper.example/temper/internal/config"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/store/shards"
)

func statusCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "status DIR...",
		Short: "Say whether a run is running, stopped, failed or finished",
		Long: `Say whether the run in DIR is running, stopped, failed or finished, and how far along it is.
Several directories, or one that holds shard-I-of-N folders, are taken as the shards of one run.`,
		Example: `  temper status fit.run
  temper status fit.run --json`,
		RunE: func(c *cobra.Command, dirs []string) error {
			run, err := shards.Open(dirs...)
			if err != nil {
				return err
			}
			defer run.Close()
			status := statusOf(run)
			if asJSON {
				return writeJSON(c, status)
			}
			_, err = io.WriteString(c.OutOrStdout(), status.text())
			return err
		},
	}
	addJSONFlag(command, &asJSON)
	return command
}

type runStatus struct {
	Dir     string      `json:"dir"`
	State   store.State `json:"state"`
	Phase   string      `json:"phase,omitempty"`
	Message string      `json:"message,omitempty"`
	// Iterations is nil if only a target ends the run, or if a pilot has yet to give the plan.
	Iteration   int  `json:"iteration"`
	Iterations  *int `json:"iterations"`
	Evaluations int  `json:"evaluations"`
	// Draws counts each chain's draws that a checkpoint covers.
	Chains  int         `json:"chains"`
	Draws   int         `json:"draws"`
	Elapsed float64     `json:"elapsed"`
	Notices []string    `json:"notices,omitempty"`
	Shards  []runStatus `json:"shards,omitempty"`
}

func statusOf(run *store.Run) runStatus {
	now := run.Status
	s := runStatus{
		Dir: run.Dir, State: now.State, Phase: now.Phase, Message: now.Message, Iteration: now.Iteration, Evaluations: now.Evaluations,
		Chains: run.Record.Chains, Draws: run.Rows(store.Kept), Elapsed: now.Elapsed, Notices: run.Notices,
	}
	if now.Iterations > 0 && now.Iterations < config.MaxDraws {
		s.Iterations = &now.Iterations
	}
	for _, shard := range run.Shards {
		s.Shards = append(s.Shards, statusOf(shard))
	}
	return s
}

func (s runStatus) headline() string {
	line := fmt.Sprintf("%s: %s", s.Dir, s.State)
	if s.Phase != "" {
		line += " (" + s.Phase + ")"
	}
	line += fmt.Sprintf(", iteration %d", s.Iteration)
	if s.Iterations != nil {
		line += fmt.Sprintf(" of %d (%d%%)", *s.Iterations, 100*s.Iteration / *s.Iterations)
	} else if s.Evaluations > 0 {
		line += ", " + humanize.Count(s.Evaluations, "model call")
	}
	return line + ", after " + humanize.Elapsed(s.Elapsed)
}

func (s runStatus) text() string {
	lines := []string{s.headline()}
	if s.Message != "" {
		lines = append(lines, strings.Split(s.Message, "\n")...)
	}
	lines = append(append(lines, fmt.Sprintf("saved: %s × %s", humanize.Count(s.Chains, "chain"),
		humanize.Count(s.Draws, "draw"))), s.Notices...)
	for _, shard := range s.Shards {
		lines = append(lines, shard.headline())
	}
	if s.Shards == nil && (s.State == store.Stopped || s.State == store.Failed) {
		lines = append(lines, fmt.Sprintf("`temper resume %s` continues it", shellescape.Quote(s.Dir)))
	}
	return strings.Join(lines, "\n  ") + "\n"
}
