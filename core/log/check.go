package log

import "weir/core/batch"

// span is a range of byte positions.
type span struct{ from, until int64 }

// checkedSpans is how many readers of one segment are spared checking what was checked before.
const checkedSpans = 4

// checkInherited checks the part of an extent that an earlier process wrote, unless that has been done. A reply is sent
// from the file unread, a client need not check it, and no checksum covers a batch's offset.
func (l *Log) checkInherited(s *segment, first, last point, from int64) error {
	l.mu.Lock()
	wanted, known := span{first.position, min(last.position, s.inherited)}, false
	for _, checked := range s.checked {
		known = known || (checked.from <= wanted.from && wanted.until <= checked.until)
	}
	l.mu.Unlock()
	if known {
		return nil
	}
	scanner, _ := scanners.Get().(*Scanner)
	defer scanners.Put(scanner)
	position := first.position
	err := scanner.scanBetween(l, s, position, last.position, func(b batch.Batch) (bool, error) {
		if position == first.position && s.dense() && b.BaseOffset() > max(from, s.base) {
			return false, l.damaged(s, position, "the batch says that it is at offset %d, but should hold offset %d", b.BaseOffset(), from)
		}
		position += int64(b.Size())
		return position < wanted.until, nil
	})
	if err == nil {
		l.noteChecked(s, wanted)
	}
	return err
}

func (l *Log) noteChecked(s *segment, fresh span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, checked := range s.checked {
		if fresh.from <= checked.until && checked.from <= fresh.until {
			s.checked[i] = span{min(checked.from, fresh.from), max(checked.until, fresh.until)}
			return
		}
	}
	s.checked = append(s.checked[max(len(s.checked)-checkedSpans+1, 0):], fresh)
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
