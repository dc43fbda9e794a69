package main

import (
	"context"
	"errors"
	"strconv"
	"time"

	"weir/core/catalog"
	"weir/protocol/admin"
	"weir/sdk/abi"
	"weir/tests/harness/tiny"
)

type disturbance struct {
	name string
	do   func(*soak, context.Context) error
}

// upheavals end a life or need more descriptors, so the last life has none.
var upheavals = []disturbance{
	{"kills", (*soak).kill},
	{"kills during a change", (*soak).killDuringChange},
	{"growths", (*soak).grow},
}

var changes = []disturbance{
	{"changes of active partitions", (*soak).resize},
	{"partitioner swaps", (*soak).swapPartitioner},
	{"flush policy swaps", (*soak).swapFlushPolicy},
	{"hot swaps of three WASM plugins", (*soak).hotSwap},
}

func pick[T any](s *soak, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *soak) kill(ctx context.Context) error {
	s.server.Kill()
	return s.server.Start(ctx)
}

func (s *soak) killDuringChange(ctx context.Context) error {
	delay := time.Duration(s.random.Int64N(int64(20 * time.Millisecond)))
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = s.swapPartitioner(ctx) // whether it took effect does not matter
	}()
	time.Sleep(delay)
	s.server.Kill()
	<-ended
	return s.server.Start(ctx)
}

func (s *soak) grow(ctx context.Context) error {
	grown := pick(s, s.routed, s.plugged)
	grown.partitions++
	var change admin.TopicChange
	change.Partitions = grown.partitions
	_, err := s.admin.ChangeTopic(ctx, grown.topic, change)
	return err
}

func (s *soak) set(ctx context.Context, on *stream, name, value string) error {
	var change admin.TopicChange
	change.Set = catalog.Values{name: value}
	_, err := s.admin.ChangeTopic(ctx, on.topic, change)
	return err
}

func (s *soak) resize(ctx context.Context) error {
	resized := pick(s, s.routed, s.plugged)
	return s.set(ctx, resized, "partitions.active", strconv.Itoa(1+s.random.IntN(int(resized.partitions))))
}

func (s *soak) swapPartitioner(ctx context.Context) error {
	return s.set(ctx, s.routed, "partitioner", pick(s, "sticky", "spread", "murmur2", "place"))
}

func (s *soak) swapFlushPolicy(ctx context.Context) error {
	return s.set(ctx, pick(s, s.plain, s.routed), "flush.policy", pick(s, "durable", "interval", "os", "flush"))
}

// hotSwap loads modules that the broker has never seen: a partitioner that moves every key, a flush policy that is by
// turns strict and lax, and a retention policy that keeps everything.
func (s *soak) hotSwap(ctx context.Context) error {
	s.swaps++
	unique, lax := tiny.Store(64, int64(s.swaps)), int64(s.swaps%2)
	answer := func(first, second int64) string {
		return tiny.Store(tiny.ReplyAt, first) + tiny.Store(tiny.ReplyAt+8, second) + unique
	}
	var failures []error
	for name, plugin := range map[string]tiny.Plugin{
		"place": {Kind: abi.KindPartitioner, Code: tiny.ByLength(s.swaps)},
		"flush": {Kind: abi.KindFlush, Code: answer(lax*int64(100*time.Millisecond), 1-lax)},
		"keep":  {Kind: abi.KindRetention, Code: answer(0, 1<<40)},
	} {
		_, err := s.admin.LoadPlugin(ctx, name, plugin.Bytes())
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
