package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
	"weir/core/txn"
)

// writeTxnMarkers serves an operator's abort. Only its producer can commit a transaction.
func (c *conn) writeTxnMarkers(_ context.Context, req *kmsg.WriteTxnMarkersRequest) *kmsg.WriteTxnMarkersResponse {
	resp := kmsg.NewPtrWriteTxnMarkersResponse()
	for _, marker := range req.Markers {
		answer := kmsg.WriteTxnMarkersResponseMarker{ProducerID: marker.ProducerID}
		holder := txn.Producer{ID: marker.ProducerID, Epoch: marker.ProducerEpoch}
		for _, topic := range marker.Topics {
			partitions := make([]kmsg.WriteTxnMarkersResponseMarkerTopicPartition, len(topic.Partitions))
			for i, partition := range topic.Partitions {
				var err error = kerr.InvalidRequest
				if !marker.Committed {
					err = c.broker.AbortTransaction(c.session, holder, topic.Topic, partition)
				}
				partitions[i].Partition, partitions[i].ErrorCode = partition, fault.Code(err)
			}
			answer.Topics = append(answer.Topics, kmsg.WriteTxnMarkersResponseMarkerTopic{Topic: topic.Topic, Partitions: partitions})
		}
		resp.Markers = append(resp.Markers, answer)
	}
	return resp
}
