package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
	"weir/core/group"
)

func (c *conn) syncGroup(ctx context.Context, req *kmsg.SyncGroupRequest) *kmsg.SyncGroupResponse {
	resp := kmsg.NewPtrSyncGroupResponse()
	if req.Version >= 5 && (req.ProtocolType == nil || req.Protocol == nil) {
		resp.ErrorCode = kerr.InconsistentGroupProtocol.Code
		return resp
	}
	request := group.SyncRequest{
		Caller:       groupCaller(req.Group, req.MemberID, req.InstanceID, req.Generation),
		ProtocolType: req.ProtocolType, Protocol: req.Protocol,
		Assignments: make(map[string][]byte, len(req.GroupAssignment)),
	}
	for _, given := range req.GroupAssignment {
		request.Assignments[given.MemberID] = given.MemberAssignment
	}
	result := c.broker.SyncGroup(ctx, c.session, request)
	resp.ErrorCode = fault.Code(result.Err)
	resp.ProtocolType, resp.Protocol = nullIfEmpty(result.ProtocolType), nullIfEmpty(result.Protocol)
	resp.MemberAssignment = result.Assignment
	return resp
}
