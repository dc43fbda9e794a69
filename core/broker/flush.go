package broker

import (
	"math"
	"slices"
	"time"

	"weir/core/access"
	"weir/core/catalog"
	"weir/core/commit"
	"weir/core/policy"
)

// decideFlush asks the topic's flush policy about a ticket that is about to be submitted, and returns the bytes that
// its sync can be expected to cover. It needs the topic's lock.
func (b *Broker) decideFlush(t *topic, view *topicView, ticket *commit.Ticket, acks int16) (backlog int64) {
	unsynced := b.pipeline.Unsynced(&t.stream)
	state := policy.Unsynced{
		Bytes: unsynced.Bytes + ticket.Bytes, Records: unsynced.Records + ticket.Records,
		WriteBytes: ticket.Bytes, WriteRecords: ticket.Records, Acks: acks,
	}
	if unsynced.Since.IsZero() {
		t.syncer.due = time.Time{} // some other sync has kept the promise
	} else {
		state.Age = max(ticket.At.Sub(unsynced.Since), 0)
	}
	plan := policy.FlushPlan{Wait: true}
	if flush := view.policies.flush; !flush.rests(ticket.At) {
		if answer, err := flush.policy.Decide(state); err != nil {
			flush.fail(b, view.Name, "the flush policy failed, so the topic syncs before it acknowledges", err)
		} else {
			plan = withFloor(answer, state, view.config)
		}
	}
	ticket.Sync, ticket.Patient, ticket.WriteBehind = plan.Wait, plan.Wait && plan.SyncWithin > 0, plan.WriteBehind
	if ticket.Patient || (!plan.Wait && plan.SyncWithin >= 0) {
		b.syncBy(t, ticket.At.Add(plan.Delay()))
	}
	// Each sync empties the backlog, so the first tickets after it go by the syncs before.
	return max(state.Bytes, unsynced.Lately)
}

// withFloor makes a plan at least as strict as flush.messages and flush.ms. As on Kafka, the write that reaches
// flush.messages waits for its sync.
func withFloor(plan policy.FlushPlan, state policy.Unsynced, config *catalog.Config) policy.FlushPlan {
	if state.Records >= config.FlushMessages {
		return policy.FlushPlan{Wait: true}
	}
	if config.FlushMillis <= int64(math.MaxInt64/time.Millisecond) {
		if floor := time.Duration(config.FlushMillis) * time.Millisecond; plan.SyncWithin == policy.Never || plan.SyncWithin > floor {
			plan.SyncWithin = floor
		}
	}
	return plan
}

// syncer keeps a topic's promise to sync by a time. Its topic's lock guards it.
type syncer struct {
	// due is zero if nothing is promised.
	due     time.Time
	running bool
	// alarms are the times that tasks are set for, latest first. One that a sooner sync made needless serves the next
	// promise, so they do not pile up.
	alarms []time.Time
}

// syncBy needs the topic's lock.
func (b *Broker) syncBy(t *topic, due time.Time) {
	if s := &t.syncer; s.due.IsZero() || due.Before(s.due) {
		s.due = due
		b.setAlarm(t)
	}
}

// setAlarm needs the topic's lock.
func (b *Broker) setAlarm(t *topic) {
	s, at := &t.syncer, t.syncer.due
	if s.running || at.IsZero() || (len(s.alarms) > 0 && !s.alarms[len(s.alarms)-1].After(at)) {
		return
	}
	s.alarms = append(s.alarms, at)
	b.tasks.after(at.Sub(b.clock.Now()), func() { b.syncIfDue(t, at) })
}

func (b *Broker) syncIfDue(t *topic, alarm time.Time) {
	s := &t.syncer
	t.mu.Lock()
	defer t.mu.Unlock()
	s.alarms = slices.DeleteFunc(s.alarms, alarm.Equal)
	if !s.running && !s.due.IsZero() && !s.due.After(alarm) {
		s.due, s.running = time.Time{}, true
		t.mu.Unlock()
		if b.pipeline.Unsynced(&t.stream).Bytes > 0 {
			_ = b.syncTopic(t) // a failure stops the whole broker
		}
		t.mu.Lock()
		s.running = false
	}
	b.setAlarm(t)
}

// syncTopic returns once all that was appended to a topic before the call survives a power cut. Its empty append
// tells recovery so, which then takes a flaw in those records for damage, and not for the work of a power cut.
func (b *Broker) syncTopic(t *topic) error {
	ticket := &commit.Ticket{Stream: &t.stream, Sync: true, Aloof: true}
	t.mu.Lock()
	if !t.gone.Load() {
		ticket.Entry, _ = (&appendEntry{topic: t.id, synced: true}).encode(nil, nil)
	}
	b.pipeline.Submit(ticket)
	t.mu.Unlock()
	return ticket.Wait()
}

// FlushState says the most that a power cut could cost a topic now.
type FlushState struct {
	UnsyncedBytes   int64 `json:"unsynced_bytes"`
	UnsyncedRecords int64 `json:"unsynced_records"`
	// BrokerSyncs counts the syncs of the journal, which all topics share, since the broker started.
	BrokerSyncs int64 `json:"broker_syncs"`
}

// FlushState returns what a topic has appended since its last sync.
func (b *Broker) FlushState(s *Session, name string) (FlushState, error) {
	t, err := b.topicFor(s, access.DescribeTopic, name)
	if err != nil {
		return FlushState{}, err
	}
	unsynced := b.pipeline.Unsynced(&t.stream)
	return FlushState{UnsyncedBytes: unsynced.Bytes, UnsyncedRecords: unsynced.Records, BrokerSyncs: b.pipeline.Syncs()}, nil
}
