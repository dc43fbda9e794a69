package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/fault"
)

// alterPartitionReassignments accepts a move to the one broker, which is complete at once. So there is never one to cancel.
func (c *conn) alterPartitionReassignments(_ context.Context, req *kmsg.AlterPartitionAssignmentsRequest) *kmsg.AlterPartitionAssignmentsResponse {
	resp := kmsg.NewPtrAlterPartitionAssignmentsResponse()
	if err := c.session.Authorize(access.AlterCluster, ""); err != nil {
		resp.ErrorCode, resp.ErrorMessage = fault.Code(err), errorText(err)
		return resp
	}
	resp.AllowReplicationFactorChange = req.AllowReplicationFactorChange
	for _, topic := range req.Topics {
		answers := kmsg.AlterPartitionAssignmentsResponseTopic{Topic: topic.Topic}
		for _, wanted := range topic.Partitions {
			err := c.broker.CheckPartition(c.session, topic.Topic, wanted.Partition)
			if err == nil && wanted.Replicas == nil {
				err = fault.New(kerr.NoReassignmentInProgress, "the partition is not being reassigned")
			} else if err == nil {
				err = checkReplicas(wanted.Replicas)
			}
			answers.Partitions = append(answers.Partitions, kmsg.AlterPartitionAssignmentsResponseTopicPartition{
				Partition: wanted.Partition, ErrorCode: fault.Code(err), ErrorMessage: errorText(err),
			})
		}
		resp.Topics = append(resp.Topics, answers)
	}
	return resp
}
