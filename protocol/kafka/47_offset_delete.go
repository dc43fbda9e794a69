package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
	"weir/core/group"
)

func (c *conn) offsetDelete(_ context.Context, req *kmsg.OffsetDeleteRequest) *kmsg.OffsetDeleteResponse {
	topics := make([]group.TopicOffsets, len(req.Topics))
	for i, topic := range req.Topics {
		topics[i] = group.TopicOffsets{Topic: topic.Topic, Partitions: make([]group.PartitionOffset, len(topic.Partitions))}
		for j, p := range topic.Partitions {
			topics[i].Partitions[j].Partition = p.Partition
		}
	}
	resp := kmsg.NewPtrOffsetDeleteResponse()
	if err := c.broker.DeleteOffsets(c.session, req.Group, topics); err != nil {
		resp.ErrorCode = fault.Code(err)
		return resp
	}
	for _, topic := range topics {
		partitions := make([]kmsg.OffsetDeleteResponseTopicPartition, len(topic.Partitions))
		for i, p := range topic.Partitions {
			partitions[i].Partition, partitions[i].ErrorCode = p.Partition, fault.Code(p.Err)
		}
		resp.Topics = append(resp.Topics, kmsg.OffsetDeleteResponseTopic{Topic: topic.Topic, Partitions: partitions})
	}
	return resp
}
