package plugins

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"weir/core/policy"

	"github.com/fsnotify/fsnotify"
)

// settleTime is how long the directory must be quiet, so that a file that is being copied is read once and whole.
const settleTime = 200 * time.Millisecond

// ReadModule reads a module's file. One that is too large is not read.
func ReadModule(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > policy.MaxModuleBytes:
		return nil, fmt.Errorf("%s: %w", path, policy.ErrTooLarge)
	}
	return os.ReadFile(path)
}

// NameOf returns the name under which a module's file is loaded unless another is given.
func NameOf(path string) string { return strings.TrimSuffix(filepath.Base(path), ".wasm") }

// Watch calls load for each NAME.wasm in dir, and again whenever one is written or moved in, until ctx ends. It makes
// dir if it is missing. A file that load refuses is logged, and tried again when it next changes.
func Watch(ctx context.Context, dir string, logger *slog.Logger, load func(name string, wasm []byte) error) error {
	return watch(ctx, dir, logger, load, os.MkdirAll)
}

// watch takes makeDir so that a test can act in the middle of a scan.
func watch(ctx context.Context, dir string, logger *slog.Logger, load func(name string, wasm []byte) error,
	makeDir func(string, fs.FileMode) error,
) error {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watch the plugin directory %s: %w", dir, err)
	}
	defer func() { _ = notifier.Close() }()
	w := watcher{dir: filepath.Clean(dir), notifier: notifier, logger: logger, load: load, makeDir: makeDir, seen: map[string]fs.FileInfo{}}
	settled := time.NewTimer(0)
	defer settled.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case event := <-notifier.Events:
			if !event.Has(fsnotify.Chmod) && (event.Name == w.dir || isModuleFile(event.Name) || event.Has(fsnotify.Create)) {
				delete(w.seen, filepath.Base(event.Name))
				settled.Reset(settleTime)
			}
		case err := <-notifier.Errors:
			logger.Warn("changes to the plugin directory were missed, so it is read again", "dir", dir, "error", err)
			settled.Reset(settleTime)
		case <-settled.C:
			if err := w.scan(ctx); errors.Is(err, fs.ErrNotExist) {
				settled.Reset(settleTime) // it is being removed or replaced just now, which must not stop the broker
			} else if err != nil {
				return fmt.Errorf("watch the plugin directory %s: %w", dir, err)
			}
		}
	}
}

type watcher struct {
	dir      string
	notifier *fsnotify.Watcher
	logger   *slog.Logger
	load     func(name string, wasm []byte) error
	makeDir  func(string, fs.FileMode) error
	// seen has the files as they were when they were last read, by name.
	seen map[string]fs.FileInfo
}

func isModuleFile(path string) bool {
	return filepath.Ext(path) == ".wasm" && !strings.HasPrefix(filepath.Base(path), ".")
}

// scan loads the files that have changed. It also renews the watch, in case the directory was replaced.
func (w *watcher) scan(ctx context.Context) error {
	if err := errors.Join(w.makeDir(w.dir, 0o700), w.notifier.Add(w.dir)); err != nil {
		return err
	}
	entries, err := os.ReadDir(w.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !isModuleFile(entry.Name()) || ctx.Err() != nil {
			continue
		}
		if err := w.loadIfChanged(entry.Name()); err != nil {
			w.logger.Error("a plugin file was not loaded; any running version stays",
				"file", filepath.Join(w.dir, entry.Name()), "error", err)
		}
	}
	return nil
}

func (w *watcher) loadIfChanged(file string) error {
	path := filepath.Join(w.dir, file)
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if last, known := w.seen[file]; known && os.SameFile(last, info) && last.ModTime().Equal(info.ModTime()) {
		return nil
	}
	w.seen[file] = info
	wasm, err := ReadModule(path)
	if err != nil {
		return err
	}
	return w.load(NameOf(path), wasm)
}
