package group

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
)

// roomForGroup refuses an id that would be one more than max.groups allows.
func (c *Coordinator) roomForGroup(id string) error {
	if limit := c.options.Limits.MaxGroups; c.groups[id] == nil && len(c.groups) >= limit {
		return fault.New(kerr.PolicyViolation, "the broker has %d groups, which is its max.groups: delete some, or raise it", limit)
	}
	if c.groups[id] == nil {
		return c.roomFor(groupBytes + len(id))
	}
	return nil
}

// fullLogPause is the least time between two warnings. They matter because most replies about groups carry no message.
const fullLogPause = 10 * time.Second

// roomFor refuses growth past max.group.bytes. What adds nothing is let in, so the groups that exist carry on.
func (c *Coordinator) roomFor(growth int) error {
	limit := c.options.Limits.MaxBytes
	if growth <= 0 || c.weight+growth <= limit {
		return nil
	}
	err := fault.New(kerr.PolicyViolation, "groups take %d bytes of memory, and %d more would pass max.group.bytes (%d): delete some, or raise it",
		c.weight, growth, limit)
	if now := c.options.Clock.Now(); now.Sub(c.fullLoggedAt) > fullLogPause {
		c.fullLoggedAt = now
		c.options.Logger.Warn("a group's request is refused", "cause", err)
	}
	return err
}

func (c *Coordinator) roomForOffsets(groupID string, topics []storedTopic) error {
	g, growth := c.groups[groupID], 0
	for _, t := range topics {
		if g == nil || g.readings[t.topic] == nil {
			growth += readingBytes + len(t.topic)
		}
		offsets := g.offsetsOn(t.topic)
		for _, p := range t.partitions {
			before, ok := offsets[p.partition]
			// Shorter metadata earns nothing, or a partition that is named many times would earn it each time.
			if growth += max(len(p.Metadata)-len(before.Metadata), 0); !ok {
				growth += offsetBytes
			}
		}
	}
	return c.roomFor(growth)
}

// growthAs returns what a member, or a new one for nil, would add with a profile and an assignment.
func (g *classic) growthAs(m *member, protocolType string, p Profile, assignment []byte) int {
	growth := p.weight() + len(assignment)
	if m != nil {
		growth -= m.charged + m.consumer.weight()
	}
	if protocolType == consumerProtocolType {
		who := decodeConsumer(p, p.metadata(g.protocol), assignment)
		growth += who.weight()
		who.eachTopic(func(topic string) {
			if g.readings[topic] == nil {
				growth += readingBytes + len(topic)
			}
		})
	}
	return growth
}

func (g *classic) roomForJoin(request JoinRequest) error {
	m := g.members[request.MemberID]
	if m == nil {
		m = g.static[request.InstanceID]
	}
	var assignment []byte
	if m != nil {
		assignment = m.assignment
	}
	return g.coordinator.roomFor(g.growthAs(m, request.ProtocolType, request.Profile, assignment))
}

func (g *classic) roomForAssignments(assignments map[string][]byte) error {
	growth := -len(g.settled)
	for id, m := range g.members {
		growth += g.growthAs(m, g.protocolType, m.Profile, assignments[id]) + m.textBytes() + len(assignments[id])
	}
	return g.coordinator.roomFor(growth)
}

// roomForStanding also counts the partitions that new wishes will bring the group.
func (g *managed) roomForStanding(s *seat, next standing) error {
	c := g.coordinator
	before := c.weight
	topics := g.subscriptionOf(next.wishes) // which compiles and charges a new pattern
	growth := c.weight - before + next.weight() - s.charged + weighNames(topics)
	if s.consumer != nil {
		growth -= weighNames(s.consumer.subscribed)
	}
	for _, topic := range topics {
		if r := g.readings[topic]; r == nil || len(r.consumers) == 0 {
			growth += readingBytes + heldBytes*int(c.topics[topic].partitions)
		}
	}
	err := c.roomFor(growth)
	if err != nil {
		g.dropUnusedPatterns()
	}
	return err
}

func (c *Coordinator) roomForMember(members int) error {
	if limit := c.options.Limits.MaxMembers; members >= limit {
		return fault.New(kerr.GroupMaxSizeReached, "the group has %d members, which is the broker's group.max.size", limit)
	}
	return nil
}

func (g *managed) newSeat(who Identity) (*seat, error) {
	if err := g.coordinator.roomForMember(len(g.seats)); err != nil {
		return nil, err
	}
	return &seat{standing: standing{Identity: who}}, nil
}
