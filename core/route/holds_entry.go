package route

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/zeebo/xxh3"

	"weir/core/batch"
)

// The aligner's entry is a run of steps, each a kind byte and then varints, with lengths before strings and bytes.
// Its snapshot is the entry that would hold all its records anew.
//
//	sender   producer id, connection, host, client id, hashes, floor, stamps (a count, then each: count, timestamp):
//	         what has been learnt of a producer, which the holds after it come from
//	hold     order key, position in its queue, lane, count, waits (a count, then each: lane, count),
//	         partition, flags, codec, level, producer id, epoch, timestamp, the record from its key on
//	release  order key, how many runs leave the front of its queue
const (
	stepSender = iota + 1
	stepHold
	stepRelease
)

const (
	flagMoved = 1 << iota
	flagTransactional
	flagLogAppendTime
	flagGuessed
)

var errBadStep = errors.New("an entry does not fit the held records")

// Freeze marks the moment of the next TakeFrozen.
func (a *Aligner) Freeze() { a.frozen = true }

// thaw comes before anything that an entry records.
func (a *Aligner) thaw() {
	if a.frozen {
		a.frozen, a.thawed = false, a.Snapshot()
	}
}

// TakeFrozen returns the snapshot of the moment of Freeze.
func (a *Aligner) TakeFrozen() (snapshot []byte) {
	a.thaw()
	snapshot, a.thawed = a.thawed, nil
	return snapshot
}

func (a *Aligner) begin() {
	a.thaw()
	a.entry, a.from, a.released = nil, nil, false
	a.calls++
}

func (a *Aligner) end() []byte {
	if a.released {
		a.Releases++
	}
	return a.entry
}

func (a *Aligner) writeSender(s *sender) {
	if a.from != s {
		a.from, a.entry, s.learnt = s, appendSender(a.entry, s), false
	}
}

func (a *Aligner) writeHold(key []byte, position int, r *run, record heldRecord) {
	a.writeSender(r.sender)
	a.entry = appendHold(a.entry, key, position, r, record)
	if q := a.hold(key, position, r, record); position == 0 {
		a.restless = append(a.restless, q)
	}
}

func (a *Aligner) writeRelease(q *queue, runs int) {
	a.entry = kbin.AppendVarint(kbin.AppendVarintString(append(a.entry, stepRelease), q.key), int32(runs))
	a.released = true
	a.release(q, runs)
}

func appendSender(dst []byte, s *sender) []byte {
	dst = kbin.AppendVarlong(kbin.AppendVarlong(append(dst, stepSender), s.ProducerID), s.Connection)
	dst = kbin.AppendVarint(kbin.AppendVarintString(kbin.AppendVarintString(dst, s.Host), s.ClientID), int32(s.hashes))
	dst = kbin.AppendVarint(kbin.AppendVarint(dst, s.floor), int32(len(s.stamps)))
	for _, count := range slices.Sorted(maps.Keys(s.stamps)) {
		dst = kbin.AppendVarlong(kbin.AppendVarint(dst, count), s.stamps[count])
	}
	return dst
}

func appendHold(dst, key []byte, position int, r *run, record heldRecord) []byte {
	dst = kbin.AppendVarintString(append(dst, stepHold), string(key))
	numbers := []int32{int32(position), r.lane, r.assumed, int32(len(r.waits))}
	for _, on := range r.waits {
		numbers = append(numbers, on.lane, on.count)
	}
	flags := flagIf(r.to.Moved, flagMoved) | flagIf(r.traits.Transactional, flagTransactional) |
		flagIf(r.traits.LogAppendTime, flagLogAppendTime) | flagIf(r.guessed, flagGuessed)
	for _, number := range append(numbers, r.to.Partition, flags, int32(r.traits.Codec), r.traits.Level) {
		dst = kbin.AppendVarint(dst, number)
	}
	dst = kbin.AppendVarint(kbin.AppendVarlong(dst, r.traits.ProducerID), int32(r.traits.ProducerEpoch))
	return kbin.AppendVarintBytes(kbin.AppendVarlong(dst, record.timestamp), record.body)
}

func flagIf(set bool, flag int32) int32 {
	if set {
		return flag
	}
	return 0
}

