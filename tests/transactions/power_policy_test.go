package transactions

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/vfs"
	"weir/tests/harness"
)

// A topic that turns durable says nothing of how its earlier records were acknowledged.
func TestPowerCutsWhileATopicTurnsDurable(t *testing.T) {
	t.Parallel()
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	for name, turn := range map[string]func(w *world, send func()){
		"by its own setting": func(w *world, send func()) {
			send()
			harness.Must(w.t, w.broker.AlterTopic(w.t.Context(), w.session, routedTopic, flushPolicy("durable")))
		},
		"by the default, behind a growth": func(w *world, send func()) {
			_ = w.broker.GrowTopic(impatient, w.session, routedTopic, manyLanes, false) // these go on when the clock does
			_ = w.broker.AlterDefaults(impatient, w.session, flushPolicy("durable"))
			send()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var total tally
			for seed := range 6 * *seeds {
				newWorld(t, "os", seed, 0, &total).turnDurable(turn)
			}
			if t.Logf("%+v", total); total.lost == 0 {
				t.Error("no power cut cost the transaction its record")
			}
		})
	}
}

func flushPolicy(name string) broker.Alteration {
	return broker.Alteration{Set: catalog.Values{"flush.policy": name}}
}

// turnDurable cuts the power at each step from an open transaction's record on, and again at each step of each recovery.
func (w *world) turnDurable(turn func(w *world, send func())) {
	w.open()
	harness.Must(w.t, w.broker.AlterDefaults(w.t.Context(), w.session, flushPolicy("os")))
	_, err := w.broker.CreateTopic(w.session, broker.NewTopic{Name: routedTopic, Partitions: fewLanes, Replicas: 1, Settings: catalog.Values{"partitioner": "spread"}})
	harness.Must(w.t, err)
	c, value := &writer{world: w, id: "only"}, strings.Repeat("v", 600)
	harness.Must(w.t, c.init())
	harness.Must(w.t, c.produce(routedTopic, 0, "key", "first"))
	epoch := w.describe(routedTopic).LeaderEpoch
	var firstCuts []*vfs.Sim
	turn(w, func() {
		harness.Must(w.t, c.produce(routedTopic, 0, "key", value))
		w.cutAtEachStep(&firstCuts)
	})
	for _, first := range firstCuts {
		var secondCuts []*vfs.Sim
		w.disk, w.clock = first, clock.NewSim(w.clock.Now())
		w.cutAtEachStep(&secondCuts)
		w.open()
		for _, second := range secondCuts {
			w.disk, w.clock = second, clock.NewSim(w.clock.Now())
			w.open()
			c.commitsWholeOrNotAtAll(value, epoch)
		}
	}
}

func (w *world) cutAtEachStep(cuts *[]*vfs.Sim) {
	disk := w.disk
	*cuts = append(*cuts, disk.Fork().PowerCut())
	disk.Intercept(func(op vfs.Op, _ string) error {
		if op != vfs.OpOpen && op != vfs.OpRead {
			*cuts = append(*cuts, disk.Fork().PowerCut())
		}
		return nil
	})
}

func (c *writer) commitsWholeOrNotAtAll(value string, epochBefore int32) {
	c.tally.cuts++
	switch err := c.broker.EndTransaction(c.session, c.caller(), true); {
	case errors.Is(err, kerr.UnknownProducerID):
		if c.tally.lost++; c.describe(routedTopic).LeaderEpoch == epochBefore {
			c.fatalf("records may be lost, but consumers get no new leader epoch")
		}
	case err != nil:
		c.fatalf("committing: %v", err)
	case !slices.Contains(c.readCommitted(routedTopic), value):
		c.fatalf("the transaction committed without an acknowledged record")
	}
}

func TestAPowerCutThatTakesAllSinceACleanStartRaisesTheLeaderEpoch(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "os", 0, 0, &tally{})
	w.setUp()
	harness.Must(t, w.broker.Close())
	w.open()
	epoch := w.describe(plainTopic).LeaderEpoch
	w.disk, w.clock = w.disk.PowerCut(), clock.NewSim(w.clock.Now())
	if w.open(); w.describe(plainTopic).LeaderEpoch == epoch {
		t.Error("the start passed for a clean one, so consumers would not check their positions")
	}
}
