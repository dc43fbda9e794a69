package log

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/batch"
	"weir/core/fault"
	"weir/core/vfs"
)

// copyBytes is the most that is cheaper to copy into a reply than to send from the file.
const copyBytes = 16 << 10

// A consumer within nearTailBytes of a log's end is not worth asking the kernel about.
const nearTailBytes = 256 << 10

// Extent is a run of whole batches: in Bytes, or else in a file at Position.
type Extent struct {
	Bytes            []byte
	Position, Length int64
	// Next is an offset past every record of the extent, and no further than where the next batch starts.
	Next int64

	log     *Log
	segment *segment
}

// WithFile calls use with the file that holds the extent.
func (e Extent) WithFile(use func(vfs.File) error) error { return e.log.useFile(e.segment, use) }

// Query says what to read.
type Query struct {
	// From is an offset in the first batch wanted, and Until the base offset of the first that is not.
	From, Until int64
	MaxBytes    int64
	// AtLeastOne takes a first batch even if it is larger than MaxBytes.
	AtLeastOne bool
}

// Read finds committed batches of one segment. It appends those that it copies to *space.
func (l *Log) Read(q Query, space *[]byte) (Extent, error) {
	l.mu.Lock()
	committed, previous, start, end, damage := l.committed, l.previous, l.start, l.end, l.damage
	s := l.segmentWith(q.From)
	var last point
	var inherited int64
	if s != nil {
		last, inherited = point{offset: s.end, position: s.size}, s.inherited
	}
	l.mu.Unlock()
	switch {
	case damage != nil:
		return Extent{}, damage
	case q.From < start || q.From > end:
		return Extent{}, fault.New(kerr.OffsetOutOfRange, "offset %d is outside the log, which runs from %d to %d", q.From, start, end)
	case q.From >= min(q.Until, committed.offset) || s.base >= min(q.Until, committed.offset):
		return Extent{}, nil
	case q.MaxBytes < batch.HeaderSize && !q.AtLeastOne:
		return Extent{}, nil
	}
	if committed.segment == s {
		last = point{offset: committed.offset, position: committed.position}
	}
	var err error
	if q.Until < last.offset {
		if last, err = l.batchWith(s, q.Until, last); err != nil {
			return Extent{}, err
		}
	}
	first := point{offset: previous.offset, position: previous.position}
	behind := previous.segment != s || previous.offset != q.From
	if behind {
		if first, err = l.seek(s, q, last); err != nil {
			return Extent{}, err
		}
	}
	if last.position-first.position > q.MaxBytes {
		if last, err = l.fit(s, first, last, q); err != nil {
			return Extent{}, err
		}
	}
	if last.position == first.position {
		return Extent{}, nil
	}
	if first.position < inherited {
		if err := l.checkInherited(s, point{offset: q.From, position: first.position}, false, last.position); err != nil {
			return Extent{}, err
		}
		l.checkAhead(s, last, last.position-first.position)
	}
	if behind {
		l.notePassed(s, span{first.position, last.position})
	}
	e := Extent{Position: first.position, Length: last.position - first.position, Next: last.offset, log: l, segment: s}
	err = e.prepare(space)
	return e, err
}

// prepare either copies the extent or sees to it that the file has all of it.
func (e *Extent) prepare(space *[]byte) error {
	l := e.log
	l.mu.Lock()
	written, measured := e.segment.written, e.segment.measured
	l.mu.Unlock()
	if e.Length <= copyBytes || e.Position >= written {
		if int64(cap(*space)-len(*space)) < e.Length {
			// Earlier extents point into the old space, so there is nothing to carry over.
			*space = make([]byte, 0, max(2*int64(cap(*space)), e.Length))
		}
		used := len(*space)
		*space = (*space)[:used+int(e.Length)]
		e.Bytes = (*space)[used:]
		return l.readAt(e.segment, e.Bytes, e.Position)
	}
	if e.Position+e.Length > written {
		if err := l.Flush(); err != nil {
			return fault.New(kerr.KafkaStorageError, "%w", err)
		}
	}
	if !measured {
		// A missing or short file must be found now, while the reply can still carry an error.
		return e.WithFile(func(vfs.File) error { return nil })
	}
	return nil
}

