package vfs

import (
	"errors"
	"io"
	"io/fs"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const closedDescriptor = -1

// osFile is a bare descriptor. An os.File would cost several more system calls to open, and a finalizer.
// Its owner must not close it while a call is under way.
type osFile struct {
	fd   atomic.Int64
	path string
}

func openFile(path string, flags int) (*osFile, error) {
	file := &osFile{path: path}
	err := uninterrupted(func() error {
		fd, err := unix.Open(path, flags|unix.O_CLOEXEC, fileMode)
		file.fd.Store(int64(fd))
		return err
	})
	return file, pathError("open", path, err)
}

// uninterrupted repeats a system call for as long as signals interrupt it.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// call makes a system call on the descriptor, and names the file in its error.
func (f *osFile) call(operation string, call func(fd int) error) error {
	fd, open := f.Descriptor()
	if !open {
		return pathError(operation, f.path, fs.ErrClosed)
	}
	return pathError(operation, f.path, uninterrupted(func() error { return call(fd) }))
}

func (f *osFile) Descriptor() (fd int, ok bool) {
	fd = int(f.fd.Load())
	return fd, fd != closedDescriptor
}

func (f *osFile) ReadAt(buffer []byte, position int64) (int, error) {
	return f.transfer("read", unix.Pread, buffer, position, io.EOF)
}

func (f *osFile) WriteAt(data []byte, position int64) (int, error) {
	return f.transfer("write", unix.Pwrite, data, position, io.ErrShortWrite)
}

// transfer repeats a read or a write until all of data has moved. It returns stalled if a call moves nothing.
func (f *osFile) transfer(operation string, move func(int, []byte, int64) (int, error), data []byte, position int64, stalled error) (int, error) {
	for done := 0; done < len(data); {
		var moved int
		err := f.call(operation, func(fd int) (err error) {
			moved, err = move(fd, data[done:], position+int64(done))
			return err
		})
		if err != nil {
			return done, err
		}
		if moved == 0 {
			return done, stalled
		}
		done += moved
	}
	return len(data), nil
}

func (f *osFile) WriteVectorAt(chunks [][]byte, position int64) error {
	return f.writeVectorWith(writeVector, chunks, position)
}

// writeVectorWith calls write, which may stop anywhere, until all is written. It leaves chunks as they are.
func (f *osFile) writeVectorWith(write func(int, [][]byte, int64) (int, error), chunks [][]byte, position int64) error {
	for len(chunks) > 0 {
		run := chunks[:min(len(chunks), maxVectorChunks)]
		var written int
		err := f.call("write", func(fd int) (err error) {
			written, err = write(fd, run, position)
			return err
		})
		if err != nil {
			return err
		}
		for _, chunk := range run {
			start := position
			chunks, position = chunks[1:], position+int64(len(chunk))
			if written < len(chunk) {
				if _, err := f.WriteAt(chunk[written:], start+int64(written)); err != nil {
					return err
				}
				break
			}
			written -= len(chunk)
		}
	}
	return nil
}

func (f *osFile) Sync() error { return f.call("sync", syncData) }

func (f *osFile) Reserve(position, length int64) {
	if fd, open := f.Descriptor(); open {
		reserveBlocks(fd, position, length)
	}
}

func (f *osFile) StartWriteback(position, length int64) {
	if fd, open := f.Descriptor(); open {
		startWriteback(fd, position, length)
	}
}

func (f *osFile) Cached(position, length int64) int64 {
	if fd, open := f.Descriptor(); open {
		return cachedBytes(fd, position, length)
	}
	return length
}

func (f *osFile) ExpectSequential() {
	if fd, open := f.Descriptor(); open {
		expectSequential(fd)
	}
}

func (f *osFile) Evict(position, length int64) {
	if fd, open := f.Descriptor(); open {
		evict(fd, position, length)
	}
}

func (f *osFile) Truncate(size int64) error {
	return f.call("truncate", func(fd int) error { return unix.Ftruncate(fd, size) })
}

func (f *osFile) Size() (int64, error) {
	var stat unix.Stat_t
	err := f.call("stat", func(fd int) error { return unix.Fstat(fd, &stat) })
	return stat.Size, err
}

func (f *osFile) Map() (data []byte, unmap func(), err error) {
	size, err := f.Size()
	if err != nil {
		return nil, nil, err
	}
	if size == 0 {
		return nil, func() {}, nil // the kernel refuses to map nothing
	}
	err = f.call("map", func(fd int) (err error) {
		data, err = unix.Mmap(fd, 0, int(size), unix.PROT_READ, unix.MAP_SHARED)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return data, func() { _ = unix.Munmap(data) }, nil // it fails only for what is not mapped
}

func (f *osFile) Close() error {
	fd := f.fd.Swap(closedDescriptor)
	if fd == closedDescriptor {
		return pathError("close", f.path, fs.ErrClosed)
	}
	return pathError("close", f.path, unix.Close(int(fd)))
}
