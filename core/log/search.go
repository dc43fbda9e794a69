package log

import (
	"slices"

	"weir/core/batch"
)

// Found is a record that a search came to.
type Found struct {
	Offset, Timestamp int64
	LeaderEpoch       int32
}

func eachRecord(b batch.Batch, visit func(batch.Record)) error {
	return batch.Visit(b, func(run []batch.Record) error {
		for _, r := range run {
			visit(r)
		}
		return nil
	})
}

// FirstSince returns the first record below until whose timestamp is at least millis.
func (l *Log) FirstSince(millis, until int64) (found Found, ok bool, err error) {
	for from := int64(0); !ok && err == nil; {
		l.mu.Lock()
		from, err = max(from, l.start), l.damage
		s, end := l.segmentSince(millis, from)
		l.mu.Unlock()
		if s == nil || err != nil {
			break
		}
		var p point
		if p, err = l.lastPoint(s, func(p point) bool { return p.newestBefore < millis }); err == nil {
			found, ok, err = l.firstSinceIn(max(from, p.offset), min(end, until), millis)
		}
		from = end
	}
	return found, ok, err
}

// segmentSince returns the first segment with offsets from an offset on and a timestamp of at least millis, or nil,
// and its end. It needs mu.
func (l *Log) segmentSince(millis, from int64) (s *segment, end int64) {
	for i := len(l.newestUpTo); i < len(l.segments)-1; i++ { // the last may still grow
		if l.newestUpTo = append(l.newestUpTo, l.segments[i].newest); i > 0 {
			l.newestUpTo[i] = max(l.newestUpTo[i], l.newestUpTo[i-1])
		}
	}
	first, _ := slices.BinarySearch(l.newestUpTo, millis)
	for _, s := range l.segments[first:] {
		if s.newest >= millis && s.end > from {
			return s, s.end
		}
	}
	return nil, 0
}

func (l *Log) firstSinceIn(from, until, millis int64) (found Found, ok bool, err error) {
	err = new(Scanner).Scan(l, from, until, func(b batch.Batch) (bool, error) {
		if b.MaxTimestamp() < millis {
			return true, nil
		}
		err := eachRecord(b, func(r batch.Record) {
			if !ok && r.Offset >= from && r.Timestamp >= millis {
				found, ok = Found{Offset: r.Offset, Timestamp: r.Timestamp, LeaderEpoch: b.LeaderEpoch()}, true
			}
		})
		return !ok, err
	})
	return found, ok, err
}

// Newest returns the first record below until that has the largest timestamp.
func (l *Log) Newest(until int64) (found Found, ok bool, err error) {
	newest := int64(-1)
	l.mu.Lock()
	start := l.start
	var partial []*segment // of which only some records count
	for _, s := range l.segments {
		if s.base >= start && s.end <= until {
			newest = max(newest, s.newest)
		} else if s.base < until {
			partial = append(partial, s)
		}
	}
	l.mu.Unlock()
	for _, s := range partial {
		millis, err := l.newestIn(s, start, until)
		if err != nil {
			return Found{}, false, err
		}
		newest = max(newest, millis)
	}
	return l.FirstSince(newest, until)
}

// newestIn returns the largest timestamp of a segment's records in [from, until), or -1.
func (l *Log) newestIn(s *segment, from, until int64) (int64, error) {
	newest := int64(-1)
	if s.base >= from {
		p, err := l.lastPoint(s, func(p point) bool { return p.offset <= until })
		if err != nil {
			return 0, err
		}
		from, newest = p.offset, p.newestBefore
	}
	l.mu.Lock()
	until = min(until, s.end)
	l.mu.Unlock()
	err := new(Scanner).Scan(l, from, until, func(b batch.Batch) (bool, error) {
		if b.BaseOffset() >= from {
			newest = max(newest, b.MaxTimestamp())
			return true, nil
		}
		return true, eachRecord(b, func(r batch.Record) {
			if r.Offset >= from {
				newest = max(newest, r.Timestamp)
			}
		})
	})
	return newest, err
}
