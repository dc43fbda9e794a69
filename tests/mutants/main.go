// Command mutants shows that the tests need each of the four mechanisms that keep key order. It takes one line out of
// Weir at a time, through an overlay that leaves the checkout alone, and expects a test that passed before to fail.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"

	"weir/tests/harness/proc"
)

type mutant struct {
	mechanism               string
	file, line, replacement string
	// test is a case of tests/live, and symptom what its failure must say.
	test    string
	symptom *regexp.Regexp
}

var (
	disorder = regexp.MustCompile(`broken promise [a-z ]+: [1-9]\d* out of order.*`)
	loss     = regexp.MustCompile(`broken promise live: \d+ out of order, [1-9]\d* lost.*`)
)

var mutants = []mutant{
	{
		"homes", "core/route/router.go", "r.Homes.FindAll(p.hashes, p.known)", "clear(p.known)",
		"franz-go/4-to-7-sticky", disorder,
	},
	{
		"lane alignment", "core/broker/append.go", "holds = t.aligner.Align(&a.work, s.origin(), b.terms(a.view, now))", "holds = nil",
		"franz-go/backlog", disorder,
	},
	{
		"handoff", "core/broker/collect.go", "query.Until, c.held = stop, true", "c.held = false",
		"franz-go/4-to-7", disorder,
	},
	{
		"prompt discovery", "core/broker/cut.go", "if e.Growth != nil && c.router != nil {", "if false {",
		"franz-go/latest", loss,
	},
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "mutants:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	root, err := proc.Root(ctx)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "weir-mutants-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, m := range mutants {
		if failure := m.try(ctx, root, dir); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", m.mechanism, failure))
		}
	}
	return err
}

func (m mutant) try(ctx context.Context, root, dir string) error {
	overlay, err := m.writeOverlay(root, dir)
	if err != nil {
		return err
	}
	if output, err := m.runTest(ctx, ""); err != nil || !strings.Contains(output, "--- PASS: TestKeyOrder/"+m.test+" ") {
		return fmt.Errorf("%s does not pass on Weir as it is:\n%s", m.test, output)
	}
	output, err := m.runTest(ctx, "-overlay="+overlay)
	symptom := m.symptom.FindString(output)
	if err == nil || symptom == "" {
		return fmt.Errorf("%s should have failed with %q:\n%s", m.test, m.symptom, output)
	}
	fmt.Printf("Without %s, %s fails: %s\n", m.mechanism, m.test, symptom)
	return nil
}

func (m mutant) writeOverlay(root, dir string) (string, error) {
	original, mutated, overlay := filepath.Join(root, m.file), filepath.Join(dir, "mutated.go"), filepath.Join(dir, "overlay.json")
	source, err := os.ReadFile(original)
	if err != nil {
		return "", err
	}
	if count := strings.Count(string(source), m.line); count != 1 {
		return "", fmt.Errorf("%s has %q %d times, not once: update tests/mutants", m.file, m.line, count)
	}
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {original: mutated}})
	return overlay, errors.Join(err,
		os.WriteFile(mutated, []byte(strings.Replace(string(source), m.line, m.replacement, 1)), 0o600),
		os.WriteFile(overlay, replacements, 0o600))
}

// runTest passes the flag through the environment, so that it reaches the `go build` that the test runs.
func (m mutant) runTest(ctx context.Context, buildFlag string) (string, error) {
	cmd := proc.Command(ctx, "go", "test", "weir/tests/live", "-count=1", "-v", "-run", "TestKeyOrder/"+m.test+"$", "-silence=20s")
	cmd.Env = append(os.Environ(), "GOFLAGS="+os.Getenv("GOFLAGS")+" "+buildFlag)
	output, err := cmd.CombinedOutput()
	return string(output), err
}
