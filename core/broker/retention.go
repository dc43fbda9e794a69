package broker

import (
	"time"

	"weir/core/log"
	"weir/core/policy"
)

// producerLifetime is how long a silent producer's sequence numbers are remembered, as on Kafka.
const producerLifetime = 24 * time.Hour

// sweep is the broker's periodic housekeeping.
func (b *Broker) sweep() {
	for _, t := range b.topics.all() {
		b.retain(t)
		b.expireProducers(t)
		b.sweepAlignment(t)
		b.forgetReaders(t)
		for _, p := range t.view.Load().partitions {
			p.log.ShedIndexes()
		}
	}
	if b.store.HasRetired() {
		if err := b.checkpoint(false); err != nil {
			b.pipeline.Fail(err)
		}
	}
}

func (b *Broker) expireProducers(t *topic) {
	before := b.clock.Now().Add(-producerLifetime).UnixMilli()
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.gone.Load() && t.sequences.HasIdle(before) {
		b.submitEdit(t, &edit{Of: &t.id, ExpireBefore: before})
	}
}

// retain deletes what the topic's retention policy says to.
func (b *Broker) retain(t *topic) {
	view := t.view.Load()
	starts, err := b.askRetention(view, view.policies.retention.policy)
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.gone.Load() || t.view.Load() != view:
		// The answer came from settings that are gone.
	case err != nil:
		view.policies.retention.complain(b, view.Name, "the retention policy failed, so nothing is deleted", err)
	case len(starts) > 0:
		b.submitEdit(t, &edit{Of: &t.id, Starts: starts})
	}
}

// askRetention returns the log start offsets that a policy raises, clamped to what consumers can read.
func (b *Broker) askRetention(view *topicView, retention policy.Retention) (map[int32]int64, error) {
	free, total, err := b.fs.Space()
	if err != nil {
		return nil, err
	}
	ask := policy.Partition{
		Now: b.nowMillis(), RetentionMillis: view.config.RetentionMillis, RetentionBytes: view.config.RetentionBytes,
		FreeDiskBytes: free, TotalDiskBytes: total,
	}
	readers := b.groups.Readers(view.Name)
	starts := map[int32]int64{}
	var segments []log.SegmentInfo
	for i, p := range view.partitions {
		offsets := p.log.Offsets()
		if segments = p.log.Segments(segments[:0]); len(segments) == 0 {
			continue
		}
		ask.Start, ask.End, ask.Segments, ask.Committed = offsets.Start, offsets.Committed, ask.Segments[:0], ask.Committed[:0]
		for _, segment := range segments {
			ask.Segments = append(ask.Segments, policy.Segment(segment))
		}
		for _, group := range readers {
			offset, ok := b.groups.Committed(group, view.Name, int32(i))
			if !ok {
				offset = -1
			}
			ask.Committed = append(ask.Committed, offset)
		}
		plan, err := retention.Retain(&ask)
		if err != nil {
			return nil, err
		}
		if start := min(plan.Start, offsets.Committed); start > offsets.Start {
			starts[int32(i)] = start
		}
	}
	return starts, nil
}
