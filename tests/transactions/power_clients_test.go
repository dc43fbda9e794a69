package transactions

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/group"
	"weir/core/txn"
	"weir/sdk"
	"weir/tests/harness"
)

// The outcomes of an attempt, as far as its writer knows.
const committed, aborted, unanswered = "committed", "aborted", "unanswered"

// attempt is one transaction. Its name starts its records' values, and is the group whose offset it commits.
type attempt struct {
	name, outcome string
	records       int
}

// writer does what a transactional client does, one request a step. It repeats a request that a power cut interrupts.
type writer struct {
	*world
	id        string
	producer  *txn.Producer
	sequences map[string]int32
	plan      []func() error
}

func (c *writer) caller() txn.Caller { return txn.Caller{TransactionalID: c.id, Producer: *c.producer} }

func (c *writer) step() {
	if len(c.plan) == 0 {
		c.planTransaction()
	}
	switch err := c.plan[0](); {
	case err == nil:
		c.plan = c.plan[1:]
	case c.found != nil:
	case errors.Is(err, kerr.ConcurrentTransactions):
		c.clock.Advance(time.Second)
	case errors.Is(err, kerr.UnknownProducerID):
		c.tally.lost++
		c.plan = []func() error{func() error { return c.broker.EndTransaction(c.session, c.caller(), false) }, c.init}
	default:
		c.fatalf("%s: %v", c.id, err)
	}
}

func (c *writer) init() error {
	request := broker.InitProducer{TransactionalID: &c.id, TimeoutMillis: 600_000, ID: -1, Epoch: -1}
	if c.producer != nil {
		request.ID, request.Epoch = c.producer.ID, c.producer.Epoch
	}
	id, epoch, err := c.broker.InitProducer(c.session, request)
	if err == nil {
		c.producer, c.sequences = &txn.Producer{ID: id, Epoch: epoch}, map[string]int32{}
	}
	return err
}

func (c *writer) planTransaction() {
	if c.producer == nil {
		c.plan = append(c.plan, c.init)
	}
	a := &attempt{name: fmt.Sprintf("<%d>", len(c.attempts)), outcome: aborted}
	c.attempts = append(c.attempts, a)
	for _, topic := range []string{plainTopic, routedTopic, routedTopic, routedTopic}[:2+c.random.IntN(3)] {
		key, lanes := fmt.Sprint(c.random.IntN(100)), len(c.describe(topic).Partitions)
		lane, value := int32(sdk.JavaPartition([]byte(key), lanes)), a.name+strings.Repeat(".", 400*c.random.IntN(2))
		c.plan = append(c.plan, func() error { return c.produce(topic, lane, key, value) })
		a.records++
	}
	commit := c.random.IntN(4) > 0
	c.plan = append(c.plan, func() error { return c.stage(a.name) }, func() error { return c.end(a, commit) })
}

func (c *writer) produce(topic string, lane int32, key, value string) error {
	if err := c.broker.AddPartitionsToTransaction(c.session, c.caller(), []broker.TopicPartitions{{Topic: topic, Partitions: []int32{lane}}})[0][0]; err != nil {
		return err
	}
	place := fmt.Sprint(topic, lane)
	request := c.submit(topic, lane, sentBatch(*c.producer, c.sequences[place], key, value, c.clock.Now()))
	request.Wait()
	err := request.Topics[0].Batches[0].Err
	if err == nil {
		c.sequences[place]++
	}
	return err
}

func (c *writer) stage(groupID string) error {
	if err := c.broker.AddGroupToTransaction(c.session, c.caller(), groupID); err != nil {
		return err
	}
	return c.broker.StageOffsets(c.session, c.caller(), group.CommitRequest{
		Caller: group.Caller{Group: groupID, Generation: -1},
		Topics: []group.TopicOffsets{{Topic: plainTopic, Partitions: []group.PartitionOffset{{Position: group.Position{Offset: 1}}}}},
	})
}

func (c *writer) end(a *attempt, commit bool) error {
	if c.describe(routedTopic).HeldRecords > 0 {
		c.tally.held++
	}
	c.intrude = true
	err := c.broker.EndTransaction(c.session, c.caller(), commit)
	c.intrude = false
	switch {
	case err == nil && commit:
		a.outcome = committed
	case c.found != nil && commit && c.random.IntN(2) == 0:
		// The writer goes down with the broker, and another takes its place.
		c.tally.unanswered++
		a.outcome, c.producer, c.plan = unanswered, nil, []func() error{c.init}
	}
	return err
}

// readCommitted returns the values that a consumer finds, by the rules that clients follow, in small fetches.
func (w *world) readCommitted(topic string) (values []string) {
	for number, partition := range w.describe(topic).Partitions {
		for offset := int64(0); offset < partition.End; {
			request := broker.FetchRequest{MaxBytes: 1 << 20, ReadCommitted: true, Topics: []broker.FetchTopic{{
				Name: topic, Partitions: []broker.FetchPartition{{Partition: int32(number), Offset: offset, MaxBytes: 700, LeaderEpoch: -1}},
			}}}
			w.broker.Fetch(w.t.Context(), w.broker.Connect("reader"), &request)
			fetched := &request.Topics[0].Partitions[0]
			if fetched.Err != nil || fetched.LastStable != partition.End {
				w.fatalf("partition %d of %s ends at %d, and is stable up to %d (%v)", number, topic, partition.End, fetched.LastStable, fetched.Err)
			}
			values, offset = append(values, w.committedIn(fetched)...), fetched.Records.Next
		}
	}
	return values
}

func (w *world) committedIn(fetched *broker.FetchPartition) (values []string) {
	rest, ahead, aborting := fetched.Records.Bytes, fetched.Aborted, map[int64]bool{}
	for len(rest) > 0 {
		b := batch.Batch(rest[:batch.Batch(rest).Size()])
		rest = rest[len(b):]
		ahead = slices.DeleteFunc(ahead, func(s txn.Span) bool {
			aborting[s.ID] = aborting[s.ID] || s.First <= b.LastOffset()
			return s.First <= b.LastOffset()
		})
		if b.Control() {
			aborting[b.ProducerID()] = aborting[b.ProducerID()] && b.Commits()
		} else if b.Transactional() && !aborting[b.ProducerID()] {
			records, err := new(batch.Reader).Records(b, nil)
			harness.Must(w.t, err)
			for _, record := range records {
				values = append(values, string(record.Value))
			}
		}
	}
	return values
}
