package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
	"weir/core/fault"
)

// listOffsets finds each partition's start, its end, its newest record, or its first record at or after a time.
func (c *conn) listOffsets(_ context.Context, req *kmsg.ListOffsetsRequest) *kmsg.ListOffsetsResponse {
	resp := kmsg.NewPtrListOffsetsResponse()
	for _, topic := range req.Topics {
		answers := kmsg.ListOffsetsResponseTopic{Topic: topic.Topic}
		for _, wanted := range topic.Partitions {
			found, err := c.broker.ListOffset(c.session, broker.OffsetQuery{
				Topic:         topic.Topic,
				Partition:     wanted.Partition,
				LeaderEpoch:   wanted.CurrentLeaderEpoch,
				Timestamp:     wanted.Timestamp,
				ReadCommitted: req.IsolationLevel == readCommitted,
			})
			if err != nil {
				found = broker.FoundOffset{Offset: -1, Timestamp: -1, LeaderEpoch: -1}
			}
			answers.Partitions = append(answers.Partitions, kmsg.ListOffsetsResponseTopicPartition{
				Partition:   wanted.Partition,
				ErrorCode:   fault.Code(err),
				Timestamp:   found.Timestamp,
				Offset:      found.Offset,
				LeaderEpoch: found.LeaderEpoch,
			})
		}
		resp.Topics = append(resp.Topics, answers)
	}
	return resp
}
