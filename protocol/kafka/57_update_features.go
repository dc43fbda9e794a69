package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/fault"
)

// features are those of Kafka's that Weir has, each at the one level that it supports. Any other is at level 0.
// That goes for transaction.version too, whose level 2 would switch clients to transactions that are not served.
var features = []kmsg.ApiVersionsResponseFinalizedFeature{
	{Name: "group.version", MinVersionLevel: 1, MaxVersionLevel: 1},
}

// updateFeatures accepts a request that changes nothing, and refuses any other as a whole.
func (c *conn) updateFeatures(_ context.Context, req *kmsg.UpdateFeaturesRequest) *kmsg.UpdateFeaturesResponse {
	resp := kmsg.NewPtrUpdateFeaturesResponse()
	if err := c.session.Authorize(access.AlterCluster, ""); err != nil {
		resp.ErrorCode, resp.ErrorMessage = fault.Code(err), errorText(err)
		return resp
	}
	for _, update := range req.FeatureUpdates {
		var level int16
		if i := slices.IndexFunc(features, func(f kmsg.ApiVersionsResponseFinalizedFeature) bool { return f.Name == update.Feature }); i >= 0 {
			level = features[i].MaxVersionLevel
		}
		if update.MaxVersionLevel != level {
			err := fault.New(kerr.InvalidUpdateVersion, "the feature %.80q is fixed at level %d", update.Feature, level)
			resp.ErrorCode, resp.ErrorMessage, resp.Results = fault.Code(err), errorText(err), nil
			break
		}
		resp.Results = append(resp.Results, kmsg.UpdateFeaturesResponseResult{Feature: update.Feature})
	}
	return resp
}