// Apply replays an entry, or restores a snapshot.
func (a *Aligner) Apply(entry []byte) error {
	r := &kbin.Reader{Src: entry}
	var from *sender
	for len(r.Src) > 0 {
		switch r.Int8() {
		case stepSender:
			from = a.sender(Origin{ProducerID: r.Varlong(), Connection: r.Varlong(), Host: r.VarintString(), ClientID: r.VarintString()})
			from.hashes, from.floor, from.stamps = Hashes(r.Varint()), r.Varint(), map[int32]int64{}
			for range r.VarintArrayLen() {
				count := r.Varint()
				from.stamps[count] = r.Varlong()
			}
		case stepHold:
			if err := a.applyHold(r, from); err != nil {
				return err
			}
		case stepRelease:
			q, runs := a.queues[r.VarintString()], int(r.Varint())
			if q == nil || runs < 0 || runs > len(q.runs) {
				return errBadStep
			}
			a.release(q, runs)
		default:
			return errBadStep
		}
	}
	return r.Complete()
}

func (a *Aligner) applyHold(r *kbin.Reader, from *sender) error {
	key, position := r.VarintBytes(), int(r.Varint())
	held := run{sender: from, lane: r.Varint(), assumed: r.Varint()}
	for range r.VarintArrayLen() {
		held.waits = append(held.waits, wait{lane: r.Varint(), count: r.Varint()})
	}
	partition, flags := r.Varint(), r.Varint()
	held.to = Destination{Partition: partition, Moved: flags&flagMoved != 0}
	held.guessed = flags&flagGuessed != 0
	held.traits = batch.Traits{
		Transactional: flags&flagTransactional != 0, LogAppendTime: flags&flagLogAppendTime != 0,
		Codec: batch.Codec(r.Varint()), Level: r.Varint(), ProducerID: r.Varlong(), ProducerEpoch: int16(r.Varint()),
	}
	record := heldRecord{timestamp: r.Varlong(), body: r.VarintBytes()}
	if q := a.queues[string(key)]; from == nil || len(record.body) == 0 || position < 0 || (position > 0 && (q == nil || position > len(q.runs))) {
		return errBadStep
	}
	a.hold(key, position, &held, record)
	return nil
}

// Snapshot returns what Apply needs to hold the same records again.
func (a *Aligner) Snapshot() []byte {
	var entry []byte
	for _, s := range a.everySender() {
		entry = appendSender(entry, s)
	}
	for _, key := range slices.Sorted(maps.Keys(a.queues)) {
		for position, r := range a.queues[key].runs {
			entry = appendSender(entry, r.sender)
			for i, record := range r.records {
				entry = appendHold(entry, []byte(key), position+min(i, 1), r, record)
			}
		}
	}
	return entry
}

// hold copies a record into a queue. It joins the run before that position if it is like those.
func (h *holds) hold(key []byte, position int, like *run, record heldRecord) *queue {
	q := h.queues[string(key)]
	if q == nil {
		if h.queues == nil {
			h.queues = map[string]*queue{}
		}
		q = &queue{key: string(key)}
		h.queues[q.key] = q
	}
	like.keyHash = xxh3.Hash(keyOf(record.body))
	if position == 0 || !q.runs[position-1].isLike(like) {
		r := *like
		r.waits, r.records = slices.Clone(like.waits), nil
		q.runs, position = slices.Insert(q.runs, position, &r), position+1
		h.heldBytes += runOverhead
	}
	r := q.runs[position-1]
	r.records = append(r.records, heldRecord{timestamp: record.timestamp, body: bytes.Clone(record.body)})
	q.newest, q.cleared = max(q.newest, r.assumed), clearance{}
	r.sender.held++
	h.heldRecords++
	h.heldBytes += int64(len(record.body)) + recordOverhead
	return q
}

func (r *run) isLike(other *run) bool {
	return r.sender.key() == other.sender.key() && r.lane == other.lane && r.assumed == other.assumed &&
		r.keyHash == other.keyHash && r.guessed == other.guessed && r.to == other.to && r.traits == other.traits && slices.Equal(r.waits, other.waits)
}

func (h *holds) release(q *queue, runs int) {
	for _, r := range q.runs[:runs] {
		r.sender.held -= len(r.records)
		h.heldRecords -= int64(len(r.records))
		h.heldBytes -= runOverhead
		for _, record := range r.records {
			h.heldBytes -= int64(len(record.body)) + recordOverhead
		}
	}
	if q.runs = slices.Delete(q.runs, 0, runs); len(q.runs) == 0 {
		delete(h.queues, q.key)
	}
}
