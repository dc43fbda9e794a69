package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/cli/load"
)

// Benchmark is what `weir bench` is asked to do. Without a Topic, it makes up a name.
type Benchmark struct {
	load.Plan
	// NewTopic has the settings of the topic to create.
	NewTopic Proposal
	// UseExisting writes to a topic that is there already, and never deletes it. Keep spares one that was created.
	UseExisting, Keep bool
}

type benchResult struct {
	Topic      string `json:"topic"`
	Partitions int32  `json:"partitions"`
	load.Result
}

// Bench puts a broker under dummy load and prints what it measured, also if ctx ends early.
func (k Kafka) Bench(ctx context.Context, b Benchmark) (err error) {
	client, err := k.connect(ctx, kgo.MetadataMinAge(100*time.Millisecond))
	if err != nil {
		return err
	}
	defer client.Close()
	admin := kadm.NewClient(client)
	b.Group = "weir-bench-" + strings.ToLower(rand.Text()[:12])
	b.Topic = cmp.Or(b.Topic, b.Group)
	if b.UseExisting {
		b.Partitions, err = partitionCount(ctx, client, b.Topic, nil)
	} else {
		// An interrupted request might still create the topic, which would then be left behind.
		err = b.createTopic(context.WithoutCancel(ctx), admin)
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.cleanUp(ctx, admin)) }()
	if err := b.skipStoredRecords(ctx, admin); err != nil {
		return err
	}

	k.Note("Loading topic %s (%s) for %v, with %s.", b.Topic, counted(b.Partitions, "partition"), b.Duration, counted(b.Consumers, "consumer"))
	result, err := load.Run(ctx, b.Plan, func(options ...kgo.Opt) (*kgo.Client, error) {
		// The client's limit must not be what refuses a large record.
		batchBytes := kgo.ProducerBatchMaxBytes(int32(max(DefaultBatchBytes, b.Size+LeastBatchBytes)))
		return k.newClient(append(append(options, batchBytes), boundedDelivery()...)...)
	}, k.benchProgress(b.Plan))
	if errors.Is(err, kerr.MessageTooLarge) {
		return fmt.Errorf("%w\nLower --size, or raise the topic's limit with --set max.message.bytes=SIZE", err)
	} else if err != nil {
		return adviseProducer(err)
	}
	return k.Print(benchResult{b.Topic, b.Partitions, result}, func(page *Page) { page.benchResult(b.Plan, result) })
}

func (b Benchmark) createTopic(ctx context.Context, admin *kadm.Client) error {
	settings := map[string]*string{}
	for name, value := range b.NewTopic.Set {
		settings[name] = &value
	}
	const defaultReplication = -1
	created, err := admin.CreateTopic(ctx, b.Partitions, defaultReplication, settings, b.Topic)
	switch {
	case errors.Is(err, kerr.TopicAlreadyExists):
		return fmt.Errorf("topic %s exists, and was left as it is\nLeave out --topic, or give --use-existing to add dummy records to it for good", b.Topic)
	case err != nil:
		return fmt.Errorf("creating topic %.250q: %s", b.Topic, cmp.Or(created.ErrMessage, err.Error()))
	}
	return nil
}

// skipStoredRecords starts the group at the end of an existing topic.
func (b Benchmark) skipStoredRecords(ctx context.Context, admin *kadm.Client) error {
	if !b.UseExisting || b.Consumers == 0 {
		return nil
	}
	ends, err := admin.ListEndOffsets(ctx, b.Topic)
	if err := errors.Join(err, ends.Error()); err != nil {
		return fmt.Errorf("finding the end of topic %s: %w", b.Topic, err)
	}
	return admin.CommitAllOffsets(ctx, b.Group, ends.Offsets())
}

func (b Benchmark) cleanUp(ctx context.Context, admin *kadm.Client) (failures error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if b.Consumers > 0 {
		if _, err := admin.DeleteGroup(ctx, b.Group); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
			failures = fmt.Errorf("group %s is left for you to delete: %w", b.Group, err)
		}
	}
	if !b.UseExisting && !b.Keep {
		if _, err := admin.DeleteTopic(ctx, b.Topic); err != nil {
			failures = errors.Join(failures, fmt.Errorf("topic %s is left for you to delete: %w", b.Topic, err))
		}
	}
	return failures
}

func (o Output) benchProgress(plan load.Plan) func(load.Progress) {
	var last load.Progress
	return func(now load.Progress) {
		rate := func(records int64) string {
			return number(int64(float64(records) / (now.Elapsed - last.Elapsed).Seconds()))
		}
		line := fmt.Sprintf("%6v  produced %9s/s", now.Elapsed.Round(time.Second), rate(now.Produced-last.Produced))
		if plan.Consumers > 0 {
			line += fmt.Sprintf("  consumed %9s/s  lag %s", rate(now.Consumed-last.Consumed), number(now.Lag))
		}
		o.Note("%s", line)
		last = now
	}
}

func (p *Page) benchResult(plan load.Plan, result load.Result) {
	table := Table{{"", "RECORDS", "RECORDS/S", "BYTES/S", "P50", "P90", "P99", "P99.9", "MAX"}}
	addRow := func(name string, side load.Side) {
		row := []any{name, number(side.Records), number(int64(side.RecordsPerSecond + 0.5)), byteSize(int64(side.BytesPerSecond))}
		if l := side.Latency; l != nil {
			for _, millis := range []float64{l.P50, l.P90, l.P99, l.P999, l.Max} {
				row = append(row, fmt.Sprintf("%.1f ms", millis))
			}
		}
		table.Row(row...)
	}
	addRow("Produced", result.Produced)
	if result.Consumed != nil {
		addRow("Consumed", *result.Consumed)
	}
	p.Table(table)
	p.Gap()
	p.Line("Latency runs from when a record was due until it was acknowledged, or consumed.")
	if lag := result.Lag; lag != nil {
		p.Line("Lag: %s at its peak, %s when producing stopped, and %s at the end.", counted(lag.Peak, "record"), number(lag.AtStop), number(lag.Left))
	}
	if result.Produced.RecordsPerSecond < 0.9*float64(plan.Rate) {
		p.Line("The producer did not reach --rate %d.", plan.Rate)
	}
	if plan.Consumers > int(plan.Partitions) {
		p.Line("With %s, only that many of the %d consumers had work.", counted(plan.Partitions, "partition"), plan.Consumers)
	}
}
