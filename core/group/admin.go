package group

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/journal"
)

// ClassicType is Kafka's name for groups that join and sync.
const ClassicType = "classic"

// Summary is a group's line in a list.
type Summary struct {
	ID, Type, ProtocolType string
	State                  State
}

// Description is a group with its members. For a classic group, Protocol and the members' bytes are given only while it
// is Stable.
type Description struct {
	Summary
	Protocol string
	Members  []Member
}

// Member is a member as others see it. Its slices must not be changed.
type Member struct {
	Identity
	ClientID, Host       string
	Metadata, Assignment []byte
}

// List returns every group, sorted by id.
func (c *Coordinator) List() []Summary {
	c.Lock()
	summaries := make([]Summary, 0, len(c.groups))
	for _, g := range c.groups {
		summaries = append(summaries, g.summary())
	}
	c.Unlock()
	slices.SortFunc(summaries, func(a, b Summary) int { return cmp.Compare(a.ID, b.ID) })
	return summaries
}

func (g *group) summary() Summary {
	if g.managed != nil {
		return Summary{ID: g.id, Type: ConsumerType, ProtocolType: consumerProtocolType, State: g.state()}
	}
	return Summary{ID: g.id, Type: ClassicType, ProtocolType: g.classic.protocolType, State: g.state()}
}

// Describe returns a group of either type with its members sorted by id. A missing group is Dead, with GROUP_ID_NOT_FOUND.
func (c *Coordinator) Describe(id string) (Description, error) {
	c.Lock()
	defer c.Unlock()
	if c.groups[id] == nil {
		return Description{Summary: Summary{ID: id, State: Dead}}, errNoGroup(kerr.GroupIDNotFound, id)
	}
	g := c.groups[id].classic
	if g.managed != nil {
		return g.managed.describe(), nil
	}
	description := Description{Summary: g.summary(), Members: g.describeMembers(g.state == Stable)}
	if g.state == Stable {
		description.Protocol = g.protocol
	}
	return description, nil
}

func (g *classic) describeMembers(withMetadata bool) []Member {
	members := make([]Member, len(g.members))
	for i, m := range g.sortedMembers() {
		members[i] = Member{Identity: m.Identity, ClientID: m.ClientID, Host: m.Host, Assignment: m.assignment}
		if withMetadata {
			members[i].Metadata = m.metadata(g.protocol)
		}
	}
	return members
}

// Delete removes an empty group and its offsets.
func (c *Coordinator) Delete(id string) (journal.Commit, error) {
	c.Lock()
	defer c.unlockAndReport()
	g := c.groups[id]
	switch {
	case c.closed:
		return nil, errClosed
	case g == nil:
		return nil, errNoGroup(kerr.GroupIDNotFound, id)
	case g.state() != Empty:
		return nil, errNotEmpty(id)
	}
	c.write(encodeDeleteGroup(id))
	c.unstage(id, nil)
	return c.lastWrite, nil
}

func errNotEmpty(id string) error {
	return fault.New(kerr.NonEmptyGroup, "group %q has members: stop them first", id)
}

// hidesTopics reports whether some member may read topics that the coordinator cannot name.
func (g *group) hidesTopics() bool {
	return slices.ContainsFunc(g.classic.sortedMembers(), func(m *member) bool { return m.consumer == nil || m.consumer.opaque })
}

// DeleteOffsets forgets a group's offsets on the given partitions, and sets Err on those where it may not.
func (c *Coordinator) DeleteOffsets(id string, topics []TopicOffsets, exists Exists) (journal.Commit, error) {
	c.lockScreened(topics, exists)
	defer c.unlockAndReport()
	if err := c.admit(id); err != nil {
		return nil, err
	}
	g := c.groups[id]
	switch {
	case g == nil:
		return nil, errNoGroup(kerr.GroupIDNotFound, id)
	case g.classic.state != Empty && g.classic.protocolType != consumerProtocolType:
		return nil, errNotEmpty(id)
	}
	anyOpaque := g.hidesTopics()
	accepted := accept(topics, storedOffset{}, func(topic string, _ PartitionOffset) error {
		if r := g.readings[topic]; anyOpaque || r != nil && r.hasSubscriber() {
			return errSubscribed
		}
		return nil
	})
	if len(accepted) > 0 {
		c.write(encodeDeleteOffsets(id, accepted))
		c.unstage(id, accepted)
	}
	return c.lastWrite, nil
}
