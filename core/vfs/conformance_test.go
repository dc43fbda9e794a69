package vfs

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// TestConformance holds the real and the simulated disk to the same behaviour.
func TestConformance(t *testing.T) {
	for name, test := range map[string]func(*testing.T, FS){
		"read and write": testReadAndWrite, "vector": testVector, "map": testMap, "closed": testClosed, "missing": testMissing,
		"directories": testDirectories, "rename": testRename, "whole files": testWholeFiles, "lock": testLock, "space": testSpace,
	} {
		t.Run(name+"/os", func(t *testing.T) { test(t, openTemporary(t)) })
		t.Run(name+"/sim", func(t *testing.T) { test(t, NewSim(1)) })
	}
}

func testReadAndWrite(t *testing.T, disk FS) {
	file := create(t, disk, "f", "hello")
	check(t, errorOf(file.WriteAt([]byte("!"), 7)))
	file.StartWriteback(0, 8)
	check(t, file.Sync())
	create(t, disk, "f", "J")
	wantContent(t, disk, "f", "Jello\x00\x00!")
	check(t, file.Truncate(2))
	check(t, file.Truncate(4))
	wantContent(t, disk, "f", "Je\x00\x00")
	if read, err := file.ReadAt(make([]byte, 9), 1); read != 3 || !errors.Is(err, io.EOF) {
		t.Errorf("a read over the end gave %d, %v", read, err)
	}
	wantError(t, errorOf(file.ReadAt(make([]byte, 1), 99)), io.EOF)
	wantError(t, errorOf(file.ReadAt(make([]byte, 1), -1)), syscall.EINVAL)
}

func numberedChunks() (chunks [][]byte) {
	for i := range 2500 {
		chunks = append(chunks, []byte(strconv.Itoa(i)), nil)
	}
	return chunks
}

func testVector(t *testing.T, disk FS) {
	file := create(t, disk, "f", "head")
	check(t, file.WriteVectorAt(nil, 99))
	check(t, file.WriteVectorAt([][]byte{{}}, 99))
	wantContent(t, disk, "f", "head")
	check(t, file.WriteVectorAt(numberedChunks(), 4))
	wantContent(t, disk, "f", "head"+string(bytes.Join(numberedChunks(), nil)))
}

func testMap(t *testing.T, disk FS) {
	for _, content := range []string{"", "mapped"} {
		file := create(t, disk, "f", content)
		data, unmap, err := file.Map()
		check(t, err)
		check(t, file.Close())
		if string(data) != content {
			t.Errorf("got %q, want %q", data, content)
		}
		unmap()
	}
}

func testClosed(t *testing.T, disk FS) {
	file := create(t, disk, "f", "x")
	check(t, file.Close())
	for _, err := range []error{
		errorOf(file.ReadAt(make([]byte, 1), 0)), errorOf(file.WriteAt([]byte("y"), 0)), errorOf(file.Size()),
		file.WriteVectorAt([][]byte{{1}}, 0), file.Sync(), file.Truncate(0), file.Close(),
	} {
		wantNamed(t, err, fs.ErrClosed, disk.Path("f"))
	}
}

func testMissing(t *testing.T, disk FS) {
	for _, err := range []error{
		errorOf(disk.Open("no")), errorOf(disk.Create("no/f")), errorOf(disk.List("no")), errorOf(ReadFile(disk, "no")),
		disk.MakeDir("no/d"), disk.SyncDir("no"), disk.Rename("no", "no2"), WriteFile(disk, "no/f", nil),
	} {
		wantNamed(t, err, fs.ErrNotExist, disk.Path("no"))
	}
	check(t, disk.Remove("no"))
	check(t, disk.Remove("no/f"))
}

func wantNamed(t *testing.T, err, want error, path string) {
	t.Helper()
	wantError(t, err, want)
	if !strings.Contains(err.Error(), path) {
		t.Errorf("%q does not name %s", err, path)
	}
}

func wantList(t *testing.T, disk FS, dir string, want ...string) {
	t.Helper()
	if got, err := disk.List(dir); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%s lists %q, %v; want %q", dir, got, err, want)
	}
}

func testDirectories(t *testing.T, disk FS) {
	for _, dir := range []string{"d", "d/m", "d"} {
		check(t, disk.MakeDir(dir))
	}
	create(t, disk, "d/z", "")
	create(t, disk, "d/a", "")
	inner := create(t, disk, "d/m/f", "still here")
	check(t, disk.SyncDir("d"))
	wantList(t, disk, "d", "a", "m", "z")
	wantError(t, disk.MakeDir("d/a"), syscall.ENOTDIR)
	wantError(t, errorOf(disk.Open("d")), syscall.EISDIR)
	check(t, disk.Remove("d"))
	wantList(t, disk, ".")
	check(t, errorOf(inner.ReadAt(make([]byte, 10), 0)))
}

func testRename(t *testing.T, disk FS) {
	check(t, disk.MakeDir("d"))
	moved := create(t, disk, "a", "new")
	create(t, disk, "d/b", "old")
	check(t, disk.Rename("a", "d/b"))
	check(t, disk.Rename("d", "e"))
	check(t, errorOf(moved.WriteAt([]byte("er"), 3)))
	wantList(t, disk, ".", "e")
	wantContent(t, disk, "e/b", "newer")
}

func testWholeFiles(t *testing.T, disk FS) {
	create(t, disk, "f.tmp", "left over by a crash")
	for _, content := range []string{"short", ""} {
		check(t, WriteFile(disk, "f", []byte(content)))
		wantContent(t, disk, "f", content)
		wantList(t, disk, ".", "f")
	}
}

func testLock(t *testing.T, disk FS) {
	for range 2 {
		lock, err := disk.Lock()
		check(t, err)
		wantNamed(t, errorOf(disk.Lock()), ErrLocked, disk.Path("."))
		check(t, lock.Close())
	}
	wantList(t, disk, ".")
}

func testSpace(t *testing.T, disk FS) {
	check(t, disk.SyncAll())
	if free, total, err := disk.Space(); err != nil || free <= 0 || free > total {
		t.Errorf("got %d free of %d, %v", free, total, err)
	}
}
