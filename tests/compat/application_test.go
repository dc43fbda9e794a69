//go:build compat

package compat

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"weir/tests/harness"
	"weir/tests/harness/driver/franzgo"
	"weir/tests/harness/order"
)

// application is a program that runs until it is stopped, at the latest when the test ends.
type application struct {
	t     *testing.T
	cmd   *exec.Cmd
	ended chan struct{}
}

func launch(t *testing.T, cmd *exec.Cmd) *application {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "output"))
	harness.Must(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	harness.Must(t, cmd.Start())
	a := &application{t: t, cmd: cmd, ended: make(chan struct{})}
	go func() {
		defer close(a.ended)
		_ = cmd.Wait() // a signal ends it, and await reports any other end
	}()
	t.Cleanup(func() {
		a.end(syscall.SIGKILL)
		logIfFailed(t, readFile(t, log.Name()))
	})
	return a
}

func (a *application) running() bool {
	select {
	case <-a.ended:
		return false
	default:
		return true
	}
}

// end sends the signal and waits for the program to exit.
func (a *application) end(signal syscall.Signal) {
	a.t.Helper()
	_ = a.cmd.Process.Signal(signal) // fails only if it has ended
	harness.Eventually(a.t, "the program to exit", func() bool { return !a.running() })
}

// await is a slower harness.Eventually that fails as soon as the program ends.
func (a *application) await(what string, ok func() bool) {
	a.t.Helper()
	defer func(began time.Time) { a.t.Logf("waited %v for %s", time.Since(began).Round(time.Second), what) }(time.Now())
	harness.Eventually(a.t, what, func() bool {
		if !a.running() {
			a.t.Fatalf("while waiting for %s, the program ended: %v", what, a.cmd.ProcessState)
		}
		time.Sleep(100 * time.Millisecond)
		return ok()
	})
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	return string(harness.ReadFile(t, path))
}

func send(t *testing.T, addr, topic string, records []order.Record) {
	t.Helper()
	harness.Must(t, franzgo.Driver.Produce(harness.Context(t), produceJob(addr, topic, records)))
}

// endSum adds up the end offsets of a topic, which need not exist yet.
func endSum(t *testing.T, broker harness.Endpoint, topic string) (sum int64) {
	t.Helper()
	admin := broker.Kadm()
	defer admin.Close()
	ends, err := admin.ListEndOffsets(harness.Context(t), topic)
	harness.Must(t, err)
	for _, end := range ends[topic] {
		sum += max(0, end.Offset)
	}
	return sum
}

// caughtUp reports whether the group has committed the end of each of the topic's partitions.
func caughtUp(t *testing.T, broker harness.Endpoint, group, topic string) bool {
	t.Helper()
	admin := broker.Kadm()
	defer admin.Close()
	commits, err := admin.FetchOffsets(harness.Context(t), group)
	_, ends := broker.Bounds(topic)
	for partition, end := range ends {
		if commits[topic][int32(partition)].At != end {
			return false
		}
	}
	return err == nil
}

// checkCopy fails unless the topic holds each of the checker's records once, and each key's in order.
func checkCopy(t *testing.T, broker harness.Endpoint, topic string, checker *order.Checker) {
	t.Helper()
	for _, record := range broker.Stored(topic) {
		checker.See(franzgo.Placed(record).Record)
	}
	if report := checker.Report(); !report.Clean() {
		t.Fatalf("of %d records in %s: %v", checker.Made(), topic, report)
	}
}
