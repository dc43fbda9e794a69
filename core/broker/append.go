package broker

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/batch"
	"weir/core/commit"
	"weir/core/fault"
	"weir/core/log"
	"weir/core/producer"
	"weir/core/route"
)

// appendSent de-duplicates a producer's prepared batches and submits them. It needs the topic's lock.
func (b *Broker) appendSent(s *Session, t *topic, a *appending, acks int16, now time.Time) {
	t.appends++
	resplit := false
	for i := range a.work.Lanes {
		lane := &a.work.Lanes[i]
		if !b.admit(t, a, i) && !lane.Dropped {
			lane.Dropped, resplit = true, true
		}
	}
	if b.refuseClosed(t, a, now) || resplit {
		a.work.Split(a.view.config.MaxMessageBytes)
	}
	var holds []byte
	if a.view.router != nil {
		s.routes = true
		holds = t.aligner.Align(&a.work, s.origin(), b.terms(a.view, now))
		b.watchHolds(t)
	}
	b.submitPieces(t, a, holds, acks, now)
}

// admit reports whether a lane's batch is to be stored. If not, it fills in the outcome.
func (b *Broker) admit(t *topic, a *appending, i int) bool {
	lane, outcome := &a.work.Lanes[i], a.batches[i]
	p := a.view.partitions[lane.Partition]
	outcome.LogStart = t.tailOf(p).Start
	if lane.Batch.LogAppendTime() {
		outcome.LogAppendTime = lane.Batch.MaxTimestamp()
	}
	err := lane.Err
	switch {
	case t.gone.Load():
		err = unknownTopic(a.view.Name)
	case p.laneOf == t.appends:
		err = fault.New(kerr.InvalidRequest, "the request names partition %d of topic %s twice", lane.Partition, a.view.Name)
	case lane.Batch.ProducerID() >= 0 || lane.Batch.Transactional():
		if refusal := b.checkTransaction(t, lane.Partition, lane.Batch); refusal != nil {
			err = refusal
			break
		}
		original, duplicate, sequenceErr := b.checkSequence(t, receiptFor(lane.Partition, lane.Batch))
		if duplicate {
			if outcome.BaseOffset = original.Offset; lane.Batch.LogAppendTime() {
				outcome.LogAppendTime = original.Millis
			}
			return false
		}
		if sequenceErr != nil {
			err = sequenceErr
		}
	}
	p.laneOf = t.appends
	if err != nil {
		outcome.refuse(err)
	}
	return err == nil
}

// refuseClosed drops the batches that have a record for a partition that takes none. It reports whether it dropped any.
func (b *Broker) refuseClosed(t *topic, a *appending, now time.Time) (dropped bool) {
	for _, piece := range a.work.Pieces {
		err := t.tailOf(a.view.partitions[piece.Partition]).Damage
		if err == nil {
			err = b.checkCap(t, a.view, piece.Partition, now)
		}
		if err == nil {
			continue
		}
		for i := range a.work.Lanes {
			if lane := &a.work.Lanes[i]; !lane.Dropped && a.work.Reaches(lane, piece.Partition) {
				a.batches[i].refuse(err)
				lane.Dropped, dropped = true, true
			}
		}
	}
	return dropped
}

func receiptFor(lane int32, b batch.Batch) producer.Receipt {
	return producer.Receipt{
		ID: b.ProducerID(), Epoch: b.ProducerEpoch(), Lane: lane, Sequence: b.BaseSequence(), Count: b.Count(), Offset: NoOffset,
	}
}

// tailOf returns where a partition's next piece goes, counting the pieces of the append at hand.
func (t *topic) tailOf(p *partition) *log.Tail {
	if p.tailOf != t.appends {
		p.tail, p.tailOf = p.log.Tail(), t.appends
	}
	return &p.tail
}

