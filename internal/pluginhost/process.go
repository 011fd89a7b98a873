package pluginhost

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-plugin"

	"temper.example/temper/internal/lazy"
	"temper.example/temper/plugins/protocol/wire"
)

// process is a plugin's program, in its guard's process group so that Ctrl-C reaches temper alone.
// It is go-plugin's runner.Runner: it shows go-plugin the handshake, and logs all other output.
type process struct {
	command *exec.Cmd
	guard   *guard
	log     io.Writer

	handshake       *io.PipeReader
	exited, drained chan struct{}

	mu     sync.Mutex
	reaped bool
	// refusal says what is wrong with the handshake, if anything.
	refusal error
}

func (p *process) Start(context.Context) error {
	output, printed, err := os.Pipe()
	if err != nil {
		return err
	}
	defer printed.Close()
	p.command.Stdout, p.command.Stderr = printed, printed
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: p.guard.group(), Pdeathsig: syscall.SIGKILL}
	started := make(chan error)
	go p.run(started, output)
	if err := <-started; err != nil {
		return errors.Join(err, output.Close())
	}
	var announce *io.PipeWriter
	p.handshake, announce = io.Pipe()
	go p.copyOutput(output, announce)
	return nil
}

func (p *process) run(started chan<- error, output *os.File) {
	// The parent-death signal comes when the thread that started the program ends, so hold on to it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	p.mu.Lock()
	err := p.command.Start()
	p.mu.Unlock()
	started <- err
	if err != nil {
		return
	}
	_ = p.command.Wait()
	p.kill() // its children
	p.mu.Lock()
	p.reaped = true
	p.mu.Unlock()
	// A child that has left the group may keep the pipe open for ever.
	_ = output.SetReadDeadline(time.Now().Add(time.Second))
	close(p.exited)
}

func (p *process) kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.command.Process != nil && !p.reaped {
		p.guard.removeFolder() // the guard dies with the group
		_ = syscall.Kill(-p.guard.group(), syscall.SIGKILL)
		_ = p.command.Process.Kill() // in case it has moved to another group
	}
}

// askForStack sends the signal at which the Python adapter prints where it is stuck, and allows it a moment.
func (p *process) askForStack() {
	p.mu.Lock()
	if p.command.Process != nil {
		_ = p.command.Process.Signal(syscall.SIGUSR2)
	}
	p.mu.Unlock()
	time.Sleep(50 * time.Millisecond)
}

// handshakeLine need not start a line: a plugin may have printed something without a newline.
var handshakeLine = lazy.Regexp(`1\|(\d+)\|(unix|tcp)\|([^|\r\n]+)(\|\w*)?.*\n`)

func (p *process) copyOutput(output *os.File, announce *io.PipeWriter) {
	defer close(p.drained)
	defer output.Close()
	lines := bufio.NewReader(output)
	for {
		line, err := lines.ReadString('\n')
		parts := handshakeLine().FindStringSubmatch(line)
		if parts == nil {
			_, _ = io.WriteString(p.log, line)
			if err == nil {
				continue
			}
		} else {
			_, _ = io.WriteString(p.log, strings.TrimSuffix(line, parts[0]))
			if refusal := p.checkHandshake(parts[1], parts[2], parts[3], parts[4]); refusal != nil {
				p.mu.Lock()
				p.refusal = refusal
				p.mu.Unlock()
			} else {
				_, _ = io.WriteString(announce, parts[0])
			}
		}
		break
	}
	_ = announce.Close()
	_, _ = io.Copy(p.log, lines)
}

func (p *process) checkHandshake(version, network, address, transport string) error {
	switch ours := strconv.Itoa(int(wire.Handshake.ProtocolVersion)); {
	case version != ours:
		return fmt.Errorf("speaks protocol version %s, and this temper speaks version %s; build it again for this temper",
			version, ours)
	case transport != "|grpc":
		return errors.New(`does not offer gRPC; its handshake line must end in "|grpc"`)
	case network != "unix" || !strings.HasPrefix(filepath.Clean(address), p.guard.folder+"/"):
		return fmt.Errorf("listens at %s, which other users may reach; it must use a Unix socket in the folder $%s",
			address, plugin.EnvUnixSocketDir)
	}
	return nil
}

func (p *process) refused() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.refusal
}

// ending says how a process that has exited did so.
func (p *process) ending() string {
	if status, ok := p.command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return fmt.Sprintf("died of signal %d (%v)", status.Signal(), status.Signal())
	}
	return fmt.Sprintf("exited with status %d", p.command.ProcessState.ExitCode())
}

func (p *process) Stdout() io.ReadCloser           { return p.handshake }
func (p *process) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (p *process) Name() string                    { return p.command.Path }
func (p *process) ID() string                      { return strconv.Itoa(p.command.Process.Pid) }
func (p *process) Diagnose(context.Context) string { return "" }

func (p *process) Wait(context.Context) error {
	<-p.exited
	return nil
}

// Kill does nothing: go-plugin would kill a program that is about to exit with a telling status,
// and connection.stop kills every one.
func (p *process) Kill(context.Context) error { return nil }

func (p *process) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (p *process) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
