package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
	"weir/core/fault"
)

// deleteRecords deletes the records before an offset, and tells where each partition then starts.
func (c *conn) deleteRecords(_ context.Context, req *kmsg.DeleteRecordsRequest) *kmsg.DeleteRecordsResponse {
	resp := kmsg.NewPtrDeleteRecordsResponse()
	for _, topic := range req.Topics {
		var trims []broker.Trim
		for _, wanted := range topic.Partitions {
			trims = append(trims, broker.Trim{Partition: wanted.Partition, Before: wanted.Offset})
		}
		c.broker.DeleteRecords(c.session, topic.Topic, trims)
		answers := kmsg.DeleteRecordsResponseTopic{Topic: topic.Topic}
		for _, d := range trims {
			answers.Partitions = append(answers.Partitions, kmsg.DeleteRecordsResponseTopicPartition{
				Partition: d.Partition, LowWatermark: d.LogStart, ErrorCode: fault.Code(d.Err),
			})
		}
		resp.Topics = append(resp.Topics, answers)
	}
	return resp
}
