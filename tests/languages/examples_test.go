package languages

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/core/policy"
	"weir/plugins"
	"weir/sdk"
	"weir/tests/harness"
)

// examples has the check of each example, which follows the commands in its README.
var examples = map[string]struct {
	language string
	check    func(*workspace)
}{
	"tenants":        {"go", func(w *workspace) { wantTenantsApart(w, 6) }},
	"order-by-field": {"go", wantOrderByField},
	"reserved":       {"c", wantReserved},
	"large-writes":   {"c", wantLargeWritesFirst},
	"fill-disk":      {"rust", wantDiskFreed},
}

var indentedLine = regexp.MustCompile(`(?m)^    (\S.*)$`)

func TestEachExampleHasACheck(t *testing.T) {
	entries, err := os.ReadDir("../../examples")
	harness.Must(t, err)
	for _, entry := range entries {
		if _, checked := examples[entry.Name()]; entry.IsDir() && !checked {
			t.Errorf("the example %s has no check", entry.Name())
		}
	}
}

func TestExamples(t *testing.T) {
	t.Parallel()
	for name, example := range examples {
		if !slices.Contains(tested, example.language) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			author := newWorkspace(t)
			harness.Must(t, os.CopyFS(author.dir, os.DirFS("../../examples/"+name)))
			harness.Must(t, os.RemoveAll(filepath.Join(author.dir, "sdk"))) // from a build in the checkout
			for _, line := range indentedLine.FindAllSubmatch(harness.ReadFile(t, filepath.Join(author.dir, "README.md")), -1) {
				author.run(string(line[1]))
			}
			author.lint(example.language)
			example.check(author)
		})
	}
}

func wantTenantsApart(w *workspace, partitions int) {
	big := []string{"acme", "globex"}
	w.wantRouted(keyed(append(numbered("shop-", 100), big...)...), func(r *kgo.Record) int {
		if i := slices.Index(big, string(r.Key)); i >= 0 {
			return i
		}
		return len(big) + sdk.Jump(sdk.Hash(r.Key), partitions-len(big))
	})
}

func wantOrderByField(w *workspace) {
	records, accounts := keyed(numbered("event-", 90)...), map[string]string{}
	for i, record := range records {
		account := fmt.Sprint(i / 3)
		accounts[string(record.Key)] = account
		record.Value = fmt.Appendf(nil, []string{`{"account":%s}`, `{"a":[1],"account":"%s"}`, `{"account":"not %s"}`}[i%3], account)
		if i%3 == 2 {
			record.Headers = []kgo.RecordHeader{{Key: "account", Value: []byte(account)}}
		}
	}
	w.wantRouted(records, func(r *kgo.Record) int { return sdk.Jump(sdk.Hash([]byte(accounts[string(r.Key)])), 6) })
}

func wantReserved(w *workspace) {
	w.wantRouted(keyed(slices.Concat(numbered("vip-", 50), numbered("v", 50))...), func(r *kgo.Record) int {
		if bytes.HasPrefix(r.Key, []byte("vip-")) {
			return sdk.Jump(sdk.Hash(r.Key), 2)
		}
		return 2 + sdk.Jump(sdk.Hash(r.Key), 4)
	})
}

// wantLargeWritesFirst asks the module itself about a large write, since a test cannot assert that anything is quick.
func wantLargeWritesFirst(w *workspace) {
	w.run("weir topic set orders flush.param.ms=300")
	w.wantHeld(300 * time.Millisecond)
	flush, err := compile(w.t, harness.ReadFile(w.t, filepath.Join(w.dir, "large-writes.wasm")), plugins.Options{}).Flush(nil)
	harness.Must(w.t, err)
	plan, err := flush.Decide(policy.Unsynced{Bytes: 64 << 10, WriteBytes: 64 << 10})
	if err != nil || plan != (policy.FlushPlan{Wait: true}) {
		w.t.Errorf("a large write got %+v, %v", plan, err)
	}
}

// wantDiskFreed asks for more free space than any disk has.
func wantDiskFreed(w *workspace) {
	w.run("weir topic set orders segment.bytes=1024 retention.param.free.percent=0")
	w.fill(10)
	w.awaitRetention("fill-disk")
	w.wantStart(0)
	w.run("weir topic set orders retention.param.free.percent=100")
	w.wantStart(9)
}
