// Package harness runs the weir binary for black-box tests.
package harness

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"weir/tests/harness/proc"
)

// RaceOptions is an environment variable that ends a process at its first race, and spares the others a second's wait at exit.
const RaceOptions = "GORACE=halt_on_error=1 atexit_sleep_ms=0"

var (
	binaryDir   string
	plainBinary = buildOnce(false)
	raceBinary  = buildOnce(true)
)

func buildOnce(race bool) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		return proc.BuildWeir(context.Background(), binaryDir, race)
	})
}

// Main runs a package's tests and then deletes the binaries built for them.
// Call it from TestMain.
func Main(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "weir-binary-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(binaryDir)
	m.Run()
}

// Binary returns the path of the weir binary, which is built once a process,
// with the race detector if the tests have it.
func Binary(t testing.TB) string {
	t.Helper()
	return binary(t, raceDetector)
}

// PlainBinary is Binary without the race detector.
func PlainBinary(t testing.TB) string {
	t.Helper()
	return binary(t, false)
}

func binary(t testing.TB, race bool) string {
	t.Helper()
	if binaryDir == "" {
		t.Fatal("call harness.Main from TestMain")
	}
	build := plainBinary
	if race {
		build = raceBinary
	}
	path, err := build()
	Must(t, err)
	return path
}

// Run runs the weir binary in dir and returns all that it printed.
func Run(t testing.TB, dir string, args ...string) (output string, err error) {
	t.Helper()
	path := Binary(t)
	cmd := proc.Command(Context(t), path, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), RaceOptions)
	printed, err := cmd.CombinedOutput()
	if ReportsRace(string(printed)) {
		t.Errorf("weir %s has a data race:\n%s", strings.Join(args, " "), printed)
	}
	return string(printed), err
}

// MustRun is Run for a command that must succeed.
func MustRun(t testing.TB, dir string, args ...string) (output string) {
	t.Helper()
	output, err := Run(t, dir, args...)
	if err != nil {
		t.Fatalf("weir %v: %v\n%s", args, err, output)
	}
	return output
}

// ReportsRace is true if the race detector has written to the output.
func ReportsRace(output string) bool { return strings.Contains(output, "WARNING: DATA RACE") }
