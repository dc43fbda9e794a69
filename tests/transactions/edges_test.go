package transactions

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/broker"
	"weir/core/txn"
	"weir/core/vfs"
	"weir/tests/harness"
)

// openWriter returns a writer in process whose transaction has a record on each topic, and an offset.
func openWriter(t *testing.T, policy string) *writer {
	t.Helper()
	c := &writer{world: newWorld(t, policy, 2, 0, new(tally)), id: "writer"}
	c.setUp()
	harness.Must(t, c.init())
	harness.Must(t, errors.Join(c.produce(plainTopic, 0, "k", "v"), c.produce(routedTopic, 0, "k", "v"), c.stage("group")))
	return c
}

func TestACommitSyncsOnceMoreOnlyForUnsyncedRecords(t *testing.T) {
	t.Parallel()
	for policy, want := range map[string]int{"durable": 1, "os": 2} {
		c, syncs := openWriter(t, policy), 0
		c.disk.Intercept(func(op vfs.Op, _ string) error {
			if op == vfs.OpSync {
				syncs++
			}
			return nil
		})
		harness.Must(t, c.broker.EndTransaction(c.session, c.caller(), true))
		equal(t, "syncs under "+policy, syncs, want)
	}
}

func TestAPowerCutAfterACleanStartIsNoticed(t *testing.T) {
	t.Parallel()
	c := openWriter(t, "os")
	harness.Must(t, c.broker.Close())
	c.open()
	// The disk is left as the start left it: whatever the producer sent since has been lost.
	c.found = c.disk.Kill()
	c.rebootIfCut()
	if err := c.broker.EndTransaction(c.session, c.caller(), true); !errors.Is(err, kerr.UnknownProducerID) {
		t.Errorf("committing: %v", err)
	}
}

func TestProduceIsRefusedWhileItsTransactionEnds(t *testing.T) {
	t.Parallel()
	c := openWriter(t, "os")
	var late []*broker.ProduceRequest
	c.disk.Intercept(func(op vfs.Op, _ string) error {
		if op == vfs.OpSync {
			late = append(late, c.submit(plainTopic, 0, sentBatch(*c.producer, 1, "k", "late", c.clock.Now())))
		}
		return nil
	})
	harness.Must(t, c.broker.EndTransaction(c.session, c.caller(), true))
	c.disk.Intercept(nil)
	equal(t, "late requests, before and after the decision", len(late), 2)
	for _, request := range late {
		if request.Wait(); !errors.Is(request.Topics[0].Batches[0].Err, kerr.InvalidTxnState) {
			t.Errorf("a late Produce: %v", request.Topics[0].Batches[0].Err)
		}
	}
	equal(t, "records", len(c.readCommitted(plainTopic)), 1)
}

func TestOneRequestCannotMixATransactionWithOtherProducers(t *testing.T) {
	t.Parallel()
	c := openWriter(t, "durable")
	batches := []broker.ProduceBatch{
		{Partition: 1, Records: sentBatch(txn.NoProducer, -1, "k", "v", c.clock.Now())},
		{Partition: 0, Records: sentBatch(*c.producer, 1, "k", "v", c.clock.Now())},
	}
	request := &broker.ProduceRequest{Acks: -1, Topics: []broker.ProduceTopic{{Name: routedTopic, Batches: batches}}}
	c.broker.Produce(c.session, request)
	if request.Wait(); batches[0].Err != nil || !errors.Is(batches[1].Err, kerr.InvalidProducerIDMapping) {
		t.Errorf("the batches got %v and %v", batches[0].Err, batches[1].Err)
	}
}
