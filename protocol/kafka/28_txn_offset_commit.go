package kafka

import (
	"cmp"
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
	"weir/core/group"
)

// txnOffsetCommit stages offsets in a transaction. From version 3 it names the member that read up to them.
func (c *conn) txnOffsetCommit(_ context.Context, req *kmsg.TxnOffsetCommitRequest) *kmsg.TxnOffsetCommitResponse {
	request := group.CommitRequest{Caller: groupCaller(req.Group, req.MemberID, req.InstanceID, req.Generation)}
	for _, topic := range req.Topics {
		offsets := group.TopicOffsets{Topic: topic.Topic}
		for _, p := range topic.Partitions {
			position := group.Position{Offset: p.Offset, LeaderEpoch: p.LeaderEpoch, Metadata: emptyIfNull(p.Metadata)}
			offsets.Partitions = append(offsets.Partitions, group.PartitionOffset{Partition: p.Partition, Position: position})
		}
		request.Topics = append(request.Topics, offsets)
	}
	err := c.broker.StageOffsets(c.session, txnCaller(req.TransactionalID, req.ProducerID, req.ProducerEpoch), request)
	resp := kmsg.NewPtrTxnOffsetCommitResponse()
	for _, topic := range request.Topics {
		answer := kmsg.TxnOffsetCommitResponseTopic{Topic: topic.Topic}
		for _, p := range topic.Partitions {
			answer.Partitions = append(answer.Partitions,
				kmsg.TxnOffsetCommitResponseTopicPartition{Partition: p.Partition, ErrorCode: fault.Code(cmp.Or(p.Err, err))})
		}
		resp.Topics = append(resp.Topics, answer)
	}
	return resp
}