// submitPieces makes one entry of the work's pieces, applies it and submits it. It needs the topic's lock. With nothing
// to store it still submits a ticket, since a retry must not be acknowledged ahead of its original.
func (b *Broker) submitPieces(t *topic, a *appending, holds []byte, acks int16, now time.Time) {
	ticket, e := &a.ticket, &a.entry
	*ticket = commit.Ticket{Stream: &t.stream, At: now, Entry: ticket.Entry[:0], Marks: ticket.Marks[:0], Borrowers: ticket.Borrowers[:0]}
	*e = appendEntry{topic: t.id, millis: now.UnixMilli(), holds: holds, receipts: e.receipts[:0], pieces: e.pieces[:0]}
	ticket.Bytes = int64(len(holds))
	if len(a.work.Pieces) == 0 && holds == nil {
		b.pipeline.Submit(ticket)
		return
	}
	for _, piece := range a.work.Pieces {
		ticket.Bytes += int64(len(piece.Batch))
		ticket.Records += int64(piece.Batch.Count())
	}
	backlog := b.decideFlush(t, a.view, ticket, acks) / int64(a.view.Partitions)
	e.synced = ticket.Sync
	directBytes := b.tuning.directBytes(e.synced, backlog)
	if holds != nil {
		directBytes = neverDirect
	}
	lendable := 0
	for _, made := range a.work.Pieces {
		p := piece{partition: made.Partition, batch: made.Batch, direct: len(made.Batch) >= directBytes, keyed: made.Keyed, moved: made.Moved}
		if p.lendable = !p.direct && len(p.batch) >= b.tuning.LentBytes && a.liesInRequest(made); p.lendable {
			lendable += len(p.batch)
		}
		t.position(a.view, &p, e.millis)
		if e.pieces = append(e.pieces, p); made.Lane >= 0 {
			a.batches[made.Lane].BaseOffset = p.batch.BaseOffset()
		}
	}
	for i, outcome := range a.batches {
		if lane := &a.work.Lanes[i]; !lane.Dropped && lane.Batch.ProducerID() >= 0 {
			receipt := receiptFor(lane.Partition, lane.Batch)
			receipt.Offset = outcome.BaseOffset
			e.receipts = append(e.receipts, receipt)
		}
	}
	if lendable > 0 && a.loan != nil && b.store.Take(a.loan, lendable) {
		e.loan = a.loan
	}
	ticket.Entry, a.space = e.encode(ticket.Entry, a.space)
	t.applyAppend(e, log.Borrowed, ticket)
	b.account(t)
	b.pipeline.Submit(ticket)
}

// liesInRequest reports whether a piece is neither rebuilt nor recompressed.
func (a *appending) liesInRequest(made route.Piece) bool {
	return made.Lane >= 0 && &made.Batch[0] == &a.batches[made.Lane].Records[0]
}

// directBytes is the size from which a batch goes straight to its segment, if a sync covers backlog bytes a partition.
func (t Tuning) directBytes(synced bool, backlog int64) int {
	const backlogBatches = 4
	switch {
	case !synced:
		return t.DirectBytes
	case backlog >= backlogBatches*int64(t.DurableDirectBytes):
		// The journal is what holds the topic back, and each sync of a segment has enough to be worth its cost.
		return min(t.DirectBytes, t.DurableDirectBytes)
	}
	return t.DurableDirectBytes
}

// position gives a piece its offsets, and decides whether it starts a segment.
func (t *topic) position(view *topicView, p *piece, nowMillis int64) {
	tail, size := t.tailOf(view.partitions[p.partition]), int64(len(p.batch))
	segmentBytes := t.caps.charge(p.partition, size, view.config.SegmentBytes)
	if tail.SegmentBytes == 0 || tail.SegmentBytes+size > segmentBytes || segmentIsSpent(view.config, tail, p.partition, nowMillis) {
		p.roll, tail.SegmentBytes, tail.SegmentCreated, tail.IndexBytes = true, 0, nowMillis, 0
		view.partitions[p.partition].log.SetShape(shapeOf(view.config))
	}
	p.batch.Stamp(tail.End, view.LeaderEpoch)
	tail.End, tail.SegmentBytes = p.batch.LastOffset()+1, tail.SegmentBytes+size
}
