package transactions

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/txn"
	"weir/core/vfs"
	"weir/plugins"
	"weir/tests/harness"
)

var seeds = flag.Uint64("seeds", 1, "how many histories to cut the power in, at each write and sync")

const (
	plainTopic, routedTopic = "plain", "routed"
	// The routed topic grows halfway through.
	fewLanes, manyLanes = 2, 4
)

var host = plugins.NewHost(plugins.Options{})

func TestPowerCutsLeaveTransactionsWhole(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"durable", "os"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			var total tally
			for seed := range *seeds {
				for cutAt := 0; newWorld(t, policy, seed, cutAt, &total).run(); cutAt++ {
					total.cuts++
				}
			}
			t.Logf("%+v", total)
			if min(total.cuts, total.held, total.unanswered) == 0 || (total.lost > 0) != (policy == "os") {
				t.Errorf("the runs left something untried: %+v", total)
			}
		})
	}
}

// tally counts what the runs went through, so that a test that has stopped reaching a case fails.
type tally struct{ cuts, held, unanswered, lost int }

// world is one history of two transactional writers and a bystander, on a disk that loses power once.
type world struct {
	t      *testing.T
	name   string
	policy string
	random *rand.Rand
	tally  *tally

	disk *vfs.Sim
	// found is the disk that the next broker will find, once the power is cut.
	found   *vfs.Sim
	clock   *clock.Sim
	broker  *broker.Broker
	session *broker.Session
	tuning  broker.Tuning
	limits  catalog.Limits

	// untilCut counts down the changes to the disk.
	untilCut int
	// intrude has the bystander write during the next sync, so that its record lies unsynced ahead of markers.
	intrude    bool
	intrusions []*broker.ProduceRequest
	attempts   []*attempt
}

func newWorld(t *testing.T, policy string, seed uint64, cutAt int, total *tally) *world {
	t.Helper()
	return &world{
		t: t, name: fmt.Sprintf("seed %d, cut at %d", seed, cutAt), policy: policy, tally: total, untilCut: cutAt, limits: catalog.DefaultLimits(),
		random: rand.New(rand.NewPCG(seed, 1)), disk: vfs.NewSim(seed<<16 + uint64(cutAt)), clock: clock.NewSim(time.Unix(1_800_000_000, 0)),
		tuning: broker.Tuning{
			JournalFileBytes: 8 << 10, CheckpointBytes: 6 << 10 << (seed % 3 * 2), BufferBytes: 2 << 10,
			DirectBytes: 200, DurableDirectBytes: 200, Parallelism: 1, Random: rand.NewChaCha8([32]byte{byte(seed)}),
		},
	}
}

func (w *world) fatalf(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("%s: %s", w.name, fmt.Sprintf(format, args...))
}

// run reports whether the history was long enough to reach its power cut.
func (w *world) run() (cut bool) {
	w.setUp()
	w.disk.Intercept(w.intercept)
	writers := []*writer{{world: w, id: "first"}, {world: w, id: "second"}}
	const steps = 60
	for step := range steps {
		if step == steps/2 {
			w.grow()
		}
		writers[w.random.IntN(len(writers))].step()
		w.clock.Advance(time.Millisecond)
		w.rebootIfCut()
	}
	for _, one := range writers {
		for len(one.plan) > 0 {
			one.step()
			w.rebootIfCut()
		}
	}
	w.disk.Intercept(nil)
	w.clock.Advance(time.Minute)
	w.check()
	harness.Must(w.t, w.broker.Close())
	w.open()
	w.check()
	harness.Must(w.t, w.broker.Close())
	return w.untilCut < 0
}

func (w *world) setUp() {
	w.open()
	for _, topic := range [][2]string{{plainTopic, "none"}, {routedTopic, "spread"}} {
		settings := catalog.Values{"partitioner": topic[1], "flush.policy": w.policy}
		_, err := w.broker.CreateTopic(w.session, broker.NewTopic{Name: topic[0], Partitions: fewLanes, Replicas: 1, Settings: settings})
		harness.Must(w.t, err)
	}
}

func (w *world) open() {
	b, err := broker.Open(broker.Options{FS: w.disk, Clock: w.clock, Plugins: host, Logger: slog.New(slog.DiscardHandler), Limits: w.limits, Tuning: w.tuning})
	if err != nil {
		w.fatalf("opening: %v", err)
	}
	w.broker, w.session = b, b.Connect("client")
}

func (w *world) intercept(op vfs.Op, name string) error {
	if op == vfs.OpOpen || op == vfs.OpRead {
		return nil
	}
	if w.untilCut--; w.untilCut == -1 {
		w.found = w.disk.PowerCut()
	}
	if w.intrude && op == vfs.OpSync && strings.HasPrefix(name, "journal") {
		w.intrude = false
		w.intrusions = append(w.intrusions, w.submit(plainTopic, 0, sentBatch(txn.NoProducer, -1, "bystander", strings.Repeat("x", 700), w.clock.Now())))
	}
	return nil
}

func (w *world) submit(topic string, lane int32, records []byte) *broker.ProduceRequest {
	request := &broker.ProduceRequest{Acks: -1, Topics: []broker.ProduceTopic{{Name: topic, Batches: []broker.ProduceBatch{{Partition: lane, Records: records}}}}}
	w.broker.Produce(w.session, request)
	return request
}

// rebootIfCut leaves the dead broker's timers behind, with its clock.
func (w *world) rebootIfCut() {
	for _, request := range w.intrusions {
		request.Wait()
	}
	if w.intrusions = nil; w.found != nil {
		w.disk, w.found, w.clock = w.found, nil, clock.NewSim(w.clock.Now())
		w.open()
	}
}

func (w *world) describe(topic string) *broker.TopicDescription {
	described, err := w.broker.DescribeTopic(w.session, topic)
	harness.Must(w.t, err)
	return described
}

func (w *world) grow() {
	impatient, cancel := context.WithCancel(w.t.Context())
	cancel()
	for len(w.describe(routedTopic).Partitions) < manyLanes {
		_ = w.broker.GrowTopic(impatient, w.session, routedTopic, manyLanes, false) // the count shows whether it worked
		w.clock.Advance(time.Millisecond)
		w.rebootIfCut()
	}
}

// check compares what read_committed consumers and groups find with what the writers were told.
func (w *world) check() {
	read := slices.Concat(w.readCommitted(plainTopic), w.readCommitted(routedTopic))
	for _, a := range w.attempts {
		records := 0
		for _, value := range read {
			if strings.HasPrefix(value, a.name) {
				records++
			}
		}
		offsets, err := w.broker.FetchStableOffsets(w.session, a.name, nil)
		harness.Must(w.t, err)
		whole, absent := records == a.records && len(offsets) == 1, records == 0 && len(offsets) == 0
		if allowed := (whole && a.outcome != aborted) || (absent && a.outcome != committed); !allowed {
			w.fatalf("transaction %s is %s, and has %d of its %d records and the offsets %v", a.name, a.outcome, records, a.records, offsets)
		}
	}
}
