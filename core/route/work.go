package route

import (
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/batch"
	"weir/core/fault"
)

// MaxRecords is the most records that one request may bring to one routed topic.
const MaxRecords = 1 << 21

// modestRecords takes its place for modest work.
const modestRecords = MaxRecords / 16

// Lane is the batch that a producer sent to one partition.
type Lane struct {
	Partition int32
	Batch     batch.Batch
	Keyed     bool
	// Err is why the batch could not be placed.
	Err error
	// Dropped leaves the batch out of Split.
	Dropped bool

	traits   batch.Traits
	from, to int32 // its records, in Work
	// whole is set while Align has found no reason to take the batch apart.
	whole bool
}

// Piece is a batch for one partition.
type Piece struct {
	Partition int32
	Batch     batch.Batch
	// Lane is the index of the lane whose batch this is, untouched, or -1.
	Lane         int
	Keyed, Moved bool
}

// Work takes one request's batches for one topic from lanes to pieces. It can be reused: each use starts with Reset.
type Work struct {
	Lanes  []Lane
	Pieces []Piece

	// The pieces lie in these, or in the request.
	recompressed, built []byte
	stamped             []stamped
	*scratch
}

// stamped is a batch in the request that has been given the log's time, and its header as it was sent.
type stamped struct {
	batch batch.Batch
	sent  [batch.HeaderSize]byte
}

