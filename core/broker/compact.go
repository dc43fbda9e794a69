package broker

import (
	"errors"

	"weir/core/batch"
	"weir/core/catalog"
	"weir/core/commit"
	"weir/core/compact"
	"weir/core/log"
)

// compaction is one partition's compact.Host.
type compaction struct {
	broker    *Broker
	topic     *topic
	partition *partition
	// config is the one under which the partition was found to be due.
	config *catalog.Config
	state  compact.State
	until  int64
}

// compactAll compacts the partitions that are due, one at a time.
func (b *Broker) compactAll() {
	var due []*compaction
	for _, t := range b.topics.all() {
		view := t.view.Load()
		// A router that may move keys is left from a change to the defaults that the topic could not follow.
		if !view.config.Cleanup.Compacts || (view.router != nil && !view.router.KeepsHomes) {
			continue
		}
		for _, p := range view.partitions {
			if c := b.planCompaction(t, view.config, p); c != nil {
				due = append(due, c)
			}
		}
	}
	if len(due) == 0 {
		return
	}
	// After this, no entry that recovery would replay points into those segments, and no record in them can be lost.
	if err := b.checkpoint(false); err != nil {
		b.pipeline.Fail(err)
		return
	}
	for _, c := range due {
		c.run()
	}
	if b.store.HasRetired() {
		b.checkpointSoon()
	}
}

// planCompaction returns nil if a partition is not due. It closes a segment that has waited too long for that.
func (b *Broker) planCompaction(t *topic, config *catalog.Config, p *partition) *compaction {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, tail := b.nowMillis(), p.log.Tail()
	if tail.SegmentBytes > 0 && compact.Overdue(tail.SegmentCreated, config, now) {
		p.log.Seal(tail.End)
	}
	until, due := p.compaction.Due(p.log.ClosedSegments(), p.lastStable(p.log.Offsets()), config, now)
	if !due || tail.Damage != nil {
		return nil
	}
	return &compaction{broker: b, topic: t, partition: p, config: config, state: p.compaction, until: until}
}

func (c *compaction) run() {
	b, l := c.broker, c.partition.log
	job := compact.Job{Host: c, Clock: b.clock, Config: c.config, Log: l, State: c.state, Until: c.until, KeyBytes: b.limits.CompactionKeyBytes}
	if err := job.Run(); err != nil && c.Wanted() && !errors.Is(err, log.ErrOutdated) {
		b.logger.Error("a partition was not compacted, and will be tried again", "topic", c.topic.view.Load().Name, "partition", l.Partition(), "cause", err)
	}
}

// Aborted implements compact.Host.
func (c *compaction) Aborted(b batch.Batch) bool { return c.partition.aborted(b) }

// Wanted implements compact.Host.
func (c *compaction) Wanted() bool {
	return !c.topic.gone.Load() && c.topic.view.Load().config == c.config && !c.broker.tasks.stopping()
}

// Apply implements compact.Host.
func (c *compaction) Apply(step compact.Step) error {
	ticket, err := c.submit(&step)
	if err == nil {
		// A failure stops the whole broker. The entry may have reached the disk even so, and its segment must stay.
		_ = ticket.Wait()
	}
	return err
}

func (c *compaction) submit(step *compact.Step) (*commit.Ticket, error) {
	t := c.topic
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case !c.Wanted():
		return nil, compact.ErrAbandoned
	case step.Segment != nil && !c.partition.log.CanSwap(*step.Segment):
		return nil, log.ErrOutdated
	}
	return c.broker.submitEdit(t, &edit{Of: &t.id, Compacted: step}), nil
}

// applyCompacted needs mu.
func (t *topic) applyCompacted(step *compact.Step) error {
	p, err := t.view.Load().partition(step.Partition)
	if err != nil {
		return err
	}
	t.keepPartition(step.Partition)
	if step.State != nil {
		p.compaction = *step.State
		p.log.Seal(step.State.Cleaned) // it is sealed already, but not during recovery
		return nil
	}
	// First, so that no Fetch lists an aborted transaction whose end its reader would never come to.
	for _, marker := range step.Aborts {
		p.forgetAborted(marker)
	}
	defer t.handoffs.changed() // what a group had still to read may be gone
	return p.log.Swap(*step.Segment)
}
