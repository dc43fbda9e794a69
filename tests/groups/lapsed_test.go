package groups

import (
	"context"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
)

// A group that was away for longer than the retention, and resets to the end, will never commit what it skipped.
func TestAGroupWhoseCommitHasLapsedIsNotHeldForWhatItSkips(t *testing.T) {
	t.Parallel()
	const keys = 100
	r, ctx := start(t), harness.Context(t)
	r.CreateTopic("t", 1)
	r.produceKeys(keys, "before")
	var commit, logStart kadm.Offsets
	commit.AddOffset("t", 0, 10, -1)
	logStart.AddOffset("t", 0, 20, -1)
	harness.Must(t, r.admin.CommitAllOffsets(ctx, "g", commit))
	deleted, err := r.admin.DeleteRecords(ctx, logStart)
	harness.Must(t, err)
	harness.Must(t, deleted.Error())
	_, err = r.admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Name: "partitioner", Value: new("murmur2")}}, "t")
	harness.Must(t, err)

	late := r.join(kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()))
	var given []*kgo.Record
	harness.Eventually(t, "the group to be given a record", func() bool {
		r.produceKeys(1, "after")
		patience, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		given = late.PollFetches(patience).Records()
		return len(given) > 0
	})
	if given[0].Offset < keys {
		t.Errorf("the group was given offset %d, which it was to skip", given[0].Offset)
	}
}
