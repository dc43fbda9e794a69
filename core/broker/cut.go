package broker

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/commit"
	"weir/core/fault"
	"weir/core/route"
)

// finishChange makes a change take effect, in one entry, and waits until that is durable.
func (b *Broker) finishChange(t *topic, c *change) (finished bool, err error) {
	b.topics.edits.Lock()
	t.mu.Lock()
	// Held records belong to the generation that placed them.
	if held, _ := t.aligner.Held(); c.cuts && (held > 0 || t.aligner.Releases != c.releases) && !t.gone.Load() {
		t.mu.Unlock()
		b.topics.edits.Unlock()
		return false, nil
	}
	paused := b.clock.Now()
	before, oldHomes, d := t.view.Load(), t.history.Current().Homes, c.draft
	ticket, err := b.install(t, c)
	if err == nil && b.topics.revision != d.from.revision {
		t.changes = append(t.changes, &change{done: make(chan error, 1)})
	}
	generation := t.history.Current().Number
	t.mu.Unlock()
	b.topics.edits.Unlock()
	if err != nil {
		return false, err
	}
	pause := b.clock.Now().Sub(paused)

	c.draft = nil
	before.policies.closeExcept(d.policies)
	t.wakeReaders()
	if err := ticket.Wait(); err != nil {
		return false, err
	}
	if c.cuts {
		b.logCut(d, generation, c.router, pause)
		b.removeHomes(oldHomes)
	}
	if d.Partitions > before.Partitions && c.router != nil {
		b.nudgeGroups(t, d.Partitions, firstNudge)
	}
	return true, nil
}

// install needs both locks. Producers to the topic wait while it runs.
func (b *Broker) install(t *topic, c *change) (*commit.Ticket, error) {
	before, d := t.view.Load(), c.draft
	if _, err := c.edited(t); err != nil {
		return nil, err
	}
	if err := b.checkDraft(d, d.Partitions-before.Partitions); err != nil {
		return nil, err
	}
	e := &edit{Topic: &d.Topic, ready: d.ready(c.router)}
	if c.cuts {
		e.Generation = &route.Generation{Number: t.history.Current().Number + 1, Mapping: d.mapping, Millis: b.nowMillis()}
		for _, p := range before.partitions {
			e.Generation.Cut = append(e.Generation.Cut, p.log.Offsets().End)
		}
		if c.router != nil {
			e.Generation.Previous = c.router.Previous
		}
	}
	if c.survey != nil {
		if err := c.survey.Round(true); err != nil {
			return nil, err
		}
		if c.gathers && c.survey.Scattered() {
			return nil, keysSpanPartitions(d.Name)
		}
		e.Generation.Homes = c.survey.Layers
	}
	if d.Partitions > before.Partitions {
		e.Growth = &route.Growth{From: before.Partitions, Millis: b.nowMillis(), NextProducerID: b.producerIDs.Next()}
	}
	if e.Growth != nil && c.router != nil {
		// The new epoch sends consumers for fresh metadata. Those that start at the latest offset would still skip
		// what reaches a new partition before they look, so they are given its first.
		d.LeaderEpoch++
		b.groups.StartAtBeginning(d.Name, before.Partitions, d.Partitions)
	}
	return b.submitEdit(t, e), nil
}

// checkDraft checks what may have changed since a draft was made. It needs topicSet.edits.
func (b *Broker) checkDraft(d *draft, newPartitions int32) error {
	for name, plugin := range d.from.plugins {
		for _, stored := range plugin.Versions {
			if !d.policies.uses(version{name, stored.Hash}) {
				continue
			}
			if now := b.topics.plugins[name]; now == nil || !now.Has(stored.Hash) {
				return fault.New(kerr.InvalidConfig, "plugin %s was removed meanwhile", name)
			}
		}
	}
	return b.checkRoom(int(newPartitions))
}

func (b *Broker) hasRoom(newPartitions int) error {
	b.topics.edits.Lock()
	defer b.topics.edits.Unlock()
	return b.checkRoom(newPartitions)
}

// checkRoom needs topicSet.edits.
func (b *Broker) checkRoom(newPartitions int) error {
	if newPartitions > 0 && b.topics.partitions+newPartitions > b.limits.MaxPartitions {
		return fault.New(kerr.PolicyViolation, "the broker has %d partitions, and %d more would pass max.partitions (%d)",
			b.topics.partitions, newPartitions, b.limits.MaxPartitions)
	}
	return nil
}

func (b *Broker) logCut(d *draft, generation int, router *route.Router, pause time.Duration) {
	var keys int64
	if router != nil {
		keys = router.Homes.Keys()
	}
	b.logger.Info("a topic began a new generation", "topic", d.Name, "generation", generation,
		"partitioner", d.config.Partitioner, "partitions", d.Partitions, "known_keys", keys, "paused", pause)
}

// Groups get firstNudge to notice a growth by themselves. Those that have not are rebalanced, with twice the pause each
// time, up to lastNudge.
const (
	firstNudge = 500 * time.Millisecond
	lastNudge  = 32 * time.Second
)

func (b *Broker) nudgeGroups(t *topic, partitions int32, pause time.Duration) {
	b.tasks.after(pause, func() {
		view := t.view.Load()
		if b.topics.withID(t.id) == t && view.Partitions == partitions && b.groups.RebalanceIfUnassigned(view.Name, partitions) && pause < lastNudge {
			b.nudgeGroups(t, partitions, 2*pause)
		}
	})
}
