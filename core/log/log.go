// Package log stores one partition as a run of segment files that hold batches just as they go on the wire.
//
// What a log holds is decided by the journal: a log's sizes and offsets come from checkpoints and entries, never from
// looking at its files, so opening one costs no I/O.
package log

import (
	"fmt"
	"sync"

	"weir/core/batch"
)

// Log is one partition. Its caller makes appends one at a time; everything else may run beside them.
type Log struct {
	dir       *Dir
	partition int32

	writeMu sync.Mutex // held across writes to the files; taken before mu

	mu       sync.Mutex
	segments []*segment
	// newestUpTo has, for the first segments, the largest timestamp in each and all before it. Searches fill it in.
	newestUpTo []int64
	// unsettled are the segments with bytes that are not yet written or synced, or with index points not yet saved.
	unsettled  []*segment
	start, end int64
	// committed is the end of what consumers may read. previous is the one before, where a caught-up consumer resumes.
	committed, previous Mark
	epochs              []epochStart
	buffered            int
	queued, ripe        bool // whether the store has it in line to be flushed
	watchers            watchers
	damage              error
	discarded           bool
	shape               Shape
	lined               bool // whether it is in line for write-behind; guarded by that line's mu
}

// Mark is the end of an append.
type Mark struct {
	log      *Log
	segment  *segment
	offset   int64
	position int64
}

// Log returns the log that was appended to.
func (m Mark) Log() *Log { return m.log }

// Source says where an appended batch's bytes are until its segment has them.
type Source int8

const (
	// Journaled bytes are safe in the journal, so the log copies them and writes them when that is worthwhile.
	Journaled Source = iota
	// Borrowed bytes stay the caller's, who must Flush before it commits them or reuses the memory.
	Borrowed
	// Stored bytes are in the segment already, as a Prober has shown. The batch is only its header, and the
	// caller must Flush before the log is read.
	Stored
)

// Offsets are a log's bounds.
type Offsets struct {
	// Start is the first offset kept, Committed the high watermark, and End the offset of the next append.
	Start, Committed, End int64
}

// Offsets returns the log's bounds.
func (l *Log) Offsets() Offsets {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Offsets{Start: l.start, Committed: l.committed.offset, End: l.end}
}

// Tail describes where the next append would go.
type Tail struct {
	Start, End int64
	// SegmentBytes is the size of the segment that takes appends, 0 if none does, and SegmentCreated the time of its first.
	SegmentBytes, SegmentCreated, IndexBytes int64
	// Damage is why the log takes no appends, if it does not.
	Damage error
}

// Tail returns the log's writing end.
func (l *Log) Tail() Tail {
	l.mu.Lock()
	defer l.mu.Unlock()
	tail := Tail{Start: l.start, End: l.end, Damage: l.damage}
	if s := l.active(); s != nil && !s.sealed {
		tail.SegmentBytes, tail.SegmentCreated, tail.IndexBytes = s.size, s.created, int64(s.index.count)*pointSize
	}
	return tail
}

func (l *Log) active() *segment {
	if len(l.segments) == 0 {
		return nil
	}
	return l.segments[len(l.segments)-1]
}

// Append adds a batch that has been stamped with the log's end offset, in a new segment if roll is set. It does no I/O.
func (l *Log) Append(b batch.Batch, source Source, roll bool, nowMillis int64) Mark {
	l.mu.Lock()
	defer l.mu.Unlock()
	mark := l.extend(b, roll, nowMillis)
	switch s := mark.segment; source {
	case Journaled:
		l.buffer(s, b)
	case Borrowed:
		s.pending = append(s.pending, chunk{bytes: b, borrowed: true})
	case Stored:
		s.pending = append(s.pending, chunk{stored: int64(b.Size()), borrowed: true})
	}
	return mark
}

// AppendLent is Append for a Journaled batch that lies in a loan which the store has taken.
func (l *Log) AppendLent(b batch.Batch, loan *Loan, roll bool, nowMillis int64) Mark {
	l.mu.Lock()
	defer l.mu.Unlock()
	mark := l.extend(b, roll, nowMillis)
	l.keep(mark.segment, b, loan)
	return mark
}

// extend is all of an append but for its bytes. It needs mu.
func (l *Log) extend(b batch.Batch, roll bool, nowMillis int64) Mark {
	if b.BaseOffset() != l.end {
		panic(fmt.Sprintf("log: batch at offset %d appended to partition %d, which ends at %d", b.BaseOffset(), l.partition, l.end))
	}
	s := l.active()
	if roll || s == nil {
		s = l.newSegment(l.end, nowMillis)
		l.segments = append(l.segments, s)
	}
	if !s.unsettled {
		s.unsettled = true
		l.unsettled = append(l.unsettled, s)
	}
	s.index.consider(point{offset: l.end, position: s.size, newestBefore: s.newest})
	l.noteEpoch(b.LeaderEpoch())
	s.size += int64(b.Size())
	s.newest = max(s.newest, b.MaxTimestamp())
	l.end = b.LastOffset() + 1
	s.end = l.end
	return Mark{log: l, segment: s, offset: l.end, position: s.size}
}

// Commit lets consumers read up to the mark, and wakes those who wait. Marks are committed in order.
func (m Mark) Commit() { m.commit(false) }

// CommitToServe is Commit, but may leave one watcher asleep. It returns that one, which the caller must Serve.
func (m Mark) CommitToServe() *Watcher { return m.commit(true) }

func (m Mark) commit(toServe bool) (taken *Watcher) {
	l := m.log
	l.mu.Lock()
	defer l.mu.Unlock()
	l.previous, l.committed = l.committed, m
	if toServe {
		taken = l.watchers.takeOne()
	}
	l.wake()
	return taken
}

// MarkDamaged takes the partition out of service. The first cause is kept, and reported.
func (l *Log) MarkDamaged(cause error) {
	l.mu.Lock()
	first := l.damage == nil
	if first {
		l.damage = cause
	}
	l.mu.Unlock()
	if first {
		l.dir.store.onDamage(cause)
	}
}

// Partition returns the log's partition number.
func (l *Log) Partition() int32 { return l.partition }
