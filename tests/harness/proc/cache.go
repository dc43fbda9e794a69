package proc

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Cached returns the folder of that name in the checkout's .cache. The first time, fill must make the folder `into`,
// whose parent it may use for other files. The folder appears whole or not at all. A fill that fails is tried again.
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
	err = locked(folder+".lock", func() error {
		if exists(folder) { // another process got there first
			return nil
		}
		return Retry(ctx, func() error { return fillWhole(folder, fill) })
	})
	if err != nil {
		return "", fmt.Errorf("fetching %s: %w", name, err)
	}
	return folder, nil
}

func fillWhole(folder string, fill func(into string) error) error {
	staging, err := os.MkdirTemp(filepath.Dir(folder), "download-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	filled := filepath.Join(staging, filepath.Base(folder))
	if err := fill(filled); err != nil {
		return err
	}
	return os.Rename(filled, folder)
}

// locked runs work while no other process or goroutine holds the lock of that path.
func locked(path string, work func() error) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	return work()
}

// Retry gives a download three tries, since a registry may fail for a moment.
func Retry(ctx context.Context, download func() error) error {
	err := download()
	for _, pause := range []time.Duration{2 * time.Second, 10 * time.Second} {
		if err == nil || ctx.Err() != nil {
			break
		}
		time.Sleep(pause)
		err = download()
	}
	return err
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
