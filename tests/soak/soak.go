package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"weir/core/catalog"
	"weir/protocol/admin"
	"weir/tests/harness/proc"
)

const firstPartitions = 3

type soak struct {
	options
	server *proc.Server
	admin  admin.Client
	random *rand.Rand

	plain, routed, plugged *stream
	swaps                  int
	done                   map[string]int // disturbances, by name
}

func (s *soak) run(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	s.plain, s.routed, s.plugged, s.done = newStream("plain"), newStream("routed"), newStream("plugged"), map[string]int{}
	if err := s.createTopics(ctx); err != nil {
		return err
	}
	for _, each := range s.streams() {
		if err := each.start(ctx, s.server.Addr, fail); err != nil {
			return err
		}
	}
	fmt.Printf("For %v: kills, growth and other changes.\n", s.length/2)
	if err := s.disturb(ctx, slices.Concat(upheavals, changes), func() error { return nil }); err != nil {
		return err
	}
	fmt.Printf("For %v: the broker's last life, with changes and hot swaps.\n", s.length/2)
	var life samples
	if err := s.disturb(ctx, changes, func() error { return life.take(s.server) }); err != nil {
		return err
	}
	fmt.Println()
	for _, name := range slices.Sorted(maps.Keys(s.done)) {
		fmt.Printf("%5d %s\n", s.done[name], name)
	}
	fmt.Println()
	var failures []error
	for _, each := range s.streams() {
		failures = append(failures, each.finish(ctx, s.server.Addr))
	}
	return errors.Join(append(failures, life.judge())...)
}

func (s *soak) streams() []*stream { return []*stream{s.plain, s.routed, s.plugged} }

func (s *soak) createTopics(ctx context.Context) error {
	if err := s.hotSwap(ctx); err != nil {
		return err
	}
	settings := map[*stream]catalog.Values{
		s.routed:  {"partitioner": "sticky"},
		s.plugged: {"partitioner": "place", "flush.policy": "flush", "retention.policy": "keep"},
	}
	for _, each := range s.streams() {
		if _, err := s.admin.CreateTopic(ctx, admin.NewTopic{Name: each.topic, Partitions: firstPartitions, Settings: settings[each]}); err != nil {
			return err
		}
	}
	return nil
}

// disturb goes through shuffled rounds of disturbances for half the length, and observes before each one.
func (s *soak) disturb(ctx context.Context, kinds []disturbance, observe func() error) error {
	for end := time.Now().Add(s.length / 2); time.Now().Before(end); {
		for _, i := range s.random.Perm(len(kinds)) {
			select {
			case <-time.After(s.pause/2 + time.Duration(s.random.Int64N(int64(s.pause)))):
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			if !s.server.Running() {
				return fmt.Errorf("the broker ended by itself: %w", s.server.Wait())
			}
			limited, cancel := context.WithTimeout(ctx, proc.Patience)
			err := errors.Join(observe(), kinds[i].do(s, limited))
			cancel()
			if err != nil {
				return fmt.Errorf("%s: %w", kinds[i].name, errors.Join(err, context.Cause(ctx)))
			}
			s.done[kinds[i].name]++
		}
	}
	return nil
}
