package vfs

import "golang.org/x/sys/unix"

const maxVectorChunks = 1

func writeVector(fd int, chunks [][]byte, position int64) (int, error) {
	return unix.Pwrite(fd, chunks[0], position)
}

// syncData does not use fsync, which on macOS leaves the bytes in the drive's cache.
func syncData(fd int) error {
	_, err := unix.FcntlInt(uintptr(fd), unix.F_FULLFSYNC, 0)
	return err
}

func syncDirectory(fd int) error { return syncData(fd) }

func syncFileSystem(fd int) error {
	if err := unix.Sync(); err != nil {
		return err
	}
	return syncData(fd)
}

// startWriteback is only a hint, and macOS has no call for it.
func startWriteback(int, int64, int64) {}

// reserveBlocks is only a hint, and one that a copy-on-write file system gains nothing from.
func reserveBlocks(int, int64, int64) {}

// On macOS the page cache is left to the kernel.
func cachedBytes(_ int, _, length int64) int64 { return length }
func expectSequential(int)                     {}
func evict(int, int64, int64)                  {}
