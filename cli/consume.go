package cli

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// lookEvery is how often a reader checks for new partitions, and that the broker is still there.
	lookEvery = 2 * time.Second
	// tailPatience ends a read whose last offsets hold nothing to deliver, as after compaction or an abort.
	tailPatience = 15 * time.Second
)

// Consumption is what `weir consume` is asked to do.
type Consumption struct {
	RecordFormat
	Topic, Group string
	From         Position
	// Partition is nil for all of them.
	Partition *int32
	// Uncommitted also reads open and aborted transactions.
	Uncommitted bool
	// Reading stops after Count records, after Idle without one, or with ToEnd where the topic ended at the start.
	Count int64
	Idle  time.Duration
	ToEnd bool
}

type consumer struct {
	Kafka
	Consumption
	client  *kgo.Client
	printer recordPrinter
	// unread has the partitions that ToEnd has yet to finish.
	unread map[int32]offsetRange
	// active is when a record or an assignment last came. It is nil while a group is being joined.
	active     atomic.Pointer[time.Time]
	partitions int32
	printed    int64
	brokerGone bool
}

// Consume prints records until it has what was asked for or ctx ends. A group commits only what has been printed.
func (k Kafka) Consume(ctx context.Context, wanted Consumption) error {
	c := &consumer{Kafka: k, Consumption: wanted, printer: k.recordPrinter(wanted.RecordFormat)}
	options, err := c.options()
	if err != nil {
		return err
	}
	if c.client, err = k.connect(ctx, options...); err != nil {
		return err
	}
	defer c.client.CloseAllowingRebalance()
	if c.partitions, err = partitionCount(ctx, c.client, c.Topic, c.Partition); err != nil {
		return err
	}
	if err := c.subscribe(ctx); err != nil {
		return err
	}
	if err = c.follow(ctx); errors.Is(err, syscall.EPIPE) {
		err = nil // the reader of the pipe has all that it wants
	}
	if c.Group == "" {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerPatience)
	defer cancel()
	if commit := c.client.CommitMarkedOffsets(ctx); commit != nil {
		return errors.Join(err, fmt.Errorf("group %s will get the last records again, since its commit failed: %w", c.Group, commit))
	}
	return err
}

func (c *consumer) options() ([]kgo.Opt, error) {
	// Transactions' markers have offsets too, which the end of a partition and a group's commits must get past.
	options := []kgo.Opt{kgo.KeepControlRecords(), kgo.FetchMaxWait(time.Second)}
	if !c.Uncommitted {
		options = append(options, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	if c.Group == "" {
		return options, nil
	}
	start, err := c.From.forGroup()
	return append(options, kgo.ConsumerGroup(c.Group), kgo.ConsumeStartOffset(start), kgo.AutoCommitMarks(),
		kgo.AutoCommitInterval(time.Second), kgo.BlockRebalanceOnPoll(),
		kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) { c.active.Store(new(time.Now())) })), err
}

func (c *consumer) subscribe(ctx context.Context) (err error) {
	if c.Group != "" {
		c.client.AddConsumeTopics(c.Topic)
		return nil
	}
	if c.unread, err = c.From.ranges(ctx, kadm.NewClient(c.client), c.Topic, c.Uncommitted); err != nil {
		return err
	}
	starts := map[int32]kgo.Offset{}
	for partition, r := range c.unread {
		c.partitions = max(c.partitions, partition+1)
		if c.Partition != nil && *c.Partition != partition || c.ToEnd && r.first == r.end {
			delete(c.unread, partition)
		} else {
			starts[partition] = kgo.NewOffset().At(r.first)
		}
	}
	c.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{c.Topic: starts})
	c.active.Store(new(time.Now()))
	return nil
}

func (c *consumer) satisfied() bool {
	return c.Count > 0 && c.printed == c.Count || c.ToEnd && len(c.unread) == 0
}

