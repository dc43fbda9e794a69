// Package saramago drives the sarama client.
package saramago

import (
	"context"
	"errors"
	"sync"

	"github.com/IBM/sarama"

	"weir/tests/harness/driver"
	"weir/tests/harness/order"
)

// Driver runs sarama.
var Driver = driver.Driver{
	Name:             "sarama",
	Produce:          driver.Quietly(produce),
	Acknowledgements: produce,
	NoOffset:         driver.FarNegative,
	Consume:          consume,
	Partitions:       partitions,
	Admin:            admin{},
}

func produce(_ context.Context, job driver.ProduceJob) ([]driver.Placed, error) {
	config := sarama.NewConfig()
	config.Producer.Return.Successes = true // a SyncProducer demands it
	if job.Codec != "" {
		if err := config.Producer.Compression.UnmarshalText([]byte(job.Codec)); err != nil {
			return nil, err
		}
	}
	producer, err := sarama.NewSyncProducer([]string{job.Topic.Addr}, config)
	if err != nil {
		return nil, err
	}
	messages := make([]*sarama.ProducerMessage, len(job.Records))
	for i, record := range job.Records {
		messages[i] = &sarama.ProducerMessage{
			Topic: job.Topic.Name,
			Key:   sarama.StringEncoder(record.Key),
			Value: sarama.StringEncoder(record.Value),
		}
	}
	if err := errors.Join(producer.SendMessages(messages), producer.Close()); err != nil {
		return nil, err
	}
	placed := make([]driver.Placed, len(messages))
	for i, message := range messages {
		placed[i] = driver.Placed{Record: job.Records[i], Partition: message.Partition, Offset: message.Offset}
	}
	return placed, nil
}

func consume(ctx context.Context, job driver.ConsumeJob) error {
	config := sarama.NewConfig()
	if !job.Latest {
		config.Consumer.Offsets.Initial = sarama.OffsetOldest
	}
	group, err := sarama.NewConsumerGroup([]string{job.Topic.Addr}, job.Group, config)
	if err != nil {
		return err
	}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	handler := &handler{job: job, stop: stop}
	// Consume returns at each rebalance.
	for err == nil && reading.Err() == nil {
		err = group.Consume(reading, []string{job.Topic.Name}, handler)
	}
	return errors.Join(err, ctx.Err(), group.Close())
}

type handler struct {
	job  driver.ConsumeJob
	stop func()

	mu   sync.Mutex
	read int
}

func (*handler) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (*handler) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (h *handler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		session.MarkMessage(message, "")
		h.deliver(message)
	}
	return nil
}

func (h *handler) deliver(message *sarama.ConsumerMessage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.job.Each(driver.Placed{
		Record:    order.Record{Key: string(message.Key), Value: string(message.Value)},
		Partition: message.Partition,
		Offset:    message.Offset,
	})
	if h.read++; h.read == h.job.Count {
		h.stop()
	}
}
