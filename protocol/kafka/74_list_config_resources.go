package kafka

import (
	"context"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/fault"
)

// resourceTypes are all that Kafka knows. Weir has no loggers or client metrics that have settings.
var resourceTypes = []kmsg.ConfigResourceType{
	kmsg.ConfigResourceTypeTopic, kmsg.ConfigResourceTypeBroker,
	kmsg.ConfigResourceTypeBrokerLogger, kmsg.ConfigResourceTypeClientMetrics, kmsg.ConfigResourceTypeGroupConfig,
}

// listConfigResources lists what has settings. Version 0 asks only for subscriptions to client metrics.
func (c *conn) listConfigResources(_ context.Context, req *kmsg.ListConfigResourcesRequest) *kmsg.ListConfigResourcesResponse {
	resp := kmsg.NewPtrListConfigResourcesResponse()
	if err := c.session.Authorize(access.DescribeClusterConfigs, ""); err != nil {
		resp.ErrorCode = fault.Code(err)
		return resp
	}
	for _, kind := range req.ResourceTypes {
		if !slices.Contains(resourceTypes, kmsg.ConfigResourceType(kind)) {
			resp.ErrorCode = kerr.UnsupportedVersion.Code
			return resp
		}
	}
	wanted := func(kind kmsg.ConfigResourceType) bool {
		return req.Version >= 1 && (len(req.ResourceTypes) == 0 || slices.Contains(req.ResourceTypes, int8(kind)))
	}
	list := func(kind kmsg.ConfigResourceType, name string) {
		resp.ConfigResources = append(resp.ConfigResources, kmsg.ListConfigResourcesResponseConfigResource{Name: name, Type: int8(kind)})
	}
	if wanted(kmsg.ConfigResourceTypeBroker) {
		list(kmsg.ConfigResourceTypeBroker, strconv.Itoa(nodeID))
	}
	if wanted(kmsg.ConfigResourceTypeTopic) {
		for _, info := range c.broker.Topics(c.session) {
			list(kmsg.ConfigResourceTypeTopic, info.Name)
		}
	}
	if wanted(kmsg.ConfigResourceTypeGroupConfig) {
		for _, id := range c.broker.ConfiguredGroups(c.session) {
			list(kmsg.ConfigResourceTypeGroupConfig, id)
		}
	}
	return resp
}
