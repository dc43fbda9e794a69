package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"
)

var (
	shareOfDisk  = unit{"share of the disk's sequential rate", false, nil, formatShare}
	shareOfTail  = unit{"share of the tail still cached", false, nil, formatShare}
	delayGrowth  = unit{"live p99, against none replaying", true, nil, formatGrowth}
	startGrowth  = unit{"start-up time, against a tenth of the bytes", true, nil, formatGrowth}
	diskReads    = unit{"read from the disk", true, nil, func(bytes float64) string { return fmt.Sprintf("%.0f B", bytes) }}
	produceDelay = unit{"p99.9 of Produce", true, nil, formatSeconds}
)

// These two round against Weir, so that a miss never reads as the goal.
func formatShare(share float64) string   { return fmt.Sprintf("%.1f%%", math.Floor(share*1000)/10) }
func formatGrowth(factor float64) string { return fmt.Sprintf("%.2fx", math.Ceil(factor*100)/100) }

// newBoundedRow is a row of Weir alone, whose goal is a score and not a ratio to Kafka's.
func newBoundedRow(name string, u unit, bound float64) row {
	r := newRow(name, u, bound)
	r.Bounded = true
	return r
}

// verdictOnBound returns the cells Goal and Met of a bounded row.
func (r *row) verdictOnBound() (goal, met string) {
	score, measured := r.Medians[weirName]
	goal, within := "at least ", score >= r.Goal
	if r.Unit.lessIsBetter {
		goal, within = "at most ", score <= r.Goal
	}
	switch goal += r.Unit.format(r.Goal); {
	case r.Failure != "":
		return goal, "failed"
	case !measured:
		return goal, ""
	case within:
		return goal, "yes"
	}
	return goal, "no"
}

func diskPairs() []sizePair {
	replay := func(name string, s shape) sizePair {
		return sizePair{diskGroup, func() [2]row {
			return [2]row{newBoundedRow(name, shareOfDisk, 0.8), newBoundedRow(name+"-tail", shareOfTail, 1)}
		}, onWeir(s, (*store).measureReplay)}
	}
	return []sizePair{
		replay("cold-replay", narrowShape),
		replay("cold-replay-wide", keyedShape),
		{diskGroup, func() [2]row {
			return [2]row{newBoundedRow("cold-replay-live", delayGrowth, 2), newBoundedRow("cold-replay-live-durable", delayGrowth, 2)}
		}, onWeir(narrowShape, (*store).measureLive)},
		{diskGroup, func() [2]row {
			return [2]row{newRow("write-behind", produceDelay, 2), newRow("write-behind-small", produceDelay, 2)}
		}, (*bench).measureWriteBehind},
		{diskGroup, func() [2]row {
			// The bound on the start leaves room for the noise in timing a few milliseconds.
			return [2]row{newBoundedRow("warm-restart", diskReads, 0), newBoundedRow("warm-restart-time", startGrowth, 1.25)}
		}, onWeir(keyedShape, (*store).measureRestart)},
	}
}

var narrowShape = shapeOf(1, 4, 4, 1, 128, 100, "none")

// store is a Weir of its own with one topic, on the default settings.
type store struct{ *trial }

// onWeir returns a measure that leaves Kafka out.
func onWeir(s shape, measure func(store *store, ctx context.Context, rows *[2]row) error) func(*bench, context.Context, string, *[2]row) error {
	return func(b *bench, ctx context.Context, name string, rows *[2]row) error {
		if name != weirName {
			return nil
		}
		c, err := b.newContest(workload{name: rows[0].Name, shape: s.overriddenBy(b.changes)})
		if err != nil {
			return err
		}
		weir, err := c.startWeir(ctx)
		if err != nil {
			return err
		}
		defer weir.discard()
		err = c.onFreshTopic(ctx, weir, func(t *trial) error { return measure(&store{t}, ctx, rows) })
		return weir.blame(errors.Join(err, weir.Stop()))
	}
}

// restart stops the broker in good order, and returns the seconds that the next takes to answer.
func (s *store) restart(ctx context.Context) (float64, error) {
	if err := s.broker.Stop(); err != nil {
		return 0, err
	}
	began := time.Now()
	err := s.broker.Start(ctx)
	took := time.Since(began).Seconds()
	if err == nil {
		s.control, err = s.connect()
	}
	return took, err
}
