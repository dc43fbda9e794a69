package kafka

import (
	"cmp"
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
	"weir/core/group"
)

// offsetFetch answers for one group before version 8, and for a list of them from then on. From version 9 a
// member gives its epoch, and from version 10 topics go by id.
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
		resp.Groups = append(resp.Groups, c.fetchMemberOffsets(req, asked))
	}
	return resp
}

func (c *conn) fetchMemberOffsets(req *kmsg.OffsetFetchRequest, asked kmsg.OffsetFetchRequestGroup) kmsg.OffsetFetchResponseGroup {
	if err := c.broker.AdmitOffsetFetch(c.session, groupCaller(asked.Group, emptyIfNull(asked.MemberID), nil, asked.MemberEpoch)); err != nil {
		return kmsg.OffsetFetchResponseGroup{Group: asked.Group, ErrorCode: fault.Code(err)}
	}
	unknown := make([]error, len(asked.Topics))
	for i, topic := range asked.Topics {
		asked.Topics[i].Topic, unknown[i] = c.offsetsTopic(req.Version, topic.Topic, topic.TopicID)
	}
	found := c.fetchGroupOffsets(asked, req.RequireStable)
	if req.Version < firstOffsetsByID {
		return found
	}
	if asked.Topics == nil {
		found.Topics = c.withTopicIDs(found.Topics)
	}
	for i, topic := range asked.Topics {
		found.Topics[i].TopicID = topic.TopicID
		for j, p := range found.Topics[i].Partitions {
			found.Topics[i].Partitions[j].ErrorCode = cmp.Or(fault.Code(unknown[i]), p.ErrorCode)
		}
	}
	return found
}

// withTopicIDs fills in the ids, and leaves out a topic that has just been deleted.
func (c *conn) withTopicIDs(topics []kmsg.OffsetFetchResponseGroupTopic) []kmsg.OffsetFetchResponseGroupTopic {
	existing := topics[:0]
	for _, topic := range topics {
		if info, err := c.broker.Topic(c.session, topic.Topic, false); err == nil {
			topic.TopicID = info.ID
			existing = append(existing, topic)
		}
	}
	return existing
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
	if resp.ErrorCode = found.ErrorCode; resp.ErrorCode != 0 && req.Version >= 2 {
		return resp
	}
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
