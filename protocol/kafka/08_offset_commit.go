package kafka

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
	"weir/core/group"
)

// offsetCommit names topics by id from version 10.
func (c *conn) offsetCommit(_ context.Context, req *kmsg.OffsetCommitRequest) *kmsg.OffsetCommitResponse {
	request := group.CommitRequest{
		Caller:    groupCaller(req.Group, req.MemberID, req.InstanceID, req.Generation),
		Retention: time.Duration(req.RetentionTimeMillis) * time.Millisecond,
		Topics:    make([]group.TopicOffsets, len(req.Topics)),

		PredatesEpochs: req.Version < 9,
	}
	for i, topic := range req.Topics {
		name, err := c.offsetsTopic(req.Version, topic.Topic, topic.TopicID)
		partitions := make([]group.PartitionOffset, len(topic.Partitions))
		for j, p := range topic.Partitions {
			partitions[j].Partition, partitions[j].Err = p.Partition, err
			partitions[j].Position = group.Position{Offset: p.Offset, LeaderEpoch: p.LeaderEpoch, Metadata: emptyIfNull(p.Metadata)}
		}
		request.Topics[i] = group.TopicOffsets{Topic: name, Partitions: partitions}
	}
	err := c.broker.CommitOffsets(c.session, request)
	if req.Version < 9 && errors.Is(err, kerr.GroupIDNotFound) {
		err = kerr.IllegalGeneration
	}
	resp := kmsg.NewPtrOffsetCommitResponse()
	resp.Topics = make([]kmsg.OffsetCommitResponseTopic, len(request.Topics))
	for i, topic := range request.Topics {
		partitions := make([]kmsg.OffsetCommitResponseTopicPartition, len(topic.Partitions))
		for j, p := range topic.Partitions {
			if errors.Is(err, kerr.GroupAuthorizationFailed) {
				p.Err = nil // Kafka refuses the group before it looks at a topic's id
			}
			partitions[j].Partition, partitions[j].ErrorCode = p.Partition, fault.Code(cmp.Or(p.Err, err))
		}
		resp.Topics[i] = kmsg.OffsetCommitResponseTopic{Topic: topic.Topic, TopicID: req.Topics[i].TopicID, Partitions: partitions}
	}
	return resp
}
