//go:build compat

package differential

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// consumerMember is a member under the protocol of KIP-848. It asks for the range assignor, whose result is defined.
type consumerMember struct {
	*pair
	caller
	topic topic
	owned []kmsg.ConsumerGroupHeartbeatRequestTopic
}

// consumerGroupStory has members join, heartbeat and leave in any order, and say wrong things in between.
func consumerGroupStory(p *pair) {
	t := p.createTopic("t", 5)
	for round := range 3 {
		group := p.name(fmt.Sprint("g", round))
		var members []*consumerMember
		for i := range 3 {
			members = append(members, &consumerMember{pair: p, topic: t, caller: caller{group: group, member: fmt.Sprint("member", i)}})
		}
		members[2].instance = new("static")
		for range 25 {
			m := oneOf(p, members...)
			if m.generation > 0 && p.IntN(6) == 0 {
				m.leave(p.coin())
				continue // Kafka assigns again only at the next heartbeat
			}
			m.beat()
			m.probe()
		}
		for _, m := range members {
			m.beat()
			m.leave(false)
		}
		p.describeGroup(group)
		p.ask(&kmsg.DeleteGroupsRequest{Groups: []string{group}})
	}
}

func (m *consumerMember) request() *kmsg.ConsumerGroupHeartbeatRequest {
	request := &kmsg.ConsumerGroupHeartbeatRequest{Group: m.group, MemberID: m.member, InstanceID: m.instance, MemberEpoch: m.generation, RebalanceTimeoutMillis: -1, Topics: m.owned}
	if m.generation == 0 {
		request.RebalanceTimeoutMillis, request.ServerAssignor = timeout, new("range")
		request.SubscribedTopicNames, request.Topics = []string{m.topic.name}, []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	}
	return request
}

func (m *consumerMember) beat() {
	response := m.ask(m.request()).(*kmsg.ConsumerGroupHeartbeatResponse)
	m.generation = response.MemberEpoch
	if response.Assignment != nil {
		m.owned = []kmsg.ConsumerGroupHeartbeatRequestTopic{}
		for _, assigned := range response.Assignment.Topics {
			m.owned = append(m.owned, kmsg.ConsumerGroupHeartbeatRequestTopic(assigned))
		}
	}
}

func (m *consumerMember) leave(forAWhile bool) {
	request := &kmsg.ConsumerGroupHeartbeatRequest{Group: m.group, MemberID: m.member, InstanceID: m.instance, MemberEpoch: -1, RebalanceTimeoutMillis: -1}
	if m.instance != nil && forAWhile { // it keeps its place for its next self
		request.MemberEpoch = -2
		m.member += "+"
	}
	m.ask(request)
	m.generation, m.owned = 0, nil
}

func (m *consumerMember) probe() {
	other := consumerMember{pair: m.pair, topic: m.topic, caller: caller{group: m.group, member: "stranger"}}
	refused := other.request()
	switch m.IntN(14) {
	case 0:
		refused.Group = ""
	case 1:
		refused.ServerAssignor = new("unknown")
	case 2:
		refused.RebalanceTimeoutMillis = -1
	case 3:
		refused.Topics = nil
	case 4:
		refused.MemberEpoch, refused.Group = 3, oneOf(m.pair, m.group, m.name("unknown"))
	case 5:
		refused.MemberID, refused.MemberEpoch = m.member, m.generation+50
	case 6:
		refused.MemberEpoch = -2
	case 7:
		refused.SubscribedTopicRegex = new("(")
		m.askIn(m.versionFrom(kmsg.ConsumerGroupHeartbeat, 1), refused)
		return
	default:
		m.inspect()
		return
	}
	m.ask(refused)
}

func (m *consumerMember) inspect() {
	from := m.caller
	from.generation += mostly[int32](m.pair, 0, 50)
	m.commitOffset(mostly(m.pair, m.versionFrom(kmsg.OffsetCommit, 9), 8), from, m.topic)
	m.fetchOffsets(m.group, m.topic)
	m.describeGroup(m.group)
	m.ask(&kmsg.ConsumerGroupDescribeRequest{Groups: []string{m.group, m.name("unknown")}, IncludeAuthorizedOperations: m.coin()})
	if m.generation > 0 {
		m.deleteOffset(m.group, m.topic)
		m.ask(&kmsg.DeleteGroupsRequest{Groups: []string{m.group}})
	}
}
