// Package testbed starts real servers for a test, on free loopback ports, and
// stops them when the test ends.
package testbed

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	startTimeout = 2 * time.Minute
	stopTimeout  = 5 * time.Second
	pollInterval = 50 * time.Millisecond
	logTailSize  = 2000
)

// Process is a program that lasts no longer than its test.
type Process struct {
	name    string
	logPath string
	command *exec.Cmd
	exited  chan struct{}
}

// Start runs command until the test ends. If the test fails, it logs the end
// of the command's output.
func Start(tb testing.TB, command *exec.Cmd) *Process {
	tb.Helper()
	p := &Process{
		name:    filepath.Base(command.Path),
		logPath: filepath.Join(tb.TempDir(), "output"),
		command: command,
		exited:  make(chan struct{}),
	}
	output, err := os.Create(p.logPath)
	require.NoError(tb, err)
	defer output.Close()
	command.Stdout, command.Stderr = output, output
	if command.SysProcAttr == nil {
		command.SysProcAttr = &syscall.SysProcAttr{}
	}
	dieWithParent(command.SysProcAttr)
	require.NoError(tb, command.Start())
	go func() {
		_ = command.Wait() // a signal ends most of them, which Wait calls an error
		close(p.exited)
	}()
	tb.Cleanup(func() {
		if tb.Failed() {
			text := p.Output()
			tb.Logf("%s ended its output with:\n%s", p.name, text[max(0, len(text)-logTailSize):])
		}
		p.Stop()
	})
	return p
}

// Output returns all that the process has printed.
func (p *Process) Output() string {
	text, _ := os.ReadFile(p.logPath)
	return string(text)
}

// Stop interrupts the process, kills it if it lingers, and waits for its end.
func (p *Process) Stop() {
	_ = p.command.Process.Signal(os.Interrupt)
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		p.Kill()
	}
}

// Kill ends the process without warning and waits for its end.
func (p *Process) Kill() {
	_ = p.command.Process.Kill()
	<-p.exited
}

// Await polls until ready returns nil. It fails the test if the process exits first.
func (p *Process) Await(tb testing.TB, ready func(context.Context) error) {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), startTimeout)
	defer cancel()
	for err := ready(ctx); err != nil; err = ready(ctx) {
		select {
		case <-p.exited:
			tb.Fatalf("%s exited before it was ready: %v", p.name, p.command.ProcessState)
		case <-ctx.Done():
			tb.Fatalf("%s was not ready in time: %v", p.name, err)
		case <-time.After(pollInterval):
		}
	}
}

var givenPorts sync.Map

// FreePort returns a loopback port that is free and that it has not returned before.
func FreePort(tb testing.TB) string {
	tb.Helper()
	for {
		listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
		require.NoError(tb, err)
		port := listener.Addr().(*net.TCPAddr).Port
		require.NoError(tb, listener.Close())
		if _, given := givenPorts.LoadOrStore(port, true); !given {
			return strconv.Itoa(port)
		}
	}
}

// Command is not tied to the test's context, which ends before cleanups
// run: servers must stop in order, and after the clients that need them.
func Command(program string, args ...string) *exec.Cmd {
	return exec.CommandContext(context.Background(), program, args...)
}
