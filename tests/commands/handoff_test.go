package commands

import (
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/core/broker"
	"weir/protocol/admin"
	"weir/tests/harness"
)

// readWithoutCommitting counts the records that a new group is given.
func (r rig) readWithoutCommitting(topic, group string) *atomic.Int64 {
	client := r.Client(kgo.ConsumeTopics(topic), kgo.ConsumerGroup(group), kgo.ClientID(group), kgo.DisableAutoCommit())
	var given atomic.Int64
	go func() {
		for ctx := r.t.Context(); ctx.Err() == nil; {
			given.Add(int64(client.PollFetches(ctx).NumRecords()))
		}
	}()
	return &given
}

func TestAHeldGroupIsListedAndReleased(t *testing.T) {
	const keys, group = 200, "../bill ing&\x1b[H"
	r := start(t)
	r.says("topic create t 2 partitioner=spread")
	r.send("t", keys, "before")
	r.says("topic grow t 5")
	r.send("t", keys, "after")
	r.says("handoff list", "No group waits")

	_, ends := r.Bounds("t")
	held, exempt := r.readWithoutCommitting("t", group), r.readWithoutCommitting("t", "console-consumer-7")
	var waits []broker.Handoff
	harness.Eventually(t, "one group has all, and the other waits with all but the moved keys", func() bool {
		waits = decoded[[]broker.Handoff](r, "handoff list t")
		return exempt.Load() == 2*keys && held.Load() >= ends[0]+ends[1] && len(waits) > 0
	})
	cut := r.describe("t").Current().Cut
	if len(waits) != 1 || waits[0].Group != group || len(waits[0].Behind) != 2 || waits[0].Behind[1].Cut != cut[1] {
		t.Errorf("at the cut %v, the waits are %+v", cut, waits)
	}
	r.says("handoff list", `t ../bill ing&\x1b[H`, "ago offset", "of partition 1", "weir handoff release")
	if held.Load() != ends[0]+ends[1] {
		t.Fatalf("the group was given %d records of %v without a commit", held.Load(), ends)
	}

	if released := decoded[admin.Release](r, "handoff release t", group); released.Group != group || released.Generation != waits[0].Generation {
		t.Errorf("released %+v", released)
	}
	harness.Eventually(t, "the group is given the rest", func() bool { return held.Load() == 2*keys })
	r.says("handoff list", "No group waits")
}
