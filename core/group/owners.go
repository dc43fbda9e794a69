package group

import (
	"cmp"
	"slices"
)

// Owner is a member that a partition is assigned to.
type Owner struct {
	Group, MemberID string
	// Generation is 0 under the consumer protocol.
	Generation int32
}

// MembersVersion changes whenever the answer of Owners may.
func (c *Coordinator) MembersVersion() uint64 { return c.membersVersion.Load() }

// MembersChangedSince reports whether the answer of Owners for one topic may have changed since a MembersVersion.
func (c *Coordinator) MembersChangedSince(topic string, version uint64) bool {
	c.Lock()
	defer c.Unlock()
	changed, read := c.membersChanged[topic]
	return !read || changed > version
}

// Owners returns, for each partition of a topic, the members that a Fetch from a host with a client id may come from:
// those of its principal that own it and match in both or, failing any, those that match in client id.
func (c *Coordinator) Owners(topic, principal, host, clientID string) map[int32][]Owner {
	c.Lock()
	defer c.Unlock()
	exact, loose := map[int32][]Owner{}, map[int32][]Owner{}
	for id, r := range c.readings[topic] {
		for _, who := range r.consumers {
			if who.clientID != clientID || who.login.Principal != principal {
				continue
			}
			matches := loose
			if who.host == host {
				matches = exact
			}
			for _, partition := range who.owned[topic] {
				matches[partition] = append(matches[partition], Owner{Group: id, MemberID: who.memberID, Generation: who.generation})
			}
		}
	}
	for partition, owners := range loose {
		if exact[partition] == nil {
			exact[partition] = owners
		}
	}
	for _, owners := range exact {
		slices.SortFunc(owners, func(a, b Owner) int {
			return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.MemberID, b.MemberID))
		})
	}
	return exact
}

// Commits returns a group's offset on each of a topic's first partitions: -1 where it has none.
func (c *Coordinator) Commits(group, topic string, partitions int32) []int64 {
	c.Lock()
	defer c.Unlock()
	commits := slices.Repeat([]int64{-1}, int(partitions))
	for partition, stored := range c.groups[group].offsetsOn(topic) {
		if partition < partitions {
			commits[partition] = max(stored.Offset, -1)
		}
	}
	return commits
}

// HasMembers reports whether any member of a group may read a topic, and subscribes to it or owns a part of it.
func (c *Coordinator) HasMembers(group, topic string) bool {
	c.Lock()
	defer c.Unlock()
	r := c.readings[topic][group]
	return r != nil && c.hasReader(r)
}
