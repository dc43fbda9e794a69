package broker

import (
	"slices"
	"time"

	"weir/core/batch"
	"weir/core/commit"
	"weir/core/journal"
	"weir/core/log"
	"weir/core/txn"
)

// enrolled is a topic that a transaction may have written to, and the sorted lanes that it registered there.
type enrolled struct {
	*topic
	lanes []int32
}

func (b *Broker) topicsOf(lanes []txn.Lane) []enrolled {
	var topics []enrolled
	for _, lane := range lanes {
		if last := len(topics) - 1; last >= 0 && topics[last].id == lane.Topic {
			topics[last].lanes = append(topics[last].lanes, lane.Partition)
		} else if t := b.topics.withID(lane.Topic); t != nil {
			topics = append(topics, enrolled{t, []int32{lane.Partition}})
		}
	}
	return topics
}

// finishTransaction takes a transaction from its closing to its durable end. If some of its records are held behind
// another producer's, it returns CONCURRENT_TRANSACTIONS and goes on in the background.
func (b *Broker) finishTransaction(e *txn.Ending) error {
	topics := b.topicsOf(e.Lanes)
	if slices.ContainsFunc(topics, func(t enrolled) bool { return !b.flushHolds(t.topic, e.ID) }) {
		b.finishInBackground(holdTick, e)
		return txn.ErrEnding
	}
	// An abort needs this too: were the release of its held records lost, they would be stored after its markers.
	if err := awaitGroupCommit(b.syncUnsynced(topics), nil); err != nil {
		return err
	}
	b.transactions.Decide(e)
	for _, t := range topics {
		b.submitMarkers(t, e)
	}
	if e.Commits() {
		b.commitStaged(e.Offsets)
	}
	err := awaitGroupCommit(b.transactions.Complete(e), nil)
	for _, t := range topics {
		if t.handoffs.any.Load() {
			t.handoffs.changed()
		}
	}
	return err
}

func (b *Broker) finishInBackground(delay time.Duration, e *txn.Ending) {
	b.tasks.after(delay, func() { _ = b.finishTransaction(e) }) // a failure stops the whole broker
}

// flushHolds appends the records that a topic holds of a producer that will send no more. It reports whether all are.
func (b *Broker) flushHolds(t *topic, producerID int64) bool {
	t.mu.Lock()
	if t.gone.Load() || !t.aligner.Finish(producerID) {
		t.mu.Unlock()
		return true
	}
	a := b.submitReleased(t, b.clock.Now())
	holding := t.aligner.Finish(producerID)
	t.mu.Unlock()
	a.awaitReleased()
	return !holding
}

// syncUnsynced asks for one sync of all the topics that need one.
func (b *Broker) syncUnsynced(topics []enrolled) journal.Commit {
	var tickets allCommits
	for _, t := range topics {
		if b.pipeline.Unsynced(&t.stream).Bytes > 0 {
			tickets = append(tickets, b.pipeline.Submit(&commit.Ticket{Stream: &t.stream, Sync: true}))
		}
	}
	return tickets
}

type allCommits []journal.Commit

func (all allCommits) Wait() error {
	for _, one := range all {
		if err := one.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// submitMarkers ends a transaction on each partition where it is open. As on Kafka, a topic that is not routed also
// gets a marker on a registered partition that was sent nothing. The markers are shown only after the next sync, which
// covers the decision.
func (b *Broker) submitMarkers(t enrolled, ending *txn.Ending) {
	t.mu.Lock()
	defer t.mu.Unlock()
	view, now := t.view.Load(), b.clock.Now()
	partitions := slices.Clone(t.destinations[ending.ID])
	if view.router == nil && !ending.Recovered {
		partitions = append(partitions, t.lanes...)
	}
	if len(partitions) == 0 || t.gone.Load() {
		return
	}
	slices.Sort(partitions)
	t.appends++
	e := &appendEntry{topic: t.id, synced: true, millis: now.UnixMilli()}
	ticket := &commit.Ticket{Stream: &t.stream, At: now}
	marker := batch.AppendMarker(nil, ending.ID, ending.Epoch, ending.Commits(), e.millis)
	for _, number := range slices.Compact(partitions) {
		p := piece{partition: number, batch: slices.Clone(marker)}
		t.position(view, &p, e.millis)
		e.pieces, ticket.Bytes = append(e.pieces, p), ticket.Bytes+int64(len(marker))
	}
	ticket.Entry, _ = e.encode(nil, nil)
	t.applyAppend(e, log.Borrowed, ticket)
	b.pipeline.SubmitDurable(ticket)
}
