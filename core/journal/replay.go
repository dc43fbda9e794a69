package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"weir/core/fault"
	"weir/core/vfs"
)

// Entry is one entry, read back.
type Entry struct {
	Owner Owner
	// Body is valid until the next entry is read.
	Body []byte
	// Confirmed is set if a later frame vouches that this entry had been synced.
	Confirmed bool
}

// Create starts the journal of a new data directory, and returns the position for its first checkpoint.
func Create(fs vfs.FS) (Position, error) {
	if err := fs.MakeDir(dir); err != nil {
		return 0, err
	}
	j := &Journal{fs: fs}
	if err := j.startFile(1); err != nil {
		return 0, err
	}
	return j.end, j.Close()
}

// Replay calls apply with each entry after a checkpoint, and returns the position after the last whole frame.
// It changes nothing on disk. A torn tail ends the journal; any other flaw is an error that matches fault.ErrDamaged.
func Replay(fs vfs.FS, from *Checkpoint, apply func(Entry) error) (Position, error) {
	_, newest, err := listFiles(fs, from.Position.file())
	if err != nil {
		return 0, err
	}
	tail, err := vfs.ReadFile(fs, fileName(newest))
	if err != nil {
		return 0, err
	}
	r := replay{fs: fs, salt: from.Salt, apply: apply}
	r.findConfirmed(tail, max(from.Position, positionAt(newest, 0)))
	at := from.Position
	for number := at.file(); number < newest; number++ {
		contents, err := vfs.ReadFile(fs, fileName(number))
		if err != nil {
			return 0, err
		}
		end, sealed, err := r.file(contents, at)
		if err != nil {
			return 0, err
		}
		if !sealed {
			return 0, r.damaged(end, "no valid frame, though the journal goes on in a later file")
		}
		at = positionAt(number+1, 0)
	}
	end, _, err := r.file(tail, at)
	if err == nil && end < r.confirmed {
		err = r.damaged(end, "no valid frame, though later frames show that one was synced here")
	}
	return end, err
}

// Open continues the journal after Replay, in a file of its own, so that nothing past a torn tail is ever read.
// It syncs what was replayed.
func Open(fs vfs.FS, from *Checkpoint, end Position, fileBytes int64) (*Journal, error) {
	stale, _, err := listFiles(fs, from.Position.file())
	if err != nil {
		return nil, err
	}
	for _, number := range stale {
		if err := fs.Remove(fileName(number)); err != nil {
			return nil, err
		}
	}
	file, err := fs.Open(fileName(end.file()))
	if err != nil {
		return nil, err
	}
	j := &Journal{fs: fs, salt: from.Salt, fileBytes: fileBytes, file: file, end: end, oldest: from.Position.file()}
	// Neither the seal nor the next file may reach the disk ahead of what a killed process left unsynced.
	if err = errors.Join(file.Sync(), fs.SyncDir(dir)); err == nil {
		err = j.nextFile()
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return j, nil
}

// listFiles returns the files before first, and the last of the unbroken run that starts at first.
func listFiles(fs vfs.FS, first uint32) (stale []uint32, newest uint32, err error) {
	names, err := fs.List(dir)
	if err != nil {
		return nil, 0, err
	}
	var numbers []uint32
	for _, name := range names {
		digits, isJournal := strings.CutSuffix(name, ".journal")
		if number, err := strconv.ParseUint(digits, 10, 32); isJournal && err == nil {
			numbers = append(numbers, uint32(number))
		}
	}
	split, _ := slices.BinarySearch(numbers, first)
	live := numbers[split:]
	for i := range max(len(live), 1) {
		if want := first + uint32(i); i == len(live) || live[i] != want {
			return nil, 0, fault.Damaged(fs.Path(fileName(want)), 0, "the file is missing")
		}
	}
	return numbers[:split], live[len(live)-1], nil
}

type replay struct {
	fs        vfs.FS
	salt      uint32
	apply     func(Entry) error
	confirmed Position
}

// findConfirmed looks at every frame of the newest file, also those past a flaw.
func (r *replay) findConfirmed(contents []byte, at Position) {
	for at.offset() < int64(len(contents)) {
		if f, ok := frameAt(contents, r.salt, at); ok {
			r.confirmed, at = max(r.confirmed, f.synced), f.end
		} else {
			at += frameAlignment
		}
	}
}

func (r *replay) file(contents []byte, at Position) (end Position, sealed bool, err error) {
	for {
		f, ok := frameAt(contents, r.salt, at)
		if !ok || len(f.entries) == 0 {
			return at, ok, nil
		}
		r.confirmed = max(r.confirmed, f.synced)
		for rest := f.entries; len(rest) > 0; {
			if len(rest) < EntryHeaderSize {
				return at, false, r.damaged(at, "an entry's header is cut short")
			}
			size := 4 + int(binary.BigEndian.Uint32(rest))
			if size < EntryHeaderSize || size > len(rest) {
				return at, false, r.damaged(at, "an entry overruns its frame")
			}
			entry := Entry{Owner: Owner(rest[4]), Body: rest[EntryHeaderSize:size], Confirmed: f.end <= r.confirmed}
			if err := r.apply(entry); err != nil {
				return at, false, fmt.Errorf("replaying %s at byte %d: %w", r.fs.Path(fileName(at.file())), at.offset(), err)
			}
			rest = rest[size:]
		}
		at = f.end
	}
}

func (r *replay) damaged(at Position, what string) error {
	return fault.Damaged(r.fs.Path(fileName(at.file())), at.offset(), "%s", what)
}

// Used reports whether the journal has ever been opened for writing.
func Used(fs vfs.FS) bool {
	names, _ := fs.List(dir)
	return slices.ContainsFunc(names, func(name string) bool { return dir+"/"+name != fileName(1) })
}
