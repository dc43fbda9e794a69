package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	iofs "io/fs"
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

// Create starts an empty journal, past any files that are there, and returns the position for its first checkpoint.
func Create(fs vfs.FS) (Position, error) {
	if err := fs.MakeDir(Dir); err != nil {
		return 0, err
	}
	numbers, err := listNumbers(fs)
	if err != nil {
		return 0, err
	}
	number := slices.Max(append(numbers, 0)) + 1
	file, err := createFile(fs, number)
	if err != nil {
		return 0, err
	}
	return positionAt(number, 0), file.Close()
}

// Replay calls apply with each entry after a checkpoint, and returns the position after the last whole frame.
// It changes nothing on disk. A torn tail ends the journal; any other flaw is an error that matches fault.ErrDamaged.
func Replay(fs vfs.FS, from *Checkpoint, apply func(Entry) error) (Position, error) {
	_, newest, err := listFiles(fs, from.Position.file())
	if err != nil {
		return 0, err
	}
	r := replay{fs: fs, salt: from.Salt, apply: apply}
	tail, last, err := r.findTail(from.Position, newest)
	if err != nil {
		return 0, err
	}
	for at := from.Position; ; at = positionAt(at.file()+1, 0) {
		contents := tail
		if at.file() != last {
			if contents, err = vfs.ReadFile(fs, fileName(at.file())); err != nil {
				return 0, err
			}
		}
		if at.offset() >= int64(len(contents))+frameAlignment {
			return 0, r.damaged(positionAt(at.file(), int64(len(contents))), "the file ends before the checkpoint's position")
		}
		end, sealed, err := r.file(contents, at)
		switch {
		case err != nil:
			return 0, err
		case sealed && at.file() == newest:
			return 0, r.damaged(positionAt(newest+1, 0), "the file is missing")
		case sealed:
		case at.file()+1 < last:
			return 0, r.damaged(end, "no valid frame, though the journal goes on in later files")
		case end < r.confirmed:
			return 0, r.damaged(end, "no valid frame, though later frames show that one was synced here")
		default:
			return end, nil
		}
	}
}

// findTail returns the last file that has a frame, or else the first.
func (r *replay) findTail(from Position, newest uint32) (contents []byte, number uint32, err error) {
	for number = newest; ; number-- {
		if contents, err = vfs.ReadFile(r.fs, fileName(number)); err != nil {
			return nil, 0, err
		}
		if r.findConfirmed(contents, max(from, positionAt(number, 0))) || number == from.file() {
			return contents, number, nil
		}
	}
}

// Open continues the journal after Replay, in a file of its own, so that nothing past a torn tail is ever read.
// It syncs what was replayed, and confirms it: so the caller must have synced all that those entries point at, or else
// store a checkpoint before it writes.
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
	// A killed process may have left the file before unsynced.
	if end.file() > from.Position.file() {
		if err := syncFile(fs, end.file()-1); err != nil {
			return nil, err
		}
	}
	file, err := fs.Open(fileName(end.file()))
	if err != nil {
		return nil, err
	}
	j := &Journal{fs: fs, salt: from.Salt, file: file, number: end.file(), end: end, oldest: from.Position.file()}
	j.SetFileBytes(fileBytes)
	// Neither the seal nor the next file may reach the disk ahead of what a killed process left unsynced.
	if err = errors.Join(file.Sync(), fs.SyncDir(Dir)); err == nil {
		// The next file may hold frames that a power cut parted from this one's.
		err = j.nextEmptyFile()
	}
	if err == nil {
		err = j.Sync()
	}
	if err != nil {
		return nil, errors.Join(err, j.Close())
	}
	j.Confirm(j.end) // only now, so that the seal vouches for no entry whose bytes were lost
	return j, nil
}

func syncFile(fs vfs.FS, number uint32) error {
	file, err := fs.Open(fileName(number))
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func listNumbers(fs vfs.FS) (numbers []uint32, err error) {
	names, err := fs.List(Dir)
	for _, name := range names {
		digits, isJournal := strings.CutSuffix(name, ".journal")
		if number, err := strconv.ParseUint(digits, 10, 32); isJournal && err == nil {
			numbers = append(numbers, uint32(number))
		}
	}
	return numbers, err
}

// listFiles returns the files before first, and the last of the unbroken run that starts at first.
func listFiles(fs vfs.FS, first uint32) (stale []uint32, newest uint32, err error) {
	numbers, err := listNumbers(fs)
	if err != nil && !errors.Is(err, iofs.ErrNotExist) {
		return nil, 0, err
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

// findConfirmed looks at every frame of a file, also those past a flaw, and reports whether there is any.
func (r *replay) findConfirmed(contents []byte, at Position) (found bool) {
	for at.offset() < int64(len(contents)) {
		if f, ok := frameAt(contents, r.salt, at); ok {
			r.confirmed, at, found = max(r.confirmed, f.synced), f.end, true
		} else {
			at += frameAlignment
		}
	}
	return found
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
			if rest = rest[size:]; entry.Owner == noOwner {
				continue
			}
			if err := r.apply(entry); err != nil {
				return at, false, fmt.Errorf("replaying %s at byte %d: %w", r.fs.Path(fileName(at.file())), at.offset(), err)
			}
		}
		at = f.end
	}
}

func (r *replay) damaged(at Position, what string) error {
	return fault.Damaged(r.fs.Path(fileName(at.file())), at.offset(), "%s", what)
}

// Used reports whether any file of the journal has ever been written to.
func Used(fs vfs.FS) bool {
	numbers, _ := listNumbers(fs)
	return slices.ContainsFunc(numbers, func(number uint32) bool {
		contents, err := vfs.ReadFile(fs, fileName(number))
		return err != nil || len(contents) > 0
	})
}
