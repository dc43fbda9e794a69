package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
)

func (c *conn) heartbeat(_ context.Context, req *kmsg.HeartbeatRequest) *kmsg.HeartbeatResponse {
	resp := kmsg.NewPtrHeartbeatResponse()
	resp.ErrorCode = fault.Code(c.broker.Heartbeat(c.session, groupCaller(req.Group, req.MemberID, req.InstanceID, req.Generation)))
	return resp
}
