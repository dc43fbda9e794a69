package plugins

import (
	"context"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"weir/tests/harness/proc"
)

func TestWatchingGoesOnWhenTheDirectoryVanishesDuringAScan(t *testing.T) {
	ctx, stop := context.WithTimeout(t.Context(), proc.Patience)
	defer stop()
	vanished := false
	makeDir := func(dir string, mode fs.FileMode) error {
		if err := os.MkdirAll(dir, mode); err != nil {
			return err
		}
		if vanished {
			return os.WriteFile(filepath.Join(dir, "late.wasm"), nil, 0o600)
		}
		vanished = true
		return os.Remove(dir) // not yet watched, so no event prompts the next scan
	}
	loaded := ""
	load := func(name string, _ []byte) error {
		loaded = name
		stop()
		return nil
	}
	if err := watch(ctx, filepath.Join(t.TempDir(), "plugins"), slog.New(slog.DiscardHandler), load, makeDir); err != nil {
		t.Fatalf("the watcher stopped: %v", err)
	}
	if loaded != "late" {
		t.Fatalf("the watcher loaded %q, not the file in the new directory", loaded)
	}
}
