//go:build !compat

package languages

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"weir/tests/harness"
)

var codeBlock = regexp.MustCompile("(?s)```(sh|go)\n(.*?)```")

// TestTutorial does what the tutorial says, up to its part on other kinds and languages.
func TestTutorial(t *testing.T) {
	t.Parallel()
	steps, _, _ := strings.Cut(string(harness.ReadFile(t, tutorial)), "## Other kinds")
	author, files := newWorkspace(t), []string{"main.go", "main_test.go"}
	for _, block := range codeBlock.FindAllStringSubmatch(steps, -1) {
		if block[1] == "sh" {
			for line := range strings.Lines(block[2]) {
				author.run(line)
			}
			continue
		}
		if example := harness.ReadFile(t, "../../examples/tenants/"+files[0]); block[2] != string(example) {
			t.Errorf("the tutorial's %s is not the example's", files[0])
		}
		harness.Must(t, os.WriteFile(filepath.Join(author.dir, files[0]), []byte(block[2]), 0o600))
		files = files[1:]
	}
	if len(files) > 0 {
		t.Errorf("the tutorial does not show %v", files)
	}
	wantTenantsApart(author, 8)
}
