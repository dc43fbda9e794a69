package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
	"weir/core/fault"
)

// describeProducers lists each partition's active producers. It answers once for a partition that is named twice.
func (c *conn) describeProducers(_ context.Context, req *kmsg.DescribeProducersRequest) *kmsg.DescribeProducersResponse {
	var names []string
	asked := map[string][]int32{}
	for _, topic := range req.Topics {
		names, asked[topic.Topic] = append(names, topic.Topic), append(asked[topic.Topic], topic.Partitions...)
	}
	resp := kmsg.NewPtrDescribeProducersResponse()
	for _, name := range distinct(names) {
		partitions := slices.Compact(slices.Sorted(slices.Values(asked[name])))
		answer := kmsg.DescribeProducersResponseTopic{Topic: name}
		for i, found := range c.broker.DescribeProducers(c.session, broker.TopicPartitions{Topic: name, Partitions: partitions}) {
			answer.Partitions = append(answer.Partitions, describedProducers(partitions[i], found))
		}
		resp.Topics = append(resp.Topics, answer)
	}
	return resp
}

func describedProducers(partition int32, found broker.PartitionProducers) kmsg.DescribeProducersResponseTopicPartition {
	answer := kmsg.DescribeProducersResponseTopicPartition{Partition: partition, ErrorCode: fault.Code(found.Err), ErrorMessage: errorText(found.Err)}
	for _, p := range found.Producers {
		answer.ActiveProducers = append(answer.ActiveProducers, kmsg.DescribeProducersResponseTopicPartitionActiveProducer{
			ProducerID: p.ID, ProducerEpoch: int32(p.Epoch), LastSequence: p.LastSequence, LastTimestamp: p.LastMillis,
			CurrentTxnStartOffset: p.TransactionStart,
		})
	}
	return answer
}
