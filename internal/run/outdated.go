package run

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"temper.example/temper/framework"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/version"
)

// outdatedError is a stored run whose model an upgrade of temper has changed, as when a density is mended.
type outdatedError struct{ difference string }

func (e *outdatedError) Error() string { return e.difference }

// upgraded reports whether another version of temper had the directory's run.
func (s *session) upgraded() bool {
	return s.previous.Record.Version != version.String() || s.previous.Record.LastEdition != framework.LatestEdition
}

// cannotContinue is the error for stored chains that this model did not make. It is a refusal if
// the user may have made the change.
func (s *session) cannotContinue(difference string) error {
	if s.upgraded() && maps.Equal(s.previous.Record.Hashes, s.hashes) {
		return &outdatedError{difference}
	}
	return s.refuse(difference)
}

// leaveOutdated shows an outdated run, with its fault, if no more is asked of it. Otherwise it keeps
// the run under another name and begins again, since no draw of the old model can join the new one's.
func (s *session) leaveOutdated(ctx context.Context, cause *outdatedError) (*Result, error) {
	record := s.previous.Record
	old, err := config.Parse(record.ConfigPath, record.ConfigPath, record.Config, nil)
	if err == nil && s.previous.State == store.Finished && s.config.Draws <= old.Draws && s.config.Stop.ESS <= old.Stop.ESS &&
		s.config.Stop.LogZ == old.Stop.LogZ {
		return s.conclude(ctx, "An older temper made this run, and under this one "+cause.difference)
	}
	dir, err := filepath.Abs(s.job.Dir)
	if err != nil {
		return nil, err
	}
	if err := s.close(); err != nil {
		return nil, err
	}
	aside := dir + ".outdated"
	if err := os.Rename(dir, aside); err != nil {
		return nil, s.refuse("since temper was upgraded, "+cause.difference, fmt.Sprintf("and the run cannot be set aside: %v", err))
	}
	s.notice(fmt.Sprintf("since temper was upgraded, %s; so the run begins again, and the old one is kept as %s",
		cause.difference, aside))
	seed := int64(record.Seed)
	s.config.Seed = &seed
	return execute(ctx, s.job, func(*store.Record) (*config.Config, chainRange, error) { return s.config, s.own, nil })
}
