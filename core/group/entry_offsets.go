package group

import "github.com/twmb/franz-go/pkg/kbin"

type storedTopic struct {
	topic      string
	partitions []storedPartition
}

type storedPartition struct {
	partition int32
	storedOffset
}

// encodeTopics lays out what the entries about one group's partitions share:
//
//	kind | "group" | ["topic" | [partition | rest]]
func encodeTopics(kind byte, groupID string, topics []storedTopic, appendRest func([]byte, storedOffset) []byte) []byte {
	entry := appendCount(appendBytes(append(make([]byte, 0, 128), kind), groupID), len(topics))
	for _, t := range topics {
		entry = appendCount(appendBytes(entry, t.topic), len(t.partitions))
		for _, p := range t.partitions {
			entry = appendRest(kbin.AppendVarint(entry, p.partition), p.storedOffset)
		}
	}
	return entry
}

func decodeTopics(d *decoder, decodeRest func() storedOffset) (groupID string, topics []storedTopic, err error) {
	groupID = d.text()
	topics = decodeList(d, func() storedTopic {
		return storedTopic{d.text(), decodeList(d, func() storedPartition { return storedPartition{d.Varint(), decodeRest()} })}
	})
	return groupID, topics, d.finish()
}

func encodeOffsets(groupID string, topics []storedTopic) []byte {
	var millis int64
	return encodeTopics(kindOffsets, groupID, topics, func(entry []byte, o storedOffset) []byte {
		entry = kbin.AppendVarlong(entry, o.Offset)
		entry = kbin.AppendVarint(entry, o.LeaderEpoch)
		entry = appendBytes(entry, o.Metadata)
		entry = kbin.AppendVarlong(entry, o.committedMillis-millis)
		millis = o.committedMillis
		return kbin.AppendVarlong(entry, o.retentionMillis)
	})
}

// applyOffsets stores offsets, and creates the group if it is missing. A time is in Unix milliseconds, less the time
// before it in the entry.
//
//	kindOffsets | "group" | ["topic" | [partition | offset | leader epoch | "metadata" | time | retention ms]]
func (c *Coordinator) applyOffsets(d *decoder) error {
	var millis int64
	groupID, topics, err := decodeTopics(d, func() storedOffset {
		position := Position{Offset: d.Varlong(), LeaderEpoch: d.Varint(), Metadata: d.text()}
		millis += d.Varlong()
		return storedOffset{Position: position, committedMillis: millis, retentionMillis: d.Varlong()}
	})
	if err != nil {
		return err
	}
	g := c.ensureGroup(groupID)
	for _, t := range topics {
		c.editReading(g, t.topic, func(r *reading) {
			for _, p := range t.partitions {
				r.put(p.partition, p.storedOffset)
			}
		})
	}
	return nil
}

func encodeDeleteOffsets(groupID string, topics []storedTopic) []byte {
	return encodeTopics(kindDeleteOffsets, groupID, topics, func(entry []byte, _ storedOffset) []byte { return entry })
}

// applyDeleteOffsets forgets some of a group's offsets.
//
//	kindDeleteOffsets | "group" | ["topic" | [partition]]
func (c *Coordinator) applyDeleteOffsets(d *decoder) error {
	groupID, topics, err := decodeTopics(d, func() storedOffset { return storedOffset{} })
	g := c.groups[groupID]
	if err != nil || g == nil {
		return err
	}
	for _, t := range topics {
		c.editReading(g, t.topic, func(r *reading) {
			for _, p := range t.partitions {
				r.forget(p.partition)
			}
		})
	}
	return nil
}

func encodeDeleteGroup(groupID string) []byte { return appendBytes([]byte{kindDeleteGroup}, groupID) }

// applyDeleteGroup forgets a group.
//
//	kindDeleteGroup | "group"
func (c *Coordinator) applyDeleteGroup(d *decoder) error {
	g := c.groups[d.text()]
	if err := d.finish(); err != nil || g == nil {
		return err
	}
	c.capture.Keep(share{group: g.id}, c.appendShare)
	g.halt()
	c.dropManaged(g)
	for topic := range g.readings {
		c.editReading(g, topic, func(r *reading) {
			r.offsets = nil
			for id := range r.consumers {
				c.seatConsumer(r, id, nil)
			}
		})
	}
	g.charge(-g.weight)
	delete(c.groups, g.id)
	return nil
}

func encodeDropTopic(topic string) []byte { return appendBytes([]byte{kindDropTopic}, topic) }

// applyDropTopic forgets every group's offsets on a topic.
//
//	kindDropTopic | "topic"
func (c *Coordinator) applyDropTopic(d *decoder) error {
	topic := d.text()
	if err := d.finish(); err != nil {
		return err
	}
	for _, r := range c.readings[topic] {
		c.editReading(r.group, topic, func(r *reading) { r.offsets, r.metadataBytes = map[int32]storedOffset{}, 0 })
	}
	return nil
}

func encodeBeginning(topic string, from, to int32, millis int64, groupIDs []string) []byte {
	entry := appendBytes([]byte{kindBeginning}, topic)
	entry = kbin.AppendVarint(kbin.AppendVarint(entry, from), to)
	entry = appendCount(kbin.AppendVarlong(entry, millis), len(groupIDs))
	for _, id := range groupIDs {
		entry = appendBytes(entry, id)
	}
	return entry
}

// applyBeginning stores offset 0 on partitions [from, to) where a group has none. The entry names the groups, because
// a subscription is not durable until its generation settles.
//
//	kindBeginning | "topic" | from | to | Unix ms | ["group"]
func (c *Coordinator) applyBeginning(d *decoder) error {
	topic, from, to := d.text(), d.Varint(), d.Varint()
	beginning := storedOffset{Position: Position{LeaderEpoch: -1}, committedMillis: d.Varlong()}
	groupIDs := decodeList(d, d.text)
	if err := d.finish(); err != nil {
		return err
	}
	for _, id := range groupIDs {
		c.editReading(c.ensureGroup(id), topic, func(r *reading) {
			for partition := from; partition < to; partition++ {
				if _, ok := r.offsets[partition]; !ok {
					r.offsets[partition] = beginning
				}
			}
		})
	}
	return nil
}
