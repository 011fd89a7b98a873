package framework

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// InputError is a fault in the user's config or data. The command line turns Key into a file and
// a line, and exits 2.
type InputError struct {
	// Key is the path to the value at fault, such as {"proposal", "0", "std"}. Each layer knows
	// only its own part, and adds that with [Within].
	Key []string
	// Offset, if positive, is the place of the fault in a string value: a byte count from 1.
	Offset int
	// Message says what is wrong and what to do.
	Message string
	// Column names the array of the data whose values are at fault, if one's are.
	Column string
}

func (e *InputError) Error() string { return e.Message }

// Invalid returns an [InputError] about one key, or about the enclosing table if key is empty.
// If it quotes another, it is about the same Column.
func Invalid(key, format string, args ...any) error {
	e := &InputError{Message: fmt.Sprintf(format, args...)}
	if key != "" {
		e.Key = []string{key}
	}
	for _, arg := range args {
		err, _ := arg.(error)
		if quoted, ok := errors.AsType[*InputError](err); ok {
			e.Column = quoted.Column
		}
	}
	return e
}

// Within places an [InputError] under the given keys. Other errors, and nil, pass through.
func Within(err error, keys ...string) error {
	input, ok := errors.AsType[*InputError](err)
	if !ok {
		return err
	}
	return &InputError{Key: slices.Concat(keys, input.Key), Offset: input.Offset, Message: input.Message, Column: input.Column}
}

// FailedAt adds the point to an error from a model, unless it names one already.
func FailedAt(m Model, p *Point, err error) error {
	if _, ok := errors.AsType[*PointError](err); ok {
		return err
	}
	return &PointError{Point: m.Spec().Params.Format(p.X), Err: err}
}

// Suggest ends a message about an unknown name: with the nearest valid one, or else with the choices.
func Suggest(name string, valid []string) string {
	const longest, mostListed = 200, 20
	if len(valid) == 0 {
		return "there are none"
	}
	nearest, least := "", longest
	typed := strings.ToLower(name[:min(len(name), longest)])
	for _, candidate := range valid {
		if d := levenshtein.ComputeDistance(typed, strings.ToLower(candidate)); d < least {
			nearest, least = candidate, d
		}
	}
	switch {
	case least <= max(1, utf8.RuneCountInString(typed)/2):
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(valid) > mostListed:
		return fmt.Sprintf("the nearest of the %d choices is %q", len(valid), nearest)
	}
	return "choose from " + strings.Join(valid, ", ")
}
