package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/protocol/admin"
)

// The exit codes of every command.
const (
	ExitFailed      = 1 // the broker refused, or the work failed
	ExitUsage       = 2 // the command line is wrong, and nothing was done
	ExitUnreachable = 3 // no broker answered
	ExitNotFound    = 4 // what was named does not exist
	ExitUnfinished  = 5 // the command stopped waiting, and the broker goes on
)

type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

// Fail returns an error that reads as fmt.Errorf(format, args...) and ends the command with an exit code.
func Fail(code int, format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), code}
}

// Report prints the error that ended a command, and returns the exit code.
func Report(w io.Writer, err error) int {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(err.Error(), "\t", "    ")), "\n")
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	fmt.Fprintln(w, "weir:", strings.Join(lines, "\n  "))
	return exitCode(err)
}

func exitCode(err error) int {
	if chosen, ok := errors.AsType[exitError](err); ok {
		return chosen.code
	}
	switch {
	case errors.Is(err, admin.ErrUnreachable):
		return ExitUnreachable
	case admin.IsNotFound(err):
		return ExitNotFound
	case errors.Is(err, kerr.RequestTimedOut):
		return ExitUnfinished
	}
	return ExitFailed
}
