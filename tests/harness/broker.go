package harness

import (
	"os"
	"strings"
	"testing"

	"weir/tests/harness/proc"
)

// logTailBytes is how much of a broker's log a failed test prints.
const logTailBytes = 32 << 10

// Broker is a running `weir serve`. Its methods fail the test that started it.
type Broker struct {
	Endpoint
	Admin   string // the HTTP listener
	DataDir string

	server  *proc.Server
	stopped bool // by the test; any other exit is a failure
}

// Options are the less common ways to start a broker.
type Options struct {
	Args      []string // further arguments of `weir serve`
	Plain     bool     // without the race detector, even if the tests have it
	OpenFiles int      // the soft and hard limit on open files; 0 inherits them
}

// Start runs `weir serve` with args, on free ports and a new data directory,
// and returns once it serves. The broker is stopped when the test ends. The
// test fails if it has a race, ends by itself or does not stop cleanly.
func Start(t testing.TB, args ...string) *Broker {
	t.Helper()
	return StartWith(t, Options{Args: args})
}

// StartWith is Start with more options.
func StartWith(t testing.TB, options Options) *Broker {
	t.Helper()
	server, err := proc.Weir{
		Binary:    binary(t, raceDetector && !options.Plain),
		Dir:       t.TempDir(),
		Args:      options.Args,
		Env:       []string{RaceOptions},
		OpenFiles: options.OpenFiles,
	}.Start(t.Context())
	Must(t, err)
	b := &Broker{Endpoint: At(t, server.Addr), Admin: server.Admin, DataDir: server.DataDir, server: server}
	t.Cleanup(b.finish)
	return b
}

func (b *Broker) finish() {
	b.Stop()
	b.server.Close()
	log := b.Log()
	if ReportsRace(log) {
		b.t.Error("the broker has a data race")
	}
	if b.t.Failed() {
		b.t.Logf("the broker's log:\n%s", log[max(0, len(log)-logTailBytes):])
	}
}

// Stop sends SIGTERM and waits for a clean exit. It does nothing to a stopped broker.
func (b *Broker) Stop() {
	b.t.Helper()
	if b.beginStop() {
		if err := b.server.Stop(); err != nil {
			b.t.Errorf("stopping the broker: %v", err)
		}
	}
}

// Kill sends SIGKILL and waits for the exit. It does nothing to a stopped broker.
func (b *Broker) Kill() {
	b.t.Helper()
	if b.beginStop() {
		b.server.Kill()
	}
}

// beginStop reports whether there is a process to stop.
func (b *Broker) beginStop() bool {
	b.t.Helper()
	running := b.server.Running()
	if !running && !b.stopped {
		b.t.Errorf("the broker ended by itself: %v", b.server.Wait())
	}
	b.stopped = true
	return running
}

// Restart stops the broker if it runs, and starts it on the same ports and data.
func (b *Broker) Restart() {
	b.t.Helper()
	b.Stop()
	Must(b.t, b.server.Start(b.t.Context()))
	b.stopped = false
}

// Signal sends the broker a signal, such as SIGHUP.
func (b *Broker) Signal(signal os.Signal) {
	b.t.Helper()
	Must(b.t, b.server.Signal(signal))
}

// Log returns what the broker has printed, over all its runs.
func (b *Broker) Log() string { return b.server.Log() }

// AwaitLog waits until the log has the words.
func (b *Broker) AwaitLog(words string) {
	b.t.Helper()
	Eventually(b.t, "the log says "+words, func() bool { return strings.Contains(b.Log(), words) })
}

// PID returns the id of the broker's process.
func (b *Broker) PID() int { return b.server.PID() }
