package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
	"weir/core/fault"
)

// firstVersionOf has the version that introduced each negative timestamp, which is no time but a question of its own.
var firstVersionOf = map[int64]int16{-1: 1, -2: 1, -3: 7, -4: 8, -5: 9, -6: 11}

// listOffsets finds each partition's start, its end, its newest record, or its first record at or after a time.
func (c *conn) listOffsets(_ context.Context, req *kmsg.ListOffsetsRequest) *kmsg.ListOffsetsResponse {
	resp := kmsg.NewPtrListOffsetsResponse()
	type partition struct {
		topic  string
		number int32
	}
	asked := map[partition]int{}
	for _, topic := range req.Topics {
		for _, wanted := range topic.Partitions {
			asked[partition{topic.Topic, wanted.Partition}]++
		}
	}
	for _, topic := range req.Topics {
		answers := kmsg.ListOffsetsResponseTopic{Topic: topic.Topic}
		for _, wanted := range topic.Partitions {
			found, err := c.listOffset(req.Version, asked[partition{topic.Topic, wanted.Partition}] > 1, broker.OffsetQuery{
				Topic:         topic.Topic,
				Partition:     wanted.Partition,
				LeaderEpoch:   wanted.CurrentLeaderEpoch,
				Timestamp:     wanted.Timestamp,
				ReadCommitted: req.IsolationLevel == readCommitted,
			})
			if err != nil {
				found = broker.FoundOffset{Offset: -1, Timestamp: -1, LeaderEpoch: -1}
			}
			answers.Partitions = append(answers.Partitions, kmsg.ListOffsetsResponseTopicPartition{
				Partition:   wanted.Partition,
				ErrorCode:   fault.Code(err),
				Timestamp:   found.Timestamp,
				Offset:      found.Offset,
				LeaderEpoch: found.LeaderEpoch,
			})
		}
		resp.Topics = append(resp.Topics, answers)
	}
	return resp
}

func (c *conn) listOffset(version int16, repeated bool, query broker.OffsetQuery) (broker.FoundOffset, error) {
	if repeated {
		return broker.FoundOffset{}, errNamedTwice
	}
	if first, known := firstVersionOf[query.Timestamp]; query.Timestamp < 0 && (!known || version < first) {
		return broker.FoundOffset{}, fault.New(kerr.UnsupportedVersion, "ListOffsets v%d has no timestamp %d", version, query.Timestamp)
	}
	return c.broker.ListOffset(c.session, query)
}
