package scenario

import (
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/driver"
)

// ManageTopics creates, lists, configures, grows and deletes a topic.
func ManageTopics(t *testing.T, addr string, client driver.Driver) {
	t.Helper()
	s := newStage(t, addr, client)
	admin, ctx := s.admin(), harness.Context(t)

	harness.Must(t, admin.Create(ctx, s.topic, fewPartitions))
	s.awaitPartitions(fewPartitions)
	if admin.Create(ctx, s.topic, fewPartitions) == nil {
		t.Error("the topic was created twice")
	}

	harness.Must(t, admin.Set(ctx, s.topic, "retention.ms", "7200000"))
	harness.Eventually(t, "the new retention.ms is described", func() bool {
		value, err := admin.Get(ctx, s.topic, "retention.ms")
		harness.Must(t, err)
		return value == "7200000"
	})

	s.grow()
	s.awaitPartitions(manyPartitions)
	harness.Must(t, admin.Delete(ctx, s.topic))
	s.awaitPartitions(0)
}

// awaitPartitions polls, since Apache Kafka's metadata lags its answers.
func (s *stage) awaitPartitions(want int) {
	s.t.Helper()
	harness.Eventually(s.t, "the client lists the topic's partitions", func() bool {
		count, err := s.client.Partitions(harness.Context(s.t), s.topic)
		harness.Must(s.t, err)
		return count == want
	})
}
