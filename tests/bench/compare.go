package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"weir/tests/harness/proc"
)

const (
	// fetchedBytes is the size of a topic that is fetched: too large for the processor's caches.
	fetchedBytes = 512 << 20
	// firstWarmFactor stretches the first warm-up, which also compiles the code that all workloads share.
	firstWarmFactor = 3
)

// bench runs workloads. Kafka lives through all of them and so stays warm; Weir starts afresh for each.
type bench struct {
	options
	launcher launcher
	kafka    *broker
	topics   int
	result   report
}

// contest is one workload under way.
type contest struct {
	*bench
	workload  workload
	requests  load
	running   []*broker
	lastBytes map[*broker]int64 // the size of each broker's latest run
	remarks   map[string]string // by broker name, from its first trial
}

func (b *bench) newContest(w workload) (c *contest, err error) {
	if w.newKeys && w.shape.Codec != "none" {
		return nil, errors.New("the generator cannot change the keys in compressed batches: leave out -codec")
	}
	c = &contest{bench: b, workload: w, lastBytes: map[*broker]int64{}, remarks: map[string]string{}}
	c.requests, err = newLoad(w.shape)
	return c, err
}

// startWeir adds a new Weir to the running brokers. The caller must discard it.
func (c *contest) startWeir(ctx context.Context) (*broker, error) {
	weir, err := c.launcher.withTLS(c.workload.overTLS).start(ctx, weirName, proc.Weir{Env: c.profileEnv(c.workload)})
	if err == nil {
		c.running = append(c.running, weir)
	}
	return weir, err
}

func (b *bench) compare(ctx context.Context, w workload) (r row, err error) {
	r = newRow(w.name, w.unit, w.goal)
	r.Shape = &w.shape
	progress("%s: %v", w.name, w.shape)
	c, err := b.newContest(w)
	if err != nil {
		return r, err
	}
	r.Details = c.remarks
	warmFor := b.warm
	if b.runs(kafkaName) {
		if b.kafka == nil {
			warmFor *= firstWarmFactor
			needsTLS := slices.ContainsFunc(allWorkloads(), func(w workload) bool { return w.overTLS && slices.Contains(b.only, w.name) })
			if b.kafka, err = b.launcher.withTLS(needsTLS).start(ctx, kafkaName, proc.Weir{}); err != nil {
				return r, err
			}
		}
		c.running = append(c.running, b.kafka)
		if r.KafkaStillWarming, err = c.warmKafka(ctx, warmFor); err != nil {
			return r, b.kafka.blame(err)
		}
	}
	if !b.runs(weirName) {
		return r, c.alternate(ctx, &r)
	}
	weir, err := c.startWeir(ctx)
	if err != nil {
		return r, err
	}
	defer weir.discard()
	if err := c.prepareWeir(ctx, weir); err != nil {
		return r, weir.blame(err)
	}
	if err := c.alternate(ctx, &r); err != nil {
		return r, err
	}
	return r, weir.blame(weir.Stop())
}

func (b *bench) profileEnv(w workload) []string {
	if b.profileDir == "" {
		return nil
	}
	return []string{"WEIR_CPU_PROFILE=" + filepath.Join(b.profileDir, w.name+".prof")}
}

// discardKafka frees the machine of Kafka. The next workload would start another.
func (b *bench) discardKafka() {
	if b.kafka != nil {
		b.kafka.discard()
		b.kafka = nil
	}
}

func (b *bench) freshTopic(partitions int) topic {
	b.topics++
	return topic{fmt.Sprintf("bench%05d", b.topics), partitions}
}

// onFreshTopic calls use with an open trial, and deletes its topic afterwards.
func (c *contest) onFreshTopic(ctx context.Context, on *broker, use func(*trial) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	t := &trial{workload: c.workload, bench: c.bench, requests: c.requests, broker: on, topic: c.freshTopic(c.workload.shape.Partitions)}
	err := t.open()
	if t.remark != "" && c.remarks[on.name] == "" {
		c.remarks[on.name] = t.remark
	}
	if err == nil {
		err = use(t)
	}
	return errors.Join(err, t.close())
}

