package vfs

import (
	"bytes"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"testing"
)

func TestOpenDirMakesAPrivateDirectory(t *testing.T) {
	disk, err := OpenDir(t.TempDir() + "/new/data")
	check(t, err)
	create(t, disk, "f", "")
	for name, want := range map[string]fs.FileMode{".": 0o700, "f": 0o600} {
		info, err := os.Stat(disk.Path(name))
		check(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", name, info.Mode(), want)
		}
	}
	wantNamed(t, errorOf(OpenDir(disk.Path("f"))), syscall.ENOTDIR, disk.Path("f"))
}

func TestShortVectorWritesAreFinished(t *testing.T) {
	disk := openTemporary(t)
	chunks, calls := numberedChunks(), 0
	short := func(fd int, run [][]byte, position int64) (int, error) {
		if calls++; calls%5 == 0 {
			return -1, syscall.EINTR
		}
		joined := bytes.Join(run, nil)
		return syscall.Pwrite(fd, joined[:min(len(joined), calls)], position)
	}
	check(t, create(t, disk, "f", "").(*osFile).writeVectorWith(short, chunks, 0))
	wantContent(t, disk, "f", string(bytes.Join(numberedChunks(), nil)))
	if !slices.EqualFunc(chunks, numberedChunks(), bytes.Equal) {
		t.Error("the caller's chunks were changed")
	}
}
