package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/fault"
)

// listPartitionReassignments lists the partitions that are moving between brokers: with one broker, none.
// kafka-topics asks whenever it describes a topic.
func (c *conn) listPartitionReassignments(_ context.Context, _ *kmsg.ListPartitionReassignmentsRequest) *kmsg.ListPartitionReassignmentsResponse {
	resp := kmsg.NewPtrListPartitionReassignmentsResponse()
	if err := c.session.Authorize(access.DescribeCluster, ""); err != nil {
		resp.ErrorCode, resp.ErrorMessage = fault.Code(err), errorText(err)
	}
	return resp
}
