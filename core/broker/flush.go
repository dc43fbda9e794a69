package broker

import (
	"time"

	"weir/core/commit"
	"weir/core/policy"
)

// longestWait bounds how long a flush policy may keep an acknowledgement waiting for a sync that has not begun.
const longestWait = 5 * time.Second

// decideFlush asks the topic's flush policy about a ticket that is about to be submitted. It needs the topic's lock.
func (b *Broker) decideFlush(t *topic, view *topicView, ticket *commit.Ticket, acks int16) {
	unsynced := b.pipeline.Unsynced(&t.stream)
	state := policy.Unsynced{
		Bytes: unsynced.Bytes + ticket.Bytes, Records: unsynced.Records + ticket.Records,
		WriteBytes: ticket.Bytes, WriteRecords: ticket.Records, Acks: acks,
	}
	if !unsynced.Since.IsZero() {
		state.Age = max(ticket.At.Sub(unsynced.Since), 0)
	}
	plan, err := view.policies.flush.policy.Decide(state)
	if err != nil {
		view.policies.flush.complain(b, view.Name, "the flush policy failed, so the topic syncs before it acknowledges", err)
		plan = policy.FlushPlan{Wait: true}
	}
	ticket.Sync, ticket.WriteBehind = plan.Wait, plan.WriteBehind
	switch {
	case plan.Wait && plan.SyncWithin > 0:
		ticket.Patient = true
		b.syncBy(t, ticket.At.Add(min(plan.SyncWithin, longestWait)))
	case !plan.Wait && plan.SyncWithin >= 0:
		b.syncBy(t, ticket.At.Add(plan.SyncWithin))
	}
}

// syncer keeps a topic's promise to sync by a time. Its topic's lock guards it.
type syncer struct {
	// due is zero if nothing is promised.
	due     time.Time
	running bool
}

// syncBy needs the topic's lock.
func (b *Broker) syncBy(t *topic, due time.Time) {
	if s := &t.syncer; s.due.IsZero() || due.Before(s.due) {
		if s.due = due; !s.running {
			b.scheduleSync(t, due)
		}
	}
}

func (b *Broker) scheduleSync(t *topic, due time.Time) {
	b.tasks.after(due.Sub(b.clock.Now()), func() {
		s := &t.syncer
		t.mu.Lock()
		if s.running || !s.due.Equal(due) {
			t.mu.Unlock()
			return // an earlier promise took this one's place
		}
		s.due, s.running = time.Time{}, true
		t.mu.Unlock()

		_ = b.syncTopic(t) // a failure stops the whole broker

		t.mu.Lock()
		defer t.mu.Unlock()
		if s.running = false; !s.due.IsZero() {
			b.scheduleSync(t, s.due)
		}
	})
}

// syncTopic returns once all that was appended to a topic before the call survives a power cut.
func (b *Broker) syncTopic(t *topic) error {
	return b.pipeline.Submit(&commit.Ticket{Stream: &t.stream, Sync: true}).Wait()
}
