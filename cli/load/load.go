// Package load sends dummy records to a topic of any Kafka broker, reads them back in a group, and measures both.
package load

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Plan is the load to make.
type Plan struct {
	Topic, Group string
	Partitions   int32
	// Rate is records a second, or 0 for as many as the broker takes. Size is a value's bytes, at least LeastSize.
	Rate, Size int
	// Keys is how many there are, or 0 for records without one. Distribution is one of Distributions.
	Keys         int
	Distribution string
	Consumers    int
	// Cost is how long a consumer takes over each record.
	Cost time.Duration
	// Duration is how long to produce, and Drain how long the consumers then get to catch up.
	Duration, Drain time.Duration
}

// Side is what the producer or the consumers have done.
type Side struct {
	Records          int64   `json:"records"`
	Seconds          float64 `json:"seconds"`
	RecordsPerSecond float64 `json:"records_per_second"`
	// BytesPerSecond counts values only.
	BytesPerSecond float64 `json:"bytes_per_second"`
	// Latency runs from when a record was due to be sent, so that a stall counts against every record that it delays.
	Latency *Latency `json:"latency_ms,omitempty"`
}

// Lag is how many acknowledged records the consumers had not finished.
type Lag struct {
	Peak int64 `json:"peak"`
	// AtStop is when the last record was acknowledged, and Left after the drain.
	AtStop int64 `json:"at_stop"`
	Left   int64 `json:"left"`
}

// Result is what a run measured. Without consumers it has only Produced.
type Result struct {
	Produced Side  `json:"produced"`
	Consumed *Side `json:"consumed,omitempty"`
	Lag      *Lag  `json:"lag,omitempty"`
}

// Progress is the totals so far.
type Progress struct {
	Elapsed                 time.Duration
	Produced, Consumed, Lag int64
}

// NewClient returns a client of the broker under load.
type NewClient func(...kgo.Opt) (*kgo.Client, error)

const (
	sampleEvery = 10 * time.Millisecond
	reportEvery = time.Second
)

type run struct {
	Plan
	// id tells this run's records from others in the topic. Their times count from epoch.
	id                 uint64
	epoch              time.Time
	produced, consumed histogram
	fail               context.CancelCauseFunc
}

// Run makes the load, and reports its progress each second. If ctx ends first, it returns what it has measured.
func Run(ctx context.Context, plan Plan, newClient NewClient, report func(Progress)) (Result, error) {
	r := &run{Plan: plan, id: rand.Uint64(), epoch: time.Now()}
	running, fail := context.WithCancelCause(ctx)
	r.fail = fail
	var workers sync.WaitGroup
	defer workers.Wait()
	defer fail(nil)
	producer, err := newClient(kgo.DefaultProduceTopic(plan.Topic), kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		return Result{}, err
	}
	defer producer.Close()
	if err := r.startConsumers(running, &workers, newClient); err != nil {
		return Result{}, err
	}
	sent := make(chan struct{})
	workers.Go(func() {
		defer close(sent)
		r.produce(running, producer)
	})
	result := r.watch(running, sent, report)
	if ctx.Err() != nil {
		return result, nil
	}
	return result, context.Cause(running)
}

// watch samples the run until the consumers have caught up or had their time.
func (r *run) watch(ctx context.Context, sent <-chan struct{}, report func(Progress)) (result Result) {
	start, lag := time.Now(), Lag{}
	samples, reports := time.NewTicker(sampleEvery), time.NewTicker(reportEvery)
	defer samples.Stop()
	defer reports.Stop()
	sample := func() Progress {
		now := Progress{Elapsed: time.Since(start), Produced: r.produced.total.Load(), Consumed: r.consumed.total.Load()}
		if r.Consumers > 0 {
			now.Lag = max(0, now.Produced-now.Consumed)
		}
		lag.Peak, lag.Left = max(lag.Peak, now.Lag), now.Lag
		return now
	}
	until := func(done func() bool) {
		for sample(); !done() && ctx.Err() == nil; sample() {
			select {
			case <-samples.C:
			case <-reports.C:
				report(sample())
			}
		}
	}
	until(func() bool { return closed(sent) })
	lag.AtStop, result.Produced = sample().Lag, r.side(&r.produced, start)
	if r.Consumers > 0 {
		deadline := time.Now().Add(r.Drain)
		until(func() bool { return lag.Left == 0 || time.Now().After(deadline) })
		result.Consumed, result.Lag = new(r.side(&r.consumed, start)), &lag
	}
	return result
}

func (r *run) side(h *histogram, start time.Time) Side {
	records, seconds := h.total.Load(), time.Since(start).Seconds()
	rate := float64(records) / seconds
	return Side{Records: records, Seconds: seconds, RecordsPerSecond: rate, BytesPerSecond: rate * float64(r.Size), Latency: h.latency()}
}

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// sleepUntil returns false if ctx has ended.
func sleepUntil(ctx context.Context, moment time.Time) bool {
	if wait := time.Until(moment); wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
