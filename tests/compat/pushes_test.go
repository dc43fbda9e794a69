//go:build compat

package compat

import (
	"context"
	"testing"

	"weir/core/stats"
	"weir/protocol/admin"
	"weir/tests/harness"
	"weir/tests/harness/driver"
)

func TestLibrdkafkaPushesOnlyItsIdleRatio(t *testing.T) {
	t.Parallel()
	broker, client := harness.Start(t), python("confluent-kafka", driver.MinusOne)(t)
	broker.CreateTopic("orders", 1)
	ctx, stop := context.WithCancel(harness.Context(t))
	done := make(chan error, 1)
	go func() {
		done <- client.Consume(ctx, driver.ConsumeJob{Topic: driver.Topic{Addr: broker.Addr, Name: "orders"}, Group: "billing", Each: func(driver.Placed) {}})
	}()
	defer func() {
		stop()
		t.Logf("the consumer ended with %v", <-done)
	}()
	var polls stats.Polls
	harness.Eventually(t, "a push that shows the consumer idle", func() bool {
		g, _ := admin.Client{Addr: broker.Admin}.Group(ctx, "billing") // there is none until the consumer joins
		polls = g.Polls
		return polls.IdleRatio != nil && *polls.IdleRatio > 0.05 && *polls.IdleRatio <= 1 // librdkafka reads low
	})
	if polls.AverageSeconds != nil || polls.LongestSeconds != nil {
		t.Error("librdkafka does not push the time between polls, yet it is shown")
	}
}
