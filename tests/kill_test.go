package tests

import (
	"context"
	"hash/crc32"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"weir/tests/harness"
	"weir/tests/harness/driver/franzgo"
	"weir/tests/harness/order"
	"weir/tests/harness/proc"
	"weir/tests/harness/scenario"
)

const killCount = 50

// The producers retry until every record is acknowledged, so each topic must
// end up with each record once, in order.
func TestKillsLoseRepeatAndReorderNothing(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"durable", "os"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			broker := harness.Start(t)
			loads := newKillLoads(broker, "flush.policy="+policy)
			sending, stop := context.WithCancel(t.Context())
			defer stop()
			var senders errgroup.Group
			for _, load := range loads {
				senders.Go(func() error { return load.send(t.Context(), sending.Done()) })
			}

			random := rand.New(rand.NewPCG(1, 2))
			for range killCount {
				awaitKillProgress(t, loads)
				time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond)
				broker.Kill()
				broker.Restart()
			}
			stop()
			harness.Must(t, senders.Wait())

			// The last acknowledgements must survive a kill too.
			broker.Kill()
			broker.Restart()
			for _, load := range loads {
				load.check(t, broker)
			}
		})
	}
}

// A killLoad is an idempotent producer with a topic of its own.
type killLoad struct {
	topic        string
	client       *kgo.Client
	checker      order.Checker
	acknowledged atomic.Int64
	failure      atomic.Pointer[error]
}

// newKillLoads covers plain and routed topics, with batches small enough to
// ride in the journal and large enough to go straight to their segments.
func newKillLoads(broker *harness.Broker, flushPolicy string) []*killLoad {
	var loads []*killLoad
	for kind, partitioner := range map[string]string{"plain": scenario.Unrouted, "routed": scenario.Routed} {
		for size, shape := range map[string]struct{ padding, buffered int }{"small": {10, 200}, "large": {140_000, 4}} {
			load := &killLoad{topic: kind + "-" + size, checker: order.Checker{Padding: shape.padding}}
			broker.CreateTopic(load.topic, 4, partitioner, flushPolicy, "segment.bytes=1048576")
			load.client = broker.Client(
				kgo.DefaultProduceTopic(load.topic),
				// Not the hash that the topic routes by, so that batches are split.
				kgo.RecordPartitioner(kgo.StickyKeyPartitioner(kgo.SaramaHasher(crc32.ChecksumIEEE))),
				kgo.ProducerBatchCompression(kgo.NoCompression()),
				kgo.ProducerLinger(0),
				kgo.MaxBufferedRecords(shape.buffered),
				kgo.AlwaysRetryEOF(),
				kgo.MetadataMinAge(10*time.Millisecond),
				kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
			)
			loads = append(loads, load)
		}
	}
	return loads
}

// send produces until stop is closed, and then waits for the last acknowledgement.
func (l *killLoad) send(ctx context.Context, stop <-chan struct{}) error {
	keys := order.Keys("key", 40)
	for i := 0; ; i++ {
		select {
		case <-stop:
			ctx, cancel := context.WithTimeout(ctx, proc.Patience)
			defer cancel()
			return l.client.Flush(ctx)
		default:
		}
		record := l.checker.Next(keys[i%len(keys)])
		l.client.Produce(ctx, kgo.KeyStringRecord(record.Key, record.Value), func(_ *kgo.Record, err error) {
			if err != nil {
				l.failure.CompareAndSwap(nil, &err)
			}
			l.acknowledged.Add(1)
		})
	}
}

// awaitKillProgress makes sure that every producer is at work when the next kill comes.
func awaitKillProgress(t *testing.T, loads []*killLoad) {
	t.Helper()
	before := make([]int64, len(loads))
	for i, load := range loads {
		before[i] = load.acknowledged.Load()
	}
	for i, load := range loads {
		harness.Eventually(t, "acknowledgements on "+load.topic, func() bool { return load.acknowledged.Load() > before[i] })
	}
}

func (l *killLoad) check(t *testing.T, broker *harness.Broker) {
	t.Helper()
	if err := l.failure.Load(); err != nil {
		t.Errorf("%s: a record was refused: %v", l.topic, *err)
	}
	for _, record := range broker.Stored(l.topic) {
		l.checker.See(franzgo.Placed(record).Record)
	}
	if report := l.checker.Report(); !report.Clean() {
		t.Errorf("%s: of %d records: %v", l.topic, l.checker.Made(), report)
	}
	t.Logf("%s: %d records", l.topic, l.checker.Made())
}
