package policies

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/core/clock"
	"weir/core/vfs"
	"weir/tests/harness"
	"weir/tests/harness/order"
	"weir/tests/harness/tiny"
)

const swaps = 200

// versions returns modules that no other number gives: a partitioner that moves every key and, for every fifth
// number, a retention policy and a flush policy that is by turns strict and lax.
func versions(number int) map[string][]byte {
	modules := map[string][]byte{"place": salted(number)}
	if unique := tiny.Store(64, int64(number)); number%5 == 0 {
		modules["flush"] = flushing(time.Duration(number%2)*time.Millisecond, number%2 == 0, unique)
		modules["keep"] = retaining(0, 1<<40, unique)
	}
	return modules
}

var swapped = []string{"partitioner=place", "flush.policy=flush", "retention.policy=keep"}

func TestHotSwapsUnderLoadFailNoRequestAndBreakNoOrder(t *testing.T) {
	t.Parallel()
	s := serve(t, harness.Options{})
	swap := func(number int) {
		for name, wasm := range versions(number) {
			s.load(name, wasm)
		}
	}
	swap(0)
	s.CreateTopic("t", 4, swapped...)
	var checker order.Checker
	var acknowledged atomic.Int64
	var producing, consuming sync.WaitGroup
	producers, stopProducers := context.WithCancel(t.Context())
	consumers, stopConsumers := context.WithCancel(t.Context())
	defer func() { stopProducers(); stopConsumers(); producing.Wait(); consuming.Wait() }()
	consuming.Go(func() { s.consume(consumers, &checker) })
	for _, letter := range []string{"a", "b"} {
		producing.Go(func() { s.keepProducing(producers, &checker, letter, &acknowledged) })
	}
	for number := 1; number <= swaps; number++ {
		before := acknowledged.Load()
		swap(number)
		harness.Eventually(t, "records between two swaps", func() bool { return acknowledged.Load() > before || t.Failed() })
	}
	stopProducers()
	producing.Wait()
	harness.Eventually(t, "the group reads everything", func() bool { return checker.Report().Lost == 0 || t.Failed() })
	if report := checker.Report(); !report.Clean() {
		t.Errorf("of %d records: %v", checker.Made(), report)
	}
	equal(t, "cuts", strings.Count(s.Log(), "began a new generation"), swaps)
}

// keepProducing has no retries, so that it notices every request that fails.
func (s served) keepProducing(ctx context.Context, checker *order.Checker, letter string, acknowledged *atomic.Int64) {
	client := s.Client(kgo.RecordRetries(0), kgo.ProducerLinger(0))
	var keys []string
	for length := 1; length <= 8; length++ {
		keys = append(keys, strings.Repeat(letter, length))
	}
	for ctx.Err() == nil {
		var records []*kgo.Record
		for _, r := range checker.Rounds(keys, 2) {
			records = append(records, &kgo.Record{Topic: "t", Key: []byte(r.Key), Value: []byte(r.Value)})
		}
		if err := client.ProduceSync(s.t.Context(), records...).FirstErr(); err != nil {
			s.t.Errorf("a request failed: %v", err)
			return
		}
		acknowledged.Add(1)
		time.Sleep(2 * time.Millisecond) // leaves the swaps a share of two cores
	}
}

func (s served) consume(ctx context.Context, checker *order.Checker) {
	client := s.Client(kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t"), kgo.DisableAutoCommit(), kgo.FetchMaxWait(50*time.Millisecond))
	for {
		fetches := client.PollFetches(ctx)
		for r := range fetches.RecordsAll() {
			checker.See(order.Record{Key: string(r.Key), Value: string(r.Value)})
		}
		err := fetches.Err()
		if err == nil {
			err = client.CommitUncommittedOffsets(ctx)
		}
		if ctx.Err() != nil {
			return
		} else if err != nil {
			s.t.Errorf("the consumer failed: %v", err)
			return
		}
	}
}

// This test is not parallel, since it weighs the whole heap. A module or an instance that stayed open would be there.
func TestHotSwapsLeakNoMemory(t *testing.T) {
	r := newRig(t, 1)
	disk, err := vfs.OpenDir(t.TempDir()) // the simulated one is in the heap
	harness.Must(t, err)
	r.clock = clock.NewSim(r.clock.Now())
	r.serve(disk)
	defer func() { harness.Must(t, r.Close()) }()
	heapAfter := func(from, to int) int64 {
		for number := from; number < to; number++ {
			for name, wasm := range versions(number) {
				r.load(name, wasm)
			}
			if number == 0 {
				r.create("t", swapped...)
			}
			r.write("t", 1, 10, 10*time.Millisecond)
		}
		var stats runtime.MemStats
		for range 3 {
			runtime.GC()
		}
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const warmUp, allowedPerSwap = 20, 2 << 10
	before := heapAfter(0, warmUp)
	if grown := heapAfter(warmUp, warmUp+swaps) - before; grown > swaps*allowedPerSwap {
		t.Errorf("the heap grew by %d bytes a swap", grown/swaps)
	}
}
