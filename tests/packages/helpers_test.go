// Package packages tests the archive and the installed binary, and the commands that a new user runs with them.
package packages

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/tests/harness"
	"weir/tests/harness/proc"
)

func TestMain(m *testing.M) { harness.Main(m) }

// shell runs a weir binary in a folder, with flags that every command gets.
type shell struct {
	t           *testing.T
	binary, dir string
	flags       []string
	input       string
}

func newShell(t *testing.T, flags ...string) shell {
	return shell{t: t, binary: harness.Binary(t), dir: t.TempDir(), flags: flags}
}

// start returns a broker, and a shell whose commands are pointed at its Kafka listener.
func start(t *testing.T) (*harness.Broker, shell) {
	t.Parallel()
	broker := harness.Start(t)
	return broker, newShell(t, "--broker", broker.Addr)
}

func (s shell) given(input string) shell {
	s.input = input
	return s
}

func (s shell) with(flags ...string) shell {
	s.flags = flags
	return s
}

// command splits line at spaces, and takes the further arguments whole.
func (s shell) command(line string, more ...string) *exec.Cmd {
	cmd := proc.Command(s.t.Context(), s.binary, slices.Concat(strings.Fields(line), more, s.flags)...)
	cmd.Dir, cmd.Stdin = s.dir, strings.NewReader(s.input)
	cmd.Env = append(os.Environ(), harness.RaceOptions, "GOPROXY=off")
	return cmd
}

func (s shell) exits(code int, line string, more ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, problems strings.Builder
	cmd := s.command(line, more...)
	cmd.Stdout, cmd.Stderr = &out, &problems
	if err := cmd.Run(); cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("weir %s should exit with %d, but: %v\n%.2000s%.2000s", line, code, err, &out, &problems)
	}
	return out.String(), problems.String()
}

func (s shell) run(line string, more ...string) string {
	s.t.Helper()
	stdout, _ := s.exits(0, line, more...)
	return stdout
}

func (s shell) prints(want, line string, more ...string) {
	s.t.Helper()
	if got := s.run(line, more...); got != want {
		s.t.Errorf("weir %s %q printed %.500q, not %.500q", line, more, got, want)
	}
}

// completes asks again if the command took long enough to have given up on the broker, which it does silently.
func (s shell) completes(want, line string, more ...string) {
	s.t.Helper()
	const completionPatience = 5 * time.Second
	var got string
	harness.Eventually(s.t, "a prompt completion of "+line, func() bool {
		began := time.Now()
		got = s.run("__complete "+line, more...)
		return got == want || time.Since(began) < completionPatience
	})
	if got != want {
		s.t.Errorf("weir %s %q is completed by %q, not %q", line, more, got, want)
	}
}

func (s shell) fails(code int, line, phrase string) {
	s.t.Helper()
	if stdout, stderr := s.exits(code, line); stdout != "" || !strings.Contains(stderr, phrase) {
		s.t.Errorf("weir %s should say only %q, but printed %q and %q", line, phrase, stdout, stderr)
	}
}

// startUntil leaves a command running until the test ends, and returns the first match in its standard error.
func (s shell) startUntil(line string, pattern *regexp.Regexp) []string {
	cmd := s.command(line)
	stderr, err := cmd.StderrPipe()
	harness.Must(s.t, err)
	harness.Must(s.t, cmd.Start())
	s.t.Cleanup(func() { _ = cmd.Wait() }) // the test's end kills it
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if match := pattern.FindStringSubmatch(lines.Text()); match != nil {
			return match
		}
	}
	s.t.Fatalf("weir %s ended without printing %s", line, pattern)
	return nil
}

func decoded[T any](s shell, line string) (result T) {
	s.t.Helper()
	harness.Must(s.t, json.Unmarshal([]byte(s.run(line, "--json")), &result))
	return result
}
