package log

import "weir/core/batch"

// span is a range of byte positions.
type span struct{ from, until int64 }

// checkedSpans is how many readers of one segment are spared checking what was checked before.
const checkedSpans = 4

// checked is a run of batches that have been found intact.
type checked struct {
	from  int64
	until point
}

// check is a scan under way. Whoever would start at the same byte waits for it instead.
type check struct {
	from int64
	done chan struct{}
}

// checkInherited checks what an earlier process wrote from first up to a position, unless that has been done. A reply is
// sent from the file unread, a client need not check it, and no checksum covers a batch's offset. If follows is set,
// first's offset is the end of the batch before. Otherwise it may lie within the first batch.
func (l *Log) checkInherited(s *segment, first point, follows bool, until int64) error {
	for {
		l.mu.Lock()
		start, resumed := s.firstUnchecked(first)
		limit, other := min(until, s.inherited), s.checking
		if start.position >= limit {
			l.mu.Unlock()
			return nil
		}
		if other == nil || other.from != start.position {
			own := &check{from: start.position, done: make(chan struct{})}
			s.checking = own
			l.mu.Unlock()
			defer l.endCheck(s, own)
			return l.checkFrom(s, start, follows || resumed, limit)
		}
		l.mu.Unlock()
		<-other.done
	}
}

func (l *Log) endCheck(s *segment, own *check) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if close(own.done); s.checking == own {
		s.checking = nil
	}
}

// firstUnchecked needs the log's mu.
func (s *segment) firstUnchecked(from point) (start point, resumed bool) {
	for _, run := range s.checked {
		if run.from <= from.position && from.position <= run.until.position {
			from, resumed = run.until, true
		}
	}
	return from, resumed
}

// checkFrom checks the batches between two of their boundaries.
func (l *Log) checkFrom(s *segment, start point, follows bool, limit int64) error {
	scanner, _ := scanners.Get().(*Scanner)
	defer scanners.Put(scanner)
	next := start
	err := scanner.scanBetween(l, s, start.position, limit, scanBytes, func(b batch.Batch) (bool, error) {
		if next == start && (follows && b.BaseOffset() < start.offset || s.dense() && b.BaseOffset() > max(start.offset, s.base)) {
			return false, l.damaged(s, start.position, "the batch says that it is at offset %d, but should hold offset %d", b.BaseOffset(), start.offset)
		}
		next = point{offset: b.LastOffset() + 1, position: next.position + int64(b.Size())}
		return true, nil
	})
	if err == nil {
		l.noteChecked(s, checked{start.position, next})
	}
	return err
}

func (l *Log) noteChecked(s *segment, fresh checked) {
	l.mu.Lock()
	defer l.mu.Unlock()
	kept := s.checked[:0]
	for _, run := range s.checked {
		if fresh.from > run.until.position || run.from > fresh.until.position {
			kept = append(kept, run)
		} else if fresh.from = min(fresh.from, run.from); run.until.position > fresh.until.position {
			fresh.until = run.until
		}
	}
	kept = append(kept, fresh)
	s.checked = kept[max(len(kept)-checkedSpans, 0):]
}

// dense reports whether each of a segment's batches starts where the one before ends.
func (s *segment) dense() bool { return s.revision == 0 }

// follows reports whether a batch's offsets fit a segment that ends at end, after a batch that ends at next. That is
// negative if it is not known.
func (s *segment) follows(header batch.Batch, next, end int64) bool {
	base := header.BaseOffset()
	if base < max(next, s.base) || header.LastOffset() < base || header.LastOffset() >= end {
		return false
	}
	return next < 0 || base == next || !s.dense()
}

// Inherit notes that all that the log's files hold was written by an earlier process. It follows recovery.
func (l *Log) Inherit() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.segments {
		s.inherited = s.written
	}
}
