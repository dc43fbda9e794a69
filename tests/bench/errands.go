package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"weir/tests/harness/proc"
)

// An errand is a run of work other than the generator's plain load. It is done at least once, and again until end. It
// times itself, and counts what it finished in the sample's Records.
type errand func(end time.Time) (sample, error)

var (
	requestRate = unit{"finished a second", false, perSecond.score, formatThousands}
	timeForEach = unit{"time for one", true, func(s sample) float64 { return s.Seconds / float64(s.Records) }, formatSeconds}
)

// sideBySide calls work for each index below count, all at once.
func sideBySide(count int, work func(i int) error) error {
	var all errgroup.Group
	for i := range count {
		all.Go(func() error { return work(i) })
	}
	return all.Wait()
}

// repeat has each of some workers do its step until end.
func repeat(workers int, end time.Time, step func(worker int) error) (s sample, err error) {
	var done atomic.Int64
	began := time.Now()
	err = sideBySide(workers, func(worker int) error {
		for more := true; more; more = time.Now().Before(end) {
			if err := step(worker); err != nil {
				return err
			}
			done.Add(1)
		}
		return nil
	})
	s.Records, s.Seconds = done.Load(), time.Since(began).Seconds()
	return s, err
}

func (t *trial) connectAll() (connections []*connection, err error) {
	connections = make([]*connection, t.shape.Connections)
	for i := 0; i < len(connections) && err == nil; i++ {
		connections[i], err = t.connect()
	}
	return connections, err
}

// committed returns the sum of a group's offsets. It first waits for the coordinator, which Kafka starts on demand.
func (t *trial) committed(group string) (sum int64, err error) {
	err = retry(func() error {
		if _, err := call[*kmsg.FindCoordinatorResponse](t.control, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: group}); err != nil {
			return err
		}
		response, err := call[*kmsg.OffsetFetchResponse](t.control, &kmsg.OffsetFetchRequest{Version: 7, Group: group})
		if err != nil {
			return err
		}
		for _, topic := range response.Topics {
			for _, p := range topic.Partitions {
				sum += p.Offset
			}
		}
		return refusal(response.ErrorCode, nil)
	})
	return sum, err
}

// prepareCommits gives each connection a group of its own, which commits on every partition.
func prepareCommits(t *trial) (errand, error) {
	connections, err := t.connectAll()
	requests := make([]*kmsg.OffsetCommitRequest, len(connections))
	for i := 0; i < len(requests) && err == nil; i++ {
		topic := kmsg.OffsetCommitRequestTopic{Topic: t.topic.name}
		for partition := range int32(t.topic.partitions) {
			topic.Partitions = append(topic.Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: partition, LeaderEpoch: -1})
		}
		requests[i] = &kmsg.OffsetCommitRequest{
			Version: 9, Group: fmt.Sprint(t.topic.name, "-", i), Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{topic},
		}
		_, err = t.committed(requests[i].Group)
	}
	return func(end time.Time) (sample, error) {
		s, err := repeat(len(connections), end, func(i int) error { return commitNext(connections[i], requests[i]) })
		for i := 0; i < len(requests) && err == nil; i++ {
			var stored int64
			want := requests[i].Topics[0].Partitions[0].Offset * int64(t.topic.partitions)
			if stored, err = t.committed(requests[i].Group); err == nil && stored != want {
				err = fmt.Errorf("the offsets of group %s add up to %d, not %d", requests[i].Group, stored, want)
			}
		}
		return s, err
	}, err
}

func commitNext(c *connection, request *kmsg.OffsetCommitRequest) error {
	for i := range request.Topics[0].Partitions {
		request.Topics[0].Partitions[i].Offset++
	}
	response, err := call[*kmsg.OffsetCommitResponse](c, request)
	if err != nil {
		return err
	}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			if err := refusal(p.ErrorCode, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// prepareTransactions uses franz-go, which speaks to each broker in the newest form of transactions that it offers.
func prepareTransactions(t *trial) (errand, error) {
	var clients []*kgo.Client
	for i := range t.shape.Connections {
		client, err := kgo.NewClient(kgo.SeedBrokers(t.broker.Addr), kgo.TransactionalID(fmt.Sprint(t.topic.name, "-", i)),
			kgo.DefaultProduceTopic(t.topic.name), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0),
			kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ConcurrentTransactionsBackoff(time.Millisecond), kgo.DisableClientMetrics(),
			kgo.MetadataMinAge(10*time.Millisecond)) // or one refusal would stall a producer for seconds
		if err != nil {
			return nil, err
		}
		clients, t.clients = append(clients, client), append(t.clients, client)
	}
	var finished int64
	run := func(end time.Time) (sample, error) {
		ctx, cancel := context.WithDeadline(context.Background(), end.Add(proc.Patience))
		defer cancel()
		s, err := repeat(len(clients), end, func(i int) error { return t.transact(ctx, clients[i]) })
		if finished += s.Records; err != nil {
			return s, err
		}
		return s, t.awaitEnds(2 * finished) // a record and a marker
	}
	_, err := run(time.Now())
	return run, err
}

// transact commits one record on each partition.
func (t *trial) transact(ctx context.Context, client *kgo.Client) error {
	if err := client.BeginTransaction(); err != nil {
		return err
	}
	records := make([]*kgo.Record, t.topic.partitions)
	for i := range records {
		records[i] = &kgo.Record{Partition: int32(i), Value: make([]byte, t.shape.ValueBytes)}
	}
	if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return err
	}
	return client.EndTransaction(ctx, kgo.TryCommit)
}

// awaitEnds returns when every partition ends at an offset. Kafka writes its markers after it has answered.
func (t *trial) awaitEnds(want int64) error {
	return retry(func() error {
		ends, err := t.topic.endOffsets(t.control)
		for _, end := range ends {
			if end != want {
				return fmt.Errorf("the partitions of %s end at %v, not %d: %w", t.topic.name, ends, want, kerr.OffsetNotAvailable)
			}
		}
		return err
	})
}
