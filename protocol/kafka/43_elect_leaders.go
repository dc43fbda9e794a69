package kafka

import (
	"cmp"
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/fault"
)

const (
	preferredElection = 0
	uncleanElection   = 1
)

var errElectionNotNeeded = fault.New(kerr.ElectionNotNeeded, "the only broker leads the partition already")

// electLeaders finds that no election is needed. Asked about all partitions, it lists none, as Kafka does.
func (c *conn) electLeaders(_ context.Context, req *kmsg.ElectLeadersRequest) *kmsg.ElectLeadersResponse {
	resp := kmsg.NewPtrElectLeadersResponse()
	refusal := c.session.Authorize(access.AlterCluster, "")
	if refusal == nil && req.ElectionType != preferredElection && req.ElectionType != uncleanElection {
		refusal = fault.New(kerr.InvalidRequest, "there is no election of type %d", req.ElectionType)
	}
	resp.ErrorCode = fault.Code(refusal)
	for _, topic := range req.Topics {
		answers := kmsg.ElectLeadersResponseTopic{Topic: topic.Topic}
		for _, partition := range topic.Partitions {
			err := cmp.Or(refusal, c.broker.CheckPartition(c.session, topic.Topic, partition), errElectionNotNeeded)
			answers.Partitions = append(answers.Partitions, kmsg.ElectLeadersResponseTopicPartition{
				Partition: partition, ErrorCode: fault.Code(err), ErrorMessage: errorText(err),
			})
		}
		resp.Topics = append(resp.Topics, answers)
	}
	return resp
}
