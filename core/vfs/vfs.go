// Package vfs is the only way in which the core reaches a disk, so that tests can put a simulated one in its place.
package vfs

import "io"

// FS is a data directory. Names are relative to it and use forward slashes; "." is the directory itself.
// A missing file or directory gives an error that matches fs.ErrNotExist.
//
// A change to a file survives a power cut only after File.Sync, and a change to a directory only after SyncDir.
type FS interface {
	// Path returns name as an operator would find it, for messages.
	Path(name string) string
	// Open opens an existing file for reading and writing.
	Open(name string) (File, error)
	// Create is Open, but makes the file if it is missing. It never truncates.
	Create(name string) (File, error)
	Rename(from, to string) error
	// Remove deletes a file, or a directory with all that it holds. A missing name is no error.
	Remove(name string) error
	// MakeDir makes one directory. One that exists is no error.
	MakeDir(name string) error
	// List returns the names in a directory, sorted and without the directory's own.
	List(dir string) ([]string, error)
	SyncDir(dir string) error
	// SyncAll syncs every file and directory, which beats syncing thousands one by one.
	SyncAll() error
	// Lock claims the data directory for this process, or fails with ErrLocked.
	Lock() (io.Closer, error)
	// Space returns the bytes that can still be written, and the size of the disk.
	Space() (free, total int64, err error)
}

// File is an open file. Its methods may be called concurrently.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	// WriteVectorAt writes all of chunks, one after the other, with as few system calls as it can.
	WriteVectorAt(chunks [][]byte, position int64) error
	// Sync makes the file's bytes and size survive a power cut.
	Sync() error
	// StartWriteback asks the kernel to begin writing a range out. It promises nothing.
	StartWriteback(position, length int64)
	// Cached returns how many bytes of a range are in the page cache or on their way there, in whole pages. It is
	// length where the system does not tell.
	Cached(position, length int64) int64
	// ExpectSequential asks the kernel to read further ahead. It promises nothing.
	ExpectSequential()
	// Evict asks the kernel to drop the clean pages of a range from the page cache. It promises nothing.
	Evict(position, length int64)
	// Reserve asks the file system to set blocks aside for a range, leaving the size as it is. It
	// promises nothing. Truncate gives them back.
	Reserve(position, length int64)
	Truncate(size int64) error
	Size() (int64, error)
	// Map returns the whole file, read-only and outside the Go heap. The bytes outlive Close, until unmap.
	Map() (data []byte, unmap func(), err error)
	// Descriptor returns the kernel's descriptor, valid until Close, if the file has one.
	Descriptor() (fd int, ok bool)
}
