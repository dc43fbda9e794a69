// Package languages writes plugins as their authors do. It tests Go, or with the build tag compat, Rust and C.
package languages

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"weir/core/policy"
	"weir/plugins"
	"weir/plugins/project"
	"weir/tests/harness"
	"weir/tests/harness/proc"
)

func stayOffline() {
	os.Setenv("GOPROXY", "off")
	os.Setenv("CARGO_NET_OFFLINE", "true")
}

// eachLanguage runs a subtest for each language of this build.
func eachLanguage(t *testing.T, test func(t *testing.T, language string)) {
	t.Parallel()
	for _, language := range tested {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			test(t, language)
		})
	}
}

// workspace is an author's folder, outside the checkout, and the broker that their commands reach, if any.
type workspace struct {
	t      *testing.T
	dir    string
	broker *harness.Broker
}

// newWorkspace starts a broker that asks retention policies often. It has no race detector, under which compiling a
// Go plugin takes ten times as long.
func newWorkspace(t *testing.T) *workspace {
	config := harness.ConfigFile(t, "[broker]\nlog.retention.check.interval.ms = 50\n")
	broker := harness.StartWith(t, harness.Options{Args: []string{"--config", config}, Plain: true})
	return &workspace{t: t, dir: t.TempDir(), broker: broker}
}

// newProject returns a workspace in the scaffold of the plugin mine.
func newProject(t *testing.T, kind policy.Kind, language string) *workspace {
	parent := t.TempDir()
	harness.Must(t, project.New(parent, "mine", kind, language))
	return &workspace{t: t, dir: filepath.Join(parent, "mine")}
}

func (w *workspace) command(program string, args ...string) *exec.Cmd {
	if program == "weir" {
		program = harness.PlainBinary(w.t)
	}
	cmd := proc.Command(harness.Context(w.t), program, args...)
	cmd.Dir, cmd.Env = w.dir, os.Environ()
	return cmd
}

// run runs a line as the manual gives it, but against this workspace's broker, and returns what it prints.
func (w *workspace) run(line string) string {
	w.t.Helper()
	line, _, _ = strings.Cut(line, "#")
	words := strings.Fields(line)
	if words[0] == "cd" {
		w.dir = filepath.Join(w.dir, words[1])
		return ""
	}
	if words[0] == "weir" && (words[1] != "plugin" || words[2] == "load") {
		words = append(words, "--admin", w.broker.Admin)
	}
	output, err := w.command(words[0], words[1:]...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", line, err, output)
	}
	return string(output)
}

// lint checks a project that has been built. C needs nothing here: every build has -Wall -Wextra -Werror.
func (w *workspace) lint(language string) {
	w.t.Helper()
	switch language {
	case "go":
		if unformatted := w.run("gofmt -l ."); unformatted != "" {
			w.t.Errorf("gofmt would change %s", unformatted)
		}
	case "rust":
		w.run("cargo fmt --check")
		w.run("cargo clippy --quiet --all-targets --target wasm32-unknown-unknown -- -D warnings")
	}
}

// compile loads a module into a host in this process.
func compile(t *testing.T, wasm []byte, options plugins.Options) policy.Module {
	t.Helper()
	host := plugins.NewHost(options)
	t.Cleanup(host.Close)
	module, err := host.Compile("mine", wasm)
	harness.Must(t, err)
	return module
}
