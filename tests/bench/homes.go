package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"weir/core/home"
	"weir/tests/harness/proc"
)

const (
	// Fewer keys would make no file, and more would not fit the disk that the benchmark asks for.
	fewestHomes, mostHomes = 50_000, 40_000_000
	partitionsBeforeCut    = 48
	// mostLoadKeys bounds the keys of the timed load. Their slots are still too many for the processor's caches.
	mostLoadKeys = 2_000_000
)

// homesWorkload is the keyed workload, on a topic that keeps its keys at home.
var homesWorkload = workload{
	name: "homes", activity: producing, shape: keyedShape,
	settings: map[string]settings{weirName: {"flush.policy": "os", "partitioner": "sticky"}},
}

// homesFigures is what was measured with one number of keys.
type homesFigures struct {
	Keys, TableBytes, MappedBytes float64
	// Anonymous memory: before the change, right after it, and after the timed runs.
	HeapBefore, HeapAfterCut, HeapUnderLoad float64
	BuildSeconds                            float64
	// The longest that a running producer waited for an acknowledgement, before the change and during it.
	QuietWaitSeconds, CutWaitSeconds float64
	// Without the table, the Java client's batches are stored whole. All the others are split.
	Java, Librdkafka tableCost
}

// tableCost is the timed runs of one load, on a topic with the table and on one without.
type tableCost struct{ With, Without []sample }

// homesTrial is a topic that has been filled with distinct keys.
type homesTrial struct {
	*trial
	figures homesFigures
}

func (b *bench) measureHomes(ctx context.Context, keys int) (figures homesFigures, err error) {
	c := &contest{bench: b, workload: homesWorkload, lastBytes: map[*broker]int64{}}
	weir, err := b.launcher.start(ctx, weirName, proc.Weir{Env: b.profileEnv(c.workload)})
	if err != nil {
		return figures, err
	}
	defer weir.discard()
	defer func() { err = weir.blame(err) }()
	c.running = []*broker{weir}
	h := &homesTrial{trial: &trial{workload: c.workload, broker: weir, topic: b.freshTopic(partitionsBeforeCut)}}
	progress("%d keys: filling the topic", keys)
	if err := h.fill(ctx, keys); err != nil {
		return figures, err
	}
	progress("%d keys: growing it", keys)
	if err := errors.Join(h.cut(), h.weigh()); err != nil {
		return figures, err
	}
	progress("%d keys: timing producers", keys)
	if err := h.topic.set(h.control, "flush.policy", "os"); err != nil {
		return figures, err
	}
	if h.figures.Java, err = h.cost(ctx, c, javaHash); err != nil {
		return figures, err
	}
	if h.figures.Librdkafka, err = h.cost(ctx, c, librdkafkaHash); err != nil {
		return figures, err
	}
	h.figures.HeapUnderLoad, err = anonymousBytes(weir.PID())
	return h.figures, errors.Join(err, h.close(), weir.Stop())
}

// fill stores one record for each of at least that many keys, on a routed topic with the default flush policy.
func (h *homesTrial) fill(ctx context.Context, keys int) (err error) {
	const keysAtOnce = 100_000
	if h.control, err = h.connect(); err != nil {
		return err
	}
	if err := h.topic.create(h.control, settings{"partitioner": "sticky"}); err != nil {
		return err
	}
	s := h.shape.overriddenBy(shape{Partitions: partitionsBeforeCut})
	s.Connections = 1
	maker, err := newBatchMaker(s, javaHash)
	for left := keys; left > 0 && err == nil; left = keys - int(h.sent().Records) {
		if err := h.replaceProducers(maker.deal(min(left, keysAtOnce))); err != nil {
			return err
		}
		p, all := h.producers[0], int64(0)
		for _, f := range p.frames {
			all += int64(len(f.bytes))
		}
		err = errors.Join(p.pump(s.InFlight, time.Now().Add(proc.Patience), all), ctx.Err())
	}
	h.figures.Keys = float64(h.sent().Records)
	return err
}

// cut grows the topic under a producer that sends known keys, one small request at a time.
func (h *homesTrial) cut() (err error) {
	const quiet, afterwards = time.Second, 100 * time.Millisecond
	steady, err := newLoad(shape{Partitions: partitionsBeforeCut, Connections: 1, Batches: 4, Records: 10, ValueBytes: 100, Codec: "none", Keys: 20_000})
	if err != nil {
		return err
	}
	syscall.Sync()
	if err := errors.Join(h.replaceProducers(steady), awaitIdle(h.broker)); err != nil {
		return err
	}
	f, p, began := &h.figures, h.producers[0], time.Now()
	if f.QuietWaitSeconds, err = p.longestWait(func() bool { return time.Since(began) < quiet }); err != nil {
		return err
	}
	if f.HeapBefore, err = anonymousBytes(h.broker.PID()); err != nil {
		return err
	}
	var grown atomic.Bool
	var growth errgroup.Group
	growth.Go(func() error {
		defer grown.Store(true)
		began := time.Now()
		err := h.topic.grow(h.control, h.shape.Partitions)
		f.BuildSeconds = time.Since(began).Seconds()
		time.Sleep(afterwards) // the first use of the table counts too
		return err
	})
	f.CutWaitSeconds, err = p.longestWait(func() bool { return !grown.Load() })
	err = errors.Join(err, growth.Wait())
	h.topic.partitions = h.shape.Partitions
	return err
}

// longestWait sends a request every millisecond or so, and returns the most seconds that one took to be acknowledged.
func (p *producer) longestWait(more func() bool) (longest float64, err error) {
	for ; err == nil && more(); time.Sleep(time.Millisecond) {
		began := time.Now()
		err = p.produceOne()
		longest = max(longest, time.Since(began).Seconds())
	}
	return longest, err
}

// weigh finds the size of the table, and where the broker keeps it.
func (h *homesTrial) weigh() error {
	dir := filepath.Join(h.broker.DataDir, home.Dir)
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		info, err := file.Info()
		if err != nil {
			return err
		}
		h.figures.TableBytes += float64(info.Size())
	}
	if h.figures.MappedBytes, err = mappedBytes(h.broker.PID(), dir); err != nil {
		return err
	}
	h.figures.HeapAfterCut, err = anonymousBytes(h.broker.PID())
	return err
}

// cost takes turns between the grown topic and a new one of the same count, which has no table.
func (h *homesTrial) cost(ctx context.Context, c *contest, hash kgo.Partitioner) (cost tableCost, err error) {
	maker, err := newBatchMaker(h.shape, hash)
	if err != nil {
		return cost, err
	}
	// Lanes fill unevenly, so a load of all the keys would reach some that the table lacks.
	c.requests = maker.deal(min(int(h.figures.Keys)*9/10, mostLoadKeys))
	if err := h.replaceProducers(c.requests); err != nil {
		return cost, err
	}
	timeInto := func(samples *[]sample) func(*trial) error {
		return func(t *trial) error {
			s, err := c.timedRun(t)
			*samples = append(*samples, s)
			return err
		}
	}
	for range c.rounds {
		if err := errors.Join(c.onFreshTopic(ctx, h.broker, timeInto(&cost.Without)), timeInto(&cost.With)(h.trial)); err != nil {
			return cost, err
		}
	}
	return cost, nil
}
