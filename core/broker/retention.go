package broker

import (
	"time"

	"weir/core/catalog"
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
	b.removeLingering()
	b.expireTransactionalIDs()
	if b.store.HasRetired() {
		if err := b.checkpoint(false); err != nil {
			b.pipeline.Fail(err)
		}
	}
}

func (b *Broker) expireProducers(t *topic) {
	before := b.clock.Now().Add(-b.laneLifetime()).UnixMilli()
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.gone.Load() && t.sequences.HasIdle(before) {
		b.submitEdit(t, &edit{Of: &t.id, ExpireBefore: before})
		b.account(t)
	}
}

// retain deletes what the topic's retention policy says to.
func (b *Broker) retain(t *topic) {
	view := t.view.Load()
	starts := map[int32]int64{}
	err := b.askRetention(view, view.config, view.policies.retention.policy, view.partitions, func(number int32, effect policy.Effect) {
		if effect.To > effect.From {
			starts[number] = effect.To
		}
	})
	t.mu.Lock()
	defer t.mu.Unlock()
	t.caps.partitions = nil // a policy may answer otherwise as time goes by
	switch {
	case t.gone.Load() || t.view.Load() != view:
		// The answer came from settings that are gone.
	case err != nil:
		b.retentionFailed(view, err)
	case len(starts) > 0:
		b.submitEdit(t, &edit{Of: &t.id, Starts: starts})
	}
}

// isQueue reports whether a topic keeps records for its groups. Their offsets then never expire, since that would
// delete what an idle group has yet to read.
func (b *Broker) isQueue(name string) bool {
	t, err := b.topics.named(name)
	return err == nil && t.view.Load().config.RetentionPolicy == "consumed"
}

// retentionFailed needs the topic's lock.
func (b *Broker) retentionFailed(view *topicView, cause error) {
	view.policies.retention.fail(b, view.Name, "the retention policy failed, so nothing is deleted and no cap applies", cause)
}

// askRetention tells a policy about some of a topic's partitions, and shows visit what each answer would do. It leaves
// out the partitions that hold nothing, unless there is only one to ask about.
func (b *Broker) askRetention(view *topicView, config *catalog.Config, retention policy.Retention, partitions []*partition,
	visit func(number int32, effect policy.Effect),
) error {
	free, total, err := b.fs.Space()
	if err != nil {
		return err
	}
	ask := policy.Partition{
		Now: b.nowMillis(), RetentionMillis: config.RetentionMillis, RetentionBytes: config.RetentionBytes,
		FreeDiskBytes: free, TotalDiskBytes: total,
	}
	readers := b.groups.Readers(view.Name)
	var segments []log.SegmentInfo
	for _, p := range partitions {
		offsets := p.log.Offsets()
		if segments = p.log.Segments(segments[:0]); len(segments) == 0 && len(partitions) > 1 {
			continue
		}
		ask.Start, ask.End, ask.Segments, ask.Committed = offsets.Start, p.lastStable(offsets), ask.Segments[:0], ask.Committed[:0]
		for _, segment := range segments {
			ask.Segments = append(ask.Segments, policy.Segment(segment))
		}
		for _, group := range readers {
			ask.Committed = append(ask.Committed, b.commitOf(group, view.Name, p.log.Partition()))
		}
		plan, err := retention.Retain(&ask)
		if err != nil {
			return err
		}
		if !config.Cleanup.Deletes {
			plan.Start = offsets.Start
		}
		visit(p.log.Partition(), ask.EffectOf(plan))
	}
	return nil
}

// Deletion is what a retention policy would do if it were asked now.
type Deletion struct {
	Policy string `json:"policy"`
	// Failure is why the policy gave no answer, and so would delete nothing.
	Failure string `json:"failure,omitempty"`
	// Partitions are those that would lose records or refuse producers.
	Partitions []PartitionDeletion `json:"partitions"`
}

// PartitionDeletion is one partition's share of a Deletion.
type PartitionDeletion struct {
	Partition int32 `json:"partition"`
	policy.Effect
}

func (b *Broker) planDeletion(view *topicView, d *draft) Deletion {
	deletion := Deletion{Policy: d.config.RetentionPolicy, Partitions: []PartitionDeletion{}}
	err := b.askRetention(view, d.config, d.policies.retention.policy, view.partitions, func(number int32, effect policy.Effect) {
		if effect.To > effect.From || effect.Full {
			deletion.Partitions = append(deletion.Partitions, PartitionDeletion{number, effect})
		}
	})
	if err != nil {
		deletion.Failure, deletion.Partitions = err.Error(), deletion.Partitions[:0]
	}
	return deletion
}
