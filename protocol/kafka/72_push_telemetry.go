package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/stats"
)

func (c *conn) pushTelemetry(_ context.Context, req *kmsg.PushTelemetryRequest) *kmsg.PushTelemetryResponse {
	resp := kmsg.NewPtrPushTelemetryResponse()
	var pushed telemetry
	switch {
	case req.ClientInstanceID == [16]byte{}:
		resp.ErrorCode = kerr.InvalidRequest.Code
	case req.SubscriptionID != subscriptionID:
		resp.ErrorCode = kerr.UnknownSubscriptionID.Code
	case req.CompressionType != 0:
		resp.ErrorCode = kerr.UnsupportedCompressionType.Code
	case len(req.Metrics) > maxTelemetryBytes:
		resp.ErrorCode = kerr.TelemetryTooLarge.Code
	case !pushed.decode(req.Metrics):
		resp.ErrorCode = kerr.InvalidRecord.Code
	case req.Terminating:
		c.broker.PushPolls(c.session, pushed.group, stats.Polls{})
	default:
		c.broker.PushPolls(c.session, pushed.group, pushed.polls(c.isJava))
	}
	return resp
}

func (t *telemetry) polls(fromJava bool) (polls stats.Polls) {
	if millis, ok := t.gauges[averagePollGap]; ok {
		polls.AverageSeconds = new(millis / 1000)
	}
	if millis, ok := t.gauges[longestPollGap]; ok {
		polls.LongestSeconds = new(millis / 1000)
	}
	// librdkafka sends 0 for an average of no polls.
	if ratio, ok := t.gauges[pollIdleRatio]; ok && (fromJava || ratio > 0) {
		// Java divides the time in poll by itself plus the time from one poll's start to the next, so idle reads 0.5.
		if ratio = min(ratio, 1); fromJava {
			ratio = min(ratio/(1-ratio), 1)
		}
		polls.IdleRatio = &ratio
	}
	return polls
}
