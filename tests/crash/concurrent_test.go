package crash

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/vfs"
	"weir/tests/harness"
	"weir/tests/harness/dice"
)

// laggingDisk calls lag at the end of each file's sync. What is written meanwhile is not covered by it.
type laggingDisk struct {
	vfs.FS
	lag func()
}

type laggingFile struct {
	vfs.File
	lag func()
}

func (d laggingDisk) Open(name string) (vfs.File, error)   { return d.wrap(d.FS.Open(name)) }
func (d laggingDisk) Create(name string) (vfs.File, error) { return d.wrap(d.FS.Create(name)) }

func (d laggingDisk) wrap(file vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return laggingFile{file, d.lag}, nil
}

func (f laggingFile) Sync() error {
	defer f.lag()
	return f.File.Sync()
}

// dawdle lets other goroutines run.
func dawdle() {
	for range rand.N(8) {
		runtime.Gosched()
	}
}

// racer is a producer on a goroutine of its own.
type racer struct {
	topic        string
	partition    int32
	acknowledged map[int64][]byte // by offset
}

// race keeps a few requests in flight until one fails.
func (r *racer) race(b *broker.Broker, random dice.Dice) {
	s := &server{Broker: b, session: b.Connect("racer")}
	defer s.session.Close()
	for failed := false; !failed; {
		requests, values := make([]*request, 1+random.IntN(3)), [3][]byte{}
		for i := range requests {
			values[i] = bytes.Repeat(fmt.Appendf(nil, "%08x", random.Uint32()), 1+random.IntN(100))
			requests[i], _ = s.submit(r.topic, r.partition, encode(anonymous, -1, time.Now(), batch.AppendBody(nil, nil, values[i], nil)))
		}
		for i, request := range requests {
			request.Wait()
			if outcome := request.Topics[0].Batches[0]; outcome.Err != nil {
				failed = true
			} else if r.topic == "durable" {
				r.acknowledged[outcome.BaseOffset] = values[i]
			}
		}
	}
}

func (r *racer) check(s *server) error {
	got, err := s.read(r.topic, r.partition, 0)
	if err != nil {
		return err
	}
	stored := map[int64][]byte{}
	for _, record := range got.records {
		stored[record.Offset] = record.Value
	}
	for offset, value := range r.acknowledged {
		if !bytes.Equal(stored[offset], value) {
			return fmt.Errorf("partition %d has lost the acknowledged record at offset %d, and ends at %d", r.partition, offset, got.end)
		}
	}
	return nil
}

func openRacing(t *testing.T, disk *vfs.Sim) *server {
	t.Helper()
	b, err := broker.Open(broker.Options{
		FS: laggingDisk{disk, dawdle}, Clock: clock.System{}, Plugins: host{}, Logger: slog.New(slog.DiscardHandler), Limits: catalog.DefaultLimits(),
		Tuning: broker.Tuning{
			JournalFileBytes: 16 << 10, CheckpointBytes: 48 << 10, BufferBytes: 8 << 10, LentBytes: 200, DirectBytes: 400, DurableDirectBytes: 750,
		},
	})
	harness.Must(t, err)
	return &server{Broker: b, session: b.Connect("test")}
}

// raceToCut cuts the power at some call, lets the broker outlive its disk, and returns what is left of that.
func raceToCut(s *server, disk *vfs.Sim, racers []*racer, random dice.Dice) *vfs.Sim {
	var callsLeft atomic.Int64
	callsLeft.Store(1 + random.Int64N(400))
	left := make(chan *vfs.Sim, 1)
	disk.Intercept(func(vfs.Op, string) error {
		if dawdle(); callsLeft.Add(-1) == 0 {
			left <- disk.PowerCut()
		}
		return nil
	})
	var racing sync.WaitGroup
	for _, r := range racers {
		own := dice.New(random.Uint64(), 0)
		racing.Go(func() { r.race(s.Broker, own) })
	}
	racing.Wait()
	_ = s.Close() // it has no disk
	return <-left
}

// The other simulation has one thread, so that it can be replayed. Here a seed fixes the load, but not who runs when.
func TestThePromiseHoldsWhileGoroutinesRace(t *testing.T) {
	const cutsPerSeed, pointsPerSeed = 5, 100
	acknowledged := 0
	for seed := range uint64(max(*points/pointsPerSeed, 1)) {
		disk, random := vfs.NewSim(*firstSeed+seed), dice.New(*firstSeed+seed, 0)
		s := openRacing(t, disk)
		var racers []*racer
		for _, policy := range []string{"durable", "os"} {
			_, err := s.CreateTopic(s.session, broker.NewTopic{
				Name: policy, Partitions: 3, Replicas: 1, Settings: catalog.Values{"flush.policy": policy, "segment.bytes": "8192"},
			})
			harness.Must(t, err)
			for partition := range int32(3) {
				racers = append(racers, &racer{topic: policy, partition: partition, acknowledged: map[int64][]byte{}})
			}
		}
		for cut := range cutsPerSeed {
			disk = raceToCut(s, disk, racers, random)
			s = openRacing(t, disk)
			for _, r := range racers {
				if err := r.check(s); err != nil {
					t.Fatalf("seed %d, cut %d: %v", *firstSeed+seed, cut, err)
				}
			}
		}
		harness.Must(t, s.Close())
		for _, r := range racers {
			acknowledged += len(r.acknowledged)
		}
	}
	if t.Logf("%d records were acknowledged under `durable`", acknowledged); acknowledged == 0 {
		t.Error("so the cuts prove nothing")
	}
}
