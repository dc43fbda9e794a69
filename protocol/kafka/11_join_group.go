package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
	"weir/core/group"
)

func (c *conn) joinGroup(ctx context.Context, req *kmsg.JoinGroupRequest) *kmsg.JoinGroupResponse {
	request := group.JoinRequest{
		Group: req.Group, ProtocolType: req.ProtocolType,
		Profile: group.Profile{
			Identity:         groupIdentity(req.MemberID, req.InstanceID),
			SessionTimeout:   time.Duration(req.SessionTimeoutMillis) * time.Millisecond,
			RebalanceTimeout: time.Duration(req.RebalanceTimeoutMillis) * time.Millisecond,
		},
		RequireMemberID:   req.Version >= 4,
		CanSkipAssignment: req.Version >= 9,
	}
	if req.Version == 0 {
		request.RebalanceTimeout = request.SessionTimeout
	}
	for _, protocol := range req.Protocols {
		request.Protocols = append(request.Protocols, group.Protocol{Name: protocol.Name, Metadata: protocol.Metadata})
	}
	result := c.broker.JoinGroup(ctx, c.session, request)

	resp := kmsg.NewPtrJoinGroupResponse()
	resp.ErrorCode = fault.Code(result.Err)
	resp.Generation, resp.MemberID, resp.LeaderID = result.Generation, result.MemberID, result.Leader
	resp.ProtocolType, resp.Protocol = nullIfEmpty(result.ProtocolType), nullIfEmpty(result.Protocol)
	resp.SkipAssignment = result.SkipAssignment
	for _, member := range result.Members {
		resp.Members = append(resp.Members, kmsg.JoinGroupResponseMember{
			MemberID: member.MemberID, InstanceID: nullIfEmpty(member.InstanceID), ProtocolMetadata: member.Metadata,
		})
	}
	return resp
}
