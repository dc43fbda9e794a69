package txn

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kbin"
)

// notEnded is the marker offset of an open transaction.
const notEnded = math.MaxInt64

// Span is where one transaction lies in a partition, from its first record to its marker.
type Span struct {
	Producer
	First, Marker int64
}

// Index is one partition's account of its transactions, which follows from the batches appended to it. Its zero value
// works, and it is safe for concurrent use.
type Index struct {
	mu   sync.Mutex
	open map[int64]*Span
	// begun starts with the oldest open transaction, and unstable with the oldest whose marker readers may not see yet.
	begun, unstable []*Span
	aborted         aborts
	forgotten       atomic.Int64
}

// Append notes a producer's transactional batch, and reports whether it is its transaction's first here.
func (x *Index) Append(p Producer, offset int64) (first bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.open[p.ID] != nil {
		return false
	}
	if x.open == nil {
		x.open = map[int64]*Span{}
	}
	s := &Span{Producer: p, First: offset, Marker: notEnded}
	x.open[p.ID], x.begun, x.unstable = s, append(x.begun, s), append(x.unstable, s)
	return true
}

// End notes a marker.
func (x *Index) End(producerID, marker int64, commit bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	s := x.open[producerID]
	if s == nil {
		return
	}
	delete(x.open, producerID)
	s.Marker = marker
	stable := marker + 1
	if x.begun = dropEnded(x.begun, notEnded); len(x.begun) > 0 {
		stable = x.begun[0].First
	}
	if !commit {
		x.aborted.add(*s, stable)
	}
}

// dropEnded drops the leading spans whose markers lie before an offset.
func dropEnded(spans []*Span, before int64) []*Span {
	for len(spans) > 0 && spans[0].Marker < before {
		spans[0], spans = nil, spans[1:]
	}
	return spans
}

// LastStable returns the offset below which every transaction has a marker that readers can see.
func (x *Index) LastStable(highWatermark int64) int64 {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.unstable = dropEnded(x.unstable, highWatermark); len(x.unstable) > 0 {
		return min(x.unstable[0].First, highWatermark)
	}
	return highWatermark
}

// Aborted appends the aborted transactions that overlap the offsets [from, until).
func (x *Index) Aborted(dst []Span, from, until int64) []Span {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.AppendSeq(dst, x.aborted.overlapping(from, until))
}

// AbortOf returns the offset of the marker that aborted a producer's batch, if one did.
func (x *Index) AbortOf(producerID, offset int64) (marker int64, aborted bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for s := range x.aborted.overlapping(offset, offset+1) {
		if s.ID == producerID {
			return s.Marker, true
		}
	}
	return 0, false
}

// IsOpen reports whether a producer has records here that no marker has ended.
func (x *Index) IsOpen(producerID int64) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.open[producerID] != nil
}

// Open returns the open transactions, oldest first.
func (x *Index) Open() []Span {
	x.mu.Lock()
	defer x.mu.Unlock()
	var open []Span
	for _, s := range x.begun {
		if s.Marker == notEnded {
			open = append(open, *s)
		}
	}
	return open
}

// Trim forgets the aborted transactions that ended before the log's start.
func (x *Index) Trim(start int64) { x.forget(0, start) }

// Forget drops the aborted transaction that a marker ended, for when the marker itself leaves the log.
func (x *Index) Forget(marker int64) { x.forget(marker, marker+1) }

func (x *Index) forget(from, until int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.forgotten.Add(int64(x.aborted.drop(from, until)))
}

// Forgotten counts the aborted transactions that Trim and Forget have dropped.
func (x *Index) Forgotten() int64 { return x.forgotten.Load() }

// Snapshot appends the state as varints: a count of open transactions, then for each its producer id, epoch and first
// offset; and then the aborted ones.
func (x *Index) Snapshot(dst []byte) []byte {
	open := x.Open()
	dst = kbin.AppendVarint(dst, int32(len(open)))
	for _, s := range open {
		dst = kbin.AppendVarlong(appendProducer(dst, s.Producer), s.First)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.aborted.snapshot(dst)
}

// Restore reads a snapshot into an index that nothing else uses yet. The caller checks the reader.
func (x *Index) Restore(r *kbin.Reader) {
	for range r.VarintArrayLen() {
		x.Append(readProducer(r), r.Varlong())
	}
	x.aborted.restore(r)
}
