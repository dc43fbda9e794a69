package journal

import (
	"errors"

	"weir/core/vfs"
)

// The journal moves on to its next file in two steps, so that no write waits for a sync. Prepare makes that file while
// the full one still takes frames, and the next Write seals the full one. So a seal proves that a later file should
// exist, and a frame in the file after that proves that the sealed one is not torn.

// restingBytes is the largest file that Shrink leaves for the next start to read.
const restingBytes = 1 << 20

// Overdue reports whether the current file is full and waits for Prepare. It is for the caller of Write.
func (j *Journal) Overdue() bool {
	if j.end.offset() < j.fileBytes.Load() {
		return false
	}
	j.fileMu.Lock()
	defer j.fileMu.Unlock()
	return j.next == nil
}

// Prepare makes the next file, unless that has been done.
func (j *Journal) Prepare() error {
	j.prepareMu.Lock()
	defer j.prepareMu.Unlock()
	j.fileMu.Lock()
	number, made := j.number+1, j.next != nil
	j.fileMu.Unlock()
	if made {
		return nil
	}
	j.syncMu.Lock()
	_, err := j.syncSealed()
	j.syncMu.Unlock()
	if err == nil {
		err = j.reuseSpare(number)
	}
	if err != nil {
		return err
	}
	next, err := createFile(j.fs, number)
	j.fileMu.Lock()
	defer j.fileMu.Unlock()
	j.next = next
	return err
}

// syncSealed syncs and closes the sealed file, if there is one, and returns the file after it. It needs syncMu.
func (j *Journal) syncSealed() (following vfs.File, err error) {
	j.fileMu.Lock()
	sealed, following := j.sealed, j.file // together, since a write may move on at any time
	j.fileMu.Unlock()
	if sealed == nil {
		return following, nil
	}
	if err := j.syncer.Sync(sealed); err != nil {
		return nil, err
	}
	_ = sealed.Close() // it has been synced
	j.fileMu.Lock()
	defer j.fileMu.Unlock()
	j.sealed = nil
	return following, nil
}

// nextFile seals the current file and moves on. It syncs nothing if Prepare has been called.
func (j *Journal) nextFile() error {
	if err := j.Prepare(); err != nil {
		return err
	}
	size, err := j.next.Size()
	if err != nil {
		return err
	}
	putFrameHeader(j.header[:], j.salt, j.end, Position(j.synced.Load()), nil)
	if _, err := j.file.WriteAt(j.header[:], j.end.offset()); err != nil {
		return err
	}
	j.fileMu.Lock()
	defer j.fileMu.Unlock()
	j.sealed, j.file, j.next, j.number = j.file, j.next, nil, j.number+1
	j.end, j.prepared, j.writtenBack = positionAt(j.number, 0), size, 0
	return nil
}

// nextEmptyFile is nextFile, but first takes from that file whatever it holds, for good.
func (j *Journal) nextEmptyFile() error {
	if err := j.Prepare(); err != nil {
		return err
	}
	// Even if it looks empty: a killed process may have emptied it, and not lived to sync that.
	if err := errors.Join(j.next.Truncate(0), j.next.Sync()); err != nil {
		return err
	}
	return j.nextFile()
}

// Shrink comes before the last checkpoint of an orderly stop, whose Trim then leaves the next start next to nothing
// to read or delete. It is for the caller of Write, and Prepare may not run beside it.
func (j *Journal) Shrink() error {
	j.trimMu.Lock()
	spares := j.spares
	j.spares, j.stopping = nil, true
	j.trimMu.Unlock()
	for _, number := range spares {
		if err := j.fs.Remove(fileName(number)); err != nil {
			return err
		}
	}
	if j.prepared <= restingBytes && j.next == nil {
		return nil
	}
	return j.nextEmptyFile()
}