func (c *consumer) quietFor(limit time.Duration) bool {
	active := c.active.Load()
	return limit > 0 && active != nil && time.Since(*active) >= limit
}

func (c *consumer) follow(ctx context.Context) error {
	for looked := time.Now(); !c.satisfied() && ctx.Err() == nil; {
		if err := c.poll(ctx); err != nil {
			return err
		}
		switch {
		case c.quietFor(c.Idle):
			return c.ping(ctx, c.client)
		case c.ToEnd && c.quietFor(tailPatience):
			c.Note("Nothing came for %v from the last offsets of %s.", tailPatience, counted(len(c.unread), "partition"))
			return c.ping(ctx, c.client)
		case time.Since(looked) >= lookEvery:
			if err := c.look(ctx); err != nil && ctx.Err() == nil {
				return err
			}
			looked = time.Now()
		}
	}
	return nil
}

// poll prints the records that come within a moment.
func (c *consumer) poll(ctx context.Context) error {
	const moment = 200 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, moment)
	defer cancel()
	fetches := c.client.PollFetches(ctx)
	defer c.client.AllowRebalance()
	var taken []*kgo.Record
	for record := range fetches.RecordsAll() {
		if c.satisfied() {
			break
		}
		taken = append(taken, record)
		if c.pastEnd(record) || record.Attrs.IsControl() {
			continue
		}
		if err := c.printer.print(record); err != nil {
			return err
		}
		c.printed++
	}
	if err := c.printer.out.Flush(); err != nil {
		return err
	}
	if len(taken) > 0 {
		c.client.MarkCommitRecords(taken...)
		c.active.Store(new(time.Now()))
	}
	return c.judge(fetches.Errors())
}

// judge warns of the errors that the client recovers from, and returns the first of any other.
func (c *consumer) judge(failures []kgo.FetchError) error {
	for _, failure := range failures {
		_, lostData := errors.AsType[*kgo.ErrDataLoss](failure.Err)
		switch {
		case errors.Is(failure.Err, context.DeadlineExceeded), errors.Is(failure.Err, context.Canceled):
		case lostData, mayRejoin(failure.Err):
			c.Note("Reading on after an error: %v", failure.Err)
		default:
			return fmt.Errorf("reading topic %s: %w", c.Topic, advise(failure.Err))
		}
	}
	return nil
}

// mayRejoin is true if a member lost its place in the group, rather than being refused one.
func mayRejoin(err error) bool {
	_, inSession := errors.AsType[*kgo.ErrGroupSession](err)
	refusal, refused := errors.AsType[*kerr.Error](err)
	return inSession && (!refused || refusal.Retriable || refusal == kerr.UnknownMemberID || refusal == kerr.IllegalGeneration)
}

// pastEnd reports whether ToEnd leaves a record out, and notes the partitions that are finished.
func (c *consumer) pastEnd(record *kgo.Record) bool {
	if !c.ToEnd {
		return false
	}
	end := c.unread[record.Partition].end
	if record.Offset >= end-1 {
		delete(c.unread, record.Partition)
	}
	return record.Offset >= end
}

// look says when the broker goes away, and starts on new partitions at their beginning.
func (c *consumer) look(ctx context.Context) error {
	wasGone := c.brokerGone
	if c.brokerGone = c.ping(ctx, c.client) != nil; c.brokerGone {
		if !wasGone && ctx.Err() == nil {
			c.Note("The broker at %s does not answer. Waiting for it...", c.Addr)
		}
		return nil
	}
	if c.Group != "" || c.Partition != nil || c.ToEnd {
		return nil
	}
	count, err := partitionCount(ctx, c.client, c.Topic, nil)
	added := map[int32]kgo.Offset{}
	for ; c.partitions < count; c.partitions++ {
		added[c.partitions] = kgo.NewOffset().AtStart()
	}
	if len(added) > 0 {
		c.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{c.Topic: added})
	}
	return err
}
