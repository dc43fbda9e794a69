package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"weir/core/broker"
	"weir/core/vfs"
)

// standardStream, in place of a backup's file, stands for standard output or input.
const standardStream = "-"

// Backup saves a running broker's state in a new file, which has its name only once it is whole and synced.
func (r Remote) Backup(ctx context.Context, path string) error {
	if path == standardStream {
		if isTerminal(r.Out) {
			return Fail(ExitUsage, "a backup is binary, and standard output is a terminal: name a file, or use a pipe")
		}
		_, err := r.Client.Backup(ctx, r.Out)
		return err
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists: choose a new name for the backup", path)
	}
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }() // a whole backup no longer has that name
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	bytes, err := r.Client.Backup(ctx, partial)
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	dir, err := vfs.OpenDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	if err := errors.Join(os.Rename(partial.Name(), path), dir.SyncDir(".")); err != nil {
		return err
	}
	return r.Print(map[string]any{"file": path, "bytes": bytes}, func(page *Page) { page.Line("Saved %s in %s.", byteSize(bytes), path) })
}

// Restore makes a new data directory from a backup.
func (o Output) Restore(path, dir string, standardInput io.Reader) error {
	backup := standardInput
	if path != standardStream {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		backup = file
	}
	disk, err := vfs.OpenDir(dir)
	if err != nil {
		return err
	}
	report, err := broker.Restore(disk, backup)
	if err != nil {
		return err
	}
	return o.Print(report, func(page *Page) {
		page.Line("Restored and checked %s.", contentsOf(report))
		page.Line("Start the broker with `weir serve --data-dir %s`.", dir)
	})
}
