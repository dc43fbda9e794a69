package log

import (
	"slices"
	"strings"
)

// SegmentInfo describes a segment that holds the offsets from Base up to End. Times are Unix milliseconds.
type SegmentInfo struct {
	Base, End, Bytes, Created, Newest int64
}

// Segments appends the log's segments to into, oldest first.
func (l *Log) Segments(into []SegmentInfo) []SegmentInfo {
	l.mu.Lock()
	defer l.mu.Unlock()
	return appendInfos(into, l.segments)
}

func appendInfos(into []SegmentInfo, segments []*segment) []SegmentInfo {
	for _, s := range segments {
		into = append(into, SegmentInfo{Base: s.base, End: s.end, Bytes: s.size, Created: s.created, Newest: s.newest})
	}
	return into
}

// Trim raises the log start to a committed offset. The files of the segments before it go after the next checkpoint,
// since entries before that may still point into them.
func (l *Log) Trim(start int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.start = max(l.start, start)
	n := 0
	for n < len(l.segments) && l.segments[n].end <= l.start {
		l.retire(l.segments[n])
		n++
	}
	l.segments = slices.Delete(l.segments, 0, n)
	for len(l.epochs) > 1 && l.epochs[1].offset <= l.start {
		l.epochs = l.epochs[1:]
	}
}

// retire needs mu.
func (l *Log) retire(s *segment) {
	s.retired, l.newestUpTo = true, nil
	st := l.dir.store
	st.mu.Lock()
	defer st.mu.Unlock()
	st.retired = append(st.retired, Retired{log: l, segment: s})
}

// Retired is a segment that its log has given up.
type Retired struct {
	log     *Log
	segment *segment
}

// Dir returns the directory that the segment is in.
func (r Retired) Dir() *Dir { return r.log.dir }

// TakeRetired returns the segments given up so far, for the checkpoint that is being taken.
func (st *Store) TakeRetired() []Retired {
	st.mu.Lock()
	defer st.mu.Unlock()
	retired := st.retired
	st.retired = nil
	return retired
}

// HasRetired reports whether a checkpoint would free any files.
func (st *Store) HasRetired() bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	return len(st.retired) > 0
}

// Remove deletes the segment's files, once a checkpoint without it is stored.
func (r Retired) Remove() error {
	l, s := r.log, r.segment
	l.writeMu.Lock()
	l.mu.Lock()
	l.release(s, len(s.pending))
	l.unsettled = slices.DeleteFunc(l.unsettled, func(other *segment) bool { return other == s })
	l.mu.Unlock()
	l.writeMu.Unlock()
	return l.removeFiles(s)
}

func (l *Log) removeFiles(s *segment) error {
	for _, name := range []string{l.stem(s) + segmentExtension, l.stem(s) + indexExtension} {
		if err := l.dir.store.fs.Remove(name); err != nil {
			return err
		}
		l.dir.store.files.Forget(name) // last, or a reader could open it again and keep its blocks taken
	}
	return nil
}

// Remove deletes a topic's directory and its logs, once a checkpoint without them is stored.
func (d *Dir) Remove(logs []*Log) error {
	d.syncMu.Lock()
	d.removed = true
	d.syncMu.Unlock()
	for _, l := range logs {
		l.discard()
	}
	return d.store.fs.Remove(d.name)
}

func (l *Log) discard() {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.discarded = true
	for _, s := range l.unsettled {
		l.release(s, len(s.pending))
	}
	l.unsettled = nil
	for _, s := range l.segments {
		l.dir.store.files.Forget(l.fileName(s))
		if s.index.count > 0 {
			l.dir.store.files.Forget(l.stem(s) + indexExtension)
		}
	}
}

// RemoveStrays deletes segment files that none of the directory's logs has: those that a crash left before their
// first entry or after their last checkpoint. It is for recovery, when nothing else touches the logs.
func (d *Dir) RemoveStrays(logs []*Log) error {
	names, err := d.store.fs.List(d.name)
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for _, l := range logs {
		for _, s := range l.segments {
			known[l.stem(s)] = true
		}
	}
	for _, r := range d.store.retired {
		if r.log.dir == d {
			known[r.log.stem(r.segment)] = true
		}
	}
	for _, name := range names {
		name = d.name + "/" + name
		stem := strings.TrimSuffix(strings.TrimSuffix(name, segmentExtension), indexExtension)
		if stem == name || known[stem] {
			continue
		}
		d.store.files.Forget(name)
		if err := d.store.fs.Remove(name); err != nil {
			return err
		}
	}
	return nil
}
