// Package sim runs the real core on a simulated disk and clock, with modelled clients, and checks the promises of key
// order. A seed fixes a whole run.
package sim

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/vfs"
	"weir/tests/harness/dice"
)

var (
	seeds     = flag.Uint64("seeds", 300, "how many seeds to run")
	firstSeed = flag.Uint64("first", 1, "the first seed")
	trace     = flag.Bool("steps", false, "print each step")
)

const (
	topic = "t"
	steps = 350
)

func TestKeyOrderHoldsThroughChangesAndCrashes(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	var total tally
	failures := 0
	for seed := *firstSeed; seed < *firstSeed+*seeds && failures < 5; seed++ {
		if !t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { newWorld(t, seed, &total).run() })
		}) {
			failures++
		}
	}
	t.Logf("%d seeds: %+v", *seeds, total)
	if *seeds >= 100 && !t.Failed() && min(total.cuts, total.crashes, total.heldAtCrash, total.handoffWaits, total.retries, total.movedDeliveries) == 0 {
		t.Errorf("the runs left something untried: %+v", total)
	}
}

// tally counts what the runs went through, so that a simulation that has stopped reaching a case fails.
type tally struct {
	records, cuts, crashes, heldAtCrash, retries, handoffWaits, movedDeliveries int
}

type world struct {
	t      *testing.T
	seed   uint64
	random dice.Dice
	tally  *tally
	tuning broker.Tuning
	// durable worlds have power cuts. The others run under `os`, and have only kills.
	durable bool

	disk    *vfs.Sim
	crashed *vfs.Sim // the disk that the next broker will find
	clock   *clock.Sim
	broker  *broker.Broker
	admin   *broker.Session

	// tick orders the applications' sends and acknowledgements.
	tick      int
	keys      [][]byte
	records   []*record
	counts    []int32
	producers []*producer
	groups    []*consumerGroup
	fetches   []delivery
	// unrouting is set while the end of routing may be among the changes under way.
	unrouting, mayBeUnrouted bool
}

func newWorld(t *testing.T, seed uint64, total *tally) *world {
	t.Helper()
	w := &world{t: t, seed: seed, random: dice.New(seed, 1), tally: total, disk: vfs.NewSim(seed)}
	w.durable = w.random.Chance(4, 5)
	w.tuning = broker.Tuning{
		JournalFileBytes: 4 << 10 << w.random.IntN(4), CheckpointBytes: 8 << 10 << w.random.IntN(5), BufferBytes: 1 << 10 << w.random.IntN(8),
		DirectBytes: 80 << w.random.IntN(4), DurableDirectBytes: 80 << w.random.IntN(4), Parallelism: 1,
		DropHashBits: dice.Pick[uint8](w.random, 0, 0, 58, 61), Random: rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}),
	}
	for i := range 24 + w.random.IntN(16) {
		w.keys = append(w.keys, fmt.Appendf(nil, "%c%d", 'a'+i%7, w.random.IntN(1000)*100+i))
	}
	w.clock = clock.NewSim(time.Unix(1_800_000_000, 0))
	return w
}

func (w *world) fatalf(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("seed %d (run it with -first %[1]d -seeds 1 -steps): %s", w.seed, fmt.Sprintf(format, args...))
}

func (w *world) logf(format string, args ...any) {
	if *trace {
		w.t.Logf("%s %s", w.clock.Now().Format("04:05.000"), fmt.Sprintf(format, args...))
	}
}

// ok reports whether a call succeeded. Only a crash excuses a failure.
func (w *world) ok(err error) bool {
	w.t.Helper()
	if err != nil && w.crashed == nil {
		w.fatalf("unexpected error: %v", err)
	}
	return err == nil
}

func (w *world) run() {
	w.start()
	w.createTopic()
	for range 2 + w.random.IntN(2) {
		w.addProducer()
	}
	w.addGroup()
	for range steps {
		w.step()
		if w.crashed != nil {
			w.restart()
		}
	}
	w.finish()
}

