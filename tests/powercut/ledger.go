//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"weir/core/batch"
)

// The topics are named for their flush policies.
const (
	durable, lossy = "durable", "os"
	partitions     = 3
	group          = "readers"
	// largeBytes is enough for a batch to go straight to its segment.
	largeBytes = 140 << 10
)

// ledger is what the broker has acknowledged.
type ledger struct {
	addr          string
	lanes         []*lane
	acknowledged  map[string]int
	commits, lost int
}

// lane is a partition with its one producer, which also commits how far it has come.
type lane struct {
	topic     string
	partition int32
	// receipts go by offset. Those from checked on have not been looked for yet.
	receipts           map[int64]receipt
	checked, committed int64
	records, commits   int
}

// receipt is for an acknowledged batch.
type receipt struct {
	checksum uint32
	bytes    int
	at       time.Time
}

// connect returns a client that speaks versions in which topics go by their names.
func (l *ledger) connect() (*kgo.Client, error) {
	return kgo.NewClient(kgo.SeedBrokers(l.addr), kgo.MaxVersions(kversion.V2_8_0()), kgo.RequestRetries(0))
}

func newLedger(ctx context.Context, addr string) (*ledger, error) {
	l := &ledger{addr: addr}
	client, err := l.connect()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	for _, topic := range []string{durable, lossy} {
		settings := map[string]*string{"flush.policy": new(topic), "segment.bytes": new("1048576")}
		if _, err := kadm.NewClient(client).CreateTopic(ctx, partitions, 1, settings, topic); err != nil {
			return nil, err
		}
		for partition := range int32(partitions) {
			l.lanes = append(l.lanes, &lane{topic: topic, partition: partition, receipts: map[int64]receipt{}})
		}
	}
	return l, nil
}

// startLoad returns once every lane has had an answer. Each goes on until its first error.
func (l *ledger) startLoad(ctx context.Context) (stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	started := make(chan error, len(l.lanes))
	for _, one := range l.lanes {
		running.Go(func() {
			client, err := l.connect()
			if err == nil {
				defer client.Close()
				err = one.step(ctx, client)
			}
			for started <- err; err == nil; {
				err = one.step(ctx, client)
			}
		})
	}
	for range l.lanes {
		err = errors.Join(err, <-started)
	}
	return func() { cancel(); running.Wait() }, err
}

func (n *lane) step(ctx context.Context, client *kgo.Client) error {
	size := 10 + rand.N(6000)
	if rand.N(50) == 0 {
		size = largeBytes
	}
	if n.topic == lossy {
		time.Sleep(time.Millisecond) // it waits for no sync, and would fill the disk
	}
	var builder batch.Builder
	builder.Start(nil, batch.Traits{ProducerID: -1, ProducerEpoch: -1})
	builder.Add(time.Now().UnixMilli(), batch.AppendBody(nil, nil, bytes.Repeat(fmt.Appendf(nil, "%08x", rand.Uint32()), size/8), nil))
	sent := builder.Finish()
	request := &kmsg.ProduceRequest{Acks: -1, TimeoutMillis: 10_000, Topics: []kmsg.ProduceRequestTopic{{
		Topic: n.topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: n.partition, Records: sent}},
	}}}
	response, err := request.RequestWith(ctx, client.SeedBrokers()[0])
	if err != nil {
		return err
	}
	outcome := response.Topics[0].Partitions[0]
	if err := kerr.ErrorForCode(outcome.ErrorCode); err != nil {
		return err
	}
	n.receipts[outcome.BaseOffset] = receipt{checksum: batch.Batch(sent).CRC(), bytes: len(sent), at: time.Now()}
	if n.records++; rand.N(20) > 0 {
		return nil
	}
	var offsets kadm.Offsets
	offsets.AddOffset(n.topic, n.partition, outcome.BaseOffset+1, -1)
	if err = kadm.NewClient(client).CommitAllOffsets(ctx, group, offsets); err == nil {
		n.committed, n.commits = outcome.BaseOffset+1, n.commits+1
	}
	return err
}

// checkAll is checkNew for all that has ever been acknowledged.
func (l *ledger) checkAll(ctx context.Context) error {
	l.acknowledged = map[string]int{}
	for _, n := range l.lanes {
		n.checked = 0
		l.acknowledged[n.topic] += n.records
		l.commits += n.commits
	}
	lost := l.lost
	if err := l.checkNew(ctx); err != nil || l.lost == lost {
		return err
	}
	return fmt.Errorf("%d records that had survived one cut were lost in a later one", l.lost-lost)
}

// checkNew looks for what has been acknowledged since the last check.
func (l *ledger) checkNew(ctx context.Context) error {
	client, err := l.connect()
	if err != nil {
		return err
	}
	defer client.Close()
	commits, err := kadm.NewClient(client).FetchOffsets(ctx, group)
	if err != nil {
		return err
	}
	for _, n := range l.lanes {
		commit, _ := commits.Lookup(n.topic, n.partition)
		lost, err := n.check(ctx, client, commit.At)
		if l.lost += lost; err != nil {
			return fmt.Errorf("partition %d of topic %s: %w", n.partition, n.topic, err)
		}
	}
	return nil
}

func (n *lane) check(ctx context.Context, client *kgo.Client, commit int64) (lost int, err error) {
	stored, end, err := n.read(ctx, client)
	if err != nil {
		return 0, err
	}
	if commit < n.committed || end < commit {
		return 0, fmt.Errorf("offset %d was committed, but the group is at %d and the log ends at %d", n.committed, commit, end)
	}
	for offset, acknowledged := range n.receipts {
		switch found, present := stored[offset]; {
		case offset < n.checked, present && found == acknowledged.checksum:
		case present, n.topic == durable:
			return 0, fmt.Errorf("the %d bytes at offset %d, acknowledged at %s, are lost; the log ends at %d",
				acknowledged.bytes, offset, acknowledged.at.Format(time.StampMicro), end)
		default:
			delete(n.receipts, offset)
			lost++
		}
	}
	n.checked = end
	return lost, nil
}

// read returns the checksums of the batches from checked on that hold a record.
func (n *lane) read(ctx context.Context, client *kgo.Client) (stored map[int64]uint32, end int64, err error) {
	stored = map[int64]uint32{}
	for next := n.checked; ; {
		wanted, request := kmsg.NewFetchRequestTopicPartition(), kmsg.NewFetchRequest()
		wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = n.partition, next, 8<<20
		request.Topics = []kmsg.FetchRequestTopic{{Topic: n.topic, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
		response, err := request.RequestWith(ctx, client.SeedBrokers()[0])
		if err != nil {
			return nil, 0, err
		}
		got := response.Topics[0].Partitions[0]
		if len(got.RecordBatches) == 0 {
			return stored, got.HighWatermark, kerr.ErrorForCode(got.ErrorCode)
		}
		for rest := batch.Batch(got.RecordBatches); len(rest) > 0; {
			b := rest[:min(rest.Size(), len(rest))]
			if !b.Intact() {
				return nil, 0, fmt.Errorf("the batch at offset %d is damaged", next)
			}
			if next, rest = b.LastOffset()+1, rest[len(b):]; b.Count() > 0 {
				stored[b.BaseOffset()] = b.CRC()
			}
		}
	}
}
