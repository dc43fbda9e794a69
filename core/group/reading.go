package group

import (
	"maps"
	"slices"

	"weir/core/journal"
)

// reading is all that ties one group to one topic. It is reached from either side, and exists while it holds anything.
type reading struct {
	group     *group
	topic     string
	offsets   map[int32]storedOffset
	consumers map[string]*consumer // by member id
	// metadataBytes is the length of all the offsets' metadata.
	metadataBytes int
}

func (r *reading) put(partition int32, offset storedOffset) {
	r.metadataBytes += len(offset.Metadata) - len(r.offsets[partition].Metadata)
	r.offsets[partition] = offset
}

func (r *reading) forget(partition int32) {
	r.metadataBytes -= len(r.offsets[partition].Metadata)
	delete(r.offsets, partition)
}

func (c *Coordinator) ensureReading(g *group, topic string) *reading {
	r := g.readings[topic]
	if r == nil {
		r = &reading{group: g, topic: topic, offsets: map[int32]storedOffset{}, consumers: map[string]*consumer{}}
		g.readings[topic] = r
		if c.readings[topic] == nil {
			c.readings[topic] = map[string]*reading{}
		}
		c.readings[topic][g.id] = r
	}
	return r
}

// editReading is the one way to change a reading.
func (c *Coordinator) editReading(g *group, topic string, edit func(*reading)) {
	c.capture.Keep(share{g.id, topic}, c.appendShare)
	r := c.ensureReading(g, topic)
	before := r.weight()
	edit(r)
	g.charge(r.weight() - before)
	c.noteChange(Change{topic, g.id})
	if len(r.offsets) > 0 || len(r.consumers) > 0 {
		return
	}
	delete(g.readings, topic)
	delete(c.readings[topic], g.id)
	if len(c.readings[topic]) == 0 {
		delete(c.readings, topic)
		delete(c.membersChanged, topic)
	}
}

func (c *Coordinator) addConsumer(g *group, who *consumer) {
	g.charge(who.weight())
	who.eachTopic(func(topic string) {
		c.membersChanged[topic] = c.membersVersion.Add(1)
		c.editReading(g, topic, func(r *reading) { c.seatConsumer(r, who.memberID, who) })
	})
}

func (c *Coordinator) removeConsumer(g *group, who *consumer) {
	g.charge(-who.weight())
	who.eachTopic(func(topic string) {
		c.membersChanged[topic] = c.membersVersion.Add(1)
		c.editReading(g, topic, func(r *reading) { c.seatConsumer(r, who.memberID, nil) })
	})
}

func (r *reading) hasSubscriber() bool {
	for _, who := range r.consumers {
		if who.subscribes(r.topic) {
			return true
		}
	}
	return false
}

// leavesOut reports whether the group subscribes to the topic, yet no member owns one of its first partitions.
func (r *reading) leavesOut(partitions int32) bool {
	owned := map[int32]bool{}
	for _, who := range r.consumers {
		if who.opaque {
			return false
		}
		for _, partition := range who.owned[r.topic] {
			if partition >= 0 && partition < partitions {
				owned[partition] = true
			}
		}
	}
	return len(owned) < int(partitions) && r.hasSubscriber()
}

func (c *Coordinator) isReader(r *reading) bool {
	return r != nil && (len(r.offsets) > 0 || c.hasReader(r))
}

func (c *Coordinator) readers(topic string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.readings[topic])), func(id string) bool { return !c.isReader(c.readings[topic][id]) })
}

// Reads reports whether a group is one of a topic's Readers.
func (c *Coordinator) Reads(group, topic string) bool {
	c.Lock()
	defer c.Unlock()
	return c.isReader(c.readings[topic][group])
}

// Readers returns, sorted, the groups with a commit on topic, or a member that may read it, and subscribes to it or
// owns a part of it.
func (c *Coordinator) Readers(topic string) []string {
	c.Lock()
	defer c.Unlock()
	return c.readers(topic)
}

// DropTopic forgets every offset on topic. Call it once the topic has ceased to exist. It calls nothing back.
func (c *Coordinator) DropTopic(topic string) journal.Commit {
	c.Lock()
	defer c.unlockQuietly()
	c.drops.Add(1)
	c.forgetTopic(topic)
	if c.readings[topic] != nil {
		c.write(encodeDropTopic(topic))
	}
	return c.lastWrite
}

// StartAtBeginning commits offset 0 on partitions [from, to) for each of the topic's Readers. It leaves alone an
// offset that is already there, so it is safe to repeat. It calls nothing back.
func (c *Coordinator) StartAtBeginning(topic string, from, to int32) journal.Commit {
	c.Lock()
	defer c.unlockQuietly()
	if readers := c.readers(topic); len(readers) > 0 && from < to {
		c.write(encodeBeginning(topic, from, to, c.nowMillis(), readers))
	}
	return c.lastWrite
}

// RebalanceIfUnassigned rebalances each stable classic group that subscribes to topic and leaves out one of its partitions.
// It reports whether any group, stable or not, is short of one. An assignor may leave a partition out on purpose, so
// the caller must give up in the end. It calls nothing back.
func (c *Coordinator) RebalanceIfUnassigned(topic string, partitions int32) (waiting bool) {
	c.Lock()
	defer c.unlockQuietly()
	for _, id := range c.readers(topic) {
		r := c.readings[topic][id]
		if r.group.managed != nil || !r.leavesOut(partitions) {
			continue
		}
		waiting = true
		if g := r.group.classic; g.state == Stable && !c.closed {
			g.rebalance("a partition has no owner")
		}
	}
	return waiting
}
