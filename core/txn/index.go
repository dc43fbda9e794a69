package txn

import (
	"cmp"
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
	// stable is an offset below which every transaction had ended once the marker was appended.
	stable int64
}

// Index is one partition's account of its transactions, which follows from the batches appended to it. Its zero value
// works, and it is safe for concurrent use.
type Index struct {
	mu   sync.Mutex
	open map[int64]*Span
	// begun starts with the oldest open transaction, and unstable with the oldest whose marker readers may not see yet.
	begun, unstable []*Span
	// aborted, and each producer's share of it, are in the order of their markers.
	aborted   []*Span
	abortedBy map[int64][]*Span
	forgotten atomic.Int64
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
	s.Marker, s.stable = marker, marker+1
	if x.begun = dropEnded(x.begun, notEnded); len(x.begun) > 0 {
		s.stable = x.begun[0].First
	}
	if !commit {
		x.addAborted(s)
	}
}

func (x *Index) addAborted(s *Span) {
	if x.abortedBy == nil {
		x.abortedBy = map[int64][]*Span{}
	}
	x.aborted, x.abortedBy[s.ID] = append(x.aborted, s), append(x.abortedBy[s.ID], s)
}

// dropEnded drops the leading spans whose markers lie before an offset.
func dropEnded(spans []*Span, before int64) []*Span {
	for len(spans) > 0 && spans[0].Marker < before {
		spans[0], spans = nil, spans[1:]
	}
	return spans
}

// endingFrom returns the index of the first span whose marker is at or after an offset.
func endingFrom(spans []*Span, offset int64) int {
	i, _ := slices.BinarySearchFunc(spans, offset, func(s *Span, offset int64) int { return cmp.Compare(s.Marker, offset) })
	return i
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
	for _, s := range x.aborted[endingFrom(x.aborted, from):] {
		if s.First < until {
			dst = append(dst, *s)
		}
		if s.stable >= until {
			break
		}
	}
	return dst
}

// AbortOf returns the offset of the marker that aborted a producer's batch, if one did.
func (x *Index) AbortOf(producerID, offset int64) (marker int64, aborted bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	spans := x.abortedBy[producerID]
	if i := endingFrom(spans, offset); i < len(spans) && spans[i].First <= offset {
		return spans[i].Marker, true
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
func (x *Index) Trim(start int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, s := range x.aborted[:endingFrom(x.aborted, start)] {
		x.forgetOne(s.ID, dropEnded(x.abortedBy[s.ID], start))
	}
	x.aborted = dropEnded(x.aborted, start)
}

// Forgotten counts the aborted transactions that Trim and Forget have dropped.
func (x *Index) Forgotten() int64 { return x.forgotten.Load() }

func (x *Index) forgetOne(producerID int64, left []*Span) {
	x.forgotten.Add(1)
	if x.abortedBy[producerID] = left; len(left) == 0 {
		delete(x.abortedBy, producerID)
	}
}

// Snapshot appends the state as varints: a count of open transactions, then for each its producer id, epoch and first
// offset; and a count of aborted ones, then for each the same, and its marker and stable offset less the first.
func (x *Index) Snapshot(dst []byte) []byte {
	open := x.Open()
	dst = kbin.AppendVarint(dst, int32(len(open)))
	for _, s := range open {
		dst = kbin.AppendVarlong(appendProducer(dst, s.Producer), s.First)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	dst = kbin.AppendVarint(dst, int32(len(x.aborted)))
	for _, s := range x.aborted {
		dst = kbin.AppendVarlong(appendProducer(dst, s.Producer), s.First)
		dst = kbin.AppendVarlong(kbin.AppendVarlong(dst, s.Marker-s.First), s.stable-s.First)
	}
	return dst
}

// Restore reads a snapshot into an index that nothing else uses yet. The caller checks the reader.
func (x *Index) Restore(r *kbin.Reader) {
	for range r.VarintArrayLen() {
		x.Append(readProducer(r), r.Varlong())
	}
	for range r.VarintArrayLen() {
		p, first := readProducer(r), r.Varlong()
		x.addAborted(&Span{Producer: p, First: first, Marker: first + r.Varlong(), stable: first + r.Varlong()})
	}
}

// Forget drops the aborted transaction that a marker ended, for when the marker itself leaves the log.
func (x *Index) Forget(marker int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	i := endingFrom(x.aborted, marker)
	if i == len(x.aborted) || x.aborted[i].Marker != marker {
		return
	}
	own := x.abortedBy[x.aborted[i].ID]
	x.forgetOne(x.aborted[i].ID, without(own, endingFrom(own, marker)))
	x.aborted = without(x.aborted, i)
}

// without moves the spans before the one that it removes, since the oldest are the ones that go.
func without(spans []*Span, i int) []*Span {
	copy(spans[1:], spans[:i])
	spans[0] = nil
	return spans[1:]
}
