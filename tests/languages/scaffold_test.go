package languages

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/sdk"
	"weir/tests/harness"
)

const tutorial = "../../docs/plugin-tutorial.md"

// unitTests has each language's command, and what it prints only if it ran a test.
var unitTests = map[string]struct{ command, passed string }{
	"go":   {"go test", "PASS\n"},
	"rust": {"cargo test", "... ok\n"},
	"c":    {"make test", "\nok\n"},
}

// kinds has each scaffold's topic, and the check that its plugin is what serves that.
var kinds = map[string]struct {
	create string
	check  func(*workspace)
}{
	"partitioner": {"weir topic create orders 7 partitioner=mine", func(w *workspace) {
		w.wantRouted(keyed(numbered("key-", 100)...), func(r *kgo.Record) int { return sdk.Jump(sdk.Hash(r.Key), 7) })
	}},
	"flush": {"weir topic create orders 1 flush.policy=mine flush.param.ms=300", func(w *workspace) {
		w.wantHeld(300 * time.Millisecond)
	}},
	"retention": {"weir topic create orders 1 retention.policy=mine retention.param.records=3", func(w *workspace) {
		w.fill(10)
		w.wantStart(7)
	}},
}

func TestScaffoldsServeATopic(t *testing.T) {
	eachLanguage(t, func(t *testing.T, language string) {
		for kind, served := range kinds {
			t.Run(kind, func(t *testing.T) {
				t.Parallel()
				author, manual := newWorkspace(t), string(harness.ReadFile(t, tutorial))
				follow := func(line string) string {
					if !strings.Contains(manual, line) {
						t.Errorf("the tutorial does not say %q", line)
					}
					return author.run(strings.NewReplacer("KIND", kind, "LANG", language).Replace(line))
				}
				follow("weir plugin new mine --kind KIND --lang LANG")
				follow("cd mine")
				if output := follow(unitTests[language].command); !strings.Contains(output, unitTests[language].passed) {
					t.Errorf("no unit test ran:\n%s", output)
				}
				if output := follow("weir plugin build"); output != "Wrote mine.wasm\n" {
					t.Errorf("the build was not clean:\n%s", output)
				}
				author.lint(language)
				if language != "go" { // the tutorial's own test does that, and a Go module is slow to compile
					follow("weir plugin test mine.wasm")
				}
				follow("weir plugin load mine.wasm")
				follow(served.create)
				served.check(author)
			})
		}
	})
}

func TestBuildShowsTheCompilersComplaint(t *testing.T) {
	eachLanguage(t, func(t *testing.T, language string) {
		author, source := newProject(t, "flush", language), probes[language].target
		harness.Must(t, os.WriteFile(filepath.Join(author.dir, source), []byte("package main\nnonsense"), 0o600))
		output, err := author.command("weir", "plugin", "build").CombinedOutput()
		if err == nil || !strings.Contains(string(output), source+":") || !strings.Contains(string(output), "does not compile") {
			t.Errorf("%v: %s", err, output)
		}
	})
}