// timedRun first brings the machine to the same state for every run: both brokers idle, nothing left to write back,
// and enough freshly freed pages for what the run will write.
func (c *contest) timedRun(t *trial) (sample, error) {
	if err := awaitIdle(c.running...); err != nil {
		return sample{}, err
	}
	syscall.Sync()
	if err := recyclePages(c.launcher.dir, min(c.runBytes, 2*c.lastBytes[t.broker])); err != nil {
		return sample{}, err
	}
	return c.run(t)
}

func (c *contest) run(t *trial) (sample, error) {
	s, err := t.run(c.runTime, c.runBytes)
	c.lastBytes[t.broker] = s.Bytes
	return s, err
}

// warmKafka loads Kafka until its score stops improving, and reports whether the time ran out first.
func (c *contest) warmKafka(ctx context.Context, limit time.Duration) (stillWarming bool, err error) {
	var merits []float64
	deadline := time.Now().Add(limit)
	more := func() bool { return len(merits) == 0 || !levelled(merits) && time.Now().Before(deadline) }
	for err == nil && more() {
		// A topic serves for several runs, since making and deleting a wide one warms nothing that is timed.
		// It is replaced before it holds enough to set off the kernel's write-back.
		err = c.onFreshTopic(ctx, c.kafka, func(t *trial) error {
			for written := int64(0); more() && written < c.runBytes/2+1; {
				s, err := c.run(t)
				if err = errors.Join(err, ctx.Err()); err != nil {
					return err
				}
				written += s.Bytes
				score := c.workload.unit.score(s)
				merits = append(merits, c.workload.unit.merit(score))
				progress("  warming kafka: %s", c.workload.unit.format(score))
			}
			return nil
		})
	}
	return !levelled(merits), err
}

// levelled reports whether the latest runs have failed to beat the best of those before them.
func levelled(merits []float64) bool {
	const latest, noise = 4, 1.02
	earlier := len(merits) - latest
	return earlier >= 2 && slices.Max(merits[earlier:]) <= noise*slices.Max(merits[:earlier])
}

// loadPlugin loads the workload's partitioner, if it has one.
func (c *contest) loadPlugin(ctx context.Context, weir *broker) error {
	if c.workload.settings[weirName]["partitioner"] != scaffoldName {
		return nil
	}
	return c.launcher.loadScaffold(ctx, weir)
}

// prepareWeir gives Weir its plugin, and one run that does not count.
func (c *contest) prepareWeir(ctx context.Context, weir *broker) error {
	if err := c.loadPlugin(ctx, weir); err != nil {
		return err
	}
	return c.onFreshTopic(ctx, weir, func(t *trial) error {
		_, err := c.run(t)
		return err
	})
}

func (c *contest) alternate(ctx context.Context, r *row) error {
	for round := 1; round <= c.rounds; round++ {
		for _, on := range c.running {
			err := c.onFreshTopic(ctx, on, func(t *trial) error {
				s, err := c.timedRun(t)
				if err != nil {
					return err
				}
				score := c.workload.unit.score(s)
				r.Samples[on.name] = append(r.Samples[on.name], s)
				r.Scores[on.name] = append(r.Scores[on.name], score)
				if c.workload.group == clientsGroup {
					r.Details[on.name] = perSecond.format(perSecond.medianOf(r.Samples[on.name])) + " a second"
				}
				progress("  round %d, %s: %s (%d records in %.2f s and %.2f CPU-s)",
					round, on.name, c.workload.unit.format(score), s.Records, s.Seconds, s.CPUSeconds)
				return nil
			})
			if err != nil {
				return on.blame(err)
			}
		}
	}
	return nil
}
