package kafka

import (
	"cmp"
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
	"weir/core/group"
)

// offsetFetch answers for one group before version 8, and for a list of them from then on.
func (c *conn) offsetFetch(_ context.Context, req *kmsg.OffsetFetchRequest) *kmsg.OffsetFetchResponse {
	if req.Version < 8 {
		return c.offsetFetchOneGroup(req)
	}
	resp := kmsg.NewPtrOffsetFetchResponse()
	answeredInFull := map[string]bool{} // a short request must not get one large answer many times over
	for _, asked := range req.Groups {
		if asked.Topics == nil {
			if answeredInFull[asked.Group] {
				continue
			}
			answeredInFull[asked.Group] = true
		}
		resp.Groups = append(resp.Groups, c.fetchGroupOffsets(asked, req.RequireStable))
	}
	return resp
}

func (c *conn) offsetFetchOneGroup(req *kmsg.OffsetFetchRequest) *kmsg.OffsetFetchResponse {
	asked := kmsg.OffsetFetchRequestGroup{Group: req.Group}
	if req.Topics != nil || req.Version < 2 {
		asked.Topics = make([]kmsg.OffsetFetchRequestGroupTopic, len(req.Topics))
	}
	for i, topic := range req.Topics {
		asked.Topics[i].Topic, asked.Topics[i].Partitions = topic.Topic, topic.Partitions
	}
	found := c.fetchGroupOffsets(asked, req.RequireStable)
	resp := kmsg.NewPtrOffsetFetchResponse()
	resp.ErrorCode = found.ErrorCode
	for _, topic := range found.Topics {
		partitions := make([]kmsg.OffsetFetchResponseTopicPartition, len(topic.Partitions))
		for i, p := range topic.Partitions {
			partitions[i] = kmsg.OffsetFetchResponseTopicPartition(p)
		}
		resp.Topics = append(resp.Topics, kmsg.OffsetFetchResponseTopic{Topic: topic.Topic, Partitions: partitions})
	}
	return resp
}

func (c *conn) fetchGroupOffsets(asked kmsg.OffsetFetchRequestGroup, stable bool) kmsg.OffsetFetchResponseGroup {
	var topics []group.TopicOffsets
	if asked.Topics != nil {
		topics = make([]group.TopicOffsets, len(asked.Topics))
	}
	for i, topic := range asked.Topics {
		topics[i] = group.TopicOffsets{Topic: topic.Topic, Partitions: make([]group.PartitionOffset, len(topic.Partitions))}
		for j, partition := range topic.Partitions {
			topics[i].Partitions[j].Partition = partition
		}
	}
	fetch := c.broker.FetchOffsets
	if stable {
		fetch = c.broker.FetchStableOffsets
	}
	topics, err := fetch(c.session, asked.Group, topics)
	found := kmsg.OffsetFetchResponseGroup{Group: asked.Group, ErrorCode: fault.Code(err)}
	for _, topic := range topics {
		partitions := make([]kmsg.OffsetFetchResponseGroupTopicPartition, len(topic.Partitions))
		for i := range topic.Partitions {
			p := &topic.Partitions[i]
			partitions[i] = kmsg.OffsetFetchResponseGroupTopicPartition{
				Partition: p.Partition, Offset: p.Offset, LeaderEpoch: p.LeaderEpoch, Metadata: &p.Metadata,
				ErrorCode: cmp.Or(found.ErrorCode, fault.Code(p.Err)), // version 1 has no other place for the group's
			}
		}
		found.Topics = append(found.Topics, kmsg.OffsetFetchResponseGroupTopic{Topic: topic.Topic, Partitions: partitions})
	}
	return found
}
