package compaction

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/vfs"
	"weir/plugins"
	"weir/tests/harness"
)

var modelSeeds = flag.Uint64("seeds", 2, "how many seeds get a power cut at every write and sync")

const (
	topic      = "t"
	checkEvery = time.Second
)

// record is a record as produced or fetched. A tombstone's value is "".
type record struct {
	offset, timestamp int64
	key, value        string
}

// world is the real core on a simulated disk and clock, beside a list of all that its one partition was sent.
type world struct {
	t       *testing.T
	name    string
	random  *rand.Rand
	disk    *vfs.Sim
	crashed *vfs.Sim // the disk that the next broker will find
	clock   *clock.Sim
	host    *plugins.Host
	broker  *broker.Broker
	session *broker.Session

	sent []record
	// safe is how many of the sent records must survive a crash.
	safe    int
	durable bool
}

func newWorld(t *testing.T, seed uint64, settings ...string) *world {
	w := &world{
		t: t, name: fmt.Sprint("seed ", seed), random: rand.New(rand.NewPCG(seed, 0)), disk: vfs.NewSim(seed),
		clock: clock.NewSim(time.Unix(1_800_000_000, 0)), host: plugins.NewHost(plugins.Options{}),
	}
	w.start()
	values := catalog.Values{"cleanup.policy": "compact", "segment.bytes": "1024", "index.interval.bytes": "200"}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		values[name] = value
	}
	w.durable = values["flush.policy"] != "os"
	_, err := w.broker.CreateTopic(w.session, broker.NewTopic{Name: topic, Partitions: 1, Replicas: 1, Settings: values})
	harness.Must(t, err)
	return w
}

func (w *world) start() {
	limits := catalog.DefaultLimits()
	limits.OpenFiles, limits.CompactionCheckEvery, limits.CompactionKeyBytes = 4, checkEvery, 1<<10
	tuning := broker.Tuning{
		JournalFileBytes: 8 << 10, DirectBytes: 200, DurableDirectBytes: 300, Parallelism: 1, Random: rand.NewChaCha8([32]byte{}),
	}
	var err error
	w.broker, err = broker.Open(broker.Options{
		FS: w.disk, Clock: w.clock, Plugins: w.host, Logger: slog.New(slog.DiscardHandler), Limits: limits, Tuning: tuning,
	})
	w.must(err)
	w.session = w.broker.Connect("test")
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%s: %v", w.name, err)
	}
}

// restart leaves the dead broker's timers behind, with its clock.
func (w *world) restart(disk *vfs.Sim) {
	w.disk, w.crashed, w.clock = disk, nil, clock.NewSim(w.clock.Now())
	w.start()
}

// produce sends one batch of keys and values.
func (w *world) produce(codec batch.Codec, pairs ...string) {
	end, err := w.broker.ListOffset(w.session, broker.OffsetQuery{Topic: topic, LeaderEpoch: -1, Timestamp: -1})
	w.must(err)
	var builder batch.Builder
	builder.Start(nil, batch.Traits{Codec: codec, ProducerID: -1, ProducerEpoch: -1})
	for pair := range slices.Chunk(pairs, 2) {
		r := record{end.Offset + int64(builder.Count()), w.clock.Now().UnixMilli() - w.random.Int64N(900), pair[0], pair[1]}
		builder.Add(r.timestamp, batch.AppendBody(nil, []byte(r.key), append([]byte(nil), r.value...), nil))
		w.sent = append(w.sent, r)
	}
	batches := []broker.ProduceBatch{{Records: builder.Finish()}}
	request := broker.ProduceRequest{Acks: -1, AllowZstd: true, Topics: []broker.ProduceTopic{{Name: topic, Batches: batches}}}
	w.broker.Produce(w.session, &request)
	if request.Wait(); w.crashed == nil {
		w.must(batches[0].Err)
	}
	if batches[0].Err == nil && w.durable {
		w.safe = len(w.sent)
	}
}

// read consumes from an offset to the high watermark, a little at a time. Every Fetch must move the consumer on.
func (w *world) read(from int64) (records []record) {
	var reader batch.Reader
	for {
		partitions := []broker.FetchPartition{{Offset: from, MaxBytes: 300, LeaderEpoch: -1}}
		request := broker.FetchRequest{MaxBytes: 300, Topics: []broker.FetchTopic{{Name: topic, Partitions: partitions}}}
		w.broker.Fetch(context.Background(), w.session, &request)
		w.must(partitions[0].Err)
		if from == partitions[0].HighWatermark {
			return records
		}
		position := from
		for rest := batch.Batch(partitions[0].Records.Bytes); len(rest) > 0; rest = rest[rest.Size():] {
			b := rest[:rest.Size()]
			all, err := reader.Records(b, nil)
			if w.must(err); !b.Intact() || b.LastOffset() < position {
				w.t.Fatalf("%s: a consumer at %d got a bad batch of offsets %d to %d", w.name, position, b.BaseOffset(), b.LastOffset())
			}
			for _, r := range all {
				if r.Offset >= from {
					records = append(records, record{r.Offset, r.Timestamp, string(r.Key), string(r.Value)})
				}
			}
			position = b.LastOffset() + 1
		}
		if position == from {
			w.t.Fatalf("%s: a consumer is stuck at %d, below %d", w.name, from, partitions[0].HighWatermark)
		}
		from = position
	}
}

// table is what a consumer that keeps the latest value of each key has after some records.
func table(records []record) map[string]record {
	latest := map[string]record{}
	for _, r := range records {
		if latest[r.key] = r; r.value == "" {
			delete(latest, r.key)
		}
	}
	return latest
}

