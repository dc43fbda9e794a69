package vfs

import (
	"bytes"
	"io"
	"io/fs"
	"syscall"
)

// simFile is an open file of a Sim, or its lock. The Sim's mutex guards it.
type simFile struct {
	sim               *Sim
	name              string
	node              *simNode
	closed, holdsLock bool
	aheadBytes        int64
}

// do is Sim.do for a call that needs the file open, at a position that must not be negative.
func (f *simFile) do(op Op, position int64, act func() error) error {
	return f.sim.do(op, f.name, func() error {
		if err := f.check(position); err != nil {
			return err
		}
		return act()
	})
}

func (f *simFile) check(position int64) error {
	if f.closed {
		return fs.ErrClosed
	}
	if position < 0 {
		return syscall.EINVAL
	}
	return nil
}

func (f *simFile) size() int64 { return int64(len(f.node.data)) }

// maxSize returns the size to which the file can grow before the disk is full.
func (f *simFile) maxSize() int64 { return f.node.footprint() + f.sim.free() }

func (f *simFile) resize(size int64) {
	f.node.touch(int(min(size, f.size())), int(max(size, f.size())))
	f.account(func() { f.node.data = resized(f.node.data, int(size)) })
}

// account keeps count of the space that a change takes or frees.
func (f *simFile) account(change func()) {
	before := f.node.footprint()
	if change(); !f.node.unlinked {
		f.sim.used += f.node.footprint() - before
	}
}

func (f *simFile) ReadAt(buffer []byte, position int64) (read int, err error) {
	err = f.do(OpRead, position, func() error {
		read = copy(buffer, f.node.data[min(position, f.size()):])
		f.sim.traffic.Copied += int64(read)
		f.sim.traffic.Loaded += f.load(position, int64(read)+f.aheadBytes)
		return nil
	})
	if err == nil && read < len(buffer) {
		err = io.EOF
	}
	return read, err
}

func (f *simFile) WriteAt(data []byte, position int64) (written int, err error) {
	err = f.sim.attempt(OpWrite, f.name, func(failure error) error {
		if err := f.check(position); err != nil {
			return err
		}
		if failure != nil && len(data) > 0 {
			data = data[:f.sim.random.IntN(len(data))]
		}
		written = int(min(int64(len(data)), max(f.maxSize()-position, 0)))
		if written > 0 {
			f.resize(max(f.size(), position+int64(written)))
			f.node.touch(int(position), int(position)+written)
			copy(f.node.data[position:], data[:written])
			f.load(position, int64(written))
		}
		if failure == nil && written < len(data) {
			return syscall.ENOSPC
		}
		return failure
	})
	return written, err
}

func (f *simFile) WriteVectorAt(chunks [][]byte, position int64) error {
	_, err := f.WriteAt(bytes.Join(chunks, nil), position)
	return err
}

func (f *simFile) Sync() error {
	return f.do(OpSync, 0, func() error {
		f.node.syncData()
		return nil
	})
}

func (f *simFile) Reserve(position, length int64) {
	f.hint(func() {
		f.account(func() { f.node.reserved = max(f.node.reserved, min(position+length, f.maxSize())) })
	})
}

func (f *simFile) Truncate(size int64) error {
	return f.do(OpTruncate, size, func() error {
		if size > f.maxSize() {
			return syscall.ENOSPC
		}
		f.resize(size)
		f.account(func() { f.node.reserved = 0 })
		return nil
	})
}

func (f *simFile) Size() (size int64, err error) {
	err = f.do(OpSize, 0, func() error {
		size = f.size()
		return nil
	})
	return size, err
}

// Map returns a copy, which later writes do not reach.
func (f *simFile) Map() (data []byte, unmap func(), err error) {
	err = f.do(OpRead, 0, func() error {
		data, unmap = bytes.Clone(f.node.data), func() {}
		return nil
	})
	return data, unmap, err
}

func (f *simFile) Descriptor() (fd int, ok bool) { return closedDescriptor, false }

func (f *simFile) Close() error {
	f.sim.mutex.Lock()
	defer f.sim.mutex.Unlock()
	switch {
	case f.sim.crashed:
		return pathError("close", f.sim.Path(f.name), ErrCrashed)
	case f.closed:
		return pathError("close", f.sim.Path(f.name), fs.ErrClosed)
	case f.holdsLock:
		f.sim.locked = false
	}
	f.closed = true
	return nil
}
