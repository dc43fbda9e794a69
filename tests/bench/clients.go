package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness/proc"
)

// Clients that must be told a number of records get so many for each of -seconds.
const (
	producedPerSecond = 1_000_000
	consumedPerSecond = 2_000_000
	echoedPerSecond   = 2_000
)

// A clientRun runs a stock client once. It returns the records that it moved, and the seconds that it took over them.
type clientRun func(t *trial, ctx context.Context, end time.Time) (records int64, seconds float64, err error)

// clientWorkloads have the clients and both brokers on their defaults.
func clientWorkloads() []workload {
	// The generator fills a consumer's topic, in batches of about the Java producer's default size.
	s := shapeOf(16, 4, 4, 16, 128, 100, "none")
	return inGroup(clientsGroup,
		newErrand("java-producer", prepareProducing((*trial).javaProduce), s, perCPUSecond),
		newErrand("java-consumer", prepareConsuming((*trial).javaConsume), s, perCPUSecond),
		newErrand("java-latency", prepareProducing((*trial).javaEcho), shapeOf(1, 1, 1, 1, 1, 100, "none"), perCPUSecond),
		newErrand("librdkafka-producer", prepareProducing((*trial).kcatProduce), s, perCPUSecond),
		newErrand("librdkafka-consumer", prepareConsuming((*trial).kcatConsume), s, perCPUSecond),
		newErrand("franz-go-producer", prepareProducing((*trial).franzProduce), s, perCPUSecond),
		newErrand("franz-go-consumer", prepareConsuming((*trial).franzConsume), s, perCPUSecond),
	)
}

func (run clientRun) once(t *trial, end time.Time) (s sample, err error) {
	ctx, cancel := context.WithDeadline(context.Background(), end.Add(proc.Patience))
	defer cancel()
	s.Records, s.Seconds, err = run(t, ctx, end)
	return s, err
}

// prepareProducing checks after each run that the topic holds what the client says it sent.
func prepareProducing(run clientRun) func(*trial) (errand, error) {
	return func(t *trial) (errand, error) {
		var stored int64
		return func(end time.Time) (sample, error) {
			s, err := run.once(t, end)
			if err != nil {
				return s, err
			}
			s.Bytes, stored = s.Records*t.recordBytes(), stored+s.Records
			_, err = t.topic.readBack(t.control, stored)
			return s, err
		}, nil
	}
}

// prepareConsuming fills the topic, and checks after each run that the client has read all of it.
func prepareConsuming(run clientRun) func(*trial) (errand, error) {
	return func(t *trial) (errand, error) {
		_, err := t.fill(t.recordsAt(consumedPerSecond) * t.recordBytes())
		if err == nil {
			_, err = t.committed(t.topic.name)
		}
		return func(end time.Time) (sample, error) {
			s, err := run.once(t, end)
			if stored := t.sent().Records; err == nil && s.Records != stored {
				err = fmt.Errorf("the client read %d records of %d", s.Records, stored)
			}
			return s, err
		}, err
	}
}

func (t *trial) recordBytes() int64 { return int64(keyBytes + t.shape.ValueBytes) }

// mostRecords is what -mib allows a run.
func (t *trial) mostRecords() int64 { return max(1, t.bench.runBytes/t.recordBytes()) }

func (t *trial) recordsAt(perSecond float64) int64 {
	return min(1+int64(perSecond*t.bench.runTime.Seconds()), t.mostRecords())
}

// output runs a program to its end.
func output(ctx context.Context, input io.Reader, program string, args ...string) ([]byte, error) {
	var complaints bytes.Buffer
	command := proc.Command(ctx, program, args...)
	command.Stdin, command.Stderr = input, &complaints
	printed, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", command, err, complaints.Bytes())
	}
	return printed, nil
}

// javaTool runs one of Kafka's tools, and returns the numbers that summary captures at its last match in the output.
func (t *trial) javaTool(ctx context.Context, class, summary string, args ...any) (numbers []float64, err error) {
	kafka, err := proc.FetchKafka(ctx)
	if err != nil {
		return nil, err
	}
	// Kafka.Tool would turn off the optimizing compiler.
	words := []string{
		"-Xmx512M", "-Duser.language=en", "-cp", kafka.Classpath, "org.apache.kafka.tools." + class,
		"--bootstrap-server", t.broker.Addr, "--topic", t.topic.name,
	}
	printed, err := output(ctx, nil, "java", slices.Concat(words, strings.Fields(fmt.Sprintln(args...)))...)
	if err != nil {
		return nil, err
	}
	matches := regexp.MustCompile(summary).FindAllSubmatch(printed, -1)
	if matches == nil {
		return nil, fmt.Errorf("%s printed no summary:\n%s", class, printed)
	}
	for _, text := range matches[len(matches)-1][1:] {
		number, parseErr := strconv.ParseFloat(string(text), 64)
		numbers, err = append(numbers, number), errors.Join(err, parseErr)
	}
	return numbers, err
}

