package policies

import (
	"runtime"
	"slices"
	"testing"

	"weir/core/batch"
	"weir/core/broker"
	"weir/tests/harness"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only ages the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// It is not parallel, since it weighs the heap.
func TestASmallRequestCannotPinMuchMemory(t *testing.T) {
	const mostBytes = 100 << 20
	r := newRig(t, 1)
	r.create("t", "partitioner=sticky")
	var builder batch.Builder
	builder.Start(nil, batch.Traits{Codec: batch.Zstd, ProducerID: -1, ProducerEpoch: -1})
	builder.Add(r.clock.Now().UnixMilli(), batch.AppendBody(nil, nil, make([]byte, 4<<20), nil))
	packed := builder.Finish()

	swelling := &broker.ProduceRequest{Acks: -1, AllowZstd: true}
	for range 40 {
		swelling.Topics = append(swelling.Topics, broker.ProduceTopic{Name: "t", Batches: []broker.ProduceBatch{{Records: slices.Clone(packed)}}})
	}
	empty := &broker.ProduceRequest{Acks: -1, Topics: slices.Repeat([]broker.ProduceTopic{{Name: "t"}}, 150_000)}
	for name, request := range map[string]*broker.ProduceRequest{"batches that swell": swelling, "topics with no batch": empty} {
		before := liveHeap()
		r.Produce(r.session, request)
		if pinned := liveHeap() - before; pinned > mostBytes {
			t.Errorf("a request of %s pins %d MiB", name, pinned>>20)
		}
		request.Wait()
	}
	for i, topic := range swelling.Topics {
		if harness.Must(t, topic.Batches[0].Err); topic.Batches[0].BaseOffset != int64(i) {
			t.Fatalf("batch %d has offset %d", i, topic.Batches[0].BaseOffset)
		}
	}
}
