package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The sizes that a batch may be limited to. The default fits a topic with Kafka's max.message.bytes.
const (
	LeastBatchBytes   = 1024
	DefaultBatchBytes = 1 << 20
	MostBatchBytes    = 32 << 20
)

const (
	// batchOverhead and headerOverhead are more than the framing of a batch of one record, and of one header.
	batchOverhead, headerOverhead = 128, 10
	// jsonGrowth is how many bytes JSON takes for one, at worst.
	jsonGrowth = len(`\u0000`)
)

// Production is what `weir produce` is asked to do.
type Production struct {
	Topic string
	// Input has a value on each line, unless it is one Whole value or its lines are records FromJSON.
	Input           io.Reader
	Whole, FromJSON bool
	// Key is every record's, unless each line has its own before KeySeparator.
	Key          []byte
	KeySeparator string
	Headers      []kgo.RecordHeader
	// Partition is nil to choose by the key.
	Partition  *int32
	BatchBytes int
}

// Header takes one NAME=VALUE.
func (p *Production) Header(text string) error {
	name, value, found := strings.Cut(text, "=")
	if !found || name == "" {
		return errors.New("give it as NAME=VALUE")
	}
	p.Headers = append(p.Headers, kgo.RecordHeader{Key: name, Value: []byte(value)})
	return nil
}

type produced struct {
	Topic   string `json:"topic"`
	Records int64  `json:"records"`
}

// Produce stores the input's records, and stops at the first that it cannot read or store.
func (k Kafka) Produce(ctx context.Context, p Production) error {
	options := append(boundedDelivery(), kgo.DefaultProduceTopic(p.Topic), kgo.ProducerBatchMaxBytes(int32(p.BatchBytes)))
	if p.Partition != nil {
		options = append(options, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	}
	client, err := k.connect(ctx, options...)
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := partitionCount(ctx, client, p.Topic, p.Partition); err != nil {
		return err
	}

	var stored atomic.Int64
	sending, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	// A read of the input cannot be interrupted, so a refusal must not wait for it.
	read := make(chan error, 1)
	go func() {
		read <- p.readEach(sending, func(line int, record *kgo.Record) {
			client.Produce(ctx, record, func(_ *kgo.Record, err error) {
				if err != nil {
					fail(fmt.Errorf("record %d failed: %w", line, adviseProducer(err)))
				} else {
					stored.Add(1)
				}
			})
		})
	}()
	select {
	case err = <-read:
	case <-sending.Done():
	}
	if err := errors.Join(err, client.Flush(ctx), context.Cause(sending)); err != nil {
		return fmt.Errorf("%w\nThe broker acknowledged %s", err, counted(stored.Load(), "record"))
	}
	return k.Print(produced{p.Topic, stored.Load()}, func(page *Page) {
		page.Line("Stored %s in topic %s.", counted(stored.Load(), "record"), p.Topic)
	})
}

func adviseProducer(err error) error {
	switch {
	case errors.Is(err, kerr.MessageTooLarge):
		return fmt.Errorf("%w\nRaise the topic's max.message.bytes, or lower --batch-bytes to it", err)
	case errors.Is(err, kgo.ErrRecordTimeout):
		return Fail(ExitUnreachable, "%w\nThe broker did not take it within %v: see its log", err, deliveryPatience)
	}
	return err
}

// readEach sends each record of the input, with its number, until ctx ends.
func (p Production) readEach(ctx context.Context, send func(int, *kgo.Record)) error {
	scanner := bufio.NewScanner(p.Input)
	scanner.Buffer(nil, jsonGrowth*p.BatchBytes)
	scanner.Split(p.split)
	line := 1
	for ; scanner.Scan() && ctx.Err() == nil; line++ {
		record, err := p.record(append([]byte{}, scanner.Bytes()...))
		if err != nil {
			return fmt.Errorf("record %d: %w", line, err)
		}
		send(line, record)
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("record %d: %w", line, p.tooLarge())
	}
	return scanner.Err()
}

// split differs from bufio.ScanLines in keeping a carriage return, which is part of the value.
func (p Production) split(data []byte, atEOF bool) (int, []byte, error) {
	if end := bytes.IndexByte(data, '\n'); end >= 0 && !p.Whole {
		return end + 1, data[:end], nil
	}
	if atEOF && (p.Whole || len(data) > 0) {
		return len(data), append([]byte{}, data...), bufio.ErrFinalToken
	}
	return 0, nil, nil
}

func (p Production) record(text []byte) (record *kgo.Record, err error) {
	record = &kgo.Record{Key: p.Key, Value: text}
	if p.FromJSON {
		if record, err = parseRecord(text); err != nil {
			return nil, err
		}
	} else if p.KeySeparator != "" {
		var found bool
		if record.Key, record.Value, found = bytes.Cut(text, []byte(p.KeySeparator)); !found {
			return nil, fmt.Errorf("it has no %q after its key", p.KeySeparator)
		}
	}
	if p.Partition != nil {
		record.Partition = *p.Partition
	}
	record.Headers = append(record.Headers, p.Headers...)
	size := batchOverhead + len(record.Key) + len(record.Value)
	for _, h := range record.Headers {
		size += headerOverhead + len(h.Key) + len(h.Value)
	}
	if size > p.BatchBytes {
		return nil, p.tooLarge()
	}
	return record, nil
}

func (p Production) tooLarge() error {
	return fmt.Errorf("it does not fit in a batch of %s bytes: raise --batch-bytes, and the topic's max.message.bytes", number(p.BatchBytes))
}
