package node

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"weir/plugins"
)

// loadPluginDir loads the modules that are there now. The watcher tries those that fail again, and logs why.
func (n *node) loadPluginDir(ctx context.Context) error {
	dir := n.config.PluginDir
	if dir == "" {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("making the plugin directory: %w", err)
	}
	files, err := fs.Glob(os.DirFS(dir), "[^.]*.wasm")
	for _, file := range files {
		wasm, err := plugins.ReadModule(filepath.Join(dir, file))
		if name := plugins.NameOf(file); err == nil && n.broker.LoadPluginFile(ctx, name, wasm, true) == nil {
			n.loadedAtStart[name] = sha256.Sum256(wasm)
		}
	}
	return err
}

func (n *node) watchPluginDir(ctx context.Context) error {
	if n.config.PluginDir == "" {
		return nil
	}
	return plugins.Watch(ctx, n.config.PluginDir, n.logger, func(name string, wasm []byte) error {
		// The watcher's first pass must not undo a version that was loaded over HTTP since the start.
		atStart := n.loadedAtStart[name]
		delete(n.loadedAtStart, name)
		if atStart == sha256.Sum256(wasm) {
			return nil
		}
		return n.broker.LoadPluginFile(ctx, name, wasm, false)
	})
}
