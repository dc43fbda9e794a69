package scenario

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
	"weir/tests/harness/driver"
	"weir/tests/harness/driver/franzgo"
)

const probeValue = "probe"

// LatestMissesNothing grows a routed topic under a consumer that started at its end.
// The consumer must get all that is sent afterwards. The wait is shorter than
// any client's metadata refresh, so the broker has to prompt it.
func LatestMissesNothing(t *testing.T, addr string, client driver.Driver) {
	t.Helper()
	s := newStage(t, addr, client)
	s.codec = "none" // not every client can read the default of franz-go, which sends the records here
	s.create(fewPartitions, Routed)

	var probed [fewPartitions]atomic.Bool
	await := s.consumeFromLatest(func(p driver.Placed) {
		if p.Value == probeValue {
			probed[p.Partition].Store(true)
		} else {
			s.checker.See(p.Record)
		}
	})
	// Only a record that arrives shows that the consumer has found a partition's end.
	prober := s.prober()
	await("the consumer reads every partition", func() bool {
		var probes []*kgo.Record
		for partition := range int32(fewPartitions) {
			if !probed[partition].Load() {
				probes = append(probes, &kgo.Record{Partition: partition, Value: []byte(probeValue)})
			}
		}
		harness.Must(t, prober.ProduceSync(harness.Context(t), probes...).FirstErr())
		time.Sleep(100 * time.Millisecond)
		return len(probes) == 0
	})

	// The quickest client, so that the records land before the consumer looks.
	harness.Must(t, franzgo.Driver.Admin.Grow(harness.Context(t), s.topic, manyPartitions))
	harness.Must(t, franzgo.Driver.Produce(harness.Context(t), s.job(newKeys, 5)))
	if _, ends := s.broker.Bounds(s.topic.Name); ends[manyPartitions-1] == 0 {
		t.Fatal("nothing reached the last of the new partitions")
	}
	await("the consumer gets every record", func() bool { return s.checker.Report().Lost == 0 })
}

// prober returns a producer of uncompressed records to the partitions that they name.
func (s *stage) prober() *kgo.Client {
	return s.broker.Client(kgo.DefaultProduceTopic(s.topic.Name),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()))
}

// consumeFromLatest runs a consumer until the test ends. It returns a form of
// Eventually that fails as soon as the consumer does.
func (s *stage) consumeFromLatest(each func(driver.Placed)) func(what string, ok func() bool) {
	ctx, cancel := context.WithCancelCause(s.t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		cancel(s.client.Consume(ctx, driver.ConsumeJob{Topic: s.topic, Group: s.topic.Name, Latest: true, Each: each}))
	}()
	s.t.Cleanup(func() { <-done })
	return func(what string, ok func() bool) {
		s.t.Helper()
		harness.Eventually(s.t, what, func() bool {
			harness.Must(s.t, context.Cause(ctx))
			return ok()
		})
	}
}
