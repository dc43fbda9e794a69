package log

import (
	"sync"

	"weir/core/vfs"
)

const (
	// replayBlockBytes is the unit in which segments are read ahead and evicted. Linux cuts a longer request short at
	// the larger of the device's read_ahead_kb and max_sectors_kb.
	replayBlockBytes = 256 << 10
	// defaultReplayBytes is the most of the page cache that all replays hold. Consumers within that distance of each
	// other share their reads of the disk.
	defaultReplayBytes = 256 << 20
	// A reader is read ahead of by at most mostAheadBytes, and by at most aheadFactor times what it asks for.
	mostAheadBytes = 8 << 20
	aheadFactor    = 8
	// All readers together are read ahead of by one part in aheadShare of what replays may hold, so that no block is
	// evicted before its turn.
	aheadShare = 4
)

// block is the replayBlockBytes of a segment from a multiple of that on.
type block struct {
	log      *Log
	segment  *segment
	position int64
}

// replayed lists the blocks that read-ahead brought into the page cache, of which no page was there before. Only those
// are ever evicted, oldest first, so a replay of any length displaces no more than limit.
type replayed struct {
	limit int64

	mu     sync.Mutex // never held across I/O
	order  []block
	blocks map[*segment]map[int64]bool // by position
}

// readAhead starts the disk on what a consumer wants of a segment, unless it is cached, and on what follows. It waits
// for no data, and starts no goroutine: a replay keeps one core busy at most.
func (l *Log) readAhead(s *segment, wanted span) {
	replayed := &l.dir.store.replayed
	ahead, sequential := replayed.reach(s, wanted)
	if !sequential {
		cached := true
		// Here and below, the read that follows reports any failure.
		_ = l.useFile(s, func(f vfs.File) error {
			cached = f.Cached(wanted.from, wanted.until-wanted.from) >= wanted.until-wanted.from
			return nil
		})
		if cached {
			return
		}
		ahead = min(ahead, replayBlockBytes) // enough for the next read to be known for a sequel
	}
	for wanted.until += ahead; s != nil && wanted.until > 0; {
		l.mu.Lock()
		written, next := s.written, l.segmentWith(s.end)
		l.mu.Unlock()
		for at := blockStart(wanted.from); at < min(wanted.until, written); at += replayBlockBytes {
			// The block that takes appends is the log's tail, whoever read it in.
			l.load(block{l, s, at}, next != nil || at+replayBlockBytes <= written)
		}
		s, wanted = next, span{0, wanted.until - max(written, replayBlockBytes)}
	}
}

func blockStart(position int64) int64 { return position - position%replayBlockBytes }

func (l *Log) load(b block, evictable bool) {
	replayed := &l.dir.store.replayed
	if replayed.has(b) {
		return
	}
	brought := false
	_ = l.useFile(b.segment, func(f vfs.File) error {
		if before := f.Cached(b.position, replayBlockBytes); before < replayBlockBytes {
			f.Prefetch(b.position, replayBlockBytes)
			// A system that cannot tell what is cached says 0 both times.
			brought = before == 0 && f.Cached(b.position, replayBlockBytes) > 0
		}
		return nil
	})
	if !brought || !evictable {
		return
	}
	if oldest, over := replayed.add(b); over {
		_ = oldest.log.useFile(oldest.segment, func(f vfs.File) error { // the segment may be gone
			f.Evict(oldest.position, replayBlockBytes)
			return nil
		})
	}
}

// reach returns how far to read ahead of a read, and whether that read goes on where read-ahead has been.
func (r *replayed) reach(s *segment, wanted span) (ahead int64, sequential bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	own := r.blocks[s]
	for at := blockStart(wanted.from); own != nil && at < wanted.until && !sequential; at += replayBlockBytes {
		sequential = own[at]
	}
	share := r.limit / aheadShare / int64(max(len(r.blocks), 1))
	return min(max(aheadFactor*(wanted.until-wanted.from), replayBlockBytes), mostAheadBytes, share), sequential
}

func (r *replayed) has(b block) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.blocks[b.segment][b.position]
}

// add lists a block. If that makes too many, it returns the oldest for the caller to evict.
func (r *replayed) add(b block) (oldest block, over bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.blocks[b.segment][b.position] {
		return block{}, false
	}
	if r.blocks[b.segment] == nil {
		r.blocks[b.segment] = map[int64]bool{}
	}
	r.blocks[b.segment][b.position], r.order = true, append(r.order, b)
	if int64(len(r.order))*replayBlockBytes <= r.limit {
		return block{}, false
	}
	oldest, r.order = r.order[0], r.order[1:]
	if delete(r.blocks[oldest.segment], oldest.position); len(r.blocks[oldest.segment]) == 0 {
		delete(r.blocks, oldest.segment)
	}
	return oldest, true
}
