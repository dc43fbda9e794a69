// Package franzgo drives the franz-go client.
package franzgo

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness/driver"
	"weir/tests/harness/order"
)

// Driver runs franz-go.
var Driver = driver.Driver{
	Name:             "franz-go",
	Produce:          driver.Quietly(produce),
	Acknowledgements: produce,
	NoOffset:         driver.MinusOne,
	Consume:          consume,
	Partitions:       partitions,
	Admin:            admin{},
}

var codecs = map[string]kgo.CompressionCodec{
	"none":   kgo.NoCompression(),
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

// Placed converts one of franz-go's records.
func Placed(r *kgo.Record) driver.Placed {
	return driver.Placed{
		Record:    order.Record{Key: string(r.Key), Value: string(r.Value)},
		Partition: r.Partition,
		Offset:    r.Offset,
	}
}

func produce(ctx context.Context, job driver.ProduceJob) ([]driver.Placed, error) {
	opts := []kgo.Opt{kgo.SeedBrokers(job.Topic.Addr), kgo.DefaultProduceTopic(job.Topic.Name)}
	if job.Codec != "" {
		opts = append(opts, kgo.ProducerBatchCompression(codecs[job.Codec]))
	}
	client, err := kgo.NewClient(opts...)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	// An idempotent producer ignores its context while a batch is in flight.
	defer context.AfterFunc(ctx, client.Close)()
	records := make([]*kgo.Record, len(job.Records))
	for i, record := range job.Records {
		records[i] = kgo.KeyStringRecord(record.Key, record.Value)
	}
	if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return nil, err
	}
	placed := make([]driver.Placed, len(records))
	for i, record := range records {
		placed[i] = Placed(record)
	}
	return placed, nil
}

func consume(ctx context.Context, job driver.ConsumeJob) error {
	opts := []kgo.Opt{kgo.SeedBrokers(job.Topic.Addr), kgo.ConsumeTopics(job.Topic.Name), kgo.ConsumerGroup(job.Group)}
	if job.Latest {
		opts = append(opts, kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()))
	}
	client, err := kgo.NewClient(opts...)
	if err != nil {
		return err
	}
	defer client.Close()
	for read := 0; job.Count == 0 || read < job.Count; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		for record := range fetches.RecordsAll() {
			job.Each(Placed(record))
			read++
		}
	}
	return client.CommitUncommittedOffsets(ctx)
}
