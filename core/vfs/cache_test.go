package vfs

import (
	"io/fs"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
)

func readSize(file File) error { return errorOf(file.Size()) }

// handle returns the cache's file, so that a test can see whether it gets closed.
func handle(t *testing.T, cache *Cache, name string) (file File) {
	t.Helper()
	check(t, cache.Use(name, true, func(used File) error {
		file = used
		return nil
	}))
	return file
}

func TestCacheClosesTheLeastRecentlyUsed(t *testing.T) {
	cache := NewCache(NewSim(1), 2)
	a, b := handle(t, cache, "a"), handle(t, cache, "b")
	if handle(t, cache, "a") != a {
		t.Error("a hit opened the file again")
	}
	c := handle(t, cache, "c")
	wantError(t, readSize(b), fs.ErrClosed)
	check(t, readSize(a))
	cache.Close()
	for _, err := range []error{readSize(a), readSize(c), cache.Use("a", true, readSize)} {
		wantError(t, err, fs.ErrClosed)
	}
}

func TestCacheRunsOverItsLimitForFilesInUse(t *testing.T) {
	cache := NewCache(NewSim(1), 1)
	var lengths []int
	check(t, cache.Use("a", true, func(a File) error {
		return cache.Use("b", true, func(File) error {
			lengths = append(lengths, cache.Len())
			return readSize(a)
		})
	}))
	if lengths = append(lengths, cache.Len()); !slices.Equal(lengths, []int{2, 1}) {
		t.Errorf("held %v files", lengths)
	}
}

func TestCacheForgetsAFileOnceItsUserIsDone(t *testing.T) {
	cache := NewCache(NewSim(1), 4)
	old := handle(t, cache, "a")
	var fresh File
	check(t, cache.Use("a", false, func(file File) error {
		cache.Forget("a")
		fresh = handle(t, cache, "a")
		return readSize(file)
	}))
	wantError(t, readSize(old), fs.ErrClosed)
	check(t, readSize(fresh))
	cache.Forget("a")
	cache.Forget("unknown")
	wantError(t, readSize(fresh), fs.ErrClosed)
}

func TestCacheKeepsNoFailure(t *testing.T) {
	cache := NewCache(NewSim(1), 4)
	wantError(t, cache.Use("a", false, readSize), fs.ErrNotExist)
	if cache.Len() != 0 {
		t.Errorf("holds %d files", cache.Len())
	}
	check(t, cache.Use("a", true, readSize))
}

func TestCacheOpensOutsideItsLock(t *testing.T) {
	disk := NewSim(1)
	cache := NewCache(disk, 4)
	disk.Intercept(func(op Op, name string) error {
		if op == OpCreate && name == "slow" {
			return cache.Use("other", true, readSize)
		}
		return nil
	})
	check(t, cache.Use("slow", true, readSize))
}

func TestCacheHitAndWriteAllocateNothing(t *testing.T) {
	cache := NewCache(openTemporary(t), 4)
	defer cache.Close()
	data := []byte("x")
	if allocations := testing.AllocsPerRun(20, func() {
		check(t, cache.Use("a", true, func(file File) error { return errorOf(file.WriteAt(data, 0)) }))
	}); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// countingFS counts the files that Create has opened and nobody has closed.
type countingFS struct {
	FS
	open atomic.Int64
}

type countedFile struct {
	File
	open *atomic.Int64
}

func (c *countingFS) Create(name string) (File, error) {
	file, err := c.FS.Create(name)
	c.open.Add(1)
	return countedFile{file, &c.open}, err
}

func (f countedFile) Close() error {
	f.open.Add(-1)
	return f.File.Close()
}

func TestCacheUnderManyGoroutines(t *testing.T) {
	disk := &countingFS{FS: NewSim(1)}
	cache := NewCache(disk, 3)
	var group errgroup.Group
	for worker := range 8 {
		group.Go(func() (err error) {
			for i := 0; i < 2000 && err == nil; i++ {
				name := strconv.Itoa(i * (worker + 1) % 11)
				if err = cache.Use(name, true, readSize); i%13 == 0 {
					cache.Forget(name)
				}
			}
			return err
		})
	}
	check(t, group.Wait())
	if open := disk.open.Load(); open != int64(cache.Len()) || open > 3 {
		t.Errorf("%d files are open, and the cache holds %d", open, cache.Len())
	}
}
