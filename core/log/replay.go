package log

import (
	"slices"
	"sync"

	"weir/core/vfs"
)

// The kernel reads ahead of a replay. Left to itself it does that in large folios, at a sixth of the processor time that
// it takes when asked for a range. So this file only widens its window, and evicts what it brought in.
const (
	// replayBlockBytes is the unit of eviction. No folio is larger, so none lies across two blocks.
	replayBlockBytes = 2 << 20
	// scoutBytes is how far ahead of a reader blocks are found to be cold, which must be before the kernel gets there.
	scoutBytes = 16 << 20
	// defaultReplayBytes is the most of the page cache that all replays leave behind them. Consumers within that distance
	// of each other share their reads of the disk.
	defaultReplayBytes = 256 << 20
)

// block is the replayBlockBytes of a segment from a multiple of that on.
type block struct {
	log      *Log
	segment  *segment
	position int64
}

// replayed lists the blocks that a reader has passed, and of which no page was cached before it came. Only those are
// ever evicted, oldest first, so a replay of any length displaces little more than limit.
type replayed struct {
	limit int64

	mu    sync.Mutex // never held across I/O
	order []block
}

// noteReplay comes before a consumer that is behind reads part of a segment.
func (l *Log) noteReplay(s *segment, wanted span) {
	l.mu.Lock()
	wanted.until = min(wanted.until, s.written)
	replaying := slices.ContainsFunc(s.cold, func(at int64) bool { return at < wanted.until && wanted.from < at+replayBlockBytes })
	l.mu.Unlock()
	if wanted.from >= wanted.until {
		return // it is all in the buffer, and the file may not exist yet
	}
	// The read that follows reports any failure.
	_ = l.useFile(s, func(f vfs.File) error {
		if length := wanted.until - wanted.from; replaying || f.Cached(wanted.from, length) < length {
			f.ExpectSequential()
			l.scout(s, f, span{wanted.from, wanted.until + scoutBytes})
		}
		return nil
	})
}

// notePassed follows such a read.
func (l *Log) notePassed(s *segment, read span) {
	for _, at := range l.takePassed(s, read) {
		if oldest, over := l.dir.store.replayed.add(block{l, s, at}); over {
			_ = oldest.log.useFile(oldest.segment, func(f vfs.File) error { // the segment may be gone
				f.Evict(oldest.position, replayBlockBytes)
				return nil
			})
		}
	}
}

// scout marks the cold blocks of a range. The block that takes appends is the log's tail, whoever reads it in.
func (l *Log) scout(s *segment, f vfs.File, within span) {
	l.mu.Lock()
	known, end := slices.Clone(s.cold), s.written
	if s == l.active() {
		end -= end % replayBlockBytes
	}
	l.mu.Unlock()
	for at := within.from - within.from%replayBlockBytes; at < min(within.until, end); at += replayBlockBytes {
		if !slices.Contains(known, at) && f.Cached(at, replayBlockBytes) == 0 {
			l.mu.Lock()
			if !slices.Contains(s.cold, at) {
				s.cold = append(s.cold, at)
			}
			l.mu.Unlock()
		}
	}
}

// takePassed unmarks and returns the cold blocks whose ends a read covers.
func (l *Log) takePassed(s *segment, read span) (passed []int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s.cold = slices.DeleteFunc(s.cold, func(at int64) bool {
		end := min(at+replayBlockBytes, s.written)
		if end <= read.from || end > read.until {
			return false
		}
		passed = append(passed, at)
		return true
	})
	return passed
}

// add lists a block. If that makes too many, it returns the oldest for the caller to evict.
func (r *replayed) add(b block) (oldest block, over bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.order = append(r.order, b); int64(len(r.order))*replayBlockBytes <= r.limit {
		return block{}, false
	}
	oldest, r.order = r.order[0], r.order[1:]
	return oldest, true
}
