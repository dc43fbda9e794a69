//go:build compat

package differential

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const firstStaticJoinVersion = 5

// classicMember has connections of its own, because its joins and syncs wait for the others.
type classicMember struct {
	*pair
	caller
	topic       topic
	joinVersion int16
}

// classicGroupStory takes groups through their states: a member joins, a second joins, the first leaves, the second
// leaves. In each state it asks things, right and wrong, that should change nothing.
func classicGroupStory(p *pair) {
	t := p.createTopic("t", 2)
	for round := range 5 {
		group := p.name(fmt.Sprint("g", round))
		first, second := p.newClassicMember(group, "first", t), p.newClassicMember(group, "second", t)
		first.probe()
		first.join()()
		first.probe()
		first.sync(first)()
		first.probe()

		joined := second.join()
		p.await("a rebalance begins", &kmsg.DescribeGroupsRequest{Groups: []string{group}}, func(r kmsg.Response) bool {
			return r.(*kmsg.DescribeGroupsResponse).Groups[0].State == "PreparingRebalance"
		})
		first.heartbeat(first.caller)
		first.commitOffset(p.versionFrom(kmsg.OffsetCommit, 7), first.caller, t)
		rejoined := first.join()
		joined()
		rejoined()
		synced := second.sync()
		first.sync(first, second)()
		synced()
		second.probe()

		if second.instance != nil { // it restarts, and fences its old self
			old := second.caller
			second.member = ""
			second.join()()
			second.sync()()
			second.heartbeat(old)
		}
		first.leave(first.caller)
		second.probe()
		second.join()()
		second.sync(second)()
		second.leave(second.caller)
		second.probe()
	}
}

func (p *pair) newClassicMember(group, name string, t topic) *classicMember {
	m := &classicMember{pair: p.another(), caller: caller{group: group}, topic: t, joinVersion: p.version(kmsg.JoinGroup)}
	if m.joinVersion >= firstStaticJoinVersion && p.coin() {
		m.instance = &name
	}
	return m
}

func (m *classicMember) joinRequest() *kmsg.JoinGroupRequest {
	subscription := (&kmsg.ConsumerMemberMetadata{Topics: []string{m.topic.name}}).AppendTo(nil)
	return &kmsg.JoinGroupRequest{
		Group: m.group, MemberID: m.member, InstanceID: m.instance, SessionTimeoutMillis: timeout, RebalanceTimeoutMillis: timeout,
		ProtocolType: "consumer", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription}, {Name: "sticky", Metadata: subscription}},
	}
}

// join returns once the brokers have the request. The function that it returns waits for their replies.
func (m *classicMember) join() (finish func()) {
	if m.member == "" && m.instance == nil && m.joinVersion >= 4 {
		refusal := m.askIn(m.joinVersion, m.joinRequest()).(*kmsg.JoinGroupResponse)
		if refusal.ErrorCode != kerr.MemberIDRequired.Code {
			m.t.Fatalf("a first join got error %d", refusal.ErrorCode)
		}
		m.member = refusal.MemberID
	}
	receive := m.begin(m.joinVersion, m.joinRequest())
	return func() {
		joined := receive().(*kmsg.JoinGroupResponse)
		m.member, m.generation = joined.MemberID, joined.Generation
	}
}

func syncRequest(from caller) *kmsg.SyncGroupRequest {
	return &kmsg.SyncGroupRequest{
		Group: from.group, MemberID: from.member, InstanceID: from.instance, Generation: from.generation, ProtocolType: new("consumer"), Protocol: new("range"),
	}
}

// sync gives each of the members a partition.
func (m *classicMember) sync(members ...*classicMember) (finish func() kmsg.Response) {
	request := syncRequest(m.caller)
	for i, member := range members {
		assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: m.topic.name, Partitions: []int32{int32(i)}}}}
		request.GroupAssignment = append(request.GroupAssignment, kmsg.SyncGroupRequestGroupAssignment{MemberID: member.member, MemberAssignment: assignment.AppendTo(nil)})
	}
	return m.begin(m.version(kmsg.SyncGroup), request)
}

func (m *classicMember) heartbeat(from caller) {
	m.ask(&kmsg.HeartbeatRequest{Group: from.group, MemberID: from.member, InstanceID: from.instance, Generation: from.generation})
}

func (m *classicMember) leave(from caller) {
	m.ask(&kmsg.LeaveGroupRequest{Group: from.group, MemberID: from.member, Members: []kmsg.LeaveGroupRequestMember{{MemberID: from.member, InstanceID: from.instance}}})
}

func (m *classicMember) probe() {
	stranger, stale, lost := m.caller, m.caller, m.caller
	stranger.member, stale.generation, lost.group = "stranger", m.generation+5, oneOf(m.pair, "", m.name("unknown"))
	m.heartbeat(oneOf(m.pair, m.caller, m.caller, stranger, stale, lost))
	m.ask(syncRequest(oneOf(m.pair, stranger, stale, lost)))
	m.leave(oneOf(m.pair, stranger, lost))
	m.commitOffset(m.version(kmsg.OffsetCommit), oneOf(m.pair, m.caller, m.caller, stranger, stale, caller{group: m.group, generation: -1}), m.topic)
	m.fetchOffsets(m.group, m.topic)
	m.describeGroup(m.group)

	refused := m.joinRequest()
	switch m.IntN(5) {
	case 0:
		refused.SessionTimeoutMillis = oneOf[int32](m.pair, 10, 1<<30)
	case 1:
		refused.MemberID = "stranger"
	case 2:
		refused.Group = ""
	case 3:
		m.deleteOffset(m.group, m.topic)
		return
	case 4:
		m.ask(&kmsg.DeleteGroupsRequest{Groups: []string{m.group}})
		return
	}
	m.askIn(m.joinVersion, refused)
}
