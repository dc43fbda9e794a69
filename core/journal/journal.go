// Package journal is the broker's one write-ahead log, and the checkpoint that lets it be trimmed.
package journal

import (
	"sync"
	"sync/atomic"

	"weir/core/vfs"
)

const (
	dir = "journal"
	// DefaultFileBytes is the size past which the journal moves on to its next file.
	DefaultFileBytes = 64 << 20
	// Trimmed files are kept for reuse, because overwriting is cheaper than appending, both to write and to sync.
	maxSpareFiles = 4
	// A frame under smallFrameBytes that would grow the file writes zeros ahead, so that the next syncs change no size.
	smallFrameBytes = 32 << 10
	// Starting the write-out early keeps the sync at a file's end short.
	writebackBytes = 8 << 20
)

var zeros [256 << 10]byte

// Journal appends frames of entries. Write is for one caller at a time; its other methods may run beside it.
type Journal struct {
	fs        vfs.FS
	salt      uint32
	fileBytes int64
	synced    atomic.Uint64

	end         Position
	prepared    int64 // the size of the current file
	writtenBack int64
	header      [frameHeaderSize]byte
	chunks      [][]byte

	fileMu sync.RWMutex // held for writing to replace file
	file   vfs.File

	trimMu sync.Mutex
	oldest uint32
	spares []uint32
}

// End returns the position after the last frame. It is for the caller of Write.
func (j *Journal) End() Position { return j.end }

// Write appends one frame, which holds the whole entries that chunks spell out. It survives the process at once, and
// a power cut after Sync. After an error the same call may be made again.
func (j *Journal) Write(chunks [][]byte) error {
	if len(chunks) == 0 {
		return nil
	}
	if j.end.offset() >= j.fileBytes {
		if err := j.nextFile(); err != nil {
			return err
		}
	}
	start := j.end.offset()
	size := putFrameHeader(j.header[:], j.salt, j.end, Position(j.synced.Load()), chunks)
	j.chunks = append(append(j.chunks[:0], j.header[:]), chunks...)
	prepared := max(j.prepared, start+size)
	if start+size > j.prepared && size < smallFrameBytes {
		ahead := min(int64(len(zeros)), j.fileBytes/16+frameAlignment)
		j.chunks = append(j.chunks, zeros[:ahead])
		prepared += ahead - frameAlignment
	}
	err := j.file.WriteVectorAt(j.chunks, start)
	clear(j.chunks)
	if err != nil {
		return err
	}
	j.prepared = prepared
	j.end += Position(size)
	if behind := start - j.writtenBack; behind >= writebackBytes {
		j.file.StartWriteback(j.writtenBack, behind)
		j.writtenBack = start
	}
	return nil
}

// Sync makes every frame written before the call survive a power cut.
func (j *Journal) Sync() error {
	j.fileMu.RLock()
	defer j.fileMu.RUnlock()
	return j.file.Sync()
}

// Confirm notes, in the frames to come, that the journal is on disk up to a position, and so is all that its durable
// entries point at. Recovery then knows that a flaw before it is damage, and not the work of a power cut.
func (j *Journal) Confirm(synced Position) { j.synced.Store(uint64(synced)) }

// nextFile seals the current file and starts another. The seal is synced first, so only the newest file can be torn.
func (j *Journal) nextFile() error {
	putFrameHeader(j.header[:], j.salt, j.end, Position(j.synced.Load()), nil)
	if _, err := j.file.WriteAt(j.header[:], j.end.offset()); err != nil {
		return err
	}
	if err := j.file.Sync(); err != nil {
		return &SyncError{err}
	}
	return j.startFile(j.end.file() + 1)
}

func (j *Journal) startFile(number uint32) error {
	if err := j.reuseSpare(number); err != nil {
		return err
	}
	file, err := j.fs.Create(fileName(number))
	if err != nil {
		return err
	}
	size, err := file.Size()
	if err == nil {
		err = j.fs.SyncDir(dir)
	}
	if err != nil {
		_ = file.Close() // nothing was written to it
		return &SyncError{err}
	}
	j.fileMu.Lock()
	defer j.fileMu.Unlock()
	if j.file != nil {
		_ = j.file.Close() // it has been synced
	}
	j.file, j.end, j.prepared, j.writtenBack = file, positionAt(number, 0), size, 0
	return nil
}

func (j *Journal) reuseSpare(number uint32) error {
	j.trimMu.Lock()
	defer j.trimMu.Unlock()
	if len(j.spares) == 0 {
		return nil
	}
	spare := j.spares[0]
	j.spares = j.spares[1:]
	return j.fs.Rename(fileName(spare), fileName(number))
}

// Trim gives up the files that lie wholly before a stored checkpoint's position.
func (j *Journal) Trim(checkpoint Position) error {
	for {
		number, remove, more := j.retireOldest(checkpoint.file())
		if !more {
			return nil
		}
		if remove {
			if err := j.fs.Remove(fileName(number)); err != nil {
				return err
			}
		}
	}
}

func (j *Journal) retireOldest(before uint32) (number uint32, remove, more bool) {
	j.trimMu.Lock()
	defer j.trimMu.Unlock()
	if j.oldest >= before {
		return 0, false, false
	}
	number = j.oldest
	j.oldest++
	if len(j.spares) == maxSpareFiles {
		return number, true, true
	}
	j.spares = append(j.spares, number)
	return number, false, true
}

// Close closes the current file, without syncing it.
func (j *Journal) Close() error {
	j.fileMu.Lock()
	defer j.fileMu.Unlock()
	return j.file.Close()
}

// SyncError is a failed sync met by Write. Unlike a failed write, it must not be tried again: the kernel may have
// dropped the pages, and would then report success.
type SyncError struct{ Err error }

func (e *SyncError) Error() string { return e.Err.Error() }
func (e *SyncError) Unwrap() error { return e.Err }
