package group

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
)

// ConsumerDescription is a group under the consumer protocol.
type ConsumerDescription struct {
	State              State
	Epoch, TargetEpoch int32
	Assignor           string
	Members            []ConsumerMember
}

// ConsumerMember is a member of such a group. Topics must not be changed.
type ConsumerMember struct {
	Identity
	ClientID, Host, Rack string
	Epoch                int32
	Topics               []string
	Pattern              string
	Classic              bool // it speaks the classic protocol
	// Assigned includes what the member has yet to give up.
	Assigned, Target []TopicPartitions
}

// DescribeConsumers returns a group under the consumer protocol, with its members sorted by id.
func (c *Coordinator) DescribeConsumers(id string) (ConsumerDescription, error) {
	c.Lock()
	defer c.Unlock()
	switch g := c.groups[id]; {
	case id == "":
		return ConsumerDescription{}, errNoGroupID
	case g == nil:
		return ConsumerDescription{}, errNoGroup(kerr.GroupIDNotFound, id)
	case g.managed == nil:
		return ConsumerDescription{}, fault.New(kerr.GroupIDNotFound, "group %q is under the classic protocol", id)
	}
	g := c.groups[id].managed
	description := ConsumerDescription{State: g.state(), Epoch: g.epoch, TargetEpoch: g.targetEpoch, Assignor: g.assignor}
	for _, s := range g.sortedSeats() {
		description.Members = append(description.Members, ConsumerMember{
			Identity: s.Identity, ClientID: s.clientID, Host: s.host, Rack: s.rack, Epoch: s.epoch, Topics: s.topics, Pattern: s.pattern,
			Classic: s.isGuest(), Assigned: c.named(setOf(slices.Concat(s.assigned, s.revoking))), Target: c.named(s.target),
		})
	}
	return description, nil
}

// named leaves out the topics that are gone.
func (c *Coordinator) named(partitions partitionSet) []TopicPartitions {
	existing, _ := partitions.split(func(p partitionID) bool { return c.topicNames[p.topic] != "" })
	return existing.byTopic(c.topicNames)
}

// describe shows the group as a classic one would be shown.
func (g *managed) describe() Description {
	description := Description{Summary: g.summary(), Protocol: g.assignor}
	for _, s := range g.sortedSeats() {
		description.Members = append(description.Members, Member{
			Identity: s.Identity, ClientID: s.clientID, Host: s.host,
			Metadata:   (&kmsg.ConsumerMemberMetadata{Topics: s.consumer.subscribed}).AppendTo(nil),
			Assignment: g.coordinator.classicAssignment(s.assigned),
		})
	}
	return description
}

// classicAssignment encodes partitions as the leader of a classic group does.
func (c *Coordinator) classicAssignment(partitions partitionSet) []byte {
	var assignment kmsg.ConsumerMemberAssignment
	for _, t := range c.named(partitions) {
		assignment.Topics = append(assignment.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: t.Name, Partitions: t.Partitions})
	}
	return assignment.AppendTo(nil)
}
