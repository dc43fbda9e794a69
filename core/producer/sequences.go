// Package producer keeps idempotent producers' retries from being stored twice.
package producer

import (
	"cmp"
	"maps"
	"math"
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/journal"
)

// remembered is how many batches a producer may have in flight on one lane.
const remembered = 5

// Receipt identifies a batch as its producer sent it, and holds the reply that it got.
type Receipt struct {
	ID    int64
	Epoch int16
	// Lane is the partition that the producer chose.
	Lane            int32
	Sequence, Count int32
	// Offset is negative if the batch was not stored whole on its lane.
	Offset int64
}

type laneKey struct {
	id   int64
	lane int32
}

type sent struct {
	sequence, count int32
	offset, millis  int64
}

type lane struct {
	epoch int16
	// recent holds the last batches, oldest first.
	recent []sent
	millis int64
}

func (l *lane) nextSequence() int32 {
	if len(l.recent) == 0 {
		return 0
	}
	last := l.recent[len(l.recent)-1]
	return (last.sequence + last.count) & math.MaxInt32
}

// Sequences is the state of one topic's producers. Its zero value works, and its topic's lock guards it.
type Sequences struct {
	lanes map[laneKey]*lane
	// No lane was last written before oldestMillis, so most looks for idle ones are spared a search.
	oldestMillis int64
	capture      journal.Capture[laneKey]
}

// Lanes returns how many pairs of a producer and a partition are remembered.
func (s *Sequences) Lanes() int { return len(s.lanes) }

// Knows reports whether a batch's lane is remembered.
func (s *Sequences) Knows(r Receipt) bool { return s.lanes[laneKey{r.ID, r.Lane}] != nil }

// Original is the reply that a batch got the first time.
type Original struct{ Offset, Millis int64 }

// Check says whether a batch may be appended. For a retry of one that has been, it returns the original.
func (s *Sequences) Check(r Receipt) (original Original, duplicate bool, err error) {
	l := s.lanes[laneKey{r.ID, r.Lane}]
	if l == nil {
		return Original{}, false, nil // as on Kafka, where the state may have expired
	}
	expected := l.nextSequence()
	switch {
	case r.Epoch < l.epoch:
		return Original{}, false, fault.New(kerr.InvalidProducerEpoch, "producer %d sent epoch %d, but is at epoch %d", r.ID, r.Epoch, l.epoch)
	case r.Epoch > l.epoch:
		expected = 0
	case r.Sequence != expected:
		for _, batch := range l.recent {
			if batch.sequence == r.Sequence && batch.count == r.Count {
				return Original{Offset: batch.offset, Millis: batch.millis}, true, nil
			}
		}
	}
	if r.Sequence != expected {
		return Original{}, false, fault.New(kerr.OutOfOrderSequenceNumber,
			"producer %d sent sequence %d to partition %d, where %d is next", r.ID, r.Sequence, r.Lane, expected)
	}
	return Original{}, false, nil
}

// Apply remembers a batch that was appended at a time.
func (s *Sequences) Apply(r Receipt, millis int64) {
	s.capture.Keep(laneKey{r.ID, r.Lane}, s.appendLane)
	s.oldestMillis = min(s.oldestMillis, millis)
	l := s.lane(laneKey{r.ID, r.Lane})
	if l.epoch != r.Epoch {
		l.epoch, l.recent = r.Epoch, l.recent[:0]
	}
	if len(l.recent) == remembered {
		l.recent = l.recent[:copy(l.recent, l.recent[1:])]
	}
	l.recent, l.millis = append(l.recent, sent{r.Sequence, r.Count, r.Offset, millis}), millis
}

func (s *Sequences) lane(key laneKey) *lane {
	l := s.lanes[key]
	if l == nil {
		if s.lanes == nil {
			s.lanes = map[laneKey]*lane{}
		}
		l = &lane{}
		s.lanes[key] = l
	}
	return l
}

// HasIdle reports whether Expire would forget anything.
func (s *Sequences) HasIdle(beforeMillis int64) bool {
	if s.oldestMillis < beforeMillis {
		s.oldestMillis = math.MaxInt64
		for _, l := range s.lanes {
			s.oldestMillis = min(s.oldestMillis, l.millis)
		}
	}
	return s.oldestMillis < beforeMillis
}

// Expire forgets the lanes that were last written before a time.
func (s *Sequences) Expire(beforeMillis int64) {
	for key, l := range s.lanes {
		if l.millis < beforeMillis {
			s.capture.Keep(key, s.appendLane)
			delete(s.lanes, key)
		}
	}
}

// Freeze marks the moment of the next Snapshot.
func (s *Sequences) Freeze() { s.capture.Begin() }

// Snapshot appends the state as varints: a count of lanes, then for each its producer id, lane, epoch, time and a
// count of batches, then for each of those its sequence, record count, offset, and time before the lane's. It takes
// the topic's lock itself.
func (s *Sequences) Snapshot(dst []byte, lock sync.Locker) []byte {
	keys := func(yield func(laneKey) bool) { maps.Keys(s.lanes)(yield) } // the map may be made meanwhile
	lanes, count := s.capture.Finish(nil, lock, keys, s.appendLane, func(a, b laneKey) int {
		return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.lane, b.lane))
	})
	return append(kbin.AppendVarint(dst, int32(count)), lanes...)
}

func (s *Sequences) appendLane(dst []byte, key laneKey) []byte {
	l := s.lanes[key]
	if l == nil {
		return dst
	}
	dst = kbin.AppendVarint(kbin.AppendVarint(kbin.AppendVarlong(dst, key.id), key.lane), int32(l.epoch))
	dst = kbin.AppendVarint(kbin.AppendVarlong(dst, l.millis), int32(len(l.recent)))
	for _, batch := range l.recent {
		dst = kbin.AppendVarint(kbin.AppendVarint(dst, batch.sequence), batch.count)
		dst = kbin.AppendVarlong(kbin.AppendVarlong(dst, batch.offset), l.millis-batch.millis)
	}
	return dst
}

// Restore reads a snapshot. The caller checks the reader.
func (s *Sequences) Restore(r *kbin.Reader) {
	for range r.VarintArrayLen() {
		l := s.lane(laneKey{r.Varlong(), r.Varint()})
		l.epoch, l.millis = int16(r.Varint()), r.Varlong()
		for range r.VarintArrayLen() {
			l.recent = append(l.recent, sent{r.Varint(), r.Varint(), r.Varlong(), l.millis - r.Varlong()})
		}
	}
}
