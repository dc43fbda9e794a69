package vfs

import "golang.org/x/sys/unix"

// maxVectorChunks is IOV_MAX.
const maxVectorChunks = 1024

func writeVector(fd int, chunks [][]byte, position int64) (int, error) {
	return unix.Pwritev(fd, chunks, position)
}

// syncData drops the cached pages after a failure. The kernel has marked them clean, so a restart would take them for
// what the disk holds.
func syncData(fd int) error {
	err := unix.Fdatasync(fd)
	if err != nil {
		evict(fd, 0, 0)
	}
	return err
}

func syncDirectory(fd int) error  { return unix.Fsync(fd) }
func syncFileSystem(fd int) error { return unix.Syncfs(fd) }

// startWriteback does not wait, so it leaves any write error for the next sync to report.
func startWriteback(fd int, position, length int64) {
	_ = unix.SyncFileRange(fd, position, length, unix.SYNC_FILE_RANGE_WRITE)
}

// cachedBytes needs Linux 6.5.
func cachedBytes(fd int, position, length int64) int64 {
	var stat unix.Cachestat_t
	if unix.Cachestat(uint(fd), &unix.CachestatRange{Off: uint64(position), Len: uint64(length)}, &stat, 0) != nil {
		return length
	}
	return int64(stat.Cache) * int64(unix.Getpagesize())
}

func expectSequential(fd int) { _ = unix.Fadvise(fd, 0, 0, unix.FADV_SEQUENTIAL) }

func evict(fd int, position, length int64) {
	_ = unix.Fadvise(fd, position, length, unix.FADV_DONTNEED)
}

func reserveBlocks(fd int, position, length int64) {
	_ = unix.Fallocate(fd, unix.FALLOC_FL_KEEP_SIZE, position, length)
}
