package log

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sort"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/vfs"
)

// segment is one file of batches. Its fields are guarded by its log's mu.
type segment struct {
	base, end int64 // offsets
	// revision tells a rewritten segment's file from the one that it replaces.
	revision int32
	// Of size bytes, written are in the file, and the rest in pending.
	size, written, synced, writtenBack int64
	pending                            []chunk
	created, newest                    int64 // Unix milliseconds
	index                              index

	// The bytes up to inherited come from an earlier process, and those in checked have since been found intact.
	inherited int64
	checked   []checked
	checking  *check
	// While the segment is in line for it, aheadBytes from aheadOf on are to be checked before they are asked for.
	aheadOf    point
	aheadBytes int64
	// cold has the positions of blocks that a replay has yet to pass, and of which no page was cached.
	cold []int64

	syncer vfs.Syncer // has a lock of its own

	name      string // made on first use
	unsettled bool
	linked    bool // its directory entry is synced
	measured  bool // the file is known to be no shorter than written
	cut       bool // the file is known to hold no leftovers of a crash
	retired   bool
	sealed    bool  // it takes no more appends, though it may be the last
	reserve   int32 // bytes of disk that its file asks for when it is made
	reserved  int64 // how far its file has asked for disk; guarded by writeMu
}

// errRetired is met by a read that raced with the deletion of its segment. Asking again gets the true answer.
var errRetired = fault.New(kerr.NotLeaderForPartition, "the records were deleted while they were being read")

// stem is the name of a segment's files, without the extension.
func (l *Log) stem(s *segment) string {
	stem := fmt.Sprintf("%s/%d-%020d", l.dir.name, l.partition, s.base)
	if s.revision > 0 {
		stem += fmt.Sprintf("-%d", s.revision)
	}
	return stem
}

// fileName needs mu.
func (l *Log) fileName(s *segment) string {
	if s.name == "" {
		s.name = l.stem(s) + segmentExtension
	}
	return s.name
}

// segmentWith returns the first segment that has offsets from offset on, or nil. It needs mu.
func (l *Log) segmentWith(offset int64) *segment {
	i := sort.Search(len(l.segments), func(i int) bool { return l.segments[i].end > offset })
	if i == len(l.segments) {
		return nil
	}
	return l.segments[i]
}

// useFile calls use with a segment's file, which must exist and be whole.
func (l *Log) useFile(s *segment, use func(vfs.File) error) error {
	l.mu.Lock()
	name, measured, written := l.fileName(s), s.measured, s.written
	l.mu.Unlock()
	err := l.dir.store.files.Use(name, false, func(f vfs.File) error {
		if !measured {
			size, err := f.Size()
			if err != nil {
				return err
			}
			if size < written {
				return l.damaged(s, size, "the file ends here, but %d bytes were written to it", written)
			}
			l.mu.Lock()
			s.measured = true
			l.mu.Unlock()
		}
		return use(f)
	})
	l.mu.Lock()
	gone := s.retired || l.discarded
	l.mu.Unlock()
	if gone {
		// This may have opened the file again, which would keep its disk space taken.
		l.dir.store.files.Forget(name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return l.damaged(s, 0, "the file is missing")
	}
	return err
}

// damaged takes the log out of service for a flaw in a segment, unless that segment is on its way out.
func (l *Log) damaged(s *segment, position int64, format string, args ...any) error {
	l.mu.Lock()
	name, gone := l.fileName(s), s.retired || l.discarded
	l.mu.Unlock()
	if gone {
		return errRetired
	}
	err := fault.Damaged(l.dir.store.fs.Path(name), position, format, args...)
	l.MarkDamaged(err)
	return err
}

// readAt fills into with a segment's bytes, from its file and from what waits to be written.
func (l *Log) readAt(s *segment, into []byte, position int64) error {
	l.mu.Lock()
	if s.retired || l.discarded {
		l.mu.Unlock()
		return errRetired
	}
	fromFile := into[:min(max(s.written-position, 0), int64(len(into)))]
	s.copyPending(into[len(fromFile):], position+int64(len(fromFile)))
	l.mu.Unlock()
	if len(fromFile) == 0 {
		return nil
	}
	return l.useFile(s, func(f vfs.File) error {
		n, err := f.ReadAt(fromFile, position)
		switch {
		case n == len(fromFile):
			return nil
		case errors.Is(err, io.EOF):
			return l.damaged(s, position+int64(n), "the file ends early")
		}
		return fault.New(kerr.KafkaStorageError, "%w (at byte %d)", err, position+int64(n))
	})
}

func (s *segment) copyPending(into []byte, position int64) {
	skip := position - s.written
	for _, c := range s.pending {
		if len(into) == 0 {
			return
		}
		if skip < int64(len(c.bytes)) {
			into = into[copy(into, c.bytes[skip:]):]
		}
		skip = max(skip-int64(len(c.bytes)), 0)
	}
}
