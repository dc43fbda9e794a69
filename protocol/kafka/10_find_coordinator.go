package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/fault"
)

const (
	groupCoordinator       = 0
	transactionCoordinator = 1
)

// findCoordinator names this broker for every key. Before version 4 the one answer lies in the reply's own fields.
func (c *conn) findCoordinator(_ context.Context, req *kmsg.FindCoordinatorRequest) *kmsg.FindCoordinatorResponse {
	resp := kmsg.NewPtrFindCoordinatorResponse()
	if req.Version < 4 {
		found := c.coordinatorOf(req.CoordinatorType, req.CoordinatorKey)
		resp.ErrorCode, resp.ErrorMessage, resp.NodeID, resp.Host, resp.Port = found.ErrorCode, found.ErrorMessage, found.NodeID, found.Host, found.Port
	}
	for _, key := range req.CoordinatorKeys {
		resp.Coordinators = append(resp.Coordinators, c.coordinatorOf(req.CoordinatorType, key))
	}
	return resp
}

func (c *conn) coordinatorOf(kind int8, key string) kmsg.FindCoordinatorResponseCoordinator {
	var err error
	switch kind {
	case groupCoordinator:
		if err = c.session.Authorize(access.DescribeGroup, key); err == nil {
			c.broker.FindGroupCoordinator(c.session)
		}
	case transactionCoordinator:
		err = c.session.Authorize(access.DescribeTransaction, key)
	default:
		err = fault.New(kerr.InvalidRequest, "there is no coordinator of type %d", kind)
	}
	if err != nil {
		return kmsg.FindCoordinatorResponseCoordinator{Key: key, NodeID: -1, Port: -1, ErrorCode: fault.Code(err), ErrorMessage: errorText(err)}
	}
	return kmsg.FindCoordinatorResponseCoordinator{Key: key, NodeID: nodeID, Host: c.advertised.host, Port: c.advertised.port}
}
