// Package journal is the broker's one write-ahead log, and the checkpoint that lets it be trimmed.
package journal

import (
	"errors"
	"sync"
	"sync/atomic"

	"weir/core/vfs"
)

const (
	// Dir holds the journal's files.
	Dir = "journal"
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
	fileBytes atomic.Int64
	synced    atomic.Uint64
	syncer    vfs.Syncer

	end         Position
	prepared    int64 // the size of the current file
	writtenBack int64
	header      [frameHeaderSize]byte
	vector      [][]byte

	prepareMu sync.Mutex // held while the next file is made; taken before syncMu
	syncMu    sync.Mutex // held across syncs, and to close a file; taken before fileMu

	fileMu sync.Mutex // never held across I/O
	// file takes the frames. sealed is the one before until it has been synced, and next the one after once it is made.
	sealed, file, next vfs.File
	number             uint32 // of file

	trimMu   sync.Mutex
	oldest   uint32
	spares   []uint32
	stopping bool // no file will be reused
}

// End returns the position after the last frame. It is for the caller of Write.
func (j *Journal) End() Position { return j.end }

// SetFileBytes sets the size past which the journal moves on to its next file.
func (j *Journal) SetFileBytes(bytes int64) { j.fileBytes.Store(bytes) }

// Write appends one frame, which holds the whole entries that chunks spell out. It survives the process at once, and
// a power cut after Sync.
func (j *Journal) Write(chunks []Chunk) error {
	if len(chunks) == 0 {
		return nil
	}
	fileBytes := j.fileBytes.Load()
	// A write waits for the next file to be made only if Prepare has fallen far behind.
	if size := j.end.offset(); size >= fileBytes && (size >= fileBytes+fileBytes/2 || !j.Overdue()) {
		if err := j.nextFile(); err != nil {
			return err
		}
	}
	start := j.end.offset()
	size := putFrameHeader(j.header[:], j.salt, j.end, Position(j.synced.Load()), chunks)
	j.vector = append(j.vector[:0], j.header[:])
	for _, chunk := range chunks {
		j.vector = append(j.vector, chunk.Bytes)
	}
	prepared := max(j.prepared, start+size)
	if start+size > j.prepared && size < smallFrameBytes {
		ahead := min(int64(len(zeros)), fileBytes/16+frameAlignment)
		j.vector = append(j.vector, zeros[:ahead])
		prepared += ahead - frameAlignment
	}
	err := j.file.WriteVectorAt(j.vector, start)
	clear(j.vector)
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
	j.syncMu.Lock()
	defer j.syncMu.Unlock()
	file, err := j.syncSealed()
	if err != nil {
		return err
	}
	return j.syncer.Sync(file)
}

// Confirm notes, in the frames to come, that the journal is on disk up to a position, and so is all that its durable
// entries point at. Recovery then knows that a flaw before it is damage, and not the work of a power cut.
func (j *Journal) Confirm(synced Position) { j.synced.Store(uint64(synced)) }

// Vouch writes a frame that holds nothing but the position last confirmed. It is for the caller of Write.
func (j *Journal) Vouch() error {
	entry := make([]byte, EntryHeaderSize)
	PutEntryHeader(entry, noOwner, 0)
	return j.Write([]Chunk{{Bytes: entry}})
}

func createFile(fs vfs.FS, number uint32) (vfs.File, error) {
	file, err := fs.Create(fileName(number))
	if err != nil {
		return nil, err
	}
	if err := fs.SyncDir(Dir); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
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
	if len(j.spares) == maxSpareFiles || j.stopping {
		return number, true, true
	}
	j.spares = append(j.spares, number)
	return number, false, true
}

// Close closes the files, without syncing them.
func (j *Journal) Close() (err error) {
	j.syncMu.Lock()
	defer j.syncMu.Unlock()
	j.fileMu.Lock()
	files := []vfs.File{j.sealed, j.file, j.next}
	j.fileMu.Unlock()
	for _, file := range files {
		if file != nil {
			err = errors.Join(err, file.Close())
		}
	}
	return err
}
