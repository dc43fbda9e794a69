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

// fetchOrigin is what a Fetch must have in common with the member that sent it.
type fetchOrigin struct{ topic, principal, clientID string }

// seatConsumer sets one of a reading's consumers or, given nil, removes it. It keeps the index by client in step.
func (c *Coordinator) seatConsumer(r *reading, memberID string, who *consumer) {
	if was := r.consumers[memberID]; was != nil {
		key := fetchOrigin{r.topic, was.login.Principal, was.clientID}
		if delete(c.clients[key], was); len(c.clients[key]) == 0 {
			delete(c.clients, key)
		}
		delete(r.consumers, memberID)
	}
	if who == nil {
		return
	}
	key := fetchOrigin{r.topic, who.login.Principal, who.clientID}
	if c.clients[key] == nil {
		c.clients[key] = map[*consumer]*group{}
	}
	r.consumers[memberID], c.clients[key][who] = who, r.group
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
	for who, g := range c.clients[fetchOrigin{topic, principal, clientID}] {
		matches := loose
		if who.host == host {
			matches = exact
		}
		for _, partition := range who.owned[topic] {
			matches[partition] = append(matches[partition], Owner{Group: g.id, MemberID: who.memberID, Generation: who.generation})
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
