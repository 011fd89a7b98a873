package cli

import (
	"io"
	"strings"
	"testing"
)

type brokenOutput struct{}

func (brokenOutput) Write([]byte) (int, error) { panic("a fault") }

func TestNoPanicReachesTheUser(t *testing.T) {
	var errors strings.Builder
	code := Run(Builtins(), []string{"list", "nuts"}, brokenOutput{}, &errors)
	if code != exitFailed || !strings.Contains(errors.String(), "internal error: a fault") || strings.Contains(errors.String(), "goroutine") {
		t.Errorf("exit %d with\n%s", code, &errors)
	}
}

func TestEveryEntryCanBeListed(t *testing.T) {
	for _, name := range entryNames(shelves(Builtins())) {
		var page strings.Builder
		if code := Run(Builtins(), []string{"list", name}, &page, io.Discard); code != exitFinished || !strings.HasPrefix(page.String(), name+" (") {
			t.Errorf("%s: exit %d with\n%s", name, code, &page)
		}
	}
}
