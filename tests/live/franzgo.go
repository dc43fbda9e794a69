package live

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

// FranzGo is the franz-go client.
var FranzGo = Client{Name: "franz-go", produce: franzProduce, consume: eachMember(franzMember)}

// eachMember makes a group of a function that runs one member.
func eachMember(run func(ctx context.Context, job groupJob, member int) error) func(context.Context, groupJob) error {
	return func(ctx context.Context, job groupJob) error {
		group, ctx := errgroup.WithContext(ctx)
		for member := range members {
			group.Go(func() error { return run(ctx, job, member) })
		}
		return group.Wait()
	}
}

func franzProduce(ctx context.Context, job producerJob) error {
	opts := []kgo.Opt{
		kgo.SeedBrokers(job.addr), kgo.DefaultProduceTopic(job.topic),
		kgo.MetadataMaxAge(job.refresh), kgo.MetadataMinAge(promptly),
	}
	if job.backlog {
		opts = append(opts, kgo.ProducerBatchMaxBytes(smallBatchBytes), kgo.MaxBufferedRecords(backlogRoom))
	}
	client, err := kgo.NewClient(opts...)
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	answered := func(record *kgo.Record, err error) {
		if err != nil {
			fail(err)
			return
		}
		job.acknowledged(record.Partition)
	}
	for records := range job.records {
		for _, record := range records {
			client.Produce(ctx, kgo.KeyStringRecord(record.Key, record.Value), answered)
		}
		if ctx.Err() != nil {
			break
		}
	}
	return errors.Join(client.Flush(ctx), context.Cause(ctx))
}

func franzMember(ctx context.Context, job groupJob, member int) error {
	const recordsPerPoll = 500
	opts := []kgo.Opt{kgo.SeedBrokers(job.addr), kgo.ConsumeTopics(job.topic), kgo.ConsumerGroup(job.group)}
	if job.latest {
		opts = append(opts, kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()))
	}
	if job.pulse > 0 {
		opts = append(opts, kgo.AutoCommitInterval(job.pulse), kgo.HeartbeatInterval(job.pulse),
			kgo.MetadataMaxAge(job.pulse), kgo.MetadataMinAge(job.pulse), kgo.FetchMaxWait(2*job.pulse))
	}
	client, err := kgo.NewClient(opts...)
	if err != nil {
		return err
	}
	defer client.Close()
	for handle := job.handler(member); ; {
		fetches := client.PollRecords(ctx, recordsPerPoll)
		for record := range fetches.RecordsAll() {
			handle(record.Partition, record.Key, record.Value)
		}
		if ctx.Err() != nil {
			return nil
		}
		if err := fetches.Err(); err != nil {
			return err
		}
	}
}
