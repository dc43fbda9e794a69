package kafka

// Every client gets the one subscription, so the broker keeps nothing for a client that only asks.

import (
	"context"
	"crypto/rand"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
)

const (
	subscriptionID    = 1
	maxTelemetryBytes = 1 << 20

	averagePollGap = "org.apache.kafka.consumer.time.between.poll.avg"
	longestPollGap = "org.apache.kafka.consumer.time.between.poll.max"
	pollIdleRatio  = "org.apache.kafka.consumer.poll.idle.ratio.avg"
)

// subscribedMetrics ends with two that are not used: librdkafka 2.5.0 aborts if a subscription matches none of its own.
var subscribedMetrics = []string{
	averagePollGap, longestPollGap, pollIdleRatio,
	"org.apache.kafka.consumer.connection.creation.total", "org.apache.kafka.producer.connection.creation.total",
}

func (c *conn) getTelemetrySubscriptions(_ context.Context, req *kmsg.GetTelemetrySubscriptionsRequest) *kmsg.GetTelemetrySubscriptionsResponse {
	resp := kmsg.NewPtrGetTelemetrySubscriptionsResponse()
	if resp.ClientInstanceID = req.ClientInstanceID; resp.ClientInstanceID == [16]byte{} {
		_, _ = rand.Read(resp.ClientInstanceID[:]) // it never fails
	}
	resp.SubscriptionID, resp.RequestedMetrics, resp.DeltaTemporality = subscriptionID, subscribedMetrics, true
	resp.PushIntervalMillis, resp.TelemetryMaxBytes = int32(broker.PushInterval.Milliseconds()), maxTelemetryBytes
	return resp
}
