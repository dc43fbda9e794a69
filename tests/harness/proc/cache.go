package proc

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// Cached returns the folder of that name in the checkout's .cache. The first time, fill must make the folder `into`,
// whose parent it may use for other files. The folder appears whole or not at all.
func Cached(ctx context.Context, name string, fill func(into string) error) (string, error) {
	root, err := Root(ctx)
	if err != nil {
		return "", err
	}
	cache := filepath.Join(root, ".cache")
	folder := filepath.Join(cache, name)
	if exists(folder) {
		return folder, nil
	}
	if err := os.MkdirAll(cache, 0o750); err != nil {
		return "", err
	}
	staging, err := os.MkdirTemp(cache, "download-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	filled := filepath.Join(staging, name)
	if err := fill(filled); err != nil {
		return "", fmt.Errorf("fetching %s: %w", name, err)
	}
	// Another process may have got there first.
	if err := os.Rename(filled, folder); err != nil && !exists(folder) {
		return "", err
	}
	return folder, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Run runs a program to its end. An error names the program if it is missing, and otherwise holds what it printed.
func Run(ctx context.Context, program string, args ...string) error {
	if err := Need(program); err != nil {
		return err
	}
	cmd := Command(ctx, program, args...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
