package group

import (
	"maps"
	"slices"
	"time"
)

// Expire forgets the offsets that have outlived offsets.retention.minutes, and the empty groups that have none left.
func (c *Coordinator) Expire() {
	c.Lock()
	ids := slices.Collect(maps.Keys(c.groups))
	c.Unlock()
	slices.Sort(ids)
	for _, id := range ids { // one at a time, so that requests go on meanwhile
		c.Lock()
		if g := c.groups[id]; g != nil && !c.closed {
			c.expire(g)
		}
		c.unlockAndReport()
	}
}

func (c *Coordinator) expire(g *group) {
	if expired := c.expiredOffsets(g); len(expired) > 0 {
		c.options.Logger.Info("a group's offsets have expired", "group", g.id, "topics", len(expired))
		c.write(encodeDeleteOffsets(g.id, expired))
	}
	if g.state() == Empty && len(g.readings) == 0 && len(g.classic.invited) == 0 {
		c.write(encodeDeleteGroup(g.id))
	}
}

// expiredOffsets spares the topics that members read. In an empty group, age counts from when its last member left.
func (c *Coordinator) expiredOffsets(g *group) []storedTopic {
	var idleSince int64
	switch state := g.state(); {
	case state == Empty && g.managed != nil:
		idleSince = g.managed.epochMillis
	case state == Empty:
		idleSince = g.classic.settledMillis
	case g.managed == nil && (state != Stable || g.hidesTopics()):
		return nil
	}
	now, retention := c.nowMillis(), (time.Duration(c.options.Limits.OffsetRetentionMinutes) * time.Minute).Milliseconds()
	var expired []storedTopic
	for _, t := range g.storedTopics() {
		if c.options.KeepsOffsets != nil && c.options.KeepsOffsets(t.topic) {
			continue
		}
		t.partitions = slices.DeleteFunc(t.partitions, func(p storedPartition) bool {
			if p.retentionMillis > 0 {
				return now-p.committedMillis < p.retentionMillis
			}
			return now-max(p.committedMillis, idleSince) < retention
		})
		if len(t.partitions) > 0 && len(g.readings[t.topic].consumers) == 0 {
			expired = append(expired, t)
		}
	}
	return expired
}
