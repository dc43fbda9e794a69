package transactions

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/broker"
	"weir/core/clock"
	"weir/core/group"
	"weir/tests/harness"
)

func offsetsOn(metadata string, partitions ...int32) []group.TopicOffsets {
	topics := []group.TopicOffsets{{Topic: plainTopic}}
	for _, partition := range partitions {
		topics[0].Partitions = append(topics[0].Partitions, group.PartitionOffset{Partition: partition, Position: group.Position{Offset: 1, Metadata: metadata}})
	}
	return topics
}

func (c *writer) stageOn(groupID string, topics []group.TopicOffsets) error {
	if err := c.broker.AddGroupToTransaction(c.session, c.caller(), groupID); err != nil {
		return err
	}
	return c.broker.StageOffsets(c.session, c.caller(), group.CommitRequest{Caller: group.Caller{Group: groupID, Generation: -1}, Topics: topics})
}

func (w *world) committedPartitions(groupID string) (partitions []int32) {
	topics, err := w.broker.FetchStableOffsets(w.session, groupID, nil)
	harness.Must(w.t, err)
	for _, topic := range topics {
		for _, p := range topic.Partitions {
			partitions = append(partitions, p.Partition)
		}
	}
	return partitions
}

func TestADeletionTakesStagedOffsetsWithIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "durable", 0, 0, &tally{})
	w.setUp()
	c, want := &writer{world: w, id: "only"}, map[string][]int32{"deleted": nil, "trimmed": {1}, "spared": {0, 1}}
	harness.Must(t, c.init())
	for id := range want {
		harness.Must(t, w.broker.CommitOffsets(w.session, group.CommitRequest{Caller: group.Caller{Group: id, Generation: -1}, Topics: offsetsOn("", 0)}))
		harness.Must(t, c.stageOn(id, offsetsOn("", 0, 1)))
	}
	harness.Must(t, w.broker.DeleteOffsets(w.session, "trimmed", offsetsOn("", 0)))
	harness.Must(t, w.broker.DeleteGroups(w.session, []string{"deleted"})[0])
	w.disk, w.clock = w.disk.PowerCut(), clock.NewSim(w.clock.Now())
	w.open()
	harness.Must(t, w.broker.EndTransaction(w.session, c.caller(), true))
	for id, partitions := range want {
		if got := w.committedPartitions(id); !slices.Equal(got, partitions) {
			t.Errorf("group %s has offsets on %v, want %v", id, got, partitions)
		}
	}
}

func TestTransactionsKeepToMaxTransactionBytes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "durable", 0, 0, &tally{})
	w.limits.MaxTransactionBytes = 10_000
	w.setUp()
	c, metadata := &writer{world: w, id: "only"}, strings.Repeat("m", 4000)
	harness.Must(t, c.init())
	for range 3 { // each end gives the room back
		harness.Must(t, c.stageOn("g", offsetsOn(metadata, 0, 1)))
		harness.Must(t, w.broker.Close())
		w.open()
		harness.Must(t, c.stageOn("g", offsetsOn(metadata, 0, 0, 0, 1)))
		_, _, longID := w.broker.InitProducer(w.session, broker.InitProducer{TransactionalID: &metadata, TimeoutMillis: 1, ID: -1, Epoch: -1})
		for what, err := range map[string]error{"an offset": c.stageOn("h", offsetsOn(metadata, 0)), "a group": c.stageOn(metadata, nil), "an id": longID} {
			if !errors.Is(err, kerr.PolicyViolation) || !strings.Contains(err.Error(), "max.transaction.bytes") {
				t.Errorf("%s too many: %v", what, err)
			}
		}
		harness.Must(t, w.broker.EndTransaction(w.session, c.caller(), true))
	}
}