// check demands that the log holds only what was sent, and gives the table that the safe records, and perhaps some
// more, would give. It forgets those that a crash took.
func (w *world) check() (stored []record) {
	stored = w.read(0)
	for got := table(stored); !maps.Equal(got, table(w.sent)); w.sent = w.sent[:len(w.sent)-1] {
		if len(w.sent) == w.safe {
			w.t.Fatalf("%s: the log gives %v, but what was acknowledged gives %v", w.name, got, table(w.sent))
		}
	}
	for _, r := range stored {
		if !slices.Contains(w.sent, r) {
			w.t.Fatalf("%s: %v was not sent like that", w.name, r)
		}
	}
	if len(stored) > 0 {
		w.checkLookUps(stored)
	}
	return stored
}

func (w *world) checkLookUps(stored []record) {
	from := w.random.Int64N(stored[len(stored)-1].offset + 1)
	if got, want := w.read(from), stored[slices.IndexFunc(stored, func(r record) bool { return r.offset >= from }):]; !slices.Equal(got, want) {
		w.t.Fatalf("%s: from offset %d a consumer gets %v, not %v", w.name, from, got, want)
	}
	newest := slices.MaxFunc(stored, func(a, b record) int { return int(a.timestamp - b.timestamp) }).timestamp
	since := min(w.sent[w.random.IntN(len(w.sent))].timestamp, newest)
	for asked, millis := range map[int64]int64{since: since, -3: newest} {
		want := stored[slices.IndexFunc(stored, func(r record) bool { return r.timestamp >= millis })]
		found, err := w.broker.ListOffset(w.session, broker.OffsetQuery{Topic: topic, LeaderEpoch: -1, Timestamp: asked})
		if w.must(err); found.Offset != want.offset || found.Timestamp != want.timestamp {
			w.t.Fatalf("%s: time %d gives %+v, not %v", w.name, asked, found, want)
		}
	}
}

// work produces and lets time pass, until the steps are done or the broker has crashed.
func (w *world) work(steps int) {
	for ; steps > 0 && w.crashed == nil; steps-- {
		if w.random.IntN(6) == 0 {
			w.clock.Advance(checkEvery)
			continue
		}
		var pairs []string
		for range 1 + w.random.IntN(12) {
			value := strings.Repeat(strconv.Itoa(len(w.sent)+len(pairs)), w.random.IntN(5))
			pairs = append(pairs, fmt.Sprintf("key%012d", w.random.IntN(1+w.random.IntN(60))), value)
		}
		w.produce(batch.Codec(w.random.IntN(2))*batch.Snappy, pairs...)
	}
}

// segmentFiles returns the names of the files that hold batches.
func (w *world) segmentFiles() []string {
	info, err := w.broker.Topic(w.session, topic, false)
	w.must(err)
	names, err := w.disk.List("topics/" + catalog.TopicID(info.ID).String())
	w.must(err)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, ".log") })
}

// cutPowerAt counts the changes to the disk from now on, and cuts the power just before one of them.
func (w *world) cutPowerAt(change int) {
	w.name += fmt.Sprint(", power cut at change ", change)
	disk := w.disk
	disk.Intercept(func(op vfs.Op, _ string) error {
		if op != vfs.OpRead && op != vfs.OpOpen && op != vfs.OpSize && op != vfs.OpSpace {
			if change--; change == 0 {
				w.crashed = disk.PowerCut()
			}
		}
		return nil
	})
}

// crashAt runs a seed with a power cut at one of its changes to the disk. It reports whether it came that far.
func crashAt(t *testing.T, seed uint64, change int) bool {
	w := newWorld(t, seed, "flush.policy="+[]string{"durable", "os"}[seed%2], "min.cleanable.dirty.ratio=0.2",
		"delete.retention.ms=2s", "max.compaction.lag.ms=3s")
	w.cutPowerAt(change)
	if w.work(30); w.crashed == nil {
		return false
	}
	w.restart(w.crashed)
	w.check()
	w.work(8)
	w.clock.Advance(8 * checkEvery)
	if stored := w.check(); len(stored) != len(table(stored)) {
		t.Fatalf("%s: replaced records or tombstones are left: %v", w.name, stored)
	}
	if files := w.segmentFiles(); len(files) > 6 {
		t.Fatalf("%s: segments were not merged, or their files are left: %v", w.name, files)
	}
	w.must(w.broker.Close())
	return true
}

func TestAPowerCutAtAnyPointIsHarmless(t *testing.T) {
	for seed := range *modelSeeds {
		change := 1
		for crashAt(t, seed, change) {
			change++
		}
		if t.Logf("seed %d: %d power cuts", seed, change-1); change < 100 {
			t.Errorf("seed %d changed the disk only %d times, so it cannot have compacted much", seed, change)
		}
	}
}

func TestARecordThatMayYetBeLostReplacesNothing(t *testing.T) {
	for change := 1; ; change++ {
		w := newWorld(t, uint64(change), "flush.policy=os")
		w.fill("a")
		w.must(w.broker.Close())
		w.restart(w.disk.PowerCut())
		w.safe = len(w.sent)
		w.fill("a", "b")
		w.cutPowerAt(change)
		if w.clock.Advance(checkEvery); w.crashed == nil {
			w.wantOffsets("without a power cut", 1, 2)
			return
		}
		w.restart(w.crashed)
		w.check()
	}
}
