package broker

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"weir/core/journal"
	"weir/core/log"
)

// Bytes written straight to segments make a checkpoint due too, since recovery checks them all. That is far quicker
// than replaying, so they count for less.
const segmentBytesPerJournalByte = 32

type checkpointer struct {
	mu sync.Mutex // held while one is taken
	// journalBytes is the weight of what recovery would have to go through.
	journalBytes atomic.Int64
	storedBytes  atomic.Int64
	due          atomic.Bool
	lingering    []lingering // guarded by mu
}

func (b *Broker) noteWritten(journalBytes, segmentBytes int64) {
	if b.checkpoints.journalBytes.Add(journalBytes+segmentBytes/segmentBytesPerJournalByte) >= b.checkpointBytes() {
		b.checkpointSoon()
	}
}

func (b *Broker) checkpointSoon() {
	if b.checkpoints.due.CompareAndSwap(false, true) {
		b.tasks.after(0, b.checkpointIfChanged)
	}
}

func (b *Broker) checkpointIfChanged() {
	if b.checkpoints.journalBytes.Load() == 0 {
		b.checkpoints.due.Store(false)
		return
	}
	if err := b.checkpoint(false); err != nil {
		b.pipeline.Fail(err)
	}
}

// checkpoint stores all durable state, syncs the segments that it counts on, and deletes what it has no use for.
func (b *Broker) checkpoint(last bool) error {
	if last {
		if err := b.pipeline.Shrink(); err != nil {
			return err
		}
	}
	_, err := b.checkpointWith(last, func() {})
	return err
}

// freezeParts needs every part's lock. What it returns must be called, with none, and gives the snapshots.
func (b *Broker) freezeParts() (finish func() map[journal.Owner][]byte) {
	finishers := make([]func() []byte, len(b.parts))
	for i, part := range b.parts {
		finishers[i] = part.Freeze()
	}
	return func() map[journal.Owner][]byte {
		snapshots := map[journal.Owner][]byte{}
		for i, part := range b.parts {
			snapshots[part.owner] = finishers[i]()
		}
		return snapshots
	}
}

// checkpointWith is checkpoint, but calls frozen at the moment that is stored, with every part's lock.
func (b *Broker) checkpointWith(last bool, frozen func()) (*journal.Checkpoint, error) {
	b.checkpoints.mu.Lock()
	defer b.checkpoints.mu.Unlock()
	checkpoint := &journal.Checkpoint{Salt: b.salt}
	var finishSnapshots func() map[journal.Owner][]byte
	var topics []*topic
	var retired []log.Retired
	var deleted []*topic
	var err error
	checkpoint.Position, err = b.pipeline.Barrier(func(reached func()) {
		for _, part := range b.parts {
			part.Lock()
		}
		reached()
		finishSnapshots = b.freezeParts()
		frozen()
		topics, retired = b.topics.locked, b.store.TakeRetired()
		deleted, b.topics.deleted = b.topics.deleted, nil
		for _, part := range slices.Backward(b.parts) {
			part.Unlock()
		}
	}, func() {
		b.checkpoints.journalBytes.Store(0)
		b.checkpoints.due.Store(false)
	})
	if checkpoint.Parts = finishSnapshots(); err != nil {
		return nil, err
	}
	if err := b.store.Settle(logsOf(sortByName(topics))); err != nil {
		return nil, err
	}
	// A start after a clean stop looks for no stray files, so the stop is clean only once these are gone.
	checkpoint.Clean = last && len(retired)+len(b.checkpoints.lingering) == 0
	b.checkpoints.storedBytes.Store(checkpoint.Bytes())
	if err := checkpoint.Store(b.disk.vital); err != nil {
		return nil, err
	}
	err = b.journal.Trim(checkpoint.Position)
	err = errors.Join(err, b.removeRetired(retired, last))
	for _, t := range deleted {
		err = errors.Join(err, t.dir.Remove(t.view.Load().logs()))
	}
	if err == nil && last && !checkpoint.Clean {
		checkpoint.Clean = true
		err = checkpoint.Store(b.disk.vital)
	}
	return checkpoint, err
}

// checkpointShortly frees deleted files, with a pause that lets one checkpoint serve a run of deletions.
func (b *Broker) checkpointShortly() { b.tasks.after(200*time.Millisecond, b.checkpointSoon) }
