package group

import (
	"cmp"
	"maps"
	"slices"
)

// share is a piece of the snapshot: a group's offsets on a topic or, if topic is empty, the rest of the group.
type share struct{ group, topic string }

func compareShares(a, b share) int {
	return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.topic, b.topic))
}

// Freeze implements journal.Part. Equal states give equal bytes.
func (c *Coordinator) Freeze() func() []byte {
	c.capture.Begin()
	settings := maps.Clone(c.settings) // whose values are replaced, never written to
	return func() []byte {
		snapshot := []byte{snapshotVersion}
		for _, id := range slices.Sorted(maps.Keys(settings)) {
			snapshot = appendBytes(snapshot, encodeSettings(id, settings[id]))
		}
		snapshot, _ = c.capture.Finish(snapshot, c, c.eachShare, c.appendShare, compareShares)
		return snapshot
	}
}

func (c *Coordinator) eachShare(yield func(share) bool) {
	for id, g := range c.groups {
		if !yield(share{group: id}) {
			return
		}
		for topic := range g.readings {
			if topic != "" && !yield(share{id, topic}) {
				return
			}
		}
	}
}

func (c *Coordinator) appendShare(dst []byte, s share) []byte {
	g := c.groups[s.group]
	if g == nil {
		return dst
	}
	if s.topic != "" {
		if stored := g.storedOn(s.topic); len(stored.partitions) > 0 {
			dst = appendBytes(dst, encodeOffsets(g.id, []storedTopic{stored}))
		}
		return dst
	}
	dst = appendBytes(dst, encodeOffsets(g.id, nil))
	if g.classic.settled != nil {
		dst = appendBytes(dst, g.classic.settled)
	}
	if g.managed != nil {
		dst = g.managed.appendSnapshot(dst)
	}
	return dst
}
