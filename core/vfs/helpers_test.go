package vfs

import (
	"errors"
	"io/fs"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	wantError(t, err, nil)
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

// errorOf drops a call's result.
func errorOf[T any](_ T, err error) error { return err }

func openTemporary(t *testing.T) FS {
	disk, err := OpenDir(t.TempDir())
	check(t, err)
	return disk
}

// create writes a file without syncing it, and leaves it open until the test ends.
func create(t *testing.T, disk FS, name, content string) File {
	t.Helper()
	file, err := disk.Create(name)
	check(t, err)
	t.Cleanup(func() { _ = file.Close() })
	check(t, errorOf(file.WriteAt([]byte(content), 0)))
	return file
}

const missing = "(missing)"

func contentOf(t *testing.T, disk FS, name string) string {
	t.Helper()
	data, err := ReadFile(disk, name)
	if errors.Is(err, fs.ErrNotExist) {
		return missing
	}
	check(t, err)
	return string(data)
}

func wantContent(t *testing.T, disk FS, name, want string) {
	t.Helper()
	if got := contentOf(t, disk, name); got != want {
		t.Fatalf("%s holds %.80q, want %.80q", name, got, want)
	}
}
