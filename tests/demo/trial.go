package main

import (
	"context"
	"errors"

	"weir/tests/harness/driver"
	"weir/tests/harness/driver/franzgo"
	"weir/tests/harness/order"
)

var client = franzgo.Driver

// A trial is one topic, with what was sent to it and read from it.
type trial struct {
	topic       driver.Topic
	partitioner string
	checker     order.Checker
	producer    *producer
	records     int
	partitions  map[int32]bool
}

func newTrial(addr, name, partitioner string) *trial {
	return &trial{topic: driver.Topic{Addr: addr, Name: name}, partitioner: partitioner, partitions: map[int32]bool{}}
}

func (t *trial) create(ctx context.Context) error {
	if err := client.Admin.Create(ctx, t.topic, fewPartitions); err != nil {
		return err
	}
	return client.Admin.Set(ctx, t.topic, "partitioner", t.partitioner)
}

func (t *trial) startProducer(ctx context.Context, keys []string) (err error) {
	if t.producer, err = startProducer(ctx, t.topic, &t.checker, keys); err != nil {
		return err
	}
	return t.producer.awaitRounds(recordsPerKey)
}

// grow returns once the producer has learnt the new count.
func (t *trial) grow(ctx context.Context) error {
	if err := client.Admin.Grow(ctx, t.topic, manyPartitions); err != nil {
		return err
	}
	return t.producer.await(t.producer.usedNewPartition.Load)
}

func (t *trial) finishWith(keys []string) error {
	t.producer.addKeys(keys)
	return errors.Join(t.producer.awaitRounds(recordsPerKey), t.producer.stop())
}

func (t *trial) close() {
	if t.producer != nil {
		t.producer.client.Close()
	}
}

func (t *trial) read(ctx context.Context) error {
	return client.Consume(ctx, driver.ConsumeJob{
		Topic: t.topic,
		Group: t.topic.Name + "-readers",
		Count: t.checker.Made(),
		Each: func(p driver.Placed) {
			t.checker.See(p.Record)
			t.records++
			t.partitions[p.Partition] = true
		},
	})
}
