package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
)

// untilSignal returns a context that a request to stop ends, with the signal's name as its cause.
func untilSignal(c *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(c.Context())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM, unix.SIGUSR1)
	go func() {
		select {
		case received := <-signals:
			cancel(fmt.Errorf("%s was received", unix.SignalName(received.(unix.Signal))))
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		cancel(nil)
	}
}
