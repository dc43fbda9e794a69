package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness/proc"
)

// compactedBytes is the most that is compacted at a time. It fits one segment, which both brokers replace in one step.
const compactedBytes = 512 << 20

// measureCompaction times the compaction of a partition in which each key has many records. The first round only
// warms the broker.
func (b *bench) measureCompaction(ctx context.Context, name string, rows *[2]row) error {
	requests, err := newLoad(shape{1, 1, 4, 1, 128, 100, "none", defaultKeys}.overriddenBy(shape{Codec: b.changes.Codec, Keys: b.changes.Keys}))
	if err != nil {
		return err
	}
	on, err := b.launcher.start(ctx, name, proc.Weir{}, "log.cleaner.backoff.ms=10")
	if err != nil {
		return err
	}
	defer on.discard()
	c, err := dial(on.Addr)
	if err != nil {
		return err
	}
	defer c.Close()
	for round := 0; round <= b.rounds; round++ {
		t := b.freshTopic(1)
		filled, err := t.fillOneSegment(c, requests[0], min(b.runBytes, compactedBytes))
		if err != nil {
			return on.blame(err)
		}
		took, used, err := t.compact(c, on, filled.Records)
		if err = errors.Join(err, t.delete(c), ctx.Err()); err != nil {
			return on.blame(err)
		}
		if round > 0 {
			rows[0].note(name, took.Seconds())
			rows[1].note(name, used.Seconds())
			rows[0].Details[name] = fmt.Sprintf("%d records, %d MiB", filled.Records, filled.Bytes>>20)
		}
	}
	return nil
}

// fillOneSegment makes the topic, and leaves it with a closed segment of about so many bytes.
func (t topic) fillOneSegment(c *connection, requests [][]laneBatch, bytes int64) (volume, error) {
	if err := t.create(c, nil); err != nil {
		return volume{}, err
	}
	p, err := newProducer(c, t, requests, effectsByLength{})
	if err != nil {
		return volume{}, err
	}
	if err := errors.Join(p.pump(4, time.Now().Add(time.Minute), bytes), t.set(c, "segment.ms", "1")); err != nil {
		return volume{}, err
	}
	filled := p.sent
	// Kafka takes a moment to apply a setting, and ages a segment by its records' timestamps unless the broker sets them.
	if err := t.set(c, "message.timestamp.type", "LogAppendTime"); err != nil {
		return filled, err
	}
	time.Sleep(500 * time.Millisecond)
	return filled, p.produceOne()
}

// compact turns compaction on, and returns the time and the broker's CPU time until a reader at offset 0 is taken past
// the first half of the records.
func (t topic) compact(c *connection, on *broker, records int64) (took, used time.Duration, err error) {
	syscall.Sync()
	began := time.Now()
	before, err := cpuTime(on.PID())
	if err = errors.Join(err, t.set(c, "cleanup.policy", "compact")); err != nil {
		return 0, 0, err
	}
	for ; time.Since(began) < proc.Patience; time.Sleep(10 * time.Millisecond) {
		var got map[int32]served
		err := retry(func() (err error) {
			request := fetchRequest(t, positions{0: 0}, 0)
			request.MaxBytes = 1 // one batch
			if err = c.send(request); err == nil {
				got, err = receiveRecords(c, request)
			}
			return err
		})
		if err != nil {
			return 0, 0, err
		}
		if got[0].nextOffset > records/2 {
			after, err := cpuTime(on.PID())
			return time.Since(began), after - before, err
		}
	}
	return 0, 0, fmt.Errorf("topic %s was not compacted within %v: it needs more than twice as many records as keys", t.name, proc.Patience)
}

func (t topic) set(c *connection, name, value string) error {
	response, err := call[*kmsg.IncrementalAlterConfigsResponse](c, &kmsg.IncrementalAlterConfigsRequest{
		Version: 1, Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: t.name,
			Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: name, Value: &value}},
		}},
	})
	if err != nil {
		return err
	}
	return refusal(response.Resources[0].ErrorCode, response.Resources[0].ErrorMessage)
}
