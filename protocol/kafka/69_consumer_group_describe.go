package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
	"weir/core/group"
)

// consumerGroupDescribe answers GROUP_ID_NOT_FOUND for a classic group, which sends admin clients to DescribeGroups.
func (c *conn) consumerGroupDescribe(_ context.Context, req *kmsg.ConsumerGroupDescribeRequest) *kmsg.ConsumerGroupDescribeResponse {
	resp := kmsg.NewPtrConsumerGroupDescribeResponse()
	for _, id := range distinct(req.Groups) {
		description, err := c.broker.DescribeConsumerGroup(c.session, id)
		described := kmsg.NewConsumerGroupDescribeResponseGroup()
		described.Group, described.ErrorCode, described.ErrorMessage = id, fault.Code(err), errorText(err)
		described.State, described.AssignorName = string(description.State), description.Assignor
		described.Epoch, described.AssignmentEpoch = description.Epoch, description.TargetEpoch
		if err == nil && req.IncludeAuthorizedOperations {
			described.AuthorizedOperations = c.operationsOn(kmsg.ACLResourceTypeGroup, id)
		}
		for _, member := range description.Members {
			described.Members = append(described.Members, describedConsumer(member))
		}
		resp.Groups = append(resp.Groups, described)
	}
	return resp
}

func describedConsumer(member group.ConsumerMember) kmsg.ConsumerGroupDescribeResponseGroupMember {
	var memberType int8 // 0 for the classic protocol
	if !member.Classic {
		memberType = 1
	}
	return kmsg.ConsumerGroupDescribeResponseGroupMember{
		MemberID: member.MemberID, InstanceID: nullIfEmpty(member.InstanceID), RackID: nullIfEmpty(member.Rack),
		MemberEpoch: member.Epoch, ClientID: member.ClientID, ClientHost: "/" + member.Host,
		SubscribedTopics: member.Topics, SubscribedTopicRegex: &member.Pattern,
		Assignment: describedAssignment(member.Assigned), TargetAssignment: describedAssignment(member.Target),
		MemberType: memberType,
	}
}

func describedAssignment(topics []group.TopicPartitions) (assignment kmsg.Assignment) {
	for _, t := range topics {
		assignment.TopicPartitions = append(assignment.TopicPartitions, kmsg.AssignmentTopicPartition{TopicID: t.ID, Topic: t.Name, Partitions: t.Partitions})
	}
	return assignment
}
