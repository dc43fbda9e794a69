// Package kafkago drives the kafka-go client.
package kafkago

import (
	"context"
	"errors"
	"sync"

	"github.com/segmentio/kafka-go"

	"weir/tests/harness/driver"
	"weir/tests/harness/order"
)

// Driver runs kafka-go. Its default Writer awaits no acknowledgement and ignores keys, which keeps no order on any broker,
// so this one hashes keys and awaits acknowledgements.
var Driver = driver.Driver{
	Name:             "kafka-go",
	Produce:          driver.Quietly(produce),
	Acknowledgements: produce,
	NoOffset:         driver.FarNegative,
	Consume:          consume,
	Partitions:       partitions,
	Admin:            admin{},
}

var codecs = map[string]kafka.Compression{"gzip": kafka.Gzip, "snappy": kafka.Snappy, "lz4": kafka.Lz4, "zstd": kafka.Zstd}

func placed(m kafka.Message) driver.Placed {
	return driver.Placed{Record: order.Record{Key: string(m.Key), Value: string(m.Value)}, Partition: int32(m.Partition), Offset: m.Offset}
}

// ProduceOnDefaults sends the records round robin, and returns with no acknowledgement.
func ProduceOnDefaults(ctx context.Context, job driver.ProduceJob) error {
	return write(ctx, &kafka.Writer{}, job)
}

func produce(ctx context.Context, job driver.ProduceJob) ([]driver.Placed, error) {
	var mu sync.Mutex
	told := map[order.Record]driver.Placed{}
	writer := &kafka.Writer{Balancer: &kafka.Hash{}, RequiredAcks: kafka.RequireAll}
	writer.Completion = func(messages []kafka.Message, _ error) { // WriteMessages returns the error
		mu.Lock()
		defer mu.Unlock()
		for _, message := range messages {
			p := placed(message)
			told[p.Record] = p
		}
	}
	if err := write(ctx, writer, job); err != nil {
		return nil, err
	}
	var inOrder []driver.Placed
	for _, record := range job.Records {
		if p, found := told[record]; found {
			inOrder = append(inOrder, p)
		}
	}
	return inOrder, nil
}

func write(ctx context.Context, writer *kafka.Writer, job driver.ProduceJob) error {
	transport := &kafka.Transport{} // the shared one would carry metadata from one job to the next
	defer transport.CloseIdleConnections()
	writer.Addr, writer.Topic, writer.Compression, writer.Transport = kafka.TCP(job.Topic.Addr), job.Topic.Name, codecs[job.Codec], transport
	messages := make([]kafka.Message, len(job.Records))
	for i, record := range job.Records {
		messages[i] = kafka.Message{Key: []byte(record.Key), Value: []byte(record.Value)}
	}
	return errors.Join(writer.WriteMessages(ctx, messages...), writer.Close())
}

func consume(ctx context.Context, job driver.ConsumeJob) error {
	config := kafka.ReaderConfig{Brokers: []string{job.Topic.Addr}, Topic: job.Topic.Name, GroupID: job.Group}
	if job.Latest {
		config.StartOffset = kafka.LastOffset
	}
	reader := kafka.NewReader(config)
	defer reader.Close()
	for read := 0; job.Count == 0 || read < job.Count; read++ {
		message, err := reader.ReadMessage(ctx) // which commits it
		if err != nil {
			return err
		}
		job.Each(placed(message))
	}
	return nil
}