// seek is batchWith for a consumer that is not caught up, and so may be reading what is not in the page cache.
func (l *Log) seek(s *segment, q Query, last point) (point, error) {
	from, err := l.lastPoint(s, func(p point) bool { return p.offset <= q.From })
	if err != nil {
		return from, err
	}
	// This comes before any read, which would have the kernel bring in pages that then pass for cached.
	if last.offset < q.Until || last.position-from.position > nearTailBytes {
		l.noteReplay(s, span{from.position, min(from.position+max(q.MaxBytes, windowBytes), last.position)})
	}
	return l.walkTo(s, q.From, from, last)
}

// batchWith returns the start of the first batch that has offsets from offset on, or last if none before last does.
func (l *Log) batchWith(s *segment, offset int64, last point) (point, error) {
	from, err := l.lastPoint(s, func(p point) bool { return p.offset <= offset })
	if err != nil {
		return from, err
	}
	return l.walkTo(s, offset, from, last)
}

// walkTo is batchWith from an index point on.
func (l *Log) walkTo(s *segment, offset int64, from, last point) (point, error) {
	if from.offset >= offset {
		return from, nil
	}
	found := last
	err := l.walk(s, from.position, last.position, func(header batch.Batch, position int64) bool {
		if header.LastOffset() < offset {
			return true
		}
		found = point{offset: header.BaseOffset(), position: position}
		return false
	})
	return found, err
}

// fit returns where to stop so that whole batches from first stay within the query's size.
func (l *Log) fit(s *segment, first, last point, q Query) (point, error) {
	limit := first.position + q.MaxBytes
	stop, err := l.lastPoint(s, func(p point) bool { return p.position <= limit })
	if err != nil {
		return stop, err
	}
	if stop.position <= first.position {
		stop = first
	} else if q.MaxBytes >= 8*indexInterval {
		return stop, nil // nearly full, and both this read and the next are spared a search
	}
	err = l.walk(s, stop.position, last.position, func(header batch.Batch, position int64) bool {
		end := position + int64(header.Size())
		if end <= limit || (q.AtLeastOne && position == first.position) {
			stop = point{offset: header.LastOffset() + 1, position: end}
		}
		return end < limit
	})
	return stop, err
}

const windowBytes = indexInterval + batch.HeaderSize

var windows = sync.Pool{New: func() any { return new([windowBytes]byte) }}

// walk shows visit the header of each batch between two byte positions, until it returns false.
func (l *Log) walk(s *segment, position, limit int64, visit func(header batch.Batch, position int64) bool) error {
	space, _ := windows.Get().(*[windowBytes]byte)
	defer windows.Put(space)
	var window []byte
	for next, end := int64(-1), l.endOf(s); position < limit; {
		if len(window) < batch.HeaderSize {
			window = space[:min(windowBytes, limit-position)]
			if err := l.readAt(s, window, position); err != nil {
				return err
			}
		}
		size, err := l.sizeOf(s, window, span{position, limit}, next, end)
		if err != nil {
			return err
		}
		next = batch.Batch(window).LastOffset() + 1
		if !visit(batch.Batch(window[:batch.HeaderSize]), position) {
			return nil
		}
		position += int64(size)
		window = window[min(size, len(window)):]
	}
	return nil
}

func (l *Log) endOf(s *segment) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return s.end
}

// sizeOf returns the size of the batch that starts bytes, if its header is plausible. Next and end are as for follows.
func (l *Log) sizeOf(s *segment, bytes []byte, within span, next, end int64) (int, error) {
	if len(bytes) >= batch.HeaderSize {
		header := batch.Batch(bytes)
		if size := header.Size(); size >= batch.HeaderSize && within.from+int64(size) <= within.until && s.follows(header, next, end) {
			return size, nil
		}
	}
	return 0, l.damaged(s, within.from, "no batch starts here that fits with the one before")
}
