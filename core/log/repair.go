package log

import (
	"bytes"
	"errors"
	"math"

	"weir/core/batch"
	"weir/core/fault"
	"weir/core/vfs"
)

// Freeze keeps the store from writing what is appended, so that a journal can be replayed with no change to the disk.
// It is for a store that one goroutine has to itself.
func (st *Store) Freeze(frozen bool) { st.frozen = frozen }

// Examination is what is wrong with a segment.
type Examination struct {
	File
	Gaps []Gap
	// Index is set if the index file is not what the batches call for. That costs nothing but a slower first read.
	Index  error
	points []point
}

// Examine reads all of a segment and its index.
func (f File) Examine() (Examination, error) {
	l := f.log
	l.mu.Lock()
	stored := l.segmentWith(f.segment.base).index
	l.mu.Unlock()
	e, rebuilt, at := Examination{File: f}, index{interval: stored.interval}, point{newestBefore: -1}
	err := f.sift(func(b batch.Batch) error {
		at.offset = b.BaseOffset()
		rebuilt.consider(at)
		at.position, at.newestBefore = at.position+int64(len(b)), max(at.newestBefore, b.MaxTimestamp())
		return nil
	}, func(gap Gap) error {
		e.Gaps = append(e.Gaps, gap)
		return nil
	})
	if err != nil || len(e.Gaps) > 0 {
		return e, err
	}
	disk, name := l.dir.store.fs, l.stem(f.segment)+indexExtension
	e.points = rebuilt.points[:min(stored.saved, rebuilt.count)]
	// An index that cannot be read is as good as a wrong one.
	if found, _ := vfs.ReadFile(disk, name); !bytes.HasPrefix(found, encodePoints(e.points)) {
		e.Index = fault.Damaged(disk.Path(name), 0, "the index does not match its segment")
	}
	return e, nil
}

// MendIndex writes the index again.
func (e Examination) MendIndex() error { return e.log.writePoints(e.segment, e.points, 0) }

// Mend replaces the segment with one of its intact batches. Fill returns batches for a gap, in order, and empty
// batches take the other offsets of the gap, so that every record keeps its own.
func (e Examination) Mend(fill func(Gap) []batch.Batch) error {
	l := e.log
	if err := l.dir.make(); err != nil {
		return err
	}
	w, err := l.Rewrite(e.segment.base)
	if err != nil {
		return err
	}
	err = e.sift(w.Append, func(gap Gap) error { return w.bridge(gap, fill(gap)) })
	var rewritten Rewritten
	if err == nil {
		rewritten, err = w.Finish()
	}
	if err != nil {
		return errors.Join(err, w.Discard())
	}
	return errors.Join(l.Swap(rewritten), w.Close())
}

func (w *Rewriter) bridge(gap Gap, batches []batch.Batch) error {
	for next := gap.From; next < gap.Until; {
		until := gap.Until
		if len(batches) > 0 {
			until = batches[0].BaseOffset()
		}
		var b batch.Batch
		if next == until {
			b, batches = batches[0], batches[1:]
		} else {
			b = batch.AppendEmpty(nil, next, int32(min(until-next, math.MaxInt32)), 0)
		}
		epoch, _ := w.log.EpochAt(next)
		b.Stamp(next, epoch)
		if err := w.Append(b); err != nil {
			return err
		}
		next = b.LastOffset() + 1
	}
	return nil
}

// Reinstate puts the partition back in service.
func (l *Log) Reinstate() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.damage = nil
}