// scratch is what a Work needs only until its pieces are final. Few are in use at once, so they stay in the processor's cache.
type scratch struct {
	reader batch.Reader
	placer placer
	// These have one element for each record.
	records      []batch.Record
	keys         [][]byte
	destinations []Destination
	laneOf       []int32
	ages         []age
	ranks        []int32
	derivedKeys  bool

	merged, sorted []int32 // records
	ends           []int32 // by partition; all 0 between uses
	touched        []int32 // partitions
	builder        batch.Builder
	builtEnds      []int
	prefetched     byte
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Reset readies the work for another request. The pieces are invalid from then on.
func (w *Work) Reset() {
	w.Settle()
	if cap(w.built)+cap(w.recompressed) > 16<<20 {
		*w = Work{} // one huge request should not pin its memory
	}
	w.scratch, _ = scratches.Get().(*scratch)
	w.Lanes, w.Pieces, w.recompressed, w.merged = w.Lanes[:0], w.Pieces[:0], w.recompressed[:0], w.merged[:0]
	w.records, w.keys, w.destinations, w.laneOf = w.records[:0], w.keys[:0], w.destinations[:0], w.laneOf[:0]
	w.stamped = w.stamped[:0]
}

// Undo takes the log's time off the request's batches, so that they pass Add again. The pieces are invalid from then on.
func (w *Work) Undo() {
	for _, s := range w.stamped {
		copy(s.batch, s.sent[:])
	}
}

// BeModest lowers the limits on memory until the next Reset. Add then returns batch.ErrOutgrown for passing one.
func (w *Work) BeModest() { w.reader.Modest = true }

// Footprint returns about how much memory settled work holds.
func (w *Work) Footprint() int {
	const emptyBytes = 2 << 10
	return emptyBytes + cap(w.recompressed) + cap(w.built)
}

// Settle gives up all but the lanes and the pieces, which are final.
func (w *Work) Settle() {
	if w.scratch != nil && cap(w.records) <= modestRecords {
		w.reader.Reset()
		w.reader.Modest = false
		scratches.Put(w.scratch)
	}
	w.scratch = nil
}

// Add checks the bytes that a producer sent to a partition, and makes them the next lane. If there is a router, it
// places their records; a lane that the plugin fails on gets an Err.
func (w *Work) Add(partition int32, sent []byte, rules batch.Rules, router *Router, nowMillis int64) error {
	from := len(w.records)
	var keep *[]batch.Record
	if router != nil {
		keep = &w.records
		if w.reader.Modest && len(sent) >= batch.HeaderSize && from+int(batch.Batch(sent).Count()) > modestRecords {
			return batch.ErrOutgrown
		}
		if len(sent) >= batch.HeaderSize && from+int(batch.Batch(sent).Count()) > MaxRecords && batch.Batch(sent).Intact() {
			return fault.New(kerr.MessageTooLarge, "one request may bring a routed topic at most %d records", MaxRecords)
		}
	}
	summary, err := w.reader.Check(sent, rules, keep)
	if err != nil {
		w.records = w.records[:from]
		return err
	}
	b := batch.Batch(sent)
	b = b[:b.Size()]
	if rules.LogAppendTime {
		w.stamped = append(w.stamped, stamped{b, [batch.HeaderSize]byte(b)})
		b.SetLogAppendTime(nowMillis)
		for i := from; i < len(w.records); i++ {
			w.records[i].Timestamp = nowMillis
		}
	}
	if rules.Recompress && b.Codec() != rules.Compression.Codec {
		if b, err = w.recompress(b, rules); err != nil {
			w.records = w.records[:from]
			return err
		}
	}
	traits := b.Traits()
	traits.Level = rules.Compression.Level
	w.Lanes = append(w.Lanes, Lane{
		Partition: partition, Batch: b, Keyed: summary.Keyed, traits: traits, from: int32(from), to: int32(len(w.records)),
	})
	if router != nil {
		w.place(router)
	}
	return nil
}

// recompress returns a copy of a batch in the topic's codec. Earlier copies stay valid if the space moves as it grows.
func (w *Work) recompress(b batch.Batch, rules batch.Rules) (batch.Batch, error) {
	start := len(w.recompressed)
	if start > w.reader.Limit() {
		return nil, w.reader.TooLarge()
	}
	space, err := w.reader.Recompress(w.recompressed, b, rules.Compression)
	if size := len(space) - start; err == nil && size > rules.MaxBytes {
		err = fault.New(kerr.MessageTooLarge, "under the topic's compression.type the batch has %d bytes, and its max.message.bytes is %d", size, rules.MaxBytes)
	}
	if err != nil {
		return nil, err
	}
	w.recompressed = space
	return space[start:len(space):len(space)], nil
}

// place finds where the newest lane's records go, while they are still in the processor's cache.
func (w *Work) place(r *Router) {
	lane := &w.Lanes[len(w.Lanes)-1]
	n := int(lane.to - lane.from)
	w.keys, w.destinations, w.laneOf = extended(w.keys, n), extended(w.destinations, n), extended(w.laneOf, n)
	w.derivedKeys = r.DerivesKey
	keys := w.keys[lane.from:]
	if lane.Err = w.placer.orderKeys(r, w.records[lane.from:], keys); lane.Err != nil {
		lane.Err = refused(lane.Err)
	} else {
		lane.Err = w.placer.recall(r, lane.Partition, keys, w.destinations[lane.from:])
	}
	lane.Dropped = lane.Err != nil
	for record := lane.from; record < lane.to; record++ {
		w.laneOf[record] = int32(len(w.Lanes) - 1)
	}
}

func extended[T any](slice []T, n int) []T { return slices.Grow(slice, n)[:len(slice)+n] }

// Split sets Pieces. A batch whose records all stay on their lane is kept whole, as is every batch that was not placed.
// The records of the others are merged by partition, into batches of about maxBytes at most.
func (w *Work) Split(maxBytes int) {
	w.Pieces, w.merged = w.Pieces[:0], w.merged[:0]
	for i := range w.Lanes {
		lane := &w.Lanes[i]
		if lane.Dropped {
			continue
		}
		if stays, moved := w.stays(lane); stays {
			w.Pieces = append(w.Pieces, Piece{Partition: lane.Partition, Batch: lane.Batch, Lane: i, Keyed: lane.Keyed, Moved: moved})
			continue
		}
		for record := lane.from; record < lane.to; record++ {
			w.merged = append(w.merged, record)
		}
	}
	w.merge(maxBytes)
}

// Reaches reports whether a lane has a record for a partition.
func (w *Work) Reaches(lane *Lane, partition int32) bool {
	if lane.from == lane.to {
		return lane.Partition == partition
	}
	return slices.ContainsFunc(w.destinations[lane.from:lane.to], func(to Destination) bool { return to.Partition == partition })
}

func (w *Work) stays(lane *Lane) (stays, moved bool) {
	for _, to := range w.destinations[lane.from:lane.to] {
		if to.Partition != lane.Partition {
			return false, false
		}
		moved = moved || to.Moved
	}
	return true, moved
}
