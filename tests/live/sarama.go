package live

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/IBM/sarama"
)

// Sarama is the sarama client.
var Sarama = Client{Name: "sarama", produce: saramaProduce, consume: eachMember(saramaMember)}

func saramaProduce(ctx context.Context, job producerJob) error {
	config := sarama.NewConfig()
	config.Producer.Return.Successes = true
	config.Metadata.RefreshFrequency = job.refresh
	if job.backlog {
		config.Producer.Flush.MaxMessages, config.ChannelBufferSize = smallRequestRecords, backlogRoom
	}
	producer, err := sarama.NewAsyncProducer([]string{job.addr}, config)
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var answers sync.WaitGroup
	answers.Go(func() {
		for message := range producer.Successes() {
			job.acknowledged(message.Partition)
		}
	})
	answers.Go(func() {
		for failure := range producer.Errors() {
			fail(failure)
		}
	})
	for records := range job.records {
		for _, record := range records {
			producer.Input() <- &sarama.ProducerMessage{
				Topic: job.topic, Key: sarama.StringEncoder(record.Key), Value: sarama.StringEncoder(record.Value),
			}
		}
		if ctx.Err() != nil {
			break
		}
	}
	producer.AsyncClose()
	answers.Wait()
	return context.Cause(ctx)
}

func saramaMember(ctx context.Context, job groupJob, member int) error {
	config := sarama.NewConfig()
	if !job.latest {
		config.Consumer.Offsets.Initial = sarama.OffsetOldest
	}
	if job.pulse > 0 {
		config.Consumer.Offsets.AutoCommit.Interval = job.pulse
		config.Consumer.Group.Heartbeat.Interval = job.pulse
		config.Consumer.Group.Session.Timeout = 45 * time.Second // as in the other clients
		config.Metadata.RefreshFrequency = job.pulse
		// A waiting Fetch holds up the one connection, which commits and heartbeats share.
		config.Consumer.MaxWaitTime = job.pulse / 2
		config.Consumer.Retry.Backoff = job.pulse
	}
	group, err := sarama.NewConsumerGroup([]string{job.addr}, job.group, config)
	if err != nil {
		return err
	}
	claims := &saramaClaims{handle: job.handler(member)}
	// Consume returns at each rebalance.
	for err == nil && ctx.Err() == nil {
		err = group.Consume(ctx, []string{job.topic}, claims)
	}
	if ctx.Err() != nil {
		err = nil
	}
	return errors.Join(err, group.Close())
}

// saramaClaims takes one member's partitions, one record at a time.
type saramaClaims struct {
	mu     sync.Mutex
	handle func(partition int32, key, value []byte)
}

func (*saramaClaims) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (*saramaClaims) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (c *saramaClaims) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		c.mu.Lock()
		c.handle(message.Partition, message.Key, message.Value)
		c.mu.Unlock()
		if session.MarkMessage(message, ""); session.Context().Err() != nil {
			break
		}
	}
	return nil
}
