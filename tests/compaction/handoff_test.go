package compaction

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
)

func TestAGroupHasDrainedACutWhoseLastRecordsWereCompactedAway(t *testing.T) {
	t.Parallel()
	b, ctx := start(t), harness.Context(t)
	b.CreateTopic("t", 1, "max.compaction.lag.ms=20")
	producer := b.Client(kgo.ProducerLinger(time.Minute))
	for _, key := range []string{"kept", "replaced"} {
		producer.Produce(ctx, keyed("t", key, "before"), nil)
	}
	harness.Must(t, producer.Flush(ctx))
	harness.Must(t, alter(t, b, "t", "partitioner", "murmur2"))
	send(t, b.Client(), keyed("t", "replaced", "after"))
	harness.Must(t, alter(t, b, "t", "cleanup.policy", "compact"))
	awaitCount(t, b, "t", 2)

	// This is all that a client commits that goes by the records it has had, and it lies inside the first batch.
	var commit kadm.Offsets
	commit.AddOffset("t", 0, 1, -1)
	harness.Must(t, b.Kadm().CommitAllOffsets(ctx, "g", commit))
	given := b.Client(kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t"), kgo.DisableAutoCommit()).PollFetches(ctx).Records()
	if len(given) != 1 || string(given[0].Value) != "after" {
		t.Errorf("the group was given %+v", given)
	}
}
