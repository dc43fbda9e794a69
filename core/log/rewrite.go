package log

import (
	"errors"
	"fmt"
	"slices"

	"weir/core/batch"
	"weir/core/vfs"
)

const (
	// rewriteBytes is how much a Rewriter gathers for one write.
	rewriteBytes = 1 << 20
	// spareBytes is how much of a large disk a Rewriter leaves free.
	spareBytes = 256 << 20
)

// Seal closes the last segment to appends, if it ends at or before an offset. Like Append, it is for the log's writer.
func (l *Log) Seal(until int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.active(); s != nil && s.end <= until {
		s.sealed = true
	}
}

// ClosedSegments returns the segments that take no more appends, oldest first.
func (l *Log) ClosedSegments() []SegmentInfo {
	l.mu.Lock()
	defer l.mu.Unlock()
	closed := l.segments
	if s := l.active(); s != nil && !s.sealed {
		closed = closed[:len(closed)-1]
	}
	return appendInfos(nil, closed)
}

// Rewritten is a synced segment that is to replace those from Base up to End.
type Rewritten struct {
	Base     int64 `json:"base"`
	End      int64 `json:"end"`
	Revision int32 `json:"revision"`
	Bytes    int64 `json:"bytes"`
	Created  int64 `json:"created"`
	Newest   int64 `json:"newest"`

	IndexInterval int32  `json:"index_interval"`
	IndexPoints   int    `json:"index_points"`
	IndexLast     int64  `json:"index_last"`
	IndexChecksum uint32 `json:"index_checksum"`
}

// Rewriter writes one segment to replace a run of closed segments that a stored checkpoint has. Offsets may be left
// out, but not the last of the run: a reader in a gap must always come to a batch that takes it past the gap.
type Rewriter struct {
	log       *Log
	segment   *segment
	file      vfs.File
	unwritten []byte
}

// Rewrite starts a replacement for the run that begins with the segment at a base offset.
func (l *Log) Rewrite(base int64) (*Rewriter, error) {
	l.mu.Lock()
	first := l.segmentWith(base)
	if first == nil || first.base != base {
		l.mu.Unlock()
		return nil, ErrOutdated
	}
	s := &segment{base: base, revision: first.revision + 1, created: first.created, newest: -1, index: index{interval: first.index.interval}}
	l.mu.Unlock()
	file, err := l.dir.create(l.stem(s) + segmentExtension)
	if err != nil {
		return nil, err
	}
	return &Rewriter{log: l, segment: s, file: file}, nil
}

// ErrOutdated says that records were deleted while they were being rewritten.
var ErrOutdated = errors.New("the segment was deleted meanwhile")

// create makes an empty file, unless that would keep the directory from being removed.
func (d *Dir) create(name string) (vfs.File, error) {
	d.syncMu.Lock()
	defer d.syncMu.Unlock()
	if d.removed {
		return nil, ErrOutdated
	}
	file, err := d.store.fs.Create(name)
	if err != nil {
		return nil, err
	}
	if err := file.Truncate(0); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Bytes returns the size of the new segment so far.
func (w *Rewriter) Bytes() int64 { return w.segment.size }

// Append copies a batch, which keeps its offsets, to the new segment.
func (w *Rewriter) Append(b batch.Batch) error {
	s := w.segment
	s.index.consider(point{offset: b.BaseOffset(), position: s.size, newestBefore: s.newest})
	s.size, s.end, s.newest = s.size+int64(len(b)), b.LastOffset()+1, max(s.newest, b.MaxTimestamp())
	if w.unwritten = append(w.unwritten, b...); len(w.unwritten) < rewriteBytes {
		return nil
	}
	return w.write()
}

func (w *Rewriter) write() error {
	s := w.segment
	free, total, err := w.log.dir.store.fs.Space()
	if err != nil {
		return err
	}
	// A copy that filled the disk would fail producers' writes as well as its own.
	if spare := min(spareBytes, total/16); free-int64(len(w.unwritten)) < spare {
		return fmt.Errorf("the disk has %d bytes free, and a segment's copy must leave %d", free, spare)
	}
	if _, err := w.file.WriteAt(w.unwritten, s.written); err != nil {
		return err
	}
	// Otherwise the last sync would have the whole file to write, and producers' syncs would queue behind it.
	w.file.StartWriteback(s.written, s.size-s.written)
	s.written, w.unwritten = s.size, w.unwritten[:0]
	return nil
}

// Finish makes the new segment survive a power cut.
func (w *Rewriter) Finish() (Rewritten, error) {
	s := w.segment
	for _, step := range []func() error{w.write, w.writeIndex, w.file.Sync, w.log.dir.sync} {
		if err := step(); err != nil {
			return Rewritten{}, err
		}
	}
	return Rewritten{
		Base: s.base, End: s.end, Revision: s.revision, Bytes: s.size, Created: s.created, Newest: s.newest,
		IndexInterval: s.index.interval, IndexPoints: s.index.count, IndexLast: s.index.lastPosition, IndexChecksum: s.index.sum(),
	}, nil
}

func (w *Rewriter) writeIndex() error {
	if w.segment.index.count == 0 {
		return nil
	}
	file, err := w.log.dir.create(w.log.stem(w.segment) + indexExtension)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(encodePoints(w.segment.index.points), 0)
	return errors.Join(err, file.Close())
}

// Close ends a rewrite whose segment has been swapped in.
func (w *Rewriter) Close() error { return w.file.Close() }

// Discard ends a rewrite that is of no use, and deletes its files.
func (w *Rewriter) Discard() error { return errors.Join(w.file.Close(), w.log.removeFiles(w.segment)) }

// CanSwap reports whether the log still has the segments that r was made from.
func (l *Log) CanSwap(r Rewritten) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	from, to := l.replacedBy(r)
	return from < to
}

// replacedBy returns the range of segments that r stands for, or an empty one. It needs mu.
func (l *Log) replacedBy(r Rewritten) (from, to int) {
	from = slices.IndexFunc(l.segments, func(s *segment) bool { return s.base == r.Base && s.revision+1 == r.Revision })
	if from < 0 {
		return 0, 0
	}
	return from, from + 1 + slices.IndexFunc(l.segments[from:], func(s *segment) bool { return s.end == r.End })
}

// Swap puts a rewritten segment in place. The files that it replaces go after the next checkpoint.
func (l *Log) Swap(r Rewritten) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	from, to := l.replacedBy(r)
	if from == to {
		return fmt.Errorf("partition %d has no segments from offset %d to %d to replace", l.partition, r.Base, r.End)
	}
	for _, s := range l.segments[from:to] {
		l.retire(s)
	}
	l.segments = slices.Replace(l.segments, from, to, &segment{
		base: r.Base, end: r.End, revision: r.Revision, created: r.Created, newest: r.Newest,
		size: r.Bytes, written: r.Bytes, synced: r.Bytes, linked: true, sealed: true,
		index: index{
			count: r.IndexPoints, saved: r.IndexPoints, summed: r.IndexPoints,
			lastPosition: r.IndexLast, checksum: r.IndexChecksum, interval: r.IndexInterval,
		},
	})
	return nil
}
