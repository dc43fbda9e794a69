package groups

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
)

func (r *rig) produceKeys(keys int, value string) {
	r.t.Helper()
	var records []*kgo.Record
	for key := range keys {
		records = append(records, &kgo.Record{Topic: "t", Key: fmt.Append(nil, key), Value: []byte(value)})
	}
	harness.Must(r.t, r.Client().ProduceSync(harness.Context(r.t), records...).FirstErr())
}

func TestMovedKeysWaitForASlowMember(t *testing.T) {
	t.Parallel()
	const keys = 100
	underEachProtocol(t, func(r *rig, protocol string) {
		ctx := harness.Context(r.t)
		r.CreateTopic("t", 1, "partitioner=spread")
		r.produceKeys(keys, "before")
		slow := r.join(protocols[protocol], kgo.ClientID("slow"))
		uncommitted := r.read(slow, keys)
		quick := r.join(protocols[protocol], kgo.ClientID("quick"))
		harness.Eventually(r.t, "the second member to join", func() bool { _, generation := quick.GroupMetadata(); return generation > 0 })
		r.grow("t", 2)
		r.awaitShares(protocol, 1, slow, quick)
		r.produceKeys(keys, "after")
		_, ends := r.Bounds("t")

		patience, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if early := quick.PollFetches(patience).Records(); len(early) > 0 || ends[1] == 0 {
			r.t.Fatalf("of %d moved keys, %d came before the slow member had committed", ends[1], len(early))
		}
		harness.Must(r.t, slow.CommitRecords(ctx, uncommitted...))
		for _, record := range r.read(quick, int(ends[1])) {
			if string(record.Value) != "after" {
				r.t.Fatalf("the quick member got %q from partition %d", record.Value, record.Partition)
			}
		}
	})
}
