package policies

import (
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/group"
	"weir/core/log"
	"weir/core/vfs"
	"weir/plugins"
	"weir/tests/harness"
)

const sweepEvery = 30 * time.Second

// rig is the core on a simulated disk and clock, with the real plugin host.
type rig struct {
	*broker.Broker
	t       *testing.T
	host    *plugins.Host
	disk    *vfs.Sim
	clock   *clock.Sim
	session *broker.Session
	// syncs counts the disk's syncs of journal files. Each commit that waits makes one.
	syncs atomic.Int64
}

func newRig(t *testing.T, seed uint64) *rig {
	r := &rig{t: t, host: plugins.NewHost(plugins.Options{}), clock: clock.NewSim(time.Unix(1_800_000_000, 0))}
	t.Cleanup(r.host.Close)
	r.open(vfs.NewSim(seed))
	return r
}

// open starts a broker on a disk. The timers of the one before stay behind, with its clock.
func (r *rig) open(disk *vfs.Sim) {
	r.disk, r.clock = disk, clock.NewSim(r.clock.Now())
	r.serve(disk)
	disk.Intercept(func(op vfs.Op, name string) error {
		if op == vfs.OpSync && strings.HasPrefix(name, "journal") {
			r.syncs.Add(1)
		}
		return nil
	})
}

func (r *rig) serve(disk vfs.FS) {
	var err error
	r.Broker, err = broker.Open(broker.Options{
		FS: disk, Clock: r.clock, Plugins: r.host, Logger: slog.New(slog.DiscardHandler), Limits: catalog.DefaultLimits(),
		Tuning: broker.Tuning{Parallelism: 1, JournalFileBytes: 1 << 20},
	})
	harness.Must(r.t, err)
	r.session = r.Connect("test")
}

func values(settings []string) catalog.Values {
	parsed := catalog.Values{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		parsed[name] = value
	}
	return parsed
}

func (r *rig) create(topic string, settings ...string) {
	r.t.Helper()
	_, err := r.CreateTopic(r.session, broker.NewTopic{Name: topic, Partitions: 1, Replicas: 1, Settings: values(settings)})
	harness.Must(r.t, err)
}

func (r *rig) set(topic string, settings ...string) {
	r.t.Helper()
	harness.Must(r.t, r.AlterTopic(r.t.Context(), r.session, topic, broker.Alteration{Set: values(settings)}))
}

func (r *rig) load(name string, wasm []byte) {
	r.t.Helper()
	_, err := r.LoadPlugin(r.t.Context(), r.session, name, wasm)
	harness.Must(r.t, err)
}

// send queues one request with a batch for each topic.
func (r *rig) send(count, valueBytes int, topics ...string) *broker.ProduceRequest {
	request := &broker.ProduceRequest{Acks: -1}
	for _, topic := range topics {
		records := batchOf(count, nil, make([]byte, valueBytes), r.clock.Now())
		request.Topics = append(request.Topics, broker.ProduceTopic{Name: topic, Batches: []broker.ProduceBatch{{Records: records}}})
	}
	r.Produce(r.session, request)
	return request
}

func (r *rig) produce(topic string, count, valueBytes int) error {
	request := r.send(count, valueBytes, topic)
	request.Wait()
	return request.Topics[0].Batches[0].Err
}

// write produces batches of one record, with a pause after each.
func (r *rig) write(topic string, batches, valueBytes int, pause time.Duration) {
	r.t.Helper()
	for range batches {
		harness.Must(r.t, r.produce(topic, 1, valueBytes))
		r.clock.Advance(pause)
	}
}

// syncsDuring counts the syncs of work.
func (r *rig) syncsDuring(work func()) int64 {
	before := r.syncs.Load()
	work()
	return r.syncs.Load() - before
}

func (r *rig) commit(groupID, topic string, offset int64) {
	r.t.Helper()
	harness.Must(r.t, r.CommitOffsets(r.session, group.CommitRequest{
		Caller: group.Caller{Group: groupID, Generation: -1},
		Topics: []group.TopicOffsets{{Topic: topic, Partitions: []group.PartitionOffset{{Position: group.Position{Offset: offset, LeaderEpoch: -1}}}}},
	}))
}

// fetch reads one run of batches from an offset.
func (r *rig) fetch(topic string, offset int64) broker.FetchPartition {
	request := broker.FetchRequest{MaxBytes: 1 << 30, Topics: []broker.FetchTopic{
		{Name: topic, Partitions: []broker.FetchPartition{{MaxBytes: 1 << 30, LeaderEpoch: -1, Offset: offset}}},
	}}
	r.Fetch(r.t.Context(), r.session, &request)
	return request.Topics[0].Partitions[0]
}

func (r *rig) bounds(topic string) (start, end int64) {
	r.t.Helper()
	described, err := r.DescribeTopic(r.session, topic)
	harness.Must(r.t, err)
	return described.Partitions[0].Start, described.Partitions[0].End
}

func (r *rig) start(topic string) int64 {
	start, _ := r.bounds(topic)
	return start
}

// storedBytes returns the size of the topics' files.
func (r *rig) storedBytes() (total int64) {
	dirs, err := r.disk.List("topics")
	harness.Must(r.t, err)
	for _, dir := range dirs {
		names, err := r.disk.List("topics/" + dir)
		harness.Must(r.t, err)
		for _, name := range names {
			content, err := vfs.ReadFile(r.disk, "topics/"+dir+"/"+name)
			harness.Must(r.t, err)
			total += int64(len(content))
		}
	}
	return total
}

func recordsIn(t *testing.T, extent log.Extent) (count int) {
	bytes := extent.Bytes
	if bytes == nil {
		bytes = make([]byte, extent.Length)
		harness.Must(t, extent.WithFile(func(f vfs.File) error {
			_, err := f.ReadAt(bytes, extent.Position)
			return err
		}))
	}
	for ; len(bytes) > 0; bytes = bytes[batch.Batch(bytes).Size():] {
		count += int(batch.Batch(bytes).Count())
	}
	return count
}
