package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness/order"
	"weir/tests/harness/proc"
)

const (
	members    = 2
	keysEach   = 20 // of each producer
	padding    = 100
	roundPause = 200 * time.Millisecond
	// refresh stands in for the five minutes that a client takes by default to notice new partitions.
	refresh = 3 * time.Second
)

// A stream is a topic, two idempotent producers and a group.
type stream struct {
	topic      string
	partitions int32
	// live is shown what the group is given, and stored what the topic holds at the end.
	live, stored order.Checker

	stopping  atomic.Bool
	producing sync.WaitGroup
}

func newStream(topic string) *stream {
	s := &stream{topic: topic, partitions: firstPartitions}
	s.live.Padding, s.stored.Padding = padding, padding
	return s
}

func connect(addr string, options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(options, kgo.SeedBrokers(addr), kgo.MetadataMaxAge(refresh), kgo.MetadataMinAge(refresh/4))...)
}

// start runs the clients until ctx ends.
func (s *stream) start(ctx context.Context, addr string, fail func(error)) error {
	for range members {
		member, err := connect(addr, kgo.ConsumerGroup(s.topic), kgo.ConsumeTopics(s.topic), kgo.DisableAutoCommit(), kgo.FetchMaxWait(time.Second))
		if err != nil {
			return err
		}
		go s.consume(ctx, member)
	}
	for _, letter := range []string{"a", "b"} {
		producer, err := connect(addr, kgo.DefaultProduceTopic(s.topic))
		if err != nil {
			return err
		}
		s.producing.Go(func() { s.produce(ctx, producer, letter, fail) })
	}
	return nil
}

// produce does not wait for one round before it sends the next. Its keys differ in length, which the WASM partitioner goes by.
func (s *stream) produce(ctx context.Context, client *kgo.Client, letter string, fail func(error)) {
	defer client.Close()
	answered := func(_ *kgo.Record, err error) {
		if err != nil {
			fail(fmt.Errorf("producing to %s: %w", s.topic, err))
		}
	}
	for ; !s.stopping.Load() && ctx.Err() == nil; time.Sleep(roundPause) {
		for length := 1; length <= keysEach; length++ {
			key := strings.Repeat(letter, length)
			s.stored.Next(key)
			client.Produce(ctx, kgo.KeyStringRecord(key, s.live.Next(key).Value), answered)
		}
	}
	limited, cancel := context.WithTimeout(ctx, proc.Patience)
	defer cancel()
	answered(nil, client.Flush(limited))
}

// consume passes over errors, which kills cause. One that lasts shows as lost records.
func (s *stream) consume(ctx context.Context, client *kgo.Client) {
	defer client.Close()
	for ctx.Err() == nil {
		poll(ctx, client, &s.live)
		_ = client.CommitUncommittedOffsets(ctx)
	}
}

func poll(ctx context.Context, client *kgo.Client, checker *order.Checker) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for record := range client.PollFetches(ctx).RecordsAll() {
		checker.See(order.Record{Key: string(record.Key), Value: string(record.Value)})
	}
}

// finish stops the producers, lets the group catch up, and reads the whole topic again.
// A group may be given a record twice, when a kill takes its commit. A reader outside a group is promised no order.
func (s *stream) finish(ctx context.Context, addr string) error {
	s.stopping.Store(true)
	s.producing.Wait()
	reader, err := connect(addr, kgo.ConsumeTopics(s.topic))
	if err != nil {
		return err
	}
	defer reader.Close()
	live := drain(ctx, &s.live, func() { time.Sleep(roundPause) })
	stored := drain(ctx, &s.stored, func() { poll(ctx, reader, &s.stored) })
	fmt.Printf("%s: %d records on %d partitions. Its group: %v. Stored: %d lost, %d twice.\n",
		s.topic, s.live.Made(), s.partitions, live, stored.Lost, stored.Repeated)
	live.Repeated, stored.OutOfOrder = 0, 0
	if !live.Clean() || !stored.Clean() {
		return fmt.Errorf("topic %s broke its promise", s.topic)
	}
	return context.Cause(ctx)
}

// drain repeats step until the checker has seen every record, or nothing new for a long time.
func drain(ctx context.Context, checker *order.Checker, step func()) order.Report {
	report := checker.Report()
	for progressed := time.Now(); report.Lost > 0 && time.Since(progressed) < proc.Patience && ctx.Err() == nil; {
		step()
		before := report
		if report = checker.Report(); report.Lost < before.Lost {
			progressed = time.Now()
		}
	}
	return report
}
