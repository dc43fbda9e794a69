package log

import (
	"slices"
	"sync"

	"weir/core/batch"
)

// scanBytes is how much Scan reads at a time: little enough to be checked while it is in the processor's cache.
const scanBytes = 256 << 10

// Scanner reads whole batches in order. Its zero value works, and it keeps its buffer from one Scan to the next.
type Scanner struct{ space []byte }

var scanners = sync.Pool{New: func() any { return new(Scanner) }}

// Scan shows visit each batch that has offsets in [from, until), committed or not, until it returns false or an
// error. It checks each one's CRC, and passes over what retention deletes meanwhile. A batch is valid during its visit.
func (sc *Scanner) Scan(l *Log, from, until int64, visit func(batch.Batch) (more bool, err error)) error {
	for more := true; more; {
		l.mu.Lock()
		from = max(from, l.start)
		s, damage, discarded := l.segmentWith(from), l.damage, l.discarded
		var last point
		if s != nil {
			last = point{offset: s.end, position: s.size}
		}
		l.mu.Unlock()
		if s == nil || from >= until || damage != nil || discarded {
			return damage
		}
		err := sc.scanSegment(l, s, from, last, func(b batch.Batch) (bool, error) {
			if more = b.BaseOffset() < until; !more {
				return false, nil
			}
			var err error
			from = b.LastOffset() + 1
			more, err = visit(b)
			return more && from < until, err
		})
		if err == nil {
			from = max(from, last.offset)
		} else if err != errRetired { //nolint:errorlint // it is never wrapped
			return err
		}
	}
	return nil
}

func (sc *Scanner) scanSegment(l *Log, s *segment, from int64, last point, visit func(batch.Batch) (bool, error)) error {
	first, err := l.batchWith(s, from, last)
	if err != nil {
		return err
	}
	// The reads start small, for the caller that wants only a batch or two.
	return sc.scanBetween(l, s, first.position, last.position, indexInterval, visit)
}

// scanBetween checks and shows the batches between two byte positions. It first reads stride bytes, and then more.
func (sc *Scanner) scanBetween(l *Log, s *segment, position, limit int64, stride int, visit func(batch.Batch) (bool, error)) (err error) {
	need := batch.HeaderSize
	var window []byte // what has been read from position on
	for next, end := int64(-1), l.endOf(s); position < limit; stride = min(4*stride, scanBytes) {
		// A read that ends with the next header leaves little to carry over when batches are large.
		length, kept := int(min(int64(max(need+batch.HeaderSize, stride)), limit-position)), len(window)
		sc.space = append(slices.Grow(sc.space[:0], length), window...)[:length]
		if err := l.readAt(s, sc.space[kept:], position+int64(kept)); err != nil {
			return err
		}
		for window = sc.space; position < limit; {
			if need = batch.HeaderSize; len(window) < need && len(window) < len(sc.space) {
				break
			}
			if need, err = l.sizeOf(s, window, span{position, limit}, next, end); err != nil {
				return err
			}
			if need > len(window) {
				break
			}
			b := batch.Batch(window[:need])
			if !b.Intact() {
				return l.damaged(s, position, "the batch at offset %d fails its checksum", b.BaseOffset())
			}
			if more, err := visit(b); !more || err != nil {
				return err
			}
			position, window, next = position+int64(need), window[need:], b.LastOffset()+1
		}
	}
	return nil
}
