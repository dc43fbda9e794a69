package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/fault"
)

// metadataTopic is what Kafka calls the log of its catalog. Weir's journal stands in for it.
const metadataTopic = "__cluster_metadata"

// describeQuorum describes a quorum of one, which has never had an election.
func (c *conn) describeQuorum(_ context.Context, req *kmsg.DescribeQuorumRequest) *kmsg.DescribeQuorumResponse {
	resp := kmsg.NewPtrDescribeQuorumResponse()
	if err := c.session.Authorize(access.DescribeCluster, ""); err != nil {
		resp.ErrorCode, resp.ErrorMessage = fault.Code(err), errorText(err)
		return resp
	}
	if len(req.Topics) == 1 && req.Topics[0].Topic == metadataTopic && len(req.Topics[0].Partitions) == 1 && req.Topics[0].Partitions[0].Partition == 0 {
		position, now := c.broker.JournalPosition(c.session), time.Now().UnixMilli()
		resp.Topics = []kmsg.DescribeQuorumResponseTopic{{Topic: metadataTopic, Partitions: []kmsg.DescribeQuorumResponseTopicPartition{{
			LeaderID: nodeID, HighWatermark: position,
			CurrentVoters: []kmsg.DescribeQuorumResponseTopicPartitionReplicaState{{
				ReplicaID: nodeID, LogEndOffset: position, LastFetchTimestamp: now, LastCaughtUpTimestamp: now,
			}},
		}}}}
		resp.Nodes = []kmsg.DescribeQuorumResponseNode{{NodeID: nodeID, Listeners: []kmsg.DescribeQuorumResponseNodeListener{{
			Name: "BROKER", Host: c.advertised.host, Port: uint16(c.advertised.port),
		}}}}
		return resp
	}
	err := fault.New(kerr.UnknownTopicOrPartition, "only partition 0 of %s has a quorum: ask for it alone", metadataTopic)
	for _, topic := range req.Topics {
		answers := kmsg.DescribeQuorumResponseTopic{Topic: topic.Topic}
		for _, wanted := range topic.Partitions {
			answers.Partitions = append(answers.Partitions, kmsg.DescribeQuorumResponseTopicPartition{
				Partition: wanted.Partition, ErrorCode: fault.Code(err), ErrorMessage: errorText(err),
			})
		}
		resp.Topics = append(resp.Topics, answers)
	}
	return resp
}
