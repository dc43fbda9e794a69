package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"weir/tests/harness/proc"
)

// stopwatch times a producer's requests. A nil one does nothing.
type stopwatch struct {
	started []time.Time
	seconds []float64
}

func (w *stopwatch) start() {
	if w != nil {
		w.started = append(w.started, time.Now())
	}
}

func (w *stopwatch) stop() {
	if w != nil {
		w.seconds, w.started = append(w.seconds, time.Since(w.started[0]).Seconds()), w.started[1:]
	}
}

// percentile sorts its values.
func percentile(values []float64, share float64) float64 {
	slices.Sort(values)
	return values[int(math.Ceil(share*float64(len(values))))-1]
}

// measureWriteBehind makes one long run for each row: of batches that go straight to their segments, and of batches
// that go through the journal.
func (b *bench) measureWriteBehind(ctx context.Context, name string, rows *[2]row) error {
	on, err := b.launcher.start(ctx, name, proc.Weir{Env: b.profileEnv(workload{name: rows[0].Name})})
	if err != nil {
		return err
	}
	defer on.discard()
	for i, s := range []shape{keyedShape, keyedShape.overriddenBy(shape{Records: 16})} {
		if !b.wants(rows[i]) {
			continue
		}
		interval := map[string]settings{weirName: {"flush.policy": "interval"}}
		c, err := b.newContest(newWorkload(rows[i].Name, producing, s.overriddenBy(b.changes), interval, perSecond, 0))
		if err != nil {
			return err
		}
		if c.running = []*broker{on}; name == kafkaName {
			b.kafka = on
			rows[i].KafkaStillWarming, err = c.warmKafka(ctx, b.warm)
			b.kafka = nil
		}
		if err == nil {
			err = c.onFreshTopic(ctx, on, func(t *trial) error { return c.runLong(t, &rows[i]) })
		}
		if err != nil {
			return on.blame(err)
		}
	}
	if name == weirName {
		return on.blame(on.Stop())
	}
	return nil
}

func (c *contest) runLong(t *trial, r *row) error {
	const longer = 8
	bytes := min(longer*c.runBytes, 2*maxRunMebibytes<<20)
	if err := errors.Join(awaitIdle(t.broker), recyclePages(c.launcher.dir, bytes)); err != nil {
		return err
	}
	for _, p := range t.producers {
		p.stopwatch = &stopwatch{}
	}
	s, err := t.run(longer*c.runTime, bytes)
	if err != nil {
		return err
	}
	var delays []float64
	for _, p := range t.producers {
		delays = append(delays, p.stopwatch.seconds...)
	}
	r.note(t.broker.name, percentile(delays, 0.999))
	r.Details[t.broker.name] = fmt.Sprintf("median %s at %s", formatSeconds(median(delays)), formatRate(float64(s.Bytes)/s.Seconds))
	return nil
}

func formatRate(bytesPerSecond float64) string { return fmt.Sprintf("%.0f MB/s", bytesPerSecond/1e6) }
