package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// directReadBytes is the size of the reads that measure the disk.
const directReadBytes = 4 << 20

// stretch is some whole pages of a file.
type stretch struct {
	path        string
	from, until int64
}

type stretches []stretch

// segmentsOf returns the segment files that a broker has now, in the order of their names.
func segmentsOf(on *broker) (all stretches, err error) {
	err = filepath.WalkDir(on.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".log") {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			all = append(all, stretch{path, 0, info.Size() - info.Size()%int64(os.Getpagesize())})
		}
		return err
	})
	return all, err
}

// since returns what the files have gained on earlier.
func (all stretches) since(earlier stretches) (gained stretches) {
	ends := map[string]int64{}
	for _, s := range earlier {
		ends[s.path] = s.until
	}
	for _, s := range all {
		gained = append(gained, stretch{s.path, ends[s.path], s.until})
	}
	return gained
}

func (all stretches) bytes() (total int64) {
	for _, s := range all {
		total += s.until - s.from
	}
	return total
}

func (all stretches) each(flags int, use func(*os.File, stretch) error) error {
	for _, s := range all {
		if s.from == s.until {
			continue
		}
		file, err := os.OpenFile(s.path, os.O_RDONLY|flags, 0)
		if err != nil {
			return err
		}
		if err := errors.Join(use(file, s), file.Close()); err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
	}
	return nil
}

// evict drops the whole of each file from the page cache, and checks that it went.
func (all stretches) evict() error {
	err := all.each(0, func(file *os.File, _ stretch) error {
		return errors.Join(file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
	})
	if err != nil {
		return err
	}
	left, err := all.cachedBytes()
	if err == nil && left > 0 {
		err = fmt.Errorf("%d bytes of the segments stay in memory when evicted: give -dir a folder on a disk", left)
	}
	return err
}

// load reads the stretches into the page cache, and nothing around them.
func (all stretches) load() error {
	return all.each(0, func(file *os.File, s stretch) error {
		if err := unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_RANDOM); err != nil {
			return err
		}
		_, err := io.Copy(io.Discard, io.NewSectionReader(file, s.from, s.until-s.from))
		return err
	})
}

func (all stretches) cachedBytes() (total int64, err error) {
	err = all.each(0, func(file *os.File, s stretch) error {
		mapped, err := unix.Mmap(int(file.Fd()), s.from, int(s.until-s.from), unix.PROT_READ, unix.MAP_SHARED)
		if err != nil {
			return err
		}
		pages := make([]byte, len(mapped)/os.Getpagesize())
		_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&mapped[0])), uintptr(len(mapped)), uintptr(unsafe.Pointer(&pages[0])))
		if errno != 0 {
			err = os.NewSyscallError("mincore", errno)
		}
		for _, page := range pages {
			total += int64(page&1) * int64(os.Getpagesize())
		}
		return errors.Join(err, unix.Munmap(mapped))
	})
	return total, err
}

// diskRate returns the bytes a second at which the disk gives the stretches, one after the other and past the page cache.
func (all stretches) diskRate() (float64, error) {
	// A mapping is aligned, as O_DIRECT needs.
	buffer, err := unix.Mmap(-1, 0, directReadBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return 0, err
	}
	clear(buffer)
	began := time.Now()
	err = all.each(unix.O_DIRECT, func(file *os.File, s stretch) (err error) {
		for at := s.from; at < s.until && err == nil; at += directReadBytes {
			_, err = file.ReadAt(buffer[:min(directReadBytes, s.until-at)], at)
		}
		return err
	})
	return float64(all.bytes()) / time.Since(began).Seconds(), errors.Join(err, unix.Munmap(buffer))
}

// diskBytesRead is what a process has had the disk read so far.
func diskBytesRead(pid int) (float64, error) {
	value, err := procField(fmt.Sprintf("/proc/%d/io", pid), "read_bytes")
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(value, 64)
}
