package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// tailShare is how many times as large a replayed topic's history is as its tail.
const tailShare = 8

// history is a filled topic: its older part, which a replay finds evicted, and its tail, which is cached.
type history struct {
	*store
	all, older, tail stretches
	olderEnds        []int64
}

func (s *store) newHistory(ctx context.Context) (h history, err error) {
	h.store = s
	grow := func(bytes int64) (ends []int64, files stretches, err error) {
		if ends, err = s.fill(bytes); err != nil {
			return nil, nil, err
		}
		// A stop writes out all that is buffered.
		if _, err = s.restart(ctx); err == nil {
			files, err = segmentsOf(s.broker)
		}
		return ends, files, err
	}
	if h.olderEnds, h.older, err = grow(s.bench.runBytes); err == nil {
		_, h.all, err = grow(s.bench.runBytes / tailShare)
	}
	h.tail = h.all.since(h.older)
	return h, err
}

// chill restarts the broker, which then has every checksum to check, and leaves only the tail in the page cache.
func (h history) chill(ctx context.Context) error {
	if _, err := h.restart(ctx); err != nil {
		return err
	}
	if err := h.all.evict(); err != nil {
		return err
	}
	return errors.Join(h.tail.load(), recyclePages(h.broker.dir, h.older.bytes()))
}

// replayOlder is a new consumer that reads the evicted part. It returns the seconds that it took.
func (h history) replayOlder() (float64, error) {
	c, err := dialBlocking(h.broker.Addr)
	if err != nil {
		return 0, err
	}
	defer c.Close()
	at := positions{}
	for partition, end := range h.olderEnds {
		if end > 0 {
			at[int32(partition)] = 0
		}
	}
	began := time.Now()
	for len(at) > 0 {
		got, err := fetch(c, h.topic, at)
		if err != nil {
			return 0, err
		}
		for partition, s := range got {
			if want := s.nextOffset - at[partition]; s.records != want {
				return 0, fmt.Errorf("partition %d served %d records for %d offsets", partition, s.records, want)
			}
			if at[partition] = s.nextOffset; s.nextOffset >= h.olderEnds[partition] {
				delete(at, partition)
			}
		}
	}
	return time.Since(began).Seconds(), nil
}

// measureReplay takes the rate of a replay, and then what is left in the page cache.
func (s *store) measureReplay(ctx context.Context, rows *[2]row) error {
	h, err := s.newHistory(ctx)
	if err != nil {
		return err
	}
	var rates, diskRates, warmRates []float64
	for range s.bench.rounds {
		if err := h.chill(ctx); err != nil {
			return err
		}
		diskRate, diskErr := h.older.diskRate()
		seconds, replayErr := h.replayOlder()
		kept, tailErr := h.tail.cachedBytes()
		left, olderErr := h.older.cachedBytes()
		loadErr := h.older.load()
		warmSeconds, warmErr := h.replayOlder()
		if err := errors.Join(diskErr, replayErr, tailErr, olderErr, loadErr, warmErr); err != nil {
			return err
		}
		rate := float64(h.older.bytes()) / seconds
		rates, diskRates = append(rates, rate), append(diskRates, diskRate)
		warmRates = append(warmRates, float64(h.older.bytes())/warmSeconds)
		rows[0].note(weirName, rate/diskRate)
		rows[1].note(weirName, float64(kept)/float64(h.tail.bytes()))
		rows[1].Details[weirName] = fmt.Sprintf("the replay left %d of its %d MiB cached", left>>20, h.older.bytes()>>20)
	}
	rows[0].Details[weirName] = fmt.Sprintf("%s of %s; %s from the page cache", formatRate(median(rates)), formatRate(median(diskRates)), formatRate(median(warmRates)))
	return nil
}

// measureLive runs the row latency on a second topic, first alone and then during a replay: unsynced, and on the defaults.
func (s *store) measureLive(ctx context.Context, rows *[2]row) error {
	// The live consumer must not wait in this process for the one that replays.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2))
	h, err := s.newHistory(ctx)
	if err != nil {
		return err
	}
	for i, topic := range []map[string]settings{unsyncedTopic, nil} {
		if !s.bench.wants(rows[i]) {
			continue
		}
		c, err := s.bench.newContest(newWorkload(rows[i].Name, echoing, shapeOf(1, 1, 1, 1, 1, 100, "none"), topic, tailLatency, 0))
		if err != nil {
			return err
		}
		var alone, beside []float64
		for range s.bench.rounds {
			if err := h.chill(ctx); err != nil {
				return err
			}
			err := c.onFreshTopic(ctx, s.broker, func(live *trial) error {
				without, aloneErr := live.echo(time.Now().Add(s.bench.runTime))
				with, err := h.echoDuringReplay(live)
				alone, beside = append(alone, without), append(beside, with)
				return errors.Join(aloneErr, err)
			})
			if err != nil {
				return err
			}
			rows[i].note(weirName, beside[len(beside)-1]/alone[len(alone)-1])
		}
		rows[i].Details[weirName] = formatSeconds(median(beside)) + " against " + formatSeconds(median(alone))
	}
	return nil
}

func (h history) echoDuringReplay(live *trial) (float64, error) {
	var replaying errgroup.Group
	var over atomic.Bool
	replaying.Go(func() error {
		defer over.Store(true)
		_, err := h.replayOlder()
		return err
	})
	p99, err := live.echoWhile(time.Now().Add(time.Minute), func() bool { return !over.Load() })
	return p99, errors.Join(err, replaying.Wait())
}
