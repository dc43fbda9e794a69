package transactions

import (
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
	"weir/tests/harness/order"
)

func TestTransactionsSpanAGrowth(t *testing.T) {
	t.Parallel()
	// With so long a wait, only a transaction's end can release its held records in time.
	s := newStage(t, harness.Start(t), "orders", "partitioner=spread", "lane.settle.ms=30000")
	ctx, keys := harness.Context(t), order.Keys("k", 60)
	var checker order.Checker
	kept, dropped := s.producer("kept"), s.producer("dropped")
	sendRounds := func() {
		for _, made := range checker.Rounds(keys, 3) {
			kept.Produce(ctx, kgo.KeyStringRecord(made.Key, made.Value), func(_ *kgo.Record, err error) {
				if err != nil {
					t.Error(err)
				}
			})
		}
		harness.Must(t, kept.Flush(ctx))
		harness.Must(t, send(t, dropped, "never to be read"))
	}
	harness.Must(t, errors.Join(kept.BeginTransaction(), dropped.BeginTransaction()))
	sendRounds()
	grown, err := s.Kadm().UpdatePartitions(ctx, 6, s.topic)
	harness.Must(t, errors.Join(err, grown.Error()))
	sendRounds()
	kept.ForceMetadataRefresh()
	harness.Eventually(t, "the producer to use a new lane", func() bool {
		leader, _, _ := kept.PartitionLeader(s.topic, 5)
		return leader >= 0
	})
	sendRounds()
	s.end(kept, kgo.TryCommit)
	s.end(dropped, kgo.TryAbort)
	equal(t, "unstable offsets", s.unstable(), 0)

	// The aborted records just before the cut are never delivered, so the group must get past the handoff without them.
	reader := s.Client(kgo.ConsumeTopics(s.topic), kgo.ConsumerGroup("readers"), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.DisableAutoCommit(), kgo.FetchMaxWait(100*time.Millisecond))
	reached := map[int32]bool{}
	for seen := 0; seen < checker.Made(); {
		fetches := reader.PollFetches(ctx)
		harness.Must(t, fetches.Err())
		for record := range fetches.RecordsAll() {
			checker.See(order.Record{Key: string(record.Key), Value: string(record.Value)})
			seen, reached[record.Partition] = seen+1, true
		}
		harness.Must(t, reader.CommitRecords(ctx, fetches.Records()...))
	}
	equal(t, "the group's reading", checker.Report(), order.Report{})
	equal(t, "partitions with records", len(reached), 6)
}
