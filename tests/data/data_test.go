// Package data tests backups and repairs through the binary.
package data

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// weir runs a command, which must succeed or not as said, and print a phrase.
func weir(t *testing.T, succeeds bool, phrase string, args ...string) {
	t.Helper()
	output, err := harness.Run(t, t.TempDir(), args...)
	if t.Logf("$ weir %s\n%s", strings.Join(args, " "), output); (err == nil) != succeeds || !strings.Contains(output, phrase) {
		t.Fatalf("it ended with %v, and should have printed %q", err, phrase)
	}
}

func send(ctx context.Context, client *kgo.Client, number int64) error {
	return client.ProduceSync(ctx, &kgo.Record{Topic: "t", Value: fmt.Appendf(nil, "record %d.", number)}).FirstErr()
}

func TestABackupTakenUnderLoadStartsABroker(t *testing.T) {
	t.Parallel()
	b, ctx, file := harness.Start(t), harness.Context(t), filepath.Join(t.TempDir(), "backup.tar")
	b.CreateTopic("t", 1, "segment.bytes=1024", "flush.policy=os")
	var offsets kadm.Offsets
	offsets.AddOffset("t", 0, 7, -1)
	harness.Must(t, b.Kadm().CommitAllOffsets(ctx, "g", offsets))

	var acknowledged atomic.Int64
	loading, stop := context.WithCancel(ctx)
	defer stop()
	client := b.Client()
	go func() {
		for send(loading, client, acknowledged.Load()) == nil && acknowledged.Add(1) < 5000 {
			continue
		}
	}()
	harness.Eventually(t, "some records", func() bool { return acknowledged.Load() > 50 })
	before := acknowledged.Load()
	weir(t, true, "Saved", "backup", file, "--admin", b.Admin)
	stop()
	client.Close()
	weir(t, false, "exists", "backup", file, "--admin", b.Admin)

	b.Stop()
	weir(t, false, "is not empty", "restore", file, "--data-dir", b.DataDir)
	harness.Must(t, os.RemoveAll(b.DataDir))
	weir(t, true, "Restored", "restore", file, "--data-dir", b.DataDir)
	b.Restart()
	stored := b.Stored("t")
	for i, record := range stored {
		if want := fmt.Sprintf("record %d.", i); string(record.Value) != want {
			t.Fatalf("offset %d holds %q", i, record.Value)
		}
	}
	committed, err := b.Kadm().FetchOffsets(ctx, "g")
	if offset, _ := committed.Lookup("t", 0); err != nil || offset.At != 7 || int64(len(stored)) < before {
		t.Fatalf("restored: %d records of at least %d, and offset %d: %v", len(stored), before, offset.At, err)
	}
	weir(t, true, " 1024 ", "topic", "describe", "t", "--admin", b.Admin)
}

func TestAClientReadsPastWhatARepairGaveUp(t *testing.T) {
	t.Parallel()
	b, ctx := harness.Start(t), harness.Context(t)
	b.CreateTopic("t", 1)
	client := b.Client()
	for number := range int64(5) {
		harness.Must(t, send(ctx, client, number))
	}
	weir(t, false, "stop the broker first", "data", "repair", "--data-dir", b.DataDir)
	b.Stop()
	weir(t, true, "0 flaws", "data", "verify", "--data-dir", b.DataDir)
	weir(t, false, "not a data directory", "data", "verify", "--data-dir", t.TempDir())

	segments, globErr := filepath.Glob(filepath.Join(b.DataDir, "topics", "*", "*.log"))
	contents, err := os.ReadFile(segments[0])
	harness.Must(t, errors.Join(globErr, err, os.WriteFile(segments[0], bytes.Replace(contents, []byte("record 2"), []byte("rotten 2"), 1), 0o600)))
	weir(t, false, "offsets 2 to 2", "data", "verify", "--data-dir", b.DataDir)
	b.Restart()
	backups := t.TempDir()
	weir(t, false, segments[0]+" at byte", "backup", filepath.Join(backups, "b.tar"), "--admin", b.Admin)
	if left, _ := os.ReadDir(backups); len(left) > 0 {
		t.Errorf("the failed backup left %v", left)
	}
	b.Stop()
	weir(t, true, filepath.Join(b.DataDir, "aside", "1"), "data", "repair", "--data-dir", b.DataDir)

	b.Restart()
	harness.Must(t, send(ctx, b.Client(), 5))
	var offsets []int64
	for _, record := range b.Stored("t") {
		offsets = append(offsets, record.Offset)
	}
	if fmt.Sprint(offsets) != "[0 1 3 4 5]" {
		t.Fatalf("the records are at offsets %v", offsets)
	}
}
