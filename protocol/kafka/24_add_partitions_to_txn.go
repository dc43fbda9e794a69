package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
)

// addPartitionsToTxn serves the versions that clients send. The later ones pass between Kafka's brokers.
func (c *conn) addPartitionsToTxn(_ context.Context, req *kmsg.AddPartitionsToTxnRequest) *kmsg.AddPartitionsToTxnResponse {
	topics := make([]broker.TopicPartitions, len(req.Topics))
	for i, topic := range req.Topics {
		topics[i] = broker.TopicPartitions{Topic: topic.Topic, Partitions: topic.Partitions}
	}
	errs := c.broker.AddPartitionsToTransaction(c.session, txnCaller(req.TransactionalID, req.ProducerID, req.ProducerEpoch), topics)
	resp := kmsg.NewPtrAddPartitionsToTxnResponse()
	for i, topic := range topics {
		partitions := make([]kmsg.AddPartitionsToTxnResponseTopicPartition, len(topic.Partitions))
		for j, partition := range topic.Partitions {
			partitions[j].Partition, partitions[j].ErrorCode = partition, txnCode(errs[i][j], req.Version >= firstFencedVersion)
		}
		resp.Topics = append(resp.Topics, kmsg.AddPartitionsToTxnResponseTopic{Topic: topic.Topic, Partitions: partitions})
	}
	return resp
}
