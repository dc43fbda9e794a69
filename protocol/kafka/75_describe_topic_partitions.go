package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
	"weir/core/fault"
)

// maxPagePartitions bounds one page, as max.request.partition.size.limit does on Kafka.
const maxPagePartitions = 2000

// describeTopicPartitions describes topics in the order of their names, a page of partitions at a time.
func (c *conn) describeTopicPartitions(_ context.Context, req *kmsg.DescribeTopicPartitionsRequest) *kmsg.DescribeTopicPartitionsResponse {
	resp := kmsg.NewPtrDescribeTopicPartitionsResponse()
	names, all := c.namesToDescribe(req), len(req.Topics) == 0
	var first int32
	if req.Cursor != nil {
		at, found := slices.BinarySearch(names, req.Cursor.Topic)
		if req.Cursor.Partition < 0 || !found && !all {
			for _, topic := range req.Topics {
				resp.Topics = append(resp.Topics, undescribedTopic(topic.Topic, kerr.InvalidRequest))
			}
			return resp
		}
		if names = names[at:]; found {
			first = req.Cursor.Partition
		}
	}
	room := min(max(req.ResponsePartitionLimit, 1), maxPagePartitions)
	for _, name := range names {
		if room == 0 {
			resp.NextCursor = &kmsg.DescribeTopicPartitionsResponseNextCursor{Topic: name}
			break
		}
		info, err := c.broker.Topic(c.session, name, false)
		count := min(max(info.Partitions-first, 0), room)
		if err == nil {
			resp.Topics = append(resp.Topics, c.describedTopic(info, first, count))
		} else if !all {
			resp.Topics = append(resp.Topics, undescribedTopic(name, err))
		}
		if first+count < info.Partitions {
			resp.NextCursor = &kmsg.DescribeTopicPartitionsResponseNextCursor{Topic: name, Partition: first + count}
			break
		}
		first, room = 0, room-count
	}
	return resp
}

func (c *conn) namesToDescribe(req *kmsg.DescribeTopicPartitionsRequest) (names []string) {
	for _, topic := range req.Topics {
		names = append(names, topic.Topic)
	}
	if len(names) == 0 {
		for _, info := range c.broker.Topics(c.session) {
			names = append(names, info.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func undescribedTopic(name string, err error) kmsg.DescribeTopicPartitionsResponseTopic {
	topic := kmsg.NewDescribeTopicPartitionsResponseTopic()
	topic.Topic, topic.ErrorCode = &name, fault.Code(err)
	return topic
}

func (c *conn) describedTopic(info broker.TopicInfo, first, count int32) kmsg.DescribeTopicPartitionsResponseTopic {
	topic := kmsg.DescribeTopicPartitionsResponseTopic{Topic: &info.Name, TopicID: info.ID, IsInternal: info.Internal()}
	topic.AuthorizedOperations = c.operationsOn(kmsg.ACLResourceTypeTopic, info.Name)
	replicas, none := []int32{nodeID}, []int32{}
	for i := range count {
		topic.Partitions = append(topic.Partitions, kmsg.DescribeTopicPartitionsResponseTopicPartition{
			Partition: first + i, LeaderID: nodeID, LeaderEpoch: info.LeaderEpoch,
			Replicas: replicas, ISR: replicas, EligibleLeaderReplicas: none, LastKnownELR: none,
		})
	}
	return topic
}