func (w *world) step() {
	switch n := w.random.IntN(1000); {
	case n < 450:
		dice.Pick(w.random, w.producers...).step()
	case n < 750:
		dice.Pick(w.random, w.groups...).step()
	case n < 940:
		w.pass(time.Duration(1+w.random.IntN(1<<w.random.IntN(10))) * time.Millisecond)
	case n < 975:
		w.change()
	case n < 980 && len(w.producers) < 5:
		w.addProducer()
	case n < 987 && len(w.groups) < 4:
		w.addGroup()
	case n >= 990:
		w.planCrash()
	}
}

// pass lets time go by, in which producers keep within the limits that alignment states.
func (w *world) pass(d time.Duration) {
	for ; d > 0 && w.crashed == nil; d -= 500 * time.Millisecond {
		for _, p := range w.producers {
			p.keepUp()
		}
		w.clock.Advance(min(d, 500*time.Millisecond))
	}
}

func (w *world) start() {
	limits := catalog.DefaultLimits()
	limits.OpenFiles, limits.GroupInitialDelay, limits.RetentionCheckEvery = 4, 0, 5*time.Second
	logger := slog.New(slog.DiscardHandler)
	if *trace {
		logger = slog.New(slog.NewTextHandler(w.t.Output(), nil))
	}
	for {
		b, err := broker.Open(broker.Options{FS: w.disk, Clock: w.clock, Plugins: host{}, Logger: logger, Limits: limits, Tuning: w.tuning})
		if w.ok(err) && w.crashed == nil {
			w.broker, w.admin = b, b.Connect("admin")
			return
		}
		w.reboot()
	}
}

// planCrash stops the broker at one of its next calls to the disk.
func (w *world) planCrash() {
	disk, calls := w.disk, w.random.IntN(1<<w.random.IntN(6))
	disk.Intercept(func(op vfs.Op, name string) error {
		if calls--; calls < 0 && w.crashed == nil {
			w.logf("crash before %v %s", op, name)
			if w.durable && w.random.Chance(2, 3) {
				w.crashed = disk.PowerCut()
			} else {
				w.crashed = disk.Kill()
			}
		}
		return nil
	})
}

// reboot leaves the dead broker's timers behind, with its clock.
func (w *world) reboot() {
	w.tally.crashes++
	w.disk, w.crashed = w.crashed, nil
	w.clock = clock.NewSim(w.clock.Now().Add(time.Duration(1+w.random.IntN(5000)) * time.Millisecond))
	if w.random.Chance(1, 4) {
		w.planCrash()
	}
}

func (w *world) restart() {
	for _, p := range w.producers {
		p.disconnect()
	}
	for _, g := range w.groups {
		g.disconnect()
	}
	w.reboot()
	w.start()
	if w.describe().HeldRecords > 0 {
		w.tally.heldAtCrash++
	}
}

func (w *world) describe() *broker.TopicDescription {
	d, err := w.broker.DescribeTopic(w.admin, topic)
	if err != nil {
		w.fatalf("%v", err)
	}
	return d
}

func (w *world) partitions() int32 {
	info, err := w.broker.Topic(w.admin, topic, false)
	if w.ok(err); info.Partitions > w.counts[len(w.counts)-1] {
		w.counts = append(w.counts, info.Partitions)
	}
	return info.Partitions
}

// finish runs without crashes until all is stored and read, and then checks it.
func (w *world) finish() {
	w.disk.Intercept(nil)
	for round := 0; ; round++ {
		busy := false
		for _, p := range w.producers {
			busy = p.drain() || busy
		}
		w.pass(500 * time.Millisecond)
		if d := w.describe(); !busy && d.HeldRecords == 0 && d.Change == nil {
			break
		}
		if round > 200 {
			w.fatalf("records are still held, or a change is stuck: %+v", w.describe())
		}
	}
	for _, g := range w.groups {
		g.drain()
	}
	w.check()
	if err := w.broker.Close(); err != nil {
		w.fatalf("closing: %v", err)
	}
}

// impatient is the context of a call that is to go on in the background.
var impatient = func() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	cancel(errors.New("not waiting"))
	return ctx
}()
