package main

import (
	"context"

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

func (t *trial) send(ctx context.Context, keys []string) error {
	return client.Produce(ctx, driver.ProduceJob{Topic: t.topic, Records: t.checker.Rounds(keys, recordsPerKey)})
}

func (t *trial) grow(ctx context.Context) error {
	return client.Admin.Grow(ctx, t.topic, manyPartitions)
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
