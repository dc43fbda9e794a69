package main

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness/driver"
	"weir/tests/harness/order"
)

const (
	roundPause = 10 * time.Millisecond
	// refresh stands in for the five minutes that a client takes by default to notice new partitions.
	refresh = 250 * time.Millisecond
)

// producer sends a record for each of its keys in every round, and does not wait for acknowledgements.
type producer struct {
	client *kgo.Client
	// ctx ends if a record fails.
	ctx  context.Context
	fail context.CancelCauseFunc
	done chan struct{}

	keys                       atomic.Pointer[[]string]
	rounds                     atomic.Int64
	usedNewPartition, stopping atomic.Bool
}

func startProducer(ctx context.Context, topic driver.Topic, checker *order.Checker, keys []string) (*producer, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(topic.Addr), kgo.DefaultProduceTopic(topic.Name), kgo.MetadataMaxAge(refresh), kgo.MetadataMinAge(refresh))
	if err != nil {
		return nil, err
	}
	p := &producer{client: client, done: make(chan struct{})}
	p.ctx, p.fail = context.WithCancelCause(ctx)
	p.keys.Store(&keys)
	go p.run(checker)
	return p, nil
}

func (p *producer) run(checker *order.Checker) {
	defer close(p.done)
	for ; !p.stopping.Load() && p.ctx.Err() == nil; time.Sleep(roundPause) {
		for _, record := range checker.Rounds(*p.keys.Load(), 1) {
			p.client.Produce(p.ctx, kgo.KeyStringRecord(record.Key, record.Value), p.answered)
		}
		p.rounds.Add(1)
	}
}

func (p *producer) answered(record *kgo.Record, err error) {
	if err != nil {
		p.fail(err)
	} else if record.Partition >= fewPartitions {
		p.usedNewPartition.Store(true)
	}
}

func (p *producer) addKeys(more []string) { p.keys.Store(new(slices.Concat(*p.keys.Load(), more))) }

func (p *producer) await(ok func() bool) error {
	for !ok() && p.ctx.Err() == nil {
		time.Sleep(roundPause)
	}
	return context.Cause(p.ctx)
}

func (p *producer) awaitRounds(rounds int64) error {
	last := p.rounds.Load() + rounds
	return p.await(func() bool { return p.rounds.Load() >= last })
}

// stop returns once every record is acknowledged.
func (p *producer) stop() error {
	p.stopping.Store(true)
	<-p.done
	return errors.Join(p.client.Flush(p.ctx), context.Cause(p.ctx))
}
