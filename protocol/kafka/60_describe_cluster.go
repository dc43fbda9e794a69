package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
)

const brokerEndpoints, controllerEndpoints = 1, 2

// describeCluster describes the one broker.
func (c *conn) describeCluster(_ context.Context, req *kmsg.DescribeClusterRequest) *kmsg.DescribeClusterResponse {
	resp := kmsg.NewPtrDescribeClusterResponse()
	if req.Version >= 1 && req.EndpointType != brokerEndpoints {
		err := fault.New(kerr.MismatchedEndpointType, "this is a broker's endpoint, and there is no other kind: use --bootstrap-server")
		if req.EndpointType != controllerEndpoints {
			err = fault.New(kerr.UnsupportedEndpointType, "there are no endpoints of type %d", req.EndpointType)
		}
		resp.ErrorCode, resp.ErrorMessage = fault.Code(err), errorText(err)
		return resp
	}
	resp.EndpointType = brokerEndpoints
	resp.ClusterID = c.broker.ClusterID()
	resp.ControllerID = nodeID
	resp.Brokers = []kmsg.DescribeClusterResponseBroker{{NodeID: nodeID, Host: c.advertised.host, Port: c.advertised.port}}
	if req.IncludeClusterAuthorizedOperations {
		resp.ClusterAuthorizedOperations = c.operationsOn(kmsg.ACLResourceTypeCluster, "")
	}
	return resp
}
