package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
	"weir/core/group"
)

// leaveGroup removes one member before version 3, and a list of them from then on.
func (c *conn) leaveGroup(_ context.Context, req *kmsg.LeaveGroupRequest) *kmsg.LeaveGroupResponse {
	members := req.Members
	if req.Version < 3 {
		members = []kmsg.LeaveGroupRequestMember{{MemberID: req.MemberID}}
	}
	leavers := make([]group.Identity, len(members))
	for i, member := range members {
		leavers[i] = groupIdentity(member.MemberID, member.InstanceID)
	}
	errs, err := c.broker.LeaveGroup(c.session, req.Group, leavers)
	if req.Version < 3 && err == nil {
		err = errs[0]
	}
	resp := kmsg.NewPtrLeaveGroupResponse()
	resp.ErrorCode = fault.Code(err)
	for i, err := range errs {
		resp.Members = append(resp.Members, kmsg.LeaveGroupResponseMember{
			MemberID: members[i].MemberID, InstanceID: members[i].InstanceID, ErrorCode: fault.Code(err),
		})
	}
	return resp
}
