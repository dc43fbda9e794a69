package main

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness/proc"
)

// patientMillis is a session or a rebalance timeout that no run reaches.
const patientMillis = 30 * 60 * 1000

// classicMember joins and syncs over a raw socket.
type classicMember struct {
	*connection
	topic topic
	id    string
}

// prepareClassicRebalance forms a group. In each rebalance, all its members join again at once with new metadata.
func prepareClassicRebalance(t *trial) (errand, error) {
	connections, err := t.connectAll()
	if err == nil {
		_, err = t.committed(t.topic.name)
	}
	members := make([]*classicMember, len(connections))
	for i := 0; i < len(members) && err == nil; i++ {
		members[i] = &classicMember{connection: connections[i], topic: t.topic}
		if _, err = members[i].join(0); errors.Is(err, kerr.MemberIDRequired) {
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	round := 0
	rebalance := func(int) error {
		round++
		shares := newShares(t.topic.partitions, len(members))
		err := sideBySide(len(members), func(i int) error {
			held, err := members[i].rebalance(round)
			shares.note(i, held)
			return err
		})
		if err == nil && shares.settledAt().IsZero() {
			err = errors.New("a rebalance left the partitions unevenly shared")
		}
		return err
	}
	return func(end time.Time) (sample, error) { return repeat(1, end, rebalance) }, rebalance(0)
}

func (m *classicMember) join(round int) (*kmsg.JoinGroupResponse, error) {
	metadata := kmsg.ConsumerMemberMetadata{Topics: []string{m.topic.name}, UserData: fmt.Append(nil, round)}
	joined, err := call[*kmsg.JoinGroupResponse](m.connection, &kmsg.JoinGroupRequest{
		Version: 9, Group: m.topic.name, MemberID: m.id, SessionTimeoutMillis: patientMillis, RebalanceTimeoutMillis: patientMillis,
		ProtocolType: "consumer", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "roundrobin", Metadata: metadata.AppendTo(nil)}},
	})
	if err != nil {
		return nil, err
	}
	m.id = joined.MemberID
	return joined, refusal(joined.ErrorCode, nil)
}

// rebalance returns the member's partitions in the next generation.
func (m *classicMember) rebalance(round int) ([]int32, error) {
	joined, err := m.join(round)
	if err != nil {
		return nil, err
	}
	request := &kmsg.SyncGroupRequest{
		Version: 5, Group: m.topic.name, MemberID: m.id, Generation: joined.Generation, ProtocolType: joined.ProtocolType, Protocol: joined.Protocol,
	}
	for i, member := range joined.Members {
		share := kmsg.ConsumerMemberAssignmentTopic{Topic: m.topic.name}
		for partition := i; partition < m.topic.partitions; partition += len(joined.Members) {
			share.Partitions = append(share.Partitions, int32(partition))
		}
		assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{share}}
		request.GroupAssignment = append(request.GroupAssignment,
			kmsg.SyncGroupRequestGroupAssignment{MemberID: member.MemberID, MemberAssignment: assignment.AppendTo(nil)})
	}
	synced, err := call[*kmsg.SyncGroupResponse](m.connection, request)
	if err != nil {
		return nil, err
	}
	var assignment kmsg.ConsumerMemberAssignment
	if err := cmp.Or(refusal(synced.ErrorCode, nil), assignment.ReadFrom(synced.MemberAssignment)); err != nil {
		return nil, err
	}
	return assignment.Topics[0].Partitions, nil
}

// prepareConsumerRebalance times a new group, from when all its members start until each holds its share.
func prepareConsumerRebalance(t *trial) (errand, error) {
	connections, err := t.connectAll()
	groups := 0
	return func(time.Time) (s sample, err error) {
		groups++
		group := fmt.Sprint(t.topic.name, "-", groups)
		if _, err := t.committed(group); err != nil {
			return s, err
		}
		shares, began := newShares(t.topic.partitions, len(connections)), time.Now()
		err = sideBySide(len(connections), func(i int) error { return heartbeatUntilSettled(connections[i], t.topic, group, i, shares) })
		s.Records, s.Seconds = 1, shares.settledAt().Sub(began).Seconds()
		return s, err
	}, err
}

// heartbeatUntilSettled acts as the stock clients do: it confirms a new assignment at once, and otherwise keeps the
// pace that the broker sets.
func heartbeatUntilSettled(c *connection, t topic, group string, member int, shares *shares) error {
	request := &kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: group, MemberID: fmt.Sprint("member-", member), RebalanceTimeoutMillis: patientMillis,
		SubscribedTopicNames: []string{t.name}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}
	for deadline := time.Now().Add(proc.Patience); time.Now().Before(deadline); {
		response, err := call[*kmsg.ConsumerGroupHeartbeatResponse](c, request)
		if err == nil {
			err = refusal(response.ErrorCode, response.ErrorMessage)
		}
		if err != nil || request.MemberEpoch < 0 {
			return err
		}
		request.MemberEpoch, request.RebalanceTimeoutMillis, request.SubscribedTopicNames, request.Topics = response.MemberEpoch, -1, nil, nil
		if response.Assignment != nil {
			var held []int32
			request.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{}
			for _, share := range response.Assignment.Topics {
				request.Topics, held = append(request.Topics, kmsg.ConsumerGroupHeartbeatRequestTopic(share)), share.Partitions
			}
			shares.note(member, held)
			continue
		}
		select {
		case <-shares.settled:
			request.MemberEpoch = -1
		case <-time.After(time.Duration(response.HeartbeatIntervalMillis) * time.Millisecond):
		}
	}
	return fmt.Errorf("group %s has not settled after %v", group, proc.Patience)
}

// shares watches for the moment when every partition has one owner, and no member has less than its part.
type shares struct {
	settled chan struct{}

	mu            sync.Mutex
	held          [][]int32 // by member
	owners        []int     // how many each partition has
	owned, served int       // partitions with one owner, and members with their part
	at            time.Time
}

func newShares(partitions, members int) *shares {
	s := &shares{settled: make(chan struct{}), held: make([][]int32, members), owners: make([]int, partitions)}
	for member := range members {
		s.count(member, 1)
	}
	return s
}

func (s *shares) note(member int, held []int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count(member, -1)
	s.held[member] = held
	s.count(member, 1)
	if s.at.IsZero() && s.owned == len(s.owners) && s.served == len(s.held) {
		s.at = time.Now()
		close(s.settled)
	}
}

func (s *shares) count(member, change int) {
	if len(s.held[member]) >= len(s.owners)/len(s.held) {
		s.served += change
	}
	for _, partition := range s.held[member] {
		if s.owners[partition] == 1 {
			s.owned--
		}
		if s.owners[partition] += change; s.owners[partition] == 1 {
			s.owned++
		}
	}
}

func (s *shares) settledAt() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.at
}
