//go:build compat

package compat

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/proc"
)

var readmeBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// TestReadme runs the README's commands, but for those that start the broker and these tests.
func TestReadme(t *testing.T) {
	t.Parallel()
	harness.Must(t, proc.Need("kcat", "bash"))
	readme, broker := readFile(t, "../../README.md"), harness.Start(t)
	script := `set -e; weir() { case "$1 $2" in "plugin new" | "plugin build") "$WEIR" "$@" ;; *) "$WEIR" "$@" --admin ` + broker.Admin + " ;; esac; }\n"
	for _, block := range readmeBlock.FindAllStringSubmatch(readme, -1) {
		if !strings.HasPrefix(block[1], "make ") {
			script += strings.NewReplacer("bin/weir ", "weir ", "127.0.0.1:9092", broker.Addr).Replace(block[1])
		}
	}
	shell := proc.Command(harness.Context(t), "bash", "-c", script+"weir topic describe orders")
	shell.Dir, shell.Env = t.TempDir(), append(os.Environ(), "WEIR="+harness.Binary(t))
	output, err := shell.CombinedOutput()
	if err != nil || !regexp.MustCompile(`partitioner +mine`).Match(output) {
		t.Fatalf("%v:\n%s", err, output)
	}
	stored := broker.Stored("orders")
	if len(stored) != 2 || stored[0].Partition != stored[1].Partition || string(stored[1].Value) != "second" {
		t.Fatalf("the topic holds %+v", stored)
	}
}
