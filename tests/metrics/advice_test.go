package metrics

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/group"
	"weir/core/stats"
	"weir/core/vfs"
	"weir/plugins"
	"weir/tests/harness"
)

// world is a broker on a simulated clock, with a sticky topic of one partition and a group of one member.
type world struct {
	*broker.Broker
	t       *testing.T
	disk    *vfs.Sim
	clock   *clock.Sim
	session *broker.Session
	member  group.BeatRequest

	produced, committed int64
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{t: t, disk: vfs.NewSim(1), clock: clock.NewSim(time.Unix(1_800_000_000, 0))}
	w.open()
	_, err := w.CreateTopic(w.session, broker.NewTopic{Name: "orders", Partitions: 1, Replicas: 1, Settings: catalog.Values{"partitioner": "sticky"}})
	harness.Must(t, err)
	w.member = group.BeatRequest{
		Caller:           group.Caller{Group: "billing", Identity: group.Identity{MemberID: "one"}},
		RebalanceTimeout: time.Minute, Topics: []string{"orders"}, Owned: []group.TopicPartitions{},
	}
	w.beat()
	w.member = group.BeatRequest{Caller: w.member.Caller, RebalanceTimeout: -time.Millisecond}
	return w
}

func (w *world) open() {
	host := plugins.NewHost(plugins.Options{})
	w.t.Cleanup(host.Close)
	var err error
	w.Broker, err = broker.Open(broker.Options{
		FS: w.disk, Clock: w.clock, Plugins: host, Logger: slog.New(slog.DiscardHandler), Limits: catalog.DefaultLimits(),
		Tuning: broker.Tuning{Parallelism: 1, JournalFileBytes: 1 << 20},
	})
	harness.Must(w.t, err)
	w.session = w.Connect("test")
}

func (w *world) beat() {
	result, err := w.ConsumerHeartbeat(w.session, w.member)
	harness.Must(w.t, err)
	w.member.Generation = result.Epoch
}

// run spends three minutes at the given records a second. key gives each record's key, from its number.
func (w *world) run(in, out int64, key func(int64) int64) {
	const step = 10
	for range 3 * 60 / step {
		var builder batch.Builder
		builder.Start(nil, batch.Traits{ProducerID: -1, ProducerEpoch: -1})
		for range in * step {
			builder.Add(w.clock.Now().UnixMilli(), batch.AppendBody(nil, fmt.Append(nil, key(w.produced)), nil, nil))
			w.produced++
		}
		request := broker.ProduceRequest{Acks: -1, Topics: []broker.ProduceTopic{{Name: "orders", Batches: []broker.ProduceBatch{{Records: builder.Finish()}}}}}
		w.Produce(w.session, &request)
		request.Wait()
		harness.Must(w.t, request.Topics[0].Batches[0].Err)
		w.beat()
		w.committed = min(w.committed+out*step, w.produced)
		offsets := []group.TopicOffsets{{Topic: "orders", Partitions: []group.PartitionOffset{{Position: group.Position{Offset: w.committed}}}}}
		harness.Must(w.t, w.CommitOffsets(w.session, group.CommitRequest{Caller: w.member.Caller, Topics: offsets}))
		w.clock.Advance(step * time.Second)
	}
}

func (w *world) advise(consumerRate float64, wantCauses ...string) stats.Advice {
	w.t.Helper()
	advice, err := w.AdviseTopic(w.session, "orders", consumerRate, time.Minute)
	harness.Must(w.t, err)
	if !slices.EqualFunc(advice.Findings, wantCauses, func(f stats.Finding, cause string) bool { return f.Cause == cause }) {
		w.t.Errorf("the findings are %+v, not %v", advice.Findings, wantCauses)
	}
	return advice
}

func TestAdviceGoesByMeasuredRatesAcrossARestart(t *testing.T) {
	w := newWorld(t)
	w.run(100, 10, func(n int64) int64 { return n })
	harness.Must(t, w.Close())
	w.open()
	if a := w.advise(0, "few-consumers", "keys-stay"); a.PeakRate != 100 || a.ConsumerRate != 10 || a.Group != "billing" || a.NeverLags != 11 || a.Minutes != 3 {
		t.Errorf("the advice is %+v", a)
	}
	w.clock.Advance(2 * time.Minute)
	if a := w.advise(200); a.NeverLags != 1 || a.Minutes != 3 {
		t.Errorf("after two idle minutes, the advice is %+v", a)
	}
}

func TestAConsumerThatKeepsUpHasNoRate(t *testing.T) {
	w := newWorld(t)
	w.run(20, 1000, func(n int64) int64 { return n % 2 })
	if a := w.advise(0, "no-consumer-rate"); a.NeverLags != 0 {
		t.Errorf("the advice is %+v", a)
	}
	w.advise(15, "few-consumers", "no-new-keys")
	w.advise(8, "hot-key", "few-consumers", "no-new-keys")
}
