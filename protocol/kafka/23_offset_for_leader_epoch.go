package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
)

// offsetForLeaderEpoch tells where an epoch ended, by which a consumer checks that the log still holds what it has read.
func (c *conn) offsetForLeaderEpoch(_ context.Context, req *kmsg.OffsetForLeaderEpochRequest) *kmsg.OffsetForLeaderEpochResponse {
	resp := kmsg.NewPtrOffsetForLeaderEpochResponse()
	for _, topic := range req.Topics {
		answers := kmsg.OffsetForLeaderEpochResponseTopic{Topic: topic.Topic}
		for _, wanted := range topic.Partitions {
			epoch, end, err := c.broker.EpochEnd(c.session, topic.Topic, wanted.Partition, wanted.CurrentLeaderEpoch, wanted.LeaderEpoch)
			if err != nil {
				epoch, end = -1, -1
			}
			answers.Partitions = append(answers.Partitions, kmsg.OffsetForLeaderEpochResponseTopicPartition{
				ErrorCode: fault.Code(err), Partition: wanted.Partition, LeaderEpoch: epoch, EndOffset: end,
			})
		}
		resp.Topics = append(resp.Topics, answers)
	}
	return resp
}
