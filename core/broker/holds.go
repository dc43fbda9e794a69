package broker

import (
	"math"
	"time"

	"weir/core/commit"
	"weir/core/route"
)

const (
	// holdTick is how often a topic that holds records looks for those that need wait no more.
	holdTick = 20 * time.Millisecond
	// A tick that is late by stall shows that the broker itself kept producers from delivering.
	stall = 250 * time.Millisecond
)

func (b *Broker) terms(v *topicView, now time.Time) route.Terms {
	return route.Terms{
		Partitions: v.Partitions, Settle: v.config.LaneSettle, MaxBytes: v.config.MaxMessageBytes, Now: now,
		Crowded: b.usage.heldBytes.Load() > b.tuning.HeldBytes,
	}
}

// watchHolds sees to it that held records are released even if nothing more is sent. It needs the topic's lock.
func (b *Broker) watchHolds(t *topic) {
	if late := t.aligner.Late; late > t.lateLogged && b.clock.Now().Sub(t.lateLoggedAt) > 10*time.Second {
		b.logger.Warn("records came by their old lanes after the wait for them had ended, and may be out of order: raise lane.settle.ms",
			"topic", t.view.Load().Name, "records", late-t.lateLogged)
		t.lateLogged, t.lateLoggedAt = late, b.clock.Now()
	}
	if held, _ := t.aligner.Held(); held == 0 || t.ticking || t.gone.Load() {
		return
	}
	t.ticking = true
	due := b.clock.Now().Add(holdTick)
	b.tasks.after(holdTick, func() { b.releaseHolds(t, due) })
}

func (b *Broker) releaseHolds(t *topic, due time.Time) {
	// A producer that waits for its acknowledgements can send nothing more, so this waits as long as it does.
	if b.pipeline.Submit(&commit.Ticket{Stream: &t.stream}).Wait() != nil {
		return
	}
	t.mu.Lock()
	if t.ticking = false; t.gone.Load() {
		t.mu.Unlock()
		return
	}
	now := b.clock.Now()
	if now.Sub(due) > stall || b.disk.Full() {
		t.aligner.Excuse(0, now)
	}
	a := b.submitReleased(t, now)
	t.mu.Unlock()
	a.awaitReleased()
}

// submitReleased appends the held records that need wait no more. It needs the topic's lock, and awaitReleased follows.
func (b *Broker) submitReleased(t *topic, now time.Time) *appending {
	a, _ := appendings.Get().(*appending)
	a.work.Reset()
	t.appends++
	a.view, a.batches = t.view.Load(), a.batches[:0]
	b.submitPieces(t, a, t.aligner.Release(&a.work, b.terms(a.view, now)), -1, now)
	b.watchHolds(t)
	return a
}

func (a *appending) awaitReleased() {
	_ = a.ticket.Wait() // a failure stops the whole broker
	a.recycle()
}

// neverDirect keeps every piece of an entry in the journal. Released records have been acknowledged already, so their
// entry must not be one that recovery can find to be lost.
const neverDirect = math.MaxInt

// sweepAlignment forgets the counts that no producer can be on any more.
func (b *Broker) sweepAlignment(t *topic) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if spent := t.aligner.Sweep(b.clock.Now()); spent > 0 && !t.gone.Load() {
		b.submitEdit(t, &edit{Of: &t.id, SpentGrowths: spent})
	}
	b.watchHolds(t)
}
