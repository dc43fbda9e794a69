package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
	"weir/core/group"
)

// consumerGroupHeartbeat is all that a member sends under the consumer protocol. From version 1 it picks its own id.
func (c *conn) consumerGroupHeartbeat(_ context.Context, req *kmsg.ConsumerGroupHeartbeatRequest) *kmsg.ConsumerGroupHeartbeatResponse {
	var result group.BeatResult
	err := checkHeartbeatNames(req)
	if err == nil {
		result, err = c.broker.ConsumerHeartbeat(c.session, beatRequest(req))
	}
	resp := kmsg.NewPtrConsumerGroupHeartbeatResponse()
	if err != nil {
		resp.ErrorCode, resp.ErrorMessage = fault.Code(err), errorText(err)
		return resp
	}
	resp.MemberID, resp.MemberEpoch = &result.MemberID, result.Epoch
	resp.HeartbeatIntervalMillis = int32(result.Interval.Milliseconds())
	if result.Assignment != nil {
		resp.Assignment = &kmsg.ConsumerGroupHeartbeatResponseAssignment{}
	}
	for _, t := range result.Assignment {
		resp.Assignment.Topics = append(resp.Assignment.Topics, kmsg.ConsumerGroupHeartbeatResponseAssignmentTopic{TopicID: t.ID, Partitions: t.Partitions})
	}
	return resp
}

func checkHeartbeatNames(req *kmsg.ConsumerGroupHeartbeatRequest) error {
	switch {
	case req.Version >= 1 && req.MemberID == "":
		return fault.New(kerr.InvalidRequest, "the member id is empty")
	case req.InstanceID != nil && *req.InstanceID == "", req.RackID != nil && *req.RackID == "":
		return fault.New(kerr.InvalidRequest, "an instance id or a rack may be null, but not empty")
	}
	return nil
}

func beatRequest(req *kmsg.ConsumerGroupHeartbeatRequest) group.BeatRequest {
	request := group.BeatRequest{
		Caller:           groupCaller(req.Group, req.MemberID, req.InstanceID, req.MemberEpoch),
		RebalanceTimeout: time.Duration(req.RebalanceTimeoutMillis) * time.Millisecond,
		Rack:             req.RackID, Pattern: req.SubscribedTopicRegex, Assignor: req.ServerAssignor, Topics: req.SubscribedTopicNames,
	}
	if req.Topics != nil {
		request.Owned = make([]group.TopicPartitions, len(req.Topics))
	}
	for i, t := range req.Topics {
		request.Owned[i] = group.TopicPartitions{ID: t.TopicID, Partitions: t.Partitions}
	}
	return request
}
