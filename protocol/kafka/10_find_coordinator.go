package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
)

const (
	groupCoordinator       = 0
	transactionCoordinator = 1
)

// findCoordinator names this broker for every key. Before version 4 the one answer lies in the reply's own fields.
func (c *conn) findCoordinator(_ context.Context, req *kmsg.FindCoordinatorRequest) *kmsg.FindCoordinatorResponse {
	found := kmsg.FindCoordinatorResponseCoordinator{NodeID: nodeID, Host: c.advertised.host, Port: c.advertised.port}
	if req.CoordinatorType != groupCoordinator && req.CoordinatorType != transactionCoordinator {
		err := fault.New(kerr.InvalidRequest, "there is no coordinator of type %d", req.CoordinatorType)
		found = kmsg.FindCoordinatorResponseCoordinator{NodeID: -1, Port: -1, ErrorCode: fault.Code(err), ErrorMessage: errorText(err)}
	}
	if req.CoordinatorType == groupCoordinator {
		c.broker.FindGroupCoordinator(c.session)
	}
	resp := &kmsg.FindCoordinatorResponse{
		ErrorCode: found.ErrorCode, ErrorMessage: found.ErrorMessage, NodeID: found.NodeID, Host: found.Host, Port: found.Port,
	}
	for _, key := range req.CoordinatorKeys {
		found.Key = key
		resp.Coordinators = append(resp.Coordinators, found)
	}
	return resp
}
