package tests

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func (s *groupSpeaker) joinRequest(protocol string) *kmsg.JoinGroupRequest {
	subscription := (&kmsg.ConsumerMemberMetadata{Topics: []string{"t"}}).AppendTo(nil)
	return &kmsg.JoinGroupRequest{
		Group: s.group, MemberID: s.id, InstanceID: s.instance, SessionTimeoutMillis: 300_000, RebalanceTimeoutMillis: 300_000,
		ProtocolType: "consumer", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: protocol, Metadata: subscription}},
	}
}

func (s *groupSpeaker) syncRequest(assignees ...*groupSpeaker) *kmsg.SyncGroupRequest {
	request := &kmsg.SyncGroupRequest{
		Group: s.group, MemberID: s.id, InstanceID: s.instance, Generation: s.generation, ProtocolType: new("consumer"), Protocol: new("range"),
	}
	owned := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: "t", Partitions: []int32{0, 1}}}}
	for _, assignee := range assignees {
		request.GroupAssignment = append(request.GroupAssignment,
			kmsg.SyncGroupRequestGroupAssignment{MemberID: assignee.id, MemberAssignment: owned.AppendTo(nil)})
	}
	return request
}

func (s *groupSpeaker) heartbeatRequest() *kmsg.HeartbeatRequest {
	return &kmsg.HeartbeatRequest{Group: s.group, MemberID: s.id, InstanceID: s.instance, Generation: s.generation}
}

func (s *groupSpeaker) leaveRequest() *kmsg.LeaveGroupRequest {
	return &kmsg.LeaveGroupRequest{Group: s.group, MemberID: s.id, Members: []kmsg.LeaveGroupRequestMember{{MemberID: s.id, InstanceID: s.instance}}}
}

// commitRequest names a missing partition, one with too much metadata, and a good one of each topic.
func (s *groupSpeaker) commitRequest(offset int64) *kmsg.OffsetCommitRequest {
	return &kmsg.OffsetCommitRequest{
		Group: s.group, MemberID: s.id, InstanceID: s.instance, Generation: s.generation, RetentionTimeMillis: -1,
		Topics: []kmsg.OffsetCommitRequestTopic{
			{Topic: "t", Partitions: []kmsg.OffsetCommitRequestTopicPartition{
				{Partition: 2}, {Partition: 1, Metadata: new(strings.Repeat("x", 4097))}, {Offset: offset, LeaderEpoch: 3, Metadata: new("note")},
			}},
			{Topic: "u", Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: offset, LeaderEpoch: -1}}},
		},
	}
}

// fetchRequest asks about three partitions of a topic, or about everything if topic is empty.
func (s *groupSpeaker) fetchRequest(topic string) *kmsg.OffsetFetchRequest {
	request := &kmsg.OffsetFetchRequest{Group: s.group, Groups: []kmsg.OffsetFetchRequestGroup{{Group: s.group, MemberEpoch: -1}}}
	if topic != "" {
		request.Topics = []kmsg.OffsetFetchRequestTopic{{Topic: topic, Partitions: []int32{0, 1, 2}}}
		request.Groups[0].Topics = []kmsg.OffsetFetchRequestGroupTopic{{Topic: topic, Partitions: []int32{0, 1, 2}}}
	}
	return request
}

func (s *groupSpeaker) describeRequest() *kmsg.DescribeGroupsRequest {
	return &kmsg.DescribeGroupsRequest{Groups: []string{s.group}, IncludeAuthorizedOperations: true}
}

func (s *groupSpeaker) deleteRequest() *kmsg.DeleteGroupsRequest {
	return &kmsg.DeleteGroupsRequest{Groups: []string{s.group}}
}

func (s *groupSpeaker) deleteOffsetsRequest() *kmsg.OffsetDeleteRequest {
	return &kmsg.OffsetDeleteRequest{Group: s.group, Topics: []kmsg.OffsetDeleteRequestTopic{
		{Topic: "t", Partitions: []kmsg.OffsetDeleteRequestTopicPartition{{Partition: 2}, {Partition: 0}}},
		{Topic: "u", Partitions: []kmsg.OffsetDeleteRequestTopicPartition{{Partition: 0}}},
	}}
}

// groupFields prints the fields of a response that are not zero.
func groupFields(response any) string {
	value := reflect.Indirect(reflect.ValueOf(response))
	var parts []string
	switch {
	case value.Kind() == reflect.Struct:
		for field, part := range value.Fields() {
			if field.IsExported() && !part.IsZero() && (part.Kind() != reflect.Slice || part.Len() > 0) {
				parts = append(parts, field.Name+":"+groupFields(part.Interface()))
			}
		}
		return "{" + strings.Join(parts, " ") + "}"
	case value.Type() == reflect.TypeFor[[]byte]():
		return fmt.Sprintf("%x", value)
	case value.Kind() == reflect.Slice:
		for _, element := range value.Seq2() {
			parts = append(parts, groupFields(element.Interface()))
		}
		return "[" + strings.Join(parts, " ") + "]"
	}
	return fmt.Sprintf("%#v", value)
}