func (t *trial) javaProduce(ctx context.Context, _ time.Time) (int64, float64, error) {
	told, err := t.javaTool(ctx, "ProducerPerformance", `(\d+) records sent, ([\d.]+) records/sec.*99th`,
		"--num-records", t.recordsAt(producedPerSecond), "--record-size", t.shape.ValueBytes, "--throughput", -1)
	if err != nil {
		return 0, 0, err
	}
	return int64(told[0]), told[0] / told[1], nil
}

// javaConsume leaves out the time that the tool took to join its group.
func (t *trial) javaConsume(ctx context.Context, _ time.Time) (int64, float64, error) {
	// The columns end: records, records a second, ms to join, ms of fetching, and two rates.
	told, err := t.javaTool(ctx, "ConsumerPerformance", `(?m), (\d+), [\d.]+, \d+, (\d+), [\d.]+, [\d.]+$`,
		"--num-records", t.sent().Records, "--group", fmt.Sprint("run-", time.Now().UnixNano()))
	if err != nil {
		return 0, 0, err
	}
	return int64(told[0]), told[1] / 1e3, nil
}

func (t *trial) javaEcho(ctx context.Context, _ time.Time) (int64, float64, error) {
	records := t.recordsAt(echoedPerSecond)
	told, err := t.javaTool(ctx, "EndToEndLatency", `Avg latency: ([\d.]+) ms`,
		"--num-records", records, "--record-size", t.shape.ValueBytes, "--producer-acks", "all")
	if err != nil {
		return 0, 0, err
	}
	return records, float64(records) * told[0] / 1e3, nil
}

// stockRecords returns the keys and values of the generator's load, for a client to send over and over.
func (t *trial) stockRecords() []kgo.Record {
	const count = 50_000
	maker, _ := newBatchMaker(shape{Partitions: 1, ValueBytes: t.shape.ValueBytes, Codec: "none"}, javaHash) // only a codec can fail
	records := make([]kgo.Record, min(count, t.mostRecords(), 1+maxLoadBytes/t.recordBytes()))
	for i := range records {
		records[i] = kgo.Record{Key: maker.keys.next(0), Value: maker.value()}
	}
	return records
}

// repeater reads as the same block, again and again while more says so.
type repeater struct {
	block, rest []byte
	more        func() bool
}

func (r *repeater) Read(into []byte) (int, error) {
	if len(r.rest) == 0 {
		if !r.more() {
			return 0, io.EOF
		}
		r.rest = r.block
	}
	n := copy(into, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// passes returns a function that allows one pass over so many records, and more until end or -mib. It counts them in sent.
func (t *trial) passes(records int, end time.Time, sent *int64) func() bool {
	return func() bool {
		if *sent > 0 && (*sent >= t.mostRecords() || time.Now().After(end)) {
			return false
		}
		*sent += int64(records)
		return true
	}
}

func (t *trial) kcatProduce(ctx context.Context, end time.Time) (sent int64, seconds float64, err error) {
	records := t.stockRecords()
	lines := repeater{more: t.passes(len(records), end, &sent)}
	for _, r := range records {
		lines.block = fmt.Appendf(lines.block, "%s\t%s\n", r.Key, r.Value)
	}
	began := time.Now()
	_, err = output(ctx, &lines, "kcat", "-P", "-b", t.broker.Addr, "-t", t.topic.name, "-K", "\t")
	return sent, time.Since(began).Seconds(), err
}

func (t *trial) kcatConsume(ctx context.Context, _ time.Time) (int64, float64, error) {
	began := time.Now()
	dots, err := output(ctx, nil, "kcat", "-C", "-q", "-b", t.broker.Addr, "-t", t.topic.name, "-c", fmt.Sprint(t.sent().Records), "-f", ".")
	return int64(len(dots)), time.Since(began).Seconds(), err
}

func (t *trial) franzProduce(ctx context.Context, end time.Time) (sent int64, seconds float64, err error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(t.broker.Addr), kgo.DefaultProduceTopic(t.topic.name))
	if err != nil {
		return 0, 0, err
	}
	defer client.Close()
	records := t.stockRecords()
	first, began := kgo.AbortingFirstErrPromise(client), time.Now()
	for more := t.passes(len(records), end, &sent); more(); {
		for _, r := range records {
			client.Produce(ctx, &r, first.Promise())
		}
	}
	err = errors.Join(client.Flush(ctx), first.Err())
	return sent, time.Since(began).Seconds(), err
}

func (t *trial) franzConsume(ctx context.Context, _ time.Time) (read int64, seconds float64, err error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(t.broker.Addr), kgo.ConsumeTopics(t.topic.name))
	if err != nil {
		return 0, 0, err
	}
	defer client.Close()
	began := time.Now()
	for stored := t.sent().Records; read < stored && err == nil; {
		fetched := client.PollFetches(ctx)
		read, err = read+int64(fetched.NumRecords()), fetched.Err()
	}
	return read, time.Since(began).Seconds(), err
}
